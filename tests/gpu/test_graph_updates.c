/* A bound graph takes new parameters, and stays in its lane. */
#include "graphs.h"

static void assert_update_moves(smlane_graph *graph, cudaGraph_t source, task from, task to,
                                unsigned steps) {
    assert_ok(smlane_graph_update(graph, source));
    assert_graph_runs_in(lane("a"), graph, to, steps);
    assert_int_equal(take_marks(from.seen).count, 0);
}

static void a_fresh_capture_from_elsewhere_updates(void **state) {
    const recipe how = open_for_recipe(case_of(state));
    const task first = make_task(WORDS);
    const task second = make_task(WORDS);
    smlane_graph *graph = bind_graph(lane("a"), capture_recipe(outside_stream(), how, first));
    assert_graph_runs_in(lane("a"), graph, first, how.steps);
    assert_update_moves(graph, capture_recipe(outside_stream(), how, second), first, second,
                        how.steps);
    assert_update_moves(graph, capture_recipe(capture_stream(lane("b")), how, first), second, first,
                        how.steps);
}

static void a_child_graph_updates(void **state) {
    (void)state;
    const recipe how = open_for_recipe(KERNELS);
    const task first = make_task(WORDS);
    const task second = make_task(WORDS);
    smlane_graph *graph = bind_graph(lane("a"), nest(capture_recipe(outside_stream(), how, first)));
    assert_update_moves(graph, nest(capture_recipe(outside_stream(), how, second)), first, second,
                        how.steps);
}

static void give_argument(cudaGraph_t of_one_kernel, task *argument) {
    cudaGraphNode_t node;
    struct cudaKernelNodeParams kernel;
    assert_cuda(cudaGraphGetNodes(of_one_kernel, &node, &(size_t){1}));
    assert_cuda(cudaGraphKernelNodeGetParams(node, &kernel));
    kernel.kernelParams = (void *[]){argument};
    assert_cuda(cudaGraphKernelNodeSetParams(node, &kernel));
}

static void an_edited_source_counts_only_from_the_update(void **state) {
    (void)state;
    const task first = make_task(WORDS);
    task second = make_task(WORDS);
    open_layout("a=8,b=rest");
    assert_cuda(launch_step(begin_capture(outside_stream()), first));
    cudaGraph_t source = end_capture(outside_stream());
    smlane_graph *graph = bind_graph(lane("a"), source);
    give_argument(source, &second);
    assert_graph_runs_in(lane("a"), graph, first, 1);
    assert_update_moves(graph, source, first, second, 1);
}

static void a_queued_launch_keeps_its_parameters(void **state) {
    (void)state;
    const recipe how = open_for_recipe(KERNELS);
    const task first = make_task(WORDS);
    const task second = make_task(WORDS);
    cudaGraph_t later = capture_recipe(outside_stream(), how, second);
    smlane_graph *graph = bind_graph(lane("a"), capture_recipe(outside_stream(), how, first));
    launch_delay(smlane_stream(lane("a")), 5 * SML_MS);
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_graph_update(graph, later));
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_runs_in(lane("a"), first, how.steps);
    assert_runs_in(lane("a"), second, how.steps);
}

static void another_shape_is_refused_and_changes_nothing(void **state) {
    (void)state;
    const recipe how = open_for_recipe(KERNELS);
    const task work = make_task(WORDS);
    smlane_graph *graph = bind_graph(lane("a"), capture_recipe(outside_stream(), how, work));
    assert_cuda(launch_step(begin_capture(outside_stream()), work));
    assert_refused(smlane_graph_update(graph, end_capture(outside_stream())), SMLANE_BAD_ARGUMENT,
                   "its shape");
    assert_graph_runs_in(lane("a"), graph, work, how.steps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(an_edited_source_counts_only_from_the_update), GPU_TEST(a_child_graph_updates),
        GPU_TEST(a_queued_launch_keeps_its_parameters),
        GPU_TEST(another_shape_is_refused_and_changes_nothing),
        CASES_WITHOUT_ALLOCATION(a_fresh_capture_from_elsewhere_updates)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
