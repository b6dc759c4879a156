/* Graphs from anywhere, bound to a lane. */
#include "workload.h"

static smlane_gpu *gpu;
static smlane_lane *a, *b;

static void open_lanes(void) {
    gpu = open_layout("a=2,b=rest");
    a = smlane_find(gpu, "a");
    b = smlane_find(gpu, "b");
}

static CUgraph graph_of(workload *work, unsigned kernels) {
    CUstream stream = capturing(foreign_stream());
    while (kernels--)
        launch(stream, work);
    return end_capture(stream);
}

static smlane_graph *bound(smlane_lane *lane, CUgraph source) {
    smlane_graph *graph = nullptr;
    assert_ok(smlane_graph_bind(lane, source, &graph));
    return graph;
}

static void run_in(smlane_lane *lane, smlane_graph *graph) {
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_wait(lane, PATIENCE));
}

static void one_source_runs_in_two_lanes_and_stays_as_it_was(void **state) {
    (void)state;
    workload work = {0};
    open_lanes();
    CUgraph source = wrap_as_child(wrap_as_child(graph_of(&work, 2)));
    smlane_graph *in_a = bound(a, source), *in_b = bound(b, source);
    assert_int_equal(sms_used_by_launching(source, &work), 132);
    assert_cu(cuGraphDestroy(source));
    run_in(a, in_a);
    assert_int_equal(work.sms, 2);
    run_in(b, in_b);
    assert_int_equal(work.sms, 130);
    assert_int_equal(work.runs, 6);
    assert_ok(smlane_close(gpu));
}

static void a_launch_goes_only_to_a_live_stream_of_the_lane(void **state) {
    (void)state;
    workload work = {0}, earlier = {.held = true};
    open_lanes();
    smlane_graph *graph = bound(a, graph_of(&work, 1));
    CUstream second = next_stream(a);
    assert_refused(smlane_graph_launch(graph, smlane_stream(b)), "not one of lane \"a\"");
    assert_refused(smlane_graph_launch(graph, capturing(second)), "end the capture");
    end_capture(second);
    launch(second, &earlier);
    assert_ok(smlane_graph_launch(graph, second));
    nap(A_WHILE);
    assert_int_equal(work.starts, 0);
    smlane_graph_destroy(graph);
    earlier.held = false;
    assert_ok(smlane_close(gpu));
    assert_int_equal(work.runs, 1);
}

static void an_update_applies_to_later_launches_and_stays_in_the_lane(void **state) {
    (void)state;
    workload first = {.held = true}, second = {0};
    open_lanes();
    smlane_graph *graph = bound(a, graph_of(&first, 2));
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_graph_update(graph, graph_of(&second, 2)));
    assert_refused(smlane_graph_update(graph, graph_of(&first, 3)), "its shape");
    assert_refused(smlane_graph_update(graph, nullptr), "`source`");
    first.held = false;
    run_in(a, graph);
    assert_true(first.runs == 2 && second.runs == 2);
    assert_int_equal(second.sms, 2);
    assert_ok(smlane_close(gpu));
}

static void an_allocating_graph_is_moved_itself_and_launched_again(void **state) {
    (void)state;
    workload work = {0};
    smlane_graph *twice = nullptr;
    CUdeviceptr memory;
    open_lanes();
    CUstream stream = capturing(foreign_stream());
    enter_driver();
    assert_cu(cuMemAllocAsync(&memory, 64, stream));
    leave_driver();
    launch(stream, &work);
    CUgraph source = end_capture(stream);
    smlane_graph *graph = bound(a, source);
    run_in(a, graph);
    assert_fails(smlane_graph_bind(b, source, &twice), SMLANE_UNSUPPORTED, "only once at a time");
    assert_contains(fake_take_violation(), "twice");
    run_in(a, graph);
    assert_true(work.runs == 2 && work.sms == 2);
    smlane_graph_destroy(graph);
    run_in(b, bound(b, source));
    assert_int_equal(work.sms, 130);
    assert_ok(smlane_close(gpu));
    assert_cu(cuGraphDestroy(source));
}

