/* Graphs that a program captures for itself. */
#include "workload.h"

/* In a stream outside every lane, so that only the graph says where the work runs. */
static void end_and_replay(CUstream captured) {
    CUstream outside = foreign_stream();
    CUgraph graph;
    CUgraphExec executable;
    enter_driver();
    assert_cu(cuStreamEndCapture(captured, &graph));
    assert_cu(cuGraphInstantiateWithFlags(&executable, graph, 0));
    assert_cu(cuGraphLaunch(executable, outside));
    assert_cu(cuStreamSynchronize(outside));
    leave_driver();
}

static void capture_streams_are_in_the_lane_and_outside_its_budget(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:streams=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload work = {0};
    CUstream first = capture_stream(lane), second = next_stream(lane);
    assert_ptr_not_equal(first, capture_stream(lane));
    assert_ptr_not_equal(second, smlane_stream(lane));
    for (int i = 0; i < 4; i++)
        assert_ptr_not_equal(next_stream(lane), first);
    launch(capturing(first), &work);
    end_and_replay(first);
    assert_int_equal(work.sms, 2);
    assert_ok(smlane_close(gpu));
}

static void the_lane_runs_on_during_a_capture(void **state) {
    (void)state;
    struct rig rig = {0};
    workload recorded = {0};
    smlane_mark *mark = nullptr;
    open_rig(&rig, INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    CUstream stream = capturing(capture_stream(rig.lane));
    launch(stream, &recorded);
    assert_call(rig.job, 1);
    assert_ok(smlane_lane_after_stream(rig.lane, nullptr));
    assert_ok(smlane_stream_after_lane(nullptr, rig.lane));
    assert_ok(smlane_mark_create(&SMLANE_WORK(.lane = rig.lane), &mark));
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    smlane_mark_destroy(mark);
    assert_int_equal(recorded.runs, 0);
    end_and_replay(stream);
    assert_int_equal(recorded.runs, 1);
    close_rig(&rig);
}

static void confining_moves_what_was_captured_so_far(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    uint8_t *memory = device_memory(2);
    workload before = {0}, after = {0};
    CUstream stream = capturing(foreign_stream());
    fill(stream, memory, 7, 1);
    copy(stream, memory + 1, memory, 1);
    launch(stream, &before);
    assert_ok(smlane_confine_capture(smlane_find(gpu, "a"), stream));
    launch(stream, &after);
    end_and_replay(stream);
    assert_int_equal(memory[1], 7);
    assert_int_equal(before.sms, 2);
    assert_int_equal(after.sms, 132);
    assert_ok(smlane_close(gpu));
}

static void only_a_live_capture_can_be_confined(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUstream stream = foreign_stream();
    assert_fails(smlane_confine_capture(lane, stream), SMLANE_BAD_ARGUMENT, "not being captured");
    assert_fails(smlane_confine_capture(lane, CU_STREAM_LEGACY), SMLANE_BAD_ARGUMENT, nullptr);
    assert_int_equal(cuStreamQuery(capturing(stream)), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_contains(fake_take_violation(), "spoils a capture");
    assert_fails(smlane_confine_capture(lane, stream), SMLANE_BAD_ARGUMENT, "has failed");
    assert_ok(smlane_close(gpu));
}

static void capture_streams_are_reused_unless_left_capturing(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    capture_stream(smlane_find(gpu, "a"));
    assert_ok(smlane_close(gpu));
    const size_t pooled = fake_live(FAKE_STREAM);
    gpu = open_layout("a=2,b=rest");
    capturing(capture_stream(smlane_find(gpu, "a")));
    assert_fails(smlane_close(gpu), SMLANE_BAD_ARGUMENT, "end the capture first");
    assert_int_equal(fake_live(FAKE_STREAM), pooled - 1);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(capture_streams_are_in_the_lane_and_outside_its_budget),
        cmocka_unit_test(the_lane_runs_on_during_a_capture),
        cmocka_unit_test(confining_moves_what_was_captured_so_far),
        cmocka_unit_test(only_a_live_capture_can_be_confined),
        cmocka_unit_test(capture_streams_are_reused_unless_left_capturing),
    };
    return RUN_TESTS(tests, arguments);
}
