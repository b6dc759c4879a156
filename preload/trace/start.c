/* The driver's way in. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "recorder.h"

static atomic_bool has_cupti;

bool recorder_leaves_out(unsigned part) {
    const char *parts = getenv(TRACE_WITHOUT_VARIABLE);
    return parts && strtoul(parts, nullptr, 10) & part;
}

bool recorder_has_cupti(void) {
    return has_cupti;
}

static void forget_in_child(void) {
    has_cupti = false;
}

static void finish(void) {
    activities_flush(true);
    spool_flush(true);
}

TRACE_EXPORT int InitializeInjection(void);
int InitializeInjection(void) {
    static atomic_flag tried = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&tried) || !spool_open())
        return 1;
    (void)pthread_atfork(nullptr, nullptr, forget_in_child);
    has_cupti = cupti_load() && calls_start() && activities_start();
    (void)atexit(finish); /* after CUPTI's own handlers, so that it runs before them */
    return 1;
}
