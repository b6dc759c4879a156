/* What a fire sees, and who sees its output. */
#include <string.h>

#include "workload.h"

enum { BYTES = 64 * 1024, ROUNDS = 40 };

static uint8_t input[BYTES], output[BYTES], source[BYTES], result[BYTES];

#define BUFFERS .input = input, .output = output, .bytes = BYTES

static void assert_filled(const uint8_t *bytes, uint8_t value) {
    assert_int_equal(bytes[0], value);
    assert_int_equal(memcmp(bytes, bytes + 1, BYTES - 1), 0);
}

static void a_fire_sees_the_hosts_input(void **state) {
    struct rig rig = {.work = {BUFFERS}};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST, .hold_up_ns = MS));
    for (int round = 0; round < ROUNDS; round++) {
        memset(input, round, BYTES);
        assert_ok(smlane_job_call(rig.job, nullptr, nullptr, PATIENCE, nullptr));
        assert_filled(output, round + 1);
    }
    close_rig(&rig);
}

/* A kernel in one stream makes the input, and a copy in another takes the output. */
static void a_fire_is_ordered_with_the_lanes_streams(void **state) {
    struct rig rig = {.work = {BUFFERS}};
    workload producer = {.input = source, .output = input, .bytes = BYTES};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.hold_up_ns = MS));
    const CUstream streams[] = {smlane_stream(rig.lane), next_stream(rig.lane)};
    for (int round = 0; round < ROUNDS; round++) {
        memset(source, round, BYTES);
        launch(streams[round % 2], &producer);
        assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
        copy(streams[1 - round % 2], result, output, BYTES);
        assert_ok(smlane_wait(rig.lane, PATIENCE));
        assert_filled(result, round + 2);
    }
    close_rig(&rig);
}

static void fires_wait_for_a_busy_lane(void **state) {
    struct rig rig = {0};
    workload busy = {.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_call(rig.job, 1);
    launch(next_stream(rig.lane), &busy);
    for (uint64_t request = 2; request <= 4; request++)
        fire(rig.job, request);
    assert_fails(smlane_job_wait(rig.job, 2, nullptr, A_WHILE), SMLANE_TIMEOUT, nullptr);
    assert_int_equal(rig.work.starts, 1);
    busy.held = false;
    for (uint64_t request = 2; request <= 4; request++)
        assert_reply(rig.job, request, request);
    close_rig(&rig);
}

static void a_job_on_host_memory_passes_a_busy_lane(void **state) {
    struct rig rig = {0};
    workload busy = {.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES, .io = SMLANE_IO_HOST));
    launch(smlane_stream(rig.lane), &busy);
    assert_call(rig.job, 1);
    busy.held = false;
    close_rig(&rig);
}

/* In a stream that the lane had at the fire, in one that it gets later, and outside. */
static void assert_later_work_waits(struct rig *rig) {
    workload later = {0};
    CUstream outside = foreign_stream();
    launch(smlane_stream(rig->lane), &later);
    launch(next_stream(rig->lane), &later);
    assert_ok(smlane_stream_after_lane(outside, rig->lane));
    launch(outside, &later);
    nap(A_WHILE);
    assert_int_equal(later.starts, 0);
    rig->work.held = false;
    await(later.runs == 3);
    close_rig(rig);
}

static void later_work_waits_for_a_fire(void **state) {
    struct rig rig = {.work.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS());
    assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
    assert_later_work_waits(&rig);
}

static void later_work_waits_for_a_call_that_timed_out(void **state) {
    struct rig rig = {.work.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS());
    assert_fails(smlane_job_call(rig.job, nullptr, nullptr, 0, nullptr), SMLANE_TIMEOUT, nullptr);
    assert_later_work_waits(&rig);
}

static void waiting_for_a_lane_covers_its_jobs(void **state) {
    struct rig rig = {.work.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.io = SMLANE_IO_MESSAGES));
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
    assert_fails(smlane_wait(rig.lane, A_WHILE), SMLANE_TIMEOUT, nullptr);
    rig.work.held = false;
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    await(rig.work.runs == 1);
    close_rig(&rig);
}

/* Each adds one to what the other left, with no wait in between. */
static void two_jobs_in_a_lane_run_in_the_order_fired(void **state) {
    struct rig rig = {.work = {BUFFERS}};
    workload back = {.input = output, .output = input, .bytes = BYTES};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.hold_up_ns = MS));
    smlane_job *second = make_job(rig.lane, INLINE, SMLANE_JOB_OPTIONS(.hold_up_ns = MS), &back);
    for (int round = 0; round < ROUNDS; round++) {
        assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
        assert_ok(smlane_job_fire(second, nullptr, nullptr));
    }
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    assert_filled(input, 2 * ROUNDS);
    close_rig(&rig);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        IN_EVERY_FORM(a_fire_sees_the_hosts_input),
        IN_EVERY_FORM(a_fire_is_ordered_with_the_lanes_streams),
        IN_EVERY_FORM(fires_wait_for_a_busy_lane),
        IN_ARMED_FORMS(a_job_on_host_memory_passes_a_busy_lane),
        IN_EVERY_FORM(later_work_waits_for_a_fire),
        IN_EVERY_FORM(later_work_waits_for_a_call_that_timed_out),
        IN_EVERY_FORM(waiting_for_a_lane_covers_its_jobs),
        IN_EVERY_FORM(two_jobs_in_a_lane_run_in_the_order_fired),
    };
    return RUN_TESTS(tests, arguments);
}
