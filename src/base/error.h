/* A failure is described once, where it is found; callers only pass its status on. */
#ifndef SML_ERROR_H
#define SML_ERROR_H

#include "smlane.h"

#define SML_ERROR_BYTES 1024

[[gnu::format(printf, 1, 2)]] void sml_describe(const char *format, ...);

/* Sets the thread's last error and yields the status. Arguments may include the last error. */
#define sml_fail(status, ...) (sml_describe(__VA_ARGS__), (status))
#define sml_out_of_memory() sml_fail(SMLANE_NO_RESOURCES, "out of host memory")

#define SML_TRY(call)                                                                              \
    do {                                                                                           \
        const smlane_status tried = (call);                                                        \
        if (tried != SMLANE_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

#define SML_NEED(pointer)                                                                          \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return sml_fail(SMLANE_BAD_ARGUMENT, "%s: `%s` is NULL", __func__, #pointer);          \
    } while (0)

#endif
