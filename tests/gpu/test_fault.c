/* A program of its own, since a fault ends all CUDA work in the process. */
#include <pthread.h>
#include <string.h>

#include "jobs.h"

/* Without it, nothing but the waiters themselves asks the driver. */
static bool beside_cudas_own_wait;

typedef struct waiter {
    smlane_lane *lane;
    smlane_job *job;
    smlane_status status;
    uint64_t ended;
} waiter;

static void *wait_for_the_fault(void *argument) {
    waiter *self = argument;
    const message request = make_request(0);
    do
        self->status = self->job ? smlane_job_call(self->job, &request, nullptr, TIMEOUT, nullptr)
                                 : smlane_wait(self->lane, TIMEOUT);
    while (self->status == SMLANE_OK);
    self->ended = sml_now();
    return nullptr;
}

static void a_fault_reaches_every_waiter(void **state) {
    (void)state;
    enum { WAITERS = 4 };
    pthread_t threads[WAITERS];
    const smlane_job_options options = SMLANE_JOB_OPTIONS(.io = SMLANE_IO_MESSAGES);
    open_layout("a=2:streams=3,stuck=2,bad=rest");
    waiter waiters[WAITERS] = {
        {.lane = lane("stuck")},
        {.job = make_job(lane("a"), ONE_KERNEL_EACH, options, nullptr, nullptr).job},
        {.job = make_job(lane("a"), RESIDENT, options, nullptr, nullptr).job},
        {.job = make_job(lane("a"), LAUNCHED, options, nullptr, nullptr).job}};
    launch_hold(smlane_stream(lane("stuck")), host_words(1));
    for (size_t i = 0; i < WAITERS; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, wait_for_the_fault, &waiters[i]), 0);
    spin_for(20 * SML_MS);
    const uint64_t faulted = sml_now();
    launch_fault(smlane_stream(lane("bad")));
    uint64_t reported = faulted + TIMEOUT / 2;
    if (beside_cudas_own_wait) {
        assert_int_not_equal(cudaStreamSynchronize(smlane_stream(lane("bad"))), cudaSuccess);
        reported = sml_now();
        print_message("cudaStreamSynchronize learnt of it after %.1f ms\n",
                      (double)(reported - faulted) / SML_MS);
    }
    for (size_t i = 0; i < WAITERS; i++) {
        assert_int_equal(pthread_join(threads[i], nullptr), 0);
        assert_string_equal(smlane_status_name(waiters[i].status), "SMLANE_FAULT");
        assert_true(waiters[i].ended < reported + 100 * SML_MS);
        print_message("waiter %zu learnt of it after %.1f ms\n", i,
                      (double)(waiters[i].ended - faulted) / SML_MS);
    }
    assert_refused(smlane_close(gpu), SMLANE_FAULT, "restart");
}

int main(int argc, char **argv) {
    (void)argv;
    beside_cudas_own_wait = argc == 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_fault_reaches_every_waiter)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
