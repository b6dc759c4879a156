/* A graph's parallel branches must not take another lane's work queues. */
#include "graphs.h"

enum { BRANCHES = 24, ROUNDS = 3 };

/* Rounds of branches that fork and join. The second kernel of each blocks its queue. */
static cudaGraph_t capture_wide(const uint32_t *release, uint32_t *words, uint32_t *runs) {
    cudaStream_t trunk = outside_stream();
    cudaStream_t branches[BRANCHES];
    cudaEvent_t event;
    assert_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    for (int i = 0; i < BRANCHES; i++)
        assert_cuda(cudaStreamCreateWithFlags(&branches[i], cudaStreamNonBlocking));
    begin_capture(trunk);
    for (int round = 0; round < ROUNDS; round++) {
        assert_cuda(cudaEventRecord(event, trunk));
        for (int i = 0; i < BRANCHES; i++)
            assert_cuda(cudaStreamWaitEvent(branches[i], event, 0));
        for (int i = 0; i < BRANCHES; i++) {
            launch_hold(branches[i], release);
            launch_transform(branches[i], words + i, words + i, 1, runs + i);
            assert_cuda(cudaEventRecord(event, branches[i]));
            assert_cuda(cudaStreamWaitEvent(trunk, event, 0));
        }
    }
    return end_capture(trunk);
}

static void a_held_wide_graph_leaves_the_neighbour_free(void **state) {
    const bool nested = *(int *)*state;
    uint32_t *release = host_words(1);
    uint32_t *words = host_words(BRANCHES + 1);
    uint32_t *runs = host_words(BRANCHES);
    open_layout("a=2,b=rest");
    cudaGraph_t source = capture_wide(release, words, runs);
    source = nested ? nest(source) : source;
    smlane_graph *graph = bind_graph(lane("b"), source);
    assert_ok(smlane_graph_update(graph, source));
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_graph_launch(graph, nullptr));
    spin_for(SML_MS);
    launch_transform(smlane_stream(lane("a")), words + BRANCHES, words + BRANCHES, 1, nullptr);
    const smlane_status neighbour = smlane_wait(lane("a"), 200 * SML_MS);
    *(volatile uint32_t *)release = 1;
    assert_ok(smlane_wait(lane("b"), TIMEOUT));
    for (int i = 0; i < BRANCHES; i++)
        assert_int_equal(runs[i], 2 * ROUNDS);
    assert_int_equal(neighbour, SMLANE_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_CASE(a_held_wide_graph_leaves_the_neighbour_free, 0),
                                       GPU_CASE(a_held_wide_graph_leaves_the_neighbour_free, 1)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
