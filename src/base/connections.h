/* A process's work queues, which CUDA calls connections. The tools share this. */
#ifndef SML_CONNECTIONS_H
#define SML_CONNECTIONS_H

#include <stdlib.h>

#define SML_CONNECTIONS_VARIABLE "CUDA_DEVICE_MAX_CONNECTIONS"
enum { SML_USUAL_CONNECTIONS = 8, SML_MOST_CONNECTIONS = 32 };

static inline unsigned sml_connections_or(long count, unsigned otherwise) {
    if (count < 1)
        return otherwise;
    return count < SML_MOST_CONNECTIONS ? (unsigned)count : SML_MOST_CONNECTIONS;
}

static inline unsigned sml_connections_asked(unsigned otherwise) {
    const char *text = getenv(SML_CONNECTIONS_VARIABLE);
    return sml_connections_or(text ? strtol(text, nullptr, 10) : 0, otherwise);
}

#endif
