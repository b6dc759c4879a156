/* Graphs that a program builds or changes by hand. */
#include "program.h"

enum { THREADS = 6, NODES = 200 };

/* How a kernel node names its kernel and its context. */
enum naming { FUNCTION, FUNCTION_AND_CONTEXT, KERNEL, KERNEL_AND_CONTEXT, NAMINGS };

static CUDA_KERNEL_NODE_PARAMS node_for(void **arguments, enum naming naming) {
    return (CUDA_KERNEL_NODE_PARAMS){naming < KERNEL ? probe_kernel() : nullptr,
                                     1,
                                     1,
                                     1,
                                     1,
                                     1,
                                     1,
                                     .kernelParams = arguments,
                                     .kern = naming < KERNEL ? nullptr : (CUkernel)probe_kernel(),
                                     .ctx = naming == FUNCTION || naming == KERNEL ? nullptr
                                                                                   : current()};
}

#define NODE(seen, naming)                                                                         \
    (CUDA_KERNEL_NODE_PARAMS[]) {                                                                  \
        node_for((void *[]){&(probe *){seen}}, naming)                                             \
    }

static CUgraphNodeParams general(const CUDA_KERNEL_NODE_PARAMS *given) {
    return (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_KERNEL,
                               .kernel = {given->func, 1, 1, 1, 1, 1, 1, 0, given->kernelParams,
                                          nullptr, given->kern, given->ctx}};
}

static CUgraph new_graph(void) {
    CUgraph graph;
    assert_cu(cuGraphCreate(&graph, 0));
    return graph;
}

static CUgraphNode add_kernel(CUgraph graph, const CUDA_KERNEL_NODE_PARAMS *params) {
    CUgraphNode node;
    assert_cu(cuGraphAddKernelNode(&node, graph, nullptr, 0, params));
    return node;
}

static void add_general(CUgraph graph, CUgraphNodeParams *params) {
    CUgraphNode node;
    assert_cu(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, params));
}

static CUgraphExec instantiate(CUgraph graph) {
    CUgraphExec executable;
    assert_cu(cuGraphInstantiate(&executable, graph, 0));
    return executable;
}

static void run(CUgraphExec executable) {
    assert_cu(cuGraphLaunch(executable, nullptr));
    assert_cu(cuStreamSynchronize(nullptr));
}

static void kernel_nodes_are_added_in_the_lane(void **state) {
    (void)state;
    const PFN_cuGraphAddKernelNode_v10000 add_older = entry_point("cuGraphAddKernelNode", 11000, 0);
    CUcontext primary = use_device(0);
    CUgraph graph = new_graph();
    CUgraphNode node;
    probe seen = {0};
    for (enum naming naming = 0; naming < NAMINGS; naming++) {
        add_kernel(graph, NODE(&seen, naming));
        add_general(graph, (CUgraphNodeParams[]){general(NODE(&seen, naming))});
    }
    assert_cu(add_older(&node, graph, nullptr, 0, (const void *)NODE(&seen, FUNCTION)));
    run(instantiate(graph));
    assert_int_equal(seen.runs, 2 * NAMINGS + 1);
    assert_int_equal(seen.sms, LANE_SMS);
    assert_ptr_equal(current(), primary);
}

static void kernel_nodes_stay_in_the_lane_when_they_change(void **state) {
    (void)state;
    use_device(0);
    for (enum naming naming = 0; naming < NAMINGS; naming++) {
        probe first = {0}, seen[3] = {0};
        CUgraph graph = new_graph();
        CUgraphNode node = add_kernel(graph, NODE(&first, FUNCTION));
        CUgraphExec executable = instantiate(graph);
        CUgraphExecUpdateResultInfo outcome;
        assert_cu(cuGraphExecKernelNodeSetParams(executable, node, NODE(&seen[0], naming)));
        run(executable);
        assert_cu(cuGraphKernelNodeSetParams(node, NODE(&seen[1], naming)));
        assert_cu(cuGraphExecUpdate(executable, graph, &outcome));
        run(executable);
        assert_cu(
            cuGraphNodeSetParams(node, (CUgraphNodeParams[]){general(NODE(&seen[2], naming))}));
        run(instantiate(graph));
        for (size_t i = 0; i < COUNT_OF(seen); i++)
            assert_int_equal(sms_seen(&seen[i]), LANE_SMS);
        assert_int_equal(first.runs, 0);
    }
}

static void parameters_that_are_read_can_be_set_again(void **state) {
    (void)state;
    CUDA_KERNEL_NODE_PARAMS read;
    probe seen = {0};
    use_device(0);
    CUgraph graph = new_graph();
    CUgraphNode node = add_kernel(graph, NODE(&seen, FUNCTION));
    assert_cu(cuGraphKernelNodeGetParams(node, &read));
    assert_cu(cuGraphKernelNodeSetParams(node, &read));
    run(instantiate(graph));
    read.func = nullptr;
    assert_cu(cuGraphKernelNodeSetParams(node, &read));
    run(instantiate(graph));
    assert_int_equal(seen.runs, 2);
}

