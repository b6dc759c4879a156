/* Failing calls on demand. */
#include <stdio.h>
#include <string.h>

#include "core.h"

static fake_failure order;
static char ordered_call[64];
static pthread_t ordering_thread;
static const char *failed_call;
static thread_local bool is_exempt;

void order_failure(fake_failure failure) {
    order = failure;
    snprintf(ordered_call, sizeof ordered_call, "%s", failure.call ? failure.call : "");
    ordering_thread = pthread_self();
    failed_call = nullptr;
}

static bool is_ordered(const char *call, bool is_clean_up) {
    const bool is_ordering_thread = pthread_equal(pthread_self(), ordering_thread);
    if (order.threads == (is_ordering_thread ? FAKE_OTHER_THREADS : FAKE_THIS_THREAD))
        return false;
    return *ordered_call ? strcmp(ordered_call, call) == 0 : !is_clean_up;
}

CUresult failure_for(const char *call, bool is_clean_up) {
    if (!order.times || is_exempt || !is_ordered(call, is_clean_up))
        return CUDA_SUCCESS;
    if (order.skip) {
        order.skip--;
        return CUDA_SUCCESS;
    }
    order.times -= order.times != FAKE_ALWAYS;
    failed_call = call;
    return order.result ? order.result : CUDA_ERROR_UNKNOWN;
}

void fake_fail(fake_failure failure) {
    LOCKED();
    order_failure(failure);
}

const char *fake_failed_call(void) {
    LOCKED();
    return failed_call;
}

void fake_exempt(bool exempt) {
    is_exempt = exempt;
}
