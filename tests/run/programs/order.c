/* Streams wait for each other where CUDA says so, and nowhere else. */
#include <pthread.h>

#include "graphs.h"

static uint32_t *words;

static pattern fill_slowly(cudaStream_t stream) {
    const pattern with = new_pattern(WORDS);
    CUDA(fill_in(stream, words, with, SLOW));
    return with;
}

static bool comes_after(cudaStream_t stream, pattern with) {
    CUDA(compare_in(stream, words, with, result));
    return compared_right();
}

static void ordered_streams_wait(void) {
    words = device_memory(WORDS * sizeof *words);
    for (int pair = 0; pair < STREAM_KINDS * STREAM_KINDS; pair++) {
        const stream_kind first = pair / STREAM_KINDS, second = pair % STREAM_KINDS;
        if (are_ordered(first, second))
            expect(comes_after(streams[second], fill_slowly(streams[first])),
                   "%s did not wait for %s", stream_names[second], stream_names[first]);
    }
}

static void other_streams_overlap(void) {
    for (int pair = 0; pair < STREAM_KINDS * STREAM_KINDS; pair++) {
        const stream_kind first = pair / STREAM_KINDS, second = pair % STREAM_KINDS;
        if (are_ordered(first, second))
            continue;
        CUDA(hold_in(streams[first], held, HOLD_LIMIT));
        CUDA(fill_in(streams[second], words, new_pattern(1), 0));
        CUDA(cudaStreamSynchronize(streams[second]));
        const bool overlapped = !held->ended;
        release();
        if (!expect(overlapped, "%s waited for %s", stream_names[second], stream_names[first]))
            return; /* each takes the whole hold */
    }
}

static void CUDART_CB do_nothing(void *argument) {
    (void)argument;
}

/* `call` is made between a slow fill in one blocking stream and its check in another. */
#define EXPECT_BARRIER(call)                                                                       \
    do {                                                                                           \
        const pattern with = fill_slowly(streams[BLOCKING]);                                       \
        CUDA(call);                                                                                \
        expect(comes_after(streams[OTHER_BLOCKING], with), "%s is no barrier", #call);             \
    } while (0)

static void any_work_in_the_legacy_stream_is_a_barrier(void) {
    uint32_t *spare = device_memory(2 * sizeof *spare);
    cudaGraphExec_t graph = instantiate(built_graph(&other_marks), 0);
    cudaStream_t legacy = cudaStreamLegacy;
    cudaEvent_t event = nullptr;
    CUDA(cudaEventCreate(&event));
    EXPECT_BARRIER(fill_in(legacy, spare, new_pattern(1), 0));
    EXPECT_BARRIER(cudaEventRecord(event, legacy));
    EXPECT_BARRIER(cudaMemsetAsync(spare, 0, sizeof *spare, legacy));
    EXPECT_BARRIER(cudaMemcpyAsync(spare, spare + 1, sizeof *spare, cudaMemcpyDefault, legacy));
    EXPECT_BARRIER(cudaLaunchHostFunc(legacy, do_nothing, nullptr));
    EXPECT_BARRIER(cudaGraphLaunch(graph, legacy));
    expect_whole_lane(other_marks, "the graph");
}

static void a_wait_in_the_legacy_stream_holds_blocking_streams(void) {
    cudaEvent_t event = nullptr;
    CUDA(cudaEventCreate(&event));
    const pattern with = fill_slowly(streams[NON_BLOCKING]);
    CUDA(cudaEventRecord(event, streams[NON_BLOCKING]));
    CUDA(cudaStreamWaitEvent(cudaStreamLegacy, event, 0));
    expect(comes_after(streams[BLOCKING], with), "a blocking stream went ahead");
}

static void a_graph_is_ordered_both_ways(void) {
    for (int into_legacy = 0; into_legacy < 2; into_legacy++) {
        cudaStream_t first = streams[into_legacy ? BLOCKING : LEGACY];
        cudaStream_t second = streams[into_legacy ? LEGACY : BLOCKING];
        begin_capture(streams[NON_BLOCKING]);
        const pattern with = fill_slowly(streams[NON_BLOCKING]);
        CUDA(cudaGraphLaunch(instantiate(end_capture(streams[NON_BLOCKING]), 0), first));
        expect(comes_after(second, with), "%s went ahead",
               stream_names[into_legacy ? LEGACY : BLOCKING]);
    }
}

static void new_and_destroyed_streams_take_part(void) {
    cudaStream_t stream = nullptr;
    pattern with = fill_slowly(cudaStreamLegacy);
    CUDA(cudaStreamCreate(&stream));
    expect(comes_after(stream, with), "a new stream did not wait for the legacy stream");

    with = new_pattern(WORDS);
    CUDA(fill_in(stream, words, with, 30 * SLOW));
    CUDA(cudaStreamDestroy(stream));
    answer("the legacy stream waits for a destroyed one: %d", comes_after(cudaStreamLegacy, with));
}

static void *take_turns_with_the_legacy_stream(void *argument) {
    (void)argument;
    expect(comes_after(cudaStreamPerThread, fill_slowly(cudaStreamLegacy)),
           "a thread's stream did not wait for the legacy stream");
    expect(comes_after(cudaStreamLegacy, fill_slowly(cudaStreamPerThread)),
           "the legacy stream did not wait for a thread's");
    return nullptr;
}

static void *run_in_own_stream(void *argument) {
    (void)argument;
    CUDA(fill_in(cudaStreamPerThread, words, new_pattern(1), 0));
    CUDA(cudaStreamSynchronize(cudaStreamPerThread));
    return nullptr;
}

static void in_a_thread(void *(*function)(void *)) {
    pthread_t thread;
    pthread_create(&thread, nullptr, function, nullptr);
    pthread_join(thread, nullptr);
}

static void each_thread_has_a_stream_of_its_own(void) {
    CUDA(hold_in(cudaStreamPerThread, held, HOLD_LIMIT));
    in_a_thread(run_in_own_stream);
    expect(!held->ended, "one thread's stream waited for another's");
    release();
    in_a_thread(take_turns_with_the_legacy_stream);
}

void check_order(void) {
    RUN(ordered_streams_wait);
    RUN(other_streams_overlap);
    RUN(each_thread_has_a_stream_of_its_own);
    RUN(any_work_in_the_legacy_stream_is_a_barrier);
    RUN(a_wait_in_the_legacy_stream_holds_blocking_streams);
    RUN(a_graph_is_ordered_both_ways);
    RUN(new_and_destroyed_streams_take_part);
}
