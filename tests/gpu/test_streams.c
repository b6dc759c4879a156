/* A lane's streams: their work queues, their order, and waiting for them. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

/* Two kernels, since it is the one waiting behind the other that blocks a work queue. */
static void block_queue(cudaStream_t stream, const uint32_t *release) {
    launch_hold(stream, release);
    launch_delay(stream, 0);
}

static void block_all_streams(smlane_lane *in, const uint32_t *release) {
    block_queue(smlane_stream(in), release);
    for (int i = 1; i < 64; i++) {
        cudaStream_t stream;
        assert_ok(smlane_next_stream(in, &stream));
        block_queue(stream, release);
    }
}

/* Over many layouts, since contexts that are kept for reuse also have a say in the work queues. */
static void busy_lanes_cannot_take_anothers_queue(void **state) {
    (void)state;
    uint32_t *release = host_words(1);
    for (unsigned round = 0; round < 24; round++) {
        char layout[128];
        sprintf(layout, "a=%u:streams=%u,b=8%s,c=rest", 2 + round % 3 * 2, 1 + round % 4,
                round % 5 ? "" : ":streams=1");
        open_layout(layout);
        assert_true(smlane_plan_queues_apart(smlane_gpu_plan(gpu)));
        for (size_t spared = 0; spared < 3; spared++) {
            smlane_lane *in = smlane_lane_at(gpu, spared);
            *release = 0;
            block_queue(nullptr, release);
            block_all_streams(smlane_lane_at(gpu, (spared + 1) % 3), release);
            block_all_streams(smlane_lane_at(gpu, (spared + 2) % 3), release);
            launch_delay(smlane_stream(in), 0);
            const smlane_status status = smlane_wait(in, SML_SECOND / 2);
            *release = 1;
            assert_cuda(cudaDeviceSynchronize());
            if (status != SMLANE_OK)
                fail_msg("round %u, %s: %s", round, layout, smlane_last_error());
        }
    }
}

/* It must come first, as only a process's first layout can get balanced queues. */
static void streams_made_by_hand_stay_in_their_lanes_queues(void **state) {
    (void)state;
    uint32_t *release = host_words(1);
    if (!card.balanced_queues)
        skip();
    open_layout("a=2:streams=1,b=rest");
    CUstream streams[16];
    for (int i = 0; i < 16; i++) /* first, since making a stream can wait for a blocked queue */
        assert_driver(cuGreenCtxStreamCreate, 12050, &streams[i], smlane_green_context(lane("b")),
                      CU_STREAM_NON_BLOCKING, 0);
    block_queue(nullptr, release);
    for (int i = 0; i < 16; i++)
        block_queue(streams[i], release);
    launch_delay(smlane_stream(lane("a")), 0);
    const smlane_status status = smlane_wait(lane("a"), SML_SECOND / 2);
    *release = 1;
    assert_cuda(cudaDeviceSynchronize());
    assert_ok(status);
}

static void work_is_handed_on_in_order(void **state) {
    (void)state;
    uint32_t *words = device_words(4);
    uint32_t *ends = host_words(2);
    cudaStream_t extra;
    open_layout("a=2,b=rest");
    for (uint32_t round = 0; round < 50; round++) {
        ends[0] = round;
        launch_delay(nullptr, 200 * SML_US);
        launch_transform(nullptr, &ends[0], &words[0], 1, nullptr);
        assert_ok(smlane_lane_after_stream(lane("a"), nullptr));
        assert_ok(smlane_next_stream(lane("a"), &extra));
        launch_transform(extra, &words[0], &words[1], 1, nullptr);
        assert_ok(smlane_lane_after_lane(lane("b"), lane("a")));
        launch_transform(smlane_stream(lane("b")), &words[1], &words[2], 1, nullptr);
        assert_ok(smlane_stream_after_lane(nullptr, lane("b")));
        launch_transform(nullptr, &words[2], &ends[1], 1, nullptr);
        assert_cuda(cudaStreamSynchronize(nullptr));
        assert_int_equal(ends[1], transformed(transformed(transformed(transformed(round)))));
    }
}

