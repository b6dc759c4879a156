/* Waiting for each kind of work in each mode. */
#include <stdio.h>

#include "subjects.h"

static bool is_done(const smlane_work *work) {
    bool done = false;
    assert_ok(smlane_test(work, &done));
    return done;
}

static void wait_in_every_mode(subject *waited, int rounds) {
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++)
        for (int round = 0; round < rounds; round++) {
            const smlane_work work = start_work(waited, AT_ONCE, mode);
            finish_work(waited, &work, TIMEOUT);
        }
}

/* Lengths that end while a waiter still asks the driver, while it spins, and once it sleeps. */
static void a_wait_ends_after_the_work(void **state) {
    static const uint64_t lengths[] = {0, 70 * SML_US, SML_MS};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        subject waited = open_subject(case_of(state), "", lengths[i]);
        wait_in_every_mode(&waited, 8);
    }
}

static void a_lane_gives_its_own_mode(void **state) {
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        char keys[32];
        sprintf(keys, ":wait=%s", smlane_wait_mode_name(mode));
        subject waited = open_subject(case_of(state), keys, 300 * SML_US);
        assert_int_equal(smlane_lane_grant(lane("a"))->wait, mode);
        const smlane_work work = start_work(&waited, AT_ONCE, SMLANE_WAIT_DEFAULT);
        finish_work(&waited, &work, TIMEOUT);
    }
}

static void a_timeout_names_the_lane(void **state) {
    const uint64_t timeout_ns = 5 * SML_MS;
    subject waited = open_subject(case_of(state), "", 0);
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        const smlane_work work = start_work(&waited, HELD, mode);
        const uint64_t start = smlane_now();
        const smlane_status status = smlane_wait_for(&work, timeout_ns);
        const uint64_t took = smlane_now() - start;
        if (status != SMLANE_TIMEOUT || took < timeout_ns || has_result(&waited))
            fail_msg("%s: %s after %.3f ms", smlane_wait_mode_name(mode),
                     smlane_status_name(status), (double)took / SML_MS);
        assert_refused(status, SMLANE_TIMEOUT, "lane \"a\"");
        assert_false(is_done(&work));
        *holds_released = 1;
        finish_work(&waited, &work, TIMEOUT);
    }
}

static void a_test_is_true_straight_after_a_wait(void **state) {
    enum { ROUNDS = 50 };
    subject waited = open_subject(case_of(state), "", 70 * SML_US);
    int failing_modes = 0;
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        int denials = 0;
        for (int round = 0; round < ROUNDS; round++) {
            const smlane_work work = start_work(&waited, AT_ONCE, mode);
            finish_work(&waited, &work, TIMEOUT);
            denials += !is_done(&work);
        }
        if (denials)
            print_error("%s: false after %d of %d waits\n", smlane_wait_mode_name(mode), denials,
                        ROUNDS);
        failing_modes += denials > 0;
    }
    assert_int_equal(failing_modes, 0);
}

static void assert_schedule_is(unsigned expected) {
    unsigned flags;
    int active;
    assert_cuda(cudaGetDeviceFlags(&flags));
    assert_int_equal(flags & cudaDeviceScheduleMask, expected);
    assert_driver(cuDevicePrimaryCtxGetState, 7000, 0, &flags, &active);
    assert_int_equal(flags & CU_CTX_SCHED_MASK, expected);
}

static void the_device_flags_are_left_alone(void **state) {
    (void)state;
    static const unsigned schedules[] = {cudaDeviceScheduleSpin, cudaDeviceScheduleYield,
                                         cudaDeviceScheduleBlockingSync, cudaDeviceScheduleAuto};
    for (size_t i = 0; i < sizeof schedules / sizeof *schedules; i++) {
        assert_cuda(cudaSetDeviceFlags(schedules[i]));
        assert_schedule_is(schedules[i]);
        for (int kind = LANE; kind <= LAUNCHED_JOB; kind++) {
            subject waited = open_subject(kind, ":wait=block", 200 * SML_US);
            wait_in_every_mode(&waited, 1);
            assert_schedule_is(schedules[i]);
        }
        close_layout(nullptr);
        assert_schedule_is(schedules[i]);
    }
}

/* Each leaves an event behind, and a stream whose queue filled up would block the next. */
static void many_timeouts_on_a_stuck_stream_do_not_block(void **state) {
    uint32_t *release = host_words(1);
    open_layout("a=2,b=rest");
    cudaStream_t stream = *(int *)*state ? smlane_stream(lane("a")) : outside_stream();
    const smlane_work work =
        SMLANE_WORK(.lane = lane("a"), .stream = stream, .mode = SMLANE_WAIT_BLOCK);
    int timeouts = 0;
    launch_hold(work.stream, release);
    while (timeouts < 20000 && smlane_wait_for(&work, 0) == SMLANE_TIMEOUT)
        timeouts++;
    *(volatile uint32_t *)release = 1;
    assert_ok(smlane_wait_for(&work, TIMEOUT));
    assert_int_equal(timeouts, 20000);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_CASE(many_timeouts_on_a_stuck_stream_do_not_block, 0),
                                       GPU_CASE(many_timeouts_on_a_stuck_stream_do_not_block, 1),
                                       SUBJECT_CASES(a_wait_ends_after_the_work),
                                       GPU_CASE(a_lane_gives_its_own_mode, LANE),
                                       GPU_CASE(a_lane_gives_its_own_mode, ARMED_JOB),
                                       SUBJECT_CASES(a_timeout_names_the_lane),
                                       SUBJECT_CASES(a_test_is_true_straight_after_a_wait),
                                       GPU_TEST(the_device_flags_are_left_alone)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
