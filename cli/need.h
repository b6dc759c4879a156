/* Memory for code that cannot go on without it: where there is none, the program ends at once. */
#ifndef CLI_NEED_H
#define CLI_NEED_H

#include <stdarg.h>
#include <stdlib.h>

#include "common.h"

/* Returns what an allocation gave. */
[[gnu::returns_nonnull]] static inline void *cli_need(void *memory) {
    if (!memory)
        exit(CLI_OUT_OF_MEMORY());
    return memory;
}

/* Zeroed. The count may be 0. */
static inline void *cli_allocate(size_t count, size_t size) {
    return cli_need(calloc(count ? count : 1, size));
}

/* Text to free(). */
[[gnu::format(printf, 1, 0)]] static inline char *cli_format(const char *format, va_list values) {
    char *text;
    return cli_need(vasprintf(&text, format, values) < 0 ? nullptr : text);
}

#endif
