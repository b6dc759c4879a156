/* Graphs stay in the lane when they are changed. Each change moves the kernel to `other_marks`. */
#include "graphs.h"

typedef struct subject {
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
} subject;

static subject subject_of(cudaGraph_t graph) {
    subject made = {.graph = graph, .executable = instantiate(graph, 0)};
    CUDA(cudaGraphGetNodes(graph, &made.node, &(size_t){1}));
    return made;
}

static void update(cudaGraphExec_t executable, cudaGraph_t from) {
    cudaGraphExecUpdateResultInfo outcome = {0};
    if (!CUDA(cudaGraphExecUpdate(executable, from, &outcome)))
        expect(false, "the update's result is %d", (int)outcome.result);
}

static void set_kernel_node(subject *it) {
    const struct cudaKernelNodeParams parameters = mark_parameters(&other_marks);
    CUDA(cudaGraphKernelNodeSetParams(it->node, &parameters));
    it->executable = instantiate(it->graph, 0);
}

static void set_generic_node(subject *it) {
    struct cudaGraphNodeParams parameters = generic_mark_parameters(&other_marks);
    CUDA(cudaGraphNodeSetParams(it->node, &parameters));
    it->executable = instantiate(it->graph, 0);
}

static void get_set_and_update(subject *it) {
    struct cudaKernelNodeParams parameters = {0};
    CUDA(cudaGraphKernelNodeGetParams(it->node, &parameters));
    answer("the node names its function: %d", parameters.func == kernel_address(MARK));
    parameters.kernelParams = mark_parameters(&other_marks).kernelParams;
    CUDA(cudaGraphKernelNodeSetParams(it->node, &parameters));
    update(it->executable, it->graph);
}

static void set_executable_kernel_node(subject *it) {
    const struct cudaKernelNodeParams parameters = mark_parameters(&other_marks);
    CUDA(cudaGraphExecKernelNodeSetParams(it->executable, it->node, &parameters));
}

static void set_executable_generic_node(subject *it) {
    struct cudaGraphNodeParams parameters = generic_mark_parameters(&other_marks);
    CUDA(cudaGraphExecNodeSetParams(it->executable, it->node, &parameters));
}

static void update_from_a_built_graph(subject *it) {
    update(it->executable, built_graph(&other_marks));
}

static void update_from_a_captured_graph(subject *it) {
    update(it->executable, captured_graph(streams[NON_BLOCKING], &other_marks));
}

static void kernel_nodes(void) {
#define CHANGE(function)                                                                           \
    {                                                                                              \
        #function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*make)(subject *it);
    } changes[] = {CHANGE(set_kernel_node),
                   CHANGE(set_generic_node),
                   CHANGE(get_set_and_update),
                   CHANGE(set_executable_kernel_node),
                   CHANGE(set_executable_generic_node),
                   CHANGE(update_from_a_built_graph),
                   CHANGE(update_from_a_captured_graph)};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        begin_case(changes[i].name);
        for (int captured = 0; captured < 2; captured++) {
            subject it = subject_of(captured ? captured_graph(streams[BLOCKING], &marks)
                                             : built_graph(&marks));
            changes[i].make(&it);
            expect_graph_in_lane(it.executable, other_marks,
                                 captured ? "a captured graph" : "a built graph");
        }
    }
}

static void a_child_graph(void) {
    cudaGraph_t parent = new_graph();
    CUDA(
        cudaGraphAddChildGraphNode(&(cudaGraphNode_t){0}, parent, nullptr, 0, built_graph(&marks)));
    const subject it = subject_of(parent);
    CUDA(cudaGraphExecChildGraphNodeSetParams(it.executable, it.node, built_graph(&other_marks)));
    expect_graph_in_lane(it.executable, other_marks, "the new child");
}

static void expect_result(cudaGraphExec_t executable, uint32_t value, const char *after) {
    CUDA(cudaGraphLaunch(executable, nullptr));
    CUDA(cudaStreamSynchronize(nullptr));
    expect(*result == value, "after %s the result is %u, not %u", after, *result, value);
    *result = 0;
}

static void fill_and_copy_nodes(void) {
    uint32_t *words = device_memory(2 * sizeof *words);
    const size_t bytes = sizeof *result;
    struct cudaMemsetParams fill_with = fill_parameters(&words[0], 1, 1);
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t fill = nullptr, copy = nullptr;
    CUDA(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &fill_with));
    CUDA(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, result, words, bytes, cudaMemcpyDefault));
    cudaGraphExec_t executable = instantiate(graph, 0);
    expect_result(executable, 1, "no change");

    fill_with = fill_parameters(&words[1], 2, 1);
    CUDA(cudaGraphExecMemsetNodeSetParams(executable, fill, &fill_with));
    CUDA(cudaGraphExecMemcpyNodeSetParams1D(executable, copy, result, &words[1], bytes,
                                            cudaMemcpyDefault));
    expect_result(executable, 2, "setting the executable's nodes");

    fill_with = fill_parameters(&words[1], 3, 1);
    CUDA(cudaGraphMemsetNodeSetParams(fill, &fill_with));
    CUDA(cudaGraphMemcpyNodeSetParams1D(copy, result, &words[1], bytes, cudaMemcpyDefault));
    update(executable, graph);
    expect_result(executable, 3, "an update");
}

void check_updates(void) {
    RUN(kernel_nodes);
    RUN(a_child_graph);
    RUN(fill_and_copy_nodes);
}