static void copy_and_fill_nodes_are_in_the_lane(void **state) {
    (void)state;
    CUcontext primary = use_device(0);
    const CUdeviceptr from = new_memory(2), to = new_memory(2);
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = from,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = to,
                          .WidthInBytes = 1,
                          .Height = 1,
                          .Depth = 1};
    CUgraphNodeParams fill = {CU_GRAPH_NODE_TYPE_MEMSET,
                              .memset = {from + 1, 0, 'b', 1, 1, 1, primary}};
    CUgraph graph = new_graph();
    CUgraphNode filled, copied;
    assert_cu(cuGraphAddMemsetNode(&filled, graph, nullptr, 0,
                                   &(CUDA_MEMSET_NODE_PARAMS){from, 0, 'a', 1, 1, 1}, primary));
    assert_cu(cuGraphAddMemcpyNode(&copied, graph, &filled, 1, &copy, primary));
    assert_cu(cuGraphAddNode(&filled, graph, &copied, nullptr, 1, &fill));
    copy.srcDevice++;
    copy.dstDevice++;
    assert_cu(
        cuGraphAddNode(&copied, graph, &filled, nullptr, 1,
                       &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMCPY,
                                            .memcpy = {.copyCtx = primary, .copyParams = copy}}));
    run(instantiate(graph));
    assert_memory_equal((void *)to, "ab", 2);
    assert_ptr_equal(fill.memset.ctx, primary);
}

static void children_and_conditional_bodies_are_in_the_lane(void **state) {
    (void)state;
    CUcontext primary = use_device(0);
    CUgraph graph = new_graph(), child = new_graph(), body;
    CUgraphNodeParams branch = {CU_GRAPH_NODE_TYPE_CONDITIONAL,
                                .conditional = {0, CU_GRAPH_COND_TYPE_IF, 1, nullptr, primary}};
    CUstream stream = new_stream(0);
    probe seen = {0};
    add_kernel(child, NODE(&seen, FUNCTION));
    add_general(graph, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child});
    assert_cu(cuGraphConditionalHandleCreate(&branch.conditional.handle, graph, primary, 1,
                                             CU_GRAPH_COND_ASSIGN_DEFAULT));
    add_general(graph, &branch);
    body = branch.conditional.phGraph_out[0];
    add_kernel(body, NODE(&seen, KERNEL_AND_CONTEXT));
    assert_cu(cuStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, 0));
    launch_probe(stream, &seen);
    assert_cu(cuStreamEndCapture(stream, &body));
    run(instantiate(graph));
    assert_int_equal(seen.runs, 3);
}

static void instantiating_moves_a_node_that_was_added_past_the_hooks(void **state) {
    (void)state;
    const PFN_cuGraphAddKernelNode_v12000 add = past_the_hooks("cuGraphAddKernelNode_v2");
    CUDA_GRAPH_INSTANTIATE_PARAMS params = {.flags = CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD};
    CUgraphExec executable;
    CUgraphNode node;
    probe seen = {0};
    use_device(0);
    CUgraph graph = new_graph(), child = new_graph();
    assert_cu(add(&node, child, nullptr, 0, NODE(&seen, FUNCTION)));
    add_general(graph, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child});
    assert_cu(cuGraphInstantiateWithParams(&executable, graph, &params));
    assert_null(params.hUploadStream);
    run(executable);
    assert_int_equal(sms_seen(&seen), LANE_SMS);
}

static void a_node_for_another_device_is_in_that_devices_lane(void **state) {
    (void)state;
    probe seen = {0};
    use_device(1);
    const CUDA_KERNEL_NODE_PARAMS *there = NODE(&seen, KERNEL_AND_CONTEXT);
    CUcontext here = use_device(0);
    CUgraph graph = new_graph();
    add_kernel(graph, there);
    run(instantiate(graph));
    assert_int_equal(sms_seen(&seen), LANE_SMS);
    assert_ptr_equal(current(), here);
}

static probe shared;

static const char *build(void *context, unsigned index) {
    CUgraph graph;
    CUgraphNode node;
    CUresult result = cuCtxSetCurrent(context);
    result = result ? result : cuGraphCreate(&graph, 0);
    for (unsigned i = 0; i < NODES && !result; i++)
        result = cuGraphAddKernelNode(&node, graph, nullptr, 0,
                                      NODE(&shared, index % 2 ? KERNEL : FUNCTION));
    return result ? "it cannot build a graph" : nullptr;
}

/* The stand-in notices a green context that is current on two of them. */
static void threads_build_graphs_at_once(void **state) {
    (void)state;
    CUcontext primary = use_device(0);
    probe_kernel();
    join_crew(start_crew(THREADS, build, primary));
    assert_int_equal(fake_live(FAKE_NODE), THREADS * NODES);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_TEST(kernel_nodes_are_added_in_the_lane),
        HOOK_TEST(kernel_nodes_stay_in_the_lane_when_they_change),
        ALONE_AND_PRELOADED(parameters_that_are_read_can_be_set_again),
        ALONE_AND_PRELOADED(copy_and_fill_nodes_are_in_the_lane),
        ALONE_AND_PRELOADED(children_and_conditional_bodies_are_in_the_lane),
        HOOK_TEST(instantiating_moves_a_node_that_was_added_past_the_hooks),
        HOOK_TEST(a_node_for_another_device_is_in_that_devices_lane, .variables = {TWO_DEVICES}),
        HOOK_TEST(threads_build_graphs_at_once),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