/* Its second node has that grid and attribute. */
static CUgraph graph_with(workload *work, unsigned blocks, CUkernelNodeAttrID attribute,
                          CUkernelNodeAttrValue value) {
    CUgraph graph = graph_of(work, 2);
    CUgraphNode nodes[2];
    CUDA_KERNEL_NODE_PARAMS kernel;
    enter_driver();
    assert_cu(cuGraphGetNodes(graph, nodes, &(size_t){2}));
    assert_cu(cuGraphKernelNodeGetParams(nodes[1], &kernel));
    kernel.gridDimX = blocks;
    assert_cu(cuGraphKernelNodeSetParams(nodes[1], &kernel));
    assert_cu(cuGraphKernelNodeSetAttribute(nodes[1], attribute, &value));
    leave_driver();
    return graph;
}

static CUgraph clustered(workload *work, unsigned size) {
    return graph_with(work, size, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                      (CUkernelNodeAttrValue){.clusterDim = {size, 1, 1}});
}

static CUgraph cooperative(workload *work, unsigned blocks) {
    return graph_with(work, blocks, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                      (CUkernelNodeAttrValue){.cooperative = true});
}

static void assert_cannot_move(smlane_lane *lane, CUgraph source, const char *words) {
    smlane_graph *graph = nullptr;
    const census before = take_census(fake_live);
    assert_fails(smlane_graph_bind(lane, source, &graph), SMLANE_UNSUPPORTED, words);
    assert_null(graph);
    assert_same_census(take_census(fake_live), before);
}

static void the_node_that_does_not_fit_is_named(void **state) {
    (void)state;
    workload work = {0};
    open_lanes();
    assert_cannot_move(a, clustered(&work, 4), "give the lane cluster=4");
    assert_contains(smlane_last_error(),
                    "node 1 of the graph, kernel run_once, cannot move into lane \"a\"");
    assert_cannot_move(a, wrap_as_child(cooperative(&work, 65)),
                       "65 blocks, and the lane holds 64");
    assert_contains(smlane_last_error(), "node 2 of the graph");
    run_in(a, bound(a, clustered(&work, 2)));
    run_in(b, bound(b, clustered(&work, 4)));
    smlane_graph *graph = bound(a, cooperative(&work, 64));
    assert_fails(smlane_graph_update(graph, cooperative(&work, 65)), SMLANE_UNSUPPORTED, "node 1");
    assert_refused(smlane_graph_update(graph, graph_of(&work, 2)), "more than CUDA can update");
    run_in(a, graph);
    assert_int_equal(work.runs, 6);
    assert_ok(smlane_close(gpu));
}

static void another_devices_graph_is_refused(void **state) {
    (void)state;
    workload work = {0};
    use_two_devices();
    assert_ok(smlane_open(1, "a=2", &gpu));
    assert_cannot_move(smlane_find(gpu, "a"), graph_of(&work, 1), "another device");
    assert_ok(smlane_close(gpu));
}

static const char *bind_and_run(void *source, unsigned index) {
    for (int round = 0; round < 20; round++) {
        smlane_graph *graph;
        if (smlane_graph_bind(a, source, &graph) || smlane_graph_update(graph, source) ||
            smlane_graph_launch(graph, nullptr))
            return smlane_last_error();
        if ((round + index) % 2)
            smlane_graph_destroy(graph);
    }
    return nullptr;
}

static void closing_destroys_the_graphs_that_threads_left(void **state) {
    (void)state;
    workload work = {0};
    open_lanes();
    join_crew(start_crew(4, bind_and_run, graph_of(&work, 1)));
    assert_int_equal(fake_live(FAKE_EXECUTABLE), 40);
    assert_ok(smlane_close(gpu));
    assert_int_equal(work.runs, 80);
    assert_int_equal(fake_live(FAKE_EXECUTABLE), 0);
    assert_int_equal(fake_live(FAKE_GRAPH), 1);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_source_runs_in_two_lanes_and_stays_as_it_was),
        cmocka_unit_test(a_launch_goes_only_to_a_live_stream_of_the_lane),
        cmocka_unit_test(an_update_applies_to_later_launches_and_stays_in_the_lane),
        cmocka_unit_test(an_allocating_graph_is_moved_itself_and_launched_again),
        cmocka_unit_test(the_node_that_does_not_fit_is_named),
        cmocka_unit_test(another_devices_graph_is_refused),
        cmocka_unit_test(closing_destroys_the_graphs_that_threads_left),
    };
    return RUN_TESTS(tests, arguments);
}
