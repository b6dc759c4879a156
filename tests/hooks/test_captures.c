/* Captures meet the default streams as CUDA says. test_order.c has those that succeed. */
#include "program.h"

static CUstream begin(CUstream stream) {
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    return stream;
}

static size_t nodes_captured(CUstream stream) {
    CUgraph graph;
    size_t count;
    assert_cu(cuStreamEndCapture(stream, &graph));
    assert_cu(cuGraphGetNodes(graph, nullptr, &count));
    return count;
}

static void a_capture_holds_only_what_it_was_given(void **state) {
    (void)state;
    probe seen = {0};
    use_device(0);
    const CUstream streams[] = {new_stream(0), CU_STREAM_PER_THREAD};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        sms_used(nullptr);
        launch_probe(begin(streams[i]), &seen);
        assert_int_equal(nodes_captured(streams[i]), 1);
    }
    assert_int_equal(seen.starts, 0);
}

static void the_legacy_stream_spoils_a_blocking_capture(void **state) {
    (void)state;
    CUstreamCaptureStatus status;
    CUgraph graph;
    probe seen = {0};
    use_device(0);
    probe_kernel();
    CUstream stream = begin(new_stream(0));
    assert_int_equal(cuStreamIsCapturing(nullptr, &status), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_cu(cuStreamIsCapturing(stream, &status));
    assert_int_equal(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_int_equal(launch_by(cuLaunchKernel, nullptr, &seen), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_contains(fake_take_violation(), "spoils a capture");
    assert_int_equal(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    sms_used(nullptr);
    assert_int_equal(seen.starts, 0);
}

static void the_legacy_stream_cannot_join_a_capture(void **state) {
    (void)state;
    use_device(0);
    probe_kernel();
    CUevent event = new_event();
    assert_cu(cuEventRecord(event, begin(new_stream(CU_STREAM_NON_BLOCKING))));
    assert_int_not_equal(cuStreamWaitEvent(nullptr, event, 0), CUDA_SUCCESS);
    (void)fake_take_violation();
    sms_used(nullptr);
}

static void earlier_work_keeps_its_order_when_a_branch_is_destroyed(void **state) {
    (void)state;
    probe earlier = {.held = true}, later = {0};
    use_device(0);
    CUstream origin = new_stream(CU_STREAM_NON_BLOCKING), branch = new_stream(0);
    CUevent event = new_event();
    launch_probe(branch, &earlier);
    assert_cu(cuEventRecord(event, begin(origin)));
    assert_cu(cuStreamWaitEvent(branch, event, 0));
    assert_cu(cuStreamDestroy(branch));
    assert_int_equal(nodes_captured(origin), 0);
    launch_probe(nullptr, &later);
    nap(A_WHILE);
    assert_int_equal(later.starts, 0);
    earlier.held = false;
    sms_seen(&later);
}

static atomic_bool is_over;

static const char *use_default_streams(void *context, unsigned index) {
    static probe seen;
    CUresult result = cuCtxSetCurrent(context);
    while (!is_over && !result) {
        result = launch_by(cuLaunchKernel, index ? CU_STREAM_PER_THREAD : nullptr, &seen);
        result = result ? result : cuStreamSynchronize(index ? CU_STREAM_PER_THREAD : nullptr);
    }
    return result ? "a call failed" : nullptr;
}

static void other_threads_do_not_disturb_a_capture(void **state) {
    (void)state;
    probe seen = {0};
    CUcontext primary = use_device(0);
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    probe_kernel();
    struct crew *crew = start_crew(2, use_default_streams, primary);
    while (fake_kernel_starts("probe") < 200) {
        assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        launch_probe(stream, &seen);
        nap(100 * US);
        assert_int_equal(nodes_captured(stream), 1);
    }
    is_over = true;
    join_crew(crew);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        ALONE_AND_PRELOADED(a_capture_holds_only_what_it_was_given),
        ALONE_AND_PRELOADED(the_legacy_stream_spoils_a_blocking_capture),
        ALONE_AND_PRELOADED(the_legacy_stream_cannot_join_a_capture),
        ALONE_AND_PRELOADED(earlier_work_keeps_its_order_when_a_branch_is_destroyed),
        ALONE_AND_PRELOADED(other_threads_do_not_disturb_a_capture),
        HOOK_CASE(other_threads_do_not_disturb_a_capture, "block", .lanes = "run@block@run=32"),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
