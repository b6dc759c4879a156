/* A lane's streams: their budget, their order, and waiting for them. */
#include <stdio.h>

#include "workload.h"

static int priority_of(CUstream stream) {
    int priority;
    assert_cu(cuStreamGetPriority(stream, &priority));
    return priority;
}

static void assert_in_lane(CUstream stream, const smlane_lane *lane) {
    CUgreenCtx green;
    unsigned flags;
    assert_cu(cuStreamGetGreenCtx(stream, &green));
    assert_cu(cuStreamGetFlags(stream, &flags));
    assert_ptr_equal(green, smlane_green_context(lane));
    assert_int_equal(flags, CU_STREAM_NON_BLOCKING);
    assert_int_equal(priority_of(stream), priority_of(smlane_stream(lane)));
}

static void streams_beyond_the_budget_are_reused_in_turn(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:streams=3:priority=high,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUstream own[3] = {smlane_stream(lane)};
    for (size_t i = 1; i < 3; i++)
        own[i] = next_stream(lane);
    const size_t before = fake_live(FAKE_STREAM);
    for (size_t i = 0; i < 64; i++) {
        assert_ptr_equal(next_stream(lane), own[i % 3]);
        assert_ptr_not_equal(own[i % 3], own[(i + 1) % 3]);
        assert_in_lane(own[i % 3], lane);
    }
    assert_int_equal(fake_live(FAKE_STREAM), before);
    assert_ok(smlane_close(gpu));
}

static void an_armed_job_takes_a_stream_of_the_budget(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:streams=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload work = {0};
    smlane_job *job = make_job(lane, INLINE, SMLANE_JOB_OPTIONS(), &work);
    assert_ptr_equal(next_stream(lane), smlane_stream(lane));
    assert_ok(smlane_job_destroy(job));
    assert_ptr_not_equal(next_stream(lane), smlane_stream(lane));
    assert_ok(smlane_close(gpu));
}

static void priorities_rank_also_when_contexts_are_reused(void **state) {
    (void)state;
    const char *layouts[] = {"high=8:priority=high,normal=8,low=8:priority=low",
                             "low=8:priority=low,high=8:priority=high,normal=8"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        smlane_gpu *gpu = open_layout(layouts[i]);
        assert_int_equal(priority_of(smlane_stream(smlane_find(gpu, "high"))), -5);
        assert_in_range(-priority_of(smlane_stream(smlane_find(gpu, "normal"))), 1, 4);
        assert_int_equal(priority_of(smlane_stream(smlane_find(gpu, "low"))), 0);
        assert_ok(smlane_close(gpu));
    }
}

static void assert_wait_covers(smlane_lane *lane, CUstream stream) {
    workload work = {.held = true};
    launch(stream, &work);
    assert_fails(smlane_wait(lane, 0), SMLANE_TIMEOUT, "lane \"a\"");
    assert_fails(smlane_wait(lane, 12 * MS), SMLANE_TIMEOUT, "12000 us");
    work.held = false;
    assert_ok(smlane_wait(lane, SMLANE_FOREVER));
    assert_int_equal(work.runs, 1);
}

static void every_wait_mode_covers_every_stream(void **state) {
    (void)state;
    const char *modes[] = {"adaptive", "spin", "yield", "block", "poll", "auto"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        char layout[64];
        snprintf(layout, sizeof layout, "a=2:wait=%s,b=rest", modes[i]);
        smlane_gpu *gpu = open_layout(layout);
        smlane_lane *lane = smlane_find(gpu, "a");
        assert_ok(smlane_wait(lane, 0));
        assert_wait_covers(lane, smlane_stream(lane));
        assert_wait_covers(lane, next_stream(lane));
        assert_ok(smlane_close(gpu));
    }
}

static void a_late_result_does_not_end_the_next_wait(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload late = {.held = true}, next = {.held = true};
    launch(smlane_stream(lane), &late);
    assert_fails(smlane_wait(lane, MS), SMLANE_TIMEOUT, nullptr);
    launch(smlane_stream(lane), &next);
    late.held = false;
    await(next.starts);
    assert_fails(smlane_wait(lane, A_WHILE), SMLANE_TIMEOUT, nullptr);
    next.held = false;
    assert_ok(smlane_close(gpu));
}

static void waits_that_time_out_do_not_fill_the_queue(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload stuck = {.held = true}, last = {.is_slow = true};
    launch(smlane_stream(lane), &stuck);
    for (int i = 0; i < 1000; i++)
        assert_fails(smlane_wait(lane, 0), SMLANE_TIMEOUT, nullptr);
    assert_in_range(fake_queued_work(), 1, 32);
    launch(smlane_stream(lane), &last);
    stuck.held = false;
    assert_ok(smlane_wait(lane, PATIENCE));
    assert_int_equal(last.runs, 1);
    assert_ok(smlane_close(gpu));
}

static void a_stuck_lane_holds_no_other_up(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    workload stuck = {.held = true}, free = {0};
    size_t count = 0;
    launch(smlane_stream(smlane_find(gpu, "b")), &stuck);
    launch(nullptr, &stuck);
    launch(smlane_stream(smlane_find(gpu, "a")), &free);
    assert_ok(smlane_wait(smlane_find(gpu, "a"), PATIENCE));
    assert_int_equal(free.runs, 1);
    assert_fails(smlane_probe(smlane_find(gpu, "b"), nullptr, 0, &count, MS), SMLANE_TIMEOUT,
                 nullptr);
    stuck.held = false;
    await(stuck.runs == 2);
    assert_ok(smlane_close(gpu));
}

