/* Graphs from anywhere run inside the lane that they are bound to. */
#include "graphs.h"

static void assert_binds(smlane_lane *in, cudaGraph_t source, task work, unsigned steps) {
    smlane_graph *graph = bind_graph(in, source);
    assert_graph_runs_in(in, graph, work, steps);
    smlane_graph_destroy(graph);
    assert_cuda(cudaGraphDestroy(source));
}

static void a_graph_moves_in_from_outside(void **state) {
    const recipe how = open_for_recipe(case_of(state));
    const task work = make_task(WORDS);
    for (size_t i = 0; i < 2; i++)
        assert_binds(smlane_lane_at(gpu, i), capture_recipe(outside_stream(), how, work), work,
                     how.steps);
}

static void a_graph_moves_in_from_another_lane(void **state) {
    const recipe how = open_for_recipe(case_of(state));
    const task work = make_task(WORDS);
    assert_binds(lane("a"), capture_recipe(capture_stream(lane("b")), how, work), work, how.steps);
}

static void child_graphs_move_too(void **state) {
    const recipe how = open_for_recipe(case_of(state));
    const task work = make_task(WORDS);
    assert_binds(lane("a"), nest(nest(capture_recipe(outside_stream(), how, work))), work,
                 how.steps);
}

static void assert_runs_on_every_sm(cudaGraph_t graph, task work, unsigned steps) {
    cudaGraphExec_t executable;
    assert_cuda(cudaGraphInstantiate(&executable, graph, 0));
    assert_cuda(cudaGraphLaunch(executable, outside_stream()));
    assert_cuda(cudaStreamSynchronize(outside_stream()));
    assert_cuda(cudaGraphExecDestroy(executable));
    assert_output(work, steps);
    assert_marks_are_lane(work.seen, smlane_whole(gpu));
}

static void a_source_stays_as_it_was_and_serves_two_lanes(void **state) {
    (void)state;
    const recipe how = open_for_recipe(KERNELS);
    const task work = make_task(WORDS);
    for (int as_child = 0; as_child < 2; as_child++) {
        cudaGraph_t source = capture_recipe(outside_stream(), how, work);
        source = as_child ? nest(source) : source;
        smlane_graph *in_a = bind_graph(lane("a"), source);
        smlane_graph *in_b = bind_graph(lane("b"), source);
        assert_runs_on_every_sm(source, work, how.steps);
        assert_cuda(cudaGraphDestroy(source));
        assert_graph_runs_in(lane("a"), in_a, work, how.steps);
        assert_graph_runs_in(lane("b"), in_b, work, how.steps);
    }
}

/* Without this, the PROGRAMMATIC cases might hold ordinary edges. */
static void a_programmatic_edge_survives_the_move(void **state) {
    (void)state;
    const recipe how = open_for_recipe(PROGRAMMATIC);
    const task work = make_task(WORDS);
    cudaGraphNode_t ends[2];
    cudaGraphEdgeData edge = {0};
    how.give(begin_capture(outside_stream()), work);
    assert_ok(smlane_confine_capture(lane("a"), outside_stream()));
    cudaGraph_t graph = end_capture(outside_stream());
    assert_cuda(cudaGraphGetEdges(graph, &ends[0], &ends[1], &edge, &(size_t){1}));
    assert_int_equal(edge.type, cudaGraphDependencyTypeProgrammatic);
    assert_binds(lane("a"), graph, work, how.steps);
}

static void a_launch_outlasts_its_graph(void **state) {
    (void)state;
    const recipe how = open_for_recipe(KERNELS);
    const task work = make_task(WORDS);
    smlane_graph *graph = bind_graph(lane("a"), capture_recipe(outside_stream(), how, work));
    launch_delay(smlane_stream(lane("a")), 5 * SML_MS);
    assert_ok(smlane_graph_launch(graph, nullptr));
    smlane_graph_destroy(graph);
    assert_runs_in(lane("a"), work, how.steps);
}

static void the_device_waits_for_a_graph_that_comes_last(void **state) {
    (void)state;
    uint32_t *word = host_words(1);
    open_layout("a=2,b=rest");
    launch_delay(begin_capture(outside_stream()), 20 * SML_MS);
    launch_transform(outside_stream(), word, word, 1, nullptr);
    assert_ok(smlane_graph_launch(bind_graph(lane("a"), end_capture(outside_stream())), nullptr));
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(*word, transformed(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(the_device_waits_for_a_graph_that_comes_last),
                                       GPU_TEST(a_source_stays_as_it_was_and_serves_two_lanes),
                                       GPU_TEST(a_programmatic_edge_survives_the_move),
                                       GPU_TEST(a_launch_outlasts_its_graph),
                                       RECIPE_CASES(a_graph_moves_in_from_outside),
                                       RECIPE_CASES(a_graph_moves_in_from_another_lane),
                                       CASES_WITHOUT_ALLOCATION(child_graphs_move_too)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
