#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char last_error[SML_ERROR_BYTES];

#define STATUS_ROW(name, meaning) {"SMLANE_" #name, meaning},
static const struct {
    const char *name, *meaning;
} statuses[] = {SMLANE_STATUS_LIST(STATUS_ROW)};

static bool is_status(smlane_status status) {
    return (size_t)status < sizeof statuses / sizeof *statuses;
}

void sml_describe(const char *format, ...) {
    char message[SML_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *smlane_last_error(void) {
    return last_error;
}

const char *smlane_status_name(smlane_status status) {
    return is_status(status) ? statuses[status].name : "unknown status";
}

const char *smlane_status_meaning(smlane_status status) {
    return is_status(status) ? statuses[status].meaning : "unknown status";
}

const char *smlane_version(void) {
    return SMLANE_VERSION;
}