/* Lets `earlier` go once it is clear that work in each of the streams waits for it. */
static void assert_streams_wait_for(workload *earlier, const CUstream *streams, size_t count) {
    workload later = {0};
    for (size_t i = 0; i < count; i++)
        launch(streams[i], &later);
    nap(A_WHILE);
    assert_int_equal(later.starts, 0);
    earlier->held = false;
    await(later.runs == count);
    assert_int_equal(earlier->runs, 1);
}

/* The last stream is one that the lane did not have when it was told to wait. */
static void assert_lane_waits_for(workload *earlier, smlane_lane *lane, CUstream second) {
    const CUstream streams[] = {smlane_stream(lane), second, next_stream(lane)};
    assert_streams_wait_for(earlier, streams, COUNT_OF(streams));
}

static void a_lane_waits_for_another(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *a = smlane_find(gpu, "a"), *b = smlane_find(gpu, "b");
    workload earlier = {.held = true};
    CUstream second = next_stream(a);
    launch(next_stream(b), &earlier);
    assert_ok(smlane_lane_after_lane(a, b));
    assert_lane_waits_for(&earlier, a, second);
    assert_ok(smlane_close(gpu));
}

static void a_lane_waits_for_a_stream(void **state) {
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload earlier = {.held = true};
    CUstream second = next_stream(lane), other = *state ? foreign_stream() : nullptr;
    launch(other, &earlier);
    assert_ok(smlane_lane_after_stream(lane, other));
    assert_lane_waits_for(&earlier, lane, second);
    assert_ok(smlane_close(gpu));
}

static void a_stream_waits_for_a_lane(void **state) {
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload earlier = {.held = true};
    CUstream other = *state ? foreign_stream() : nullptr;
    launch(next_stream(lane), &earlier);
    assert_ok(smlane_stream_after_lane(other, lane));
    assert_streams_wait_for(&earlier, &other, 1);
    assert_ok(smlane_close(gpu));
}

/* As two `with` blocks do: lane b hands over to the default stream, and that to lane a. */
static void hand_over(smlane_gpu *gpu, CUstream name, workload *earlier, workload *between) {
    launch(smlane_stream(smlane_find(gpu, "b")), earlier);
    assert_ok(smlane_stream_after_lane(name, smlane_find(gpu, "b")));
    if (between)
        launch(nullptr, between);
    assert_ok(smlane_lane_after_stream(smlane_find(gpu, "a"), name));
}

static void an_idle_default_stream_ties_no_lanes_together(void **state) {
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload earlier = {.held = true}, later = {0};
    CUstream default_stream = nullptr;
    hand_over(gpu, *state, &earlier, nullptr);
    launch(smlane_stream(lane), &later);
    assert_ok(smlane_wait(lane, PATIENCE));
    assert_int_equal(later.runs, 1);
    assert_streams_wait_for(&earlier, &default_stream, 1);
    assert_ok(smlane_close(gpu));
}

static void work_in_the_default_stream_ties_lanes_together(void **state) {
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload earlier = {.held = true}, between = {0};
    CUstream second = next_stream(lane);
    hand_over(gpu, *state, &earlier, &between);
    assert_lane_waits_for(&earlier, lane, second);
    assert_int_equal(between.runs, 1);
    assert_ok(smlane_close(gpu));
}

static const char *use_both_lanes(void *gpu, unsigned index) {
    smlane_lane *own = smlane_lane_at(gpu, index % 2), *other = smlane_lane_at(gpu, 1 - index % 2);
    for (int round = 0; round < 100; round++) {
        CUstream stream;
        size_t sms;
        if (smlane_next_stream(own, &stream) || smlane_lane_after_lane(own, other) ||
            smlane_lane_after_lane(own, own) || smlane_stream_after_lane(stream, other) ||
            smlane_probe(own, nullptr, 0, &sms, PATIENCE) || smlane_wait(other, PATIENCE))
            return smlane_last_error();
        if (sms != smlane_lane_grant(own)->sms)
            return "the probe miscounted";
    }
    return nullptr;
}

static void lanes_follow_each_other_from_many_threads(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    join_crew(start_crew(4, use_both_lanes, gpu));
    assert_ok(smlane_close(gpu));
}

static void a_capture_survives_the_library(void **state) {
    (void)state;
    CUstream stream = foreign_stream();
    CUgraph graph;
    struct rig rig = {0};
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    open_rig(&rig, NESTED, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_call(rig.job, 1);
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    close_rig(&rig);
    assert_cu(cuStreamEndCapture(stream, &graph));
}

#define WITH_BOTH_STREAMS(test) TEST_WITH(test, "default", false), TEST_WITH(test, "foreign", true)
#define BY_BOTH_NAMES(test) TEST_WITH(test, "null", 0), TEST_WITH(test, "legacy", CU_STREAM_LEGACY)

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_beyond_the_budget_are_reused_in_turn),
        cmocka_unit_test(an_armed_job_takes_a_stream_of_the_budget),
        cmocka_unit_test(priorities_rank_also_when_contexts_are_reused),
        cmocka_unit_test(every_wait_mode_covers_every_stream),
        cmocka_unit_test(a_late_result_does_not_end_the_next_wait),
        cmocka_unit_test(waits_that_time_out_do_not_fill_the_queue),
        cmocka_unit_test(a_stuck_lane_holds_no_other_up),
        cmocka_unit_test(a_lane_waits_for_another),
        WITH_BOTH_STREAMS(a_lane_waits_for_a_stream),
        WITH_BOTH_STREAMS(a_stream_waits_for_a_lane),
        BY_BOTH_NAMES(an_idle_default_stream_ties_no_lanes_together),
        BY_BOTH_NAMES(work_in_the_default_stream_ties_lanes_together),
        cmocka_unit_test(lanes_follow_each_other_from_many_threads),
        cmocka_unit_test(a_capture_survives_the_library),
    };
    return RUN_TESTS(tests, arguments);
}
