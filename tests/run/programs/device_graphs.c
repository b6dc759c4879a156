/* Graphs that the GPU itself steers: by conditional nodes, and by launching them. */
#include "../../gpu/condition_kernels.h"
#include "graphs.h"

enum { TURNS = 3 };

/* Returns the body. The condition starts as true. */
static cudaGraph_t add_condition(cudaGraph_t graph, enum cudaGraphConditionalNodeType type,
                                 cudaGraphConditionalHandle *condition) {
    CUDA(cudaGraphConditionalHandleCreate(condition, graph, 1, cudaGraphCondAssignDefault));
    struct cudaGraphNodeParams parameters;
    memset(&parameters, 0, sizeof parameters);
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional.handle = *condition;
    parameters.conditional.type = type;
    parameters.conditional.size = 1;
    if (!CUDA(cudaGraphAddNode(&(cudaGraphNode_t){0}, graph, nullptr, nullptr, 0, &parameters)))
        return nullptr;
    return parameters.conditional.phGraph_out[0];
}

static void a_branch_built_by_hand(void) {
    cudaGraph_t graph = new_graph();
    cudaGraphConditionalHandle condition = 0;
    add_mark(add_condition(graph, cudaGraphCondTypeIf, &condition), &marks);
    expect_graph_in_lane(instantiate(graph, 0), marks, "the branch");
}

static void a_loop_with_a_captured_body(void) {
    cudaStream_t stream = streams[NON_BLOCKING];
    cudaGraph_t graph = new_graph();
    cudaGraphConditionalHandle condition = 0;
    cudaGraph_t body = add_condition(graph, cudaGraphCondTypeWhile, &condition);
    if (!CUDA(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                            cudaStreamCaptureModeThreadLocal)))
        return;
    CUDA(mark_in(stream, marks));
    CUDA(launch_count_down(stream, condition, result));
    end_capture(stream);

    *result = TURNS; /* each of the two launches takes at least one */
    expect_graph_in_lane(instantiate(graph, 0), marks, "the loop");
    expect(*result == 0, "%u turns are left", *result);
}

void check_conditions(void) {
    RUN(a_branch_built_by_hand);
    RUN(a_loop_with_a_captured_body);
}

static void expect_launch_from_the_gpu_in_lane(cudaGraph_t graph, bool as_tail, const char *what) {
    cudaStream_t stream = streams[NON_BLOCKING];
    cudaGraphExec_t launched = instantiate(graph, cudaGraphInstantiateFlagDeviceLaunch);
    if (!CUDA(cudaGraphUpload(launched, nullptr)) || !CUDA(cudaStreamSynchronize(nullptr)))
        return;
    begin_capture(stream);
    CUDA(launch_graph_in(stream, launched, as_tail));
    expect_graph_in_lane(instantiate(end_capture(stream), cudaGraphInstantiateFlagDeviceLaunch),
                         marks, what);
}

static void launches_from_the_gpu(void) {
    for (int as_tail = 0; as_tail < 2; as_tail++) {
        expect_launch_from_the_gpu_in_lane(built_graph(&marks), as_tail, "a built graph");
        expect_launch_from_the_gpu_in_lane(captured_graph(streams[BLOCKING], &marks), as_tail,
                                           "a captured graph");
    }
}

void check_device_graphs(void) {
    RUN(launches_from_the_gpu);
}