static void the_default_stream_ties_no_lanes_together(void **state) {
    (void)state;
    uint32_t *release = host_words(1);
    open_layout("a=2:streams=1,b=8:streams=3,c=rest:streams=3");
    for (size_t i = 1; i < 3; i++) {
        block_all_streams(smlane_lane_at(gpu, i), release);
        assert_ok(smlane_stream_after_lane(nullptr, smlane_lane_at(gpu, i)));
    }
    assert_ok(smlane_lane_after_stream(lane("a"), nullptr));
    launch_delay(smlane_stream(lane("a")), 0);
    const smlane_status status = smlane_wait(lane("a"), SML_SECOND / 2);
    const cudaError_t default_stream = cudaStreamQuery(nullptr);
    *release = 1;
    assert_ok(status);
    assert_int_equal(default_stream, cudaErrorNotReady);
}

static void a_stuck_lane_times_out_in_every_mode(void **state) {
    (void)state;
    static const char *const modes[] = {"adaptive", "spin", "yield", "block", "poll", "auto"};
    uint32_t *words = host_words(2);
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        char layout[64];
        cudaStream_t extra;
        sprintf(layout, "stuck=2:wait=%s", modes[i]);
        open_layout(layout);
        assert_ok(smlane_wait(lane("stuck"), 0));
        assert_ok(smlane_next_stream(lane("stuck"), &extra));
        words[0] = words[1] = 0;
        launch_hold(extra, words);
        assert_refused(smlane_wait(lane("stuck"), 20 * SML_MS), SMLANE_TIMEOUT, "\"stuck\"");
        for (int poll = 0; poll < 5000; poll++)
            assert_int_equal(smlane_wait(lane("stuck"), 0), SMLANE_TIMEOUT);
        launch_delay(extra, 10 * SML_MS);
        launch_transform(extra, &words[0], &words[1], 1, nullptr);
        words[0] = 1;
        assert_ok(smlane_wait(lane("stuck"), TIMEOUT));
        assert_int_equal(words[1], transformed(1));
    }
}

static void closing_drains(void **state) {
    (void)state;
    uint32_t *words = host_words(2);
    open_layout("a=2,b=rest");
    launch_delay(smlane_stream(lane("b")), 20 * SML_MS);
    launch_transform(smlane_stream(lane("b")), &words[0], &words[1], 1, nullptr);
    close_layout(nullptr);
    assert_int_equal(words[1], transformed(0));
}

static void *wait_without_a_context(void *in) {
    CUcontext current = nullptr;
    const smlane_status status = smlane_wait(in, TIMEOUT);
    return status == SMLANE_OK &&
                   ((PFN_cuCtxGetCurrent_v4000)driver_call("cuCtxGetCurrent", 4000))(&current) ==
                       CUDA_SUCCESS &&
                   !current
               ? in
               : nullptr;
}

static void waiting_leaves_captures_and_contexts_alone(void **state) {
    (void)state;
    cudaGraph_t graph;
    pthread_t thread;
    void *result;
    open_layout("a=2,b=rest");
    launch_delay(smlane_stream(lane("a")), 10 * SML_MS);
    assert_cuda(cudaStreamBeginCapture(smlane_stream(lane("b")), cudaStreamCaptureModeGlobal));
    launch_delay(smlane_stream(lane("b")), 0);
    assert_int_equal(pthread_create(&thread, nullptr, wait_without_a_context, lane("a")), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
    assert_refused(smlane_wait(lane("b"), TIMEOUT), SMLANE_BAD_ARGUMENT, "captured");
    assert_cuda(cudaStreamEndCapture(smlane_stream(lane("b")), &graph));
    assert_cuda(cudaGraphDestroy(graph));
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(streams_made_by_hand_stay_in_their_lanes_queues),
                                       GPU_TEST(busy_lanes_cannot_take_anothers_queue),
                                       GPU_TEST(work_is_handed_on_in_order),
                                       GPU_TEST(the_default_stream_ties_no_lanes_together),
                                       GPU_TEST(a_stuck_lane_times_out_in_every_mode),
                                       GPU_TEST(closing_drains),
                                       GPU_TEST(waiting_leaves_captures_and_contexts_alone)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
