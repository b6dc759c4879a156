#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core.h"

enum { MESSAGE_BYTES = 256 };

static char first[MESSAGE_BYTES];

void record_violation(const char *format, ...) {
    char message[MESSAGE_BYTES];
    const char *call = current_call();
    const int used = snprintf(message, sizeof message, "%s: ", call ? call : "on the device");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fake libcuda: violation: %s\n", message);
    if (!*first)
        memcpy(first, message, sizeof first);
}

const char *fake_take_violation(void) {
    static thread_local char taken[MESSAGE_BYTES];
    LOCKED();
    memcpy(taken, first, sizeof taken);
    *first = '\0';
    return *taken ? taken : nullptr;
}

void give_up(const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fake libcuda: %s\n", message);
    abort();
}
