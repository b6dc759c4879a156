/* Captured and hand-built graphs. */
#include "graphs.h"

struct cudaKernelNodeParams mark_parameters(uint32_t **into) {
    static void *arguments[] = {&marks, &other_marks};
    return (struct cudaKernelNodeParams){.func = kernel_address(MARK),
                                         .gridDim = {WIDE_GRID, 1, 1},
                                         .blockDim = {BLOCK, 1, 1},
                                         .kernelParams = &arguments[into != &marks]};
}

struct cudaGraphNodeParams generic_mark_parameters(uint32_t **into) {
    const struct cudaKernelNodeParams mark = mark_parameters(into);
    struct cudaGraphNodeParams generic;
    memset(&generic, 0, sizeof generic); /* CUDA asks for the padding too */
    generic.type = cudaGraphNodeTypeKernel;
    generic.kernel.func = mark.func;
    generic.kernel.gridDim = mark.gridDim;
    generic.kernel.blockDim = mark.blockDim;
    generic.kernel.kernelParams = mark.kernelParams;
    return generic;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
struct cudaMemsetParams fill_parameters(uint32_t *words, uint32_t value, size_t count) {
    return (struct cudaMemsetParams){
        .dst = words, .value = value, .elementSize = sizeof value, .width = count, .height = 1};
}

cudaGraph_t new_graph(void) {
    cudaGraph_t graph = nullptr;
    CUDA(cudaGraphCreate(&graph, 0));
    return graph;
}

cudaGraphNode_t add_mark(cudaGraph_t graph, uint32_t **into) {
    const struct cudaKernelNodeParams parameters = mark_parameters(into);
    cudaGraphNode_t node = nullptr;
    CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    return node;
}

cudaGraph_t built_graph(uint32_t **into) {
    cudaGraph_t graph = new_graph();
    add_mark(graph, into);
    return graph;
}

void begin_capture(cudaStream_t stream) {
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
}

cudaGraph_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph = nullptr;
    CUDA(cudaStreamEndCapture(stream, &graph));
    return graph;
}

cudaGraph_t captured_graph(cudaStream_t stream, uint32_t **into) {
    begin_capture(stream);
    CUDA(mark_in(stream, *into));
    return end_capture(stream);
}

cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags) {
    cudaGraphExec_t executable = nullptr;
    CUDA(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

void expect_graph_in_lane(cudaGraphExec_t graph, uint32_t *marked, const char *what) {
    const cudaStream_t both[] = {nullptr, streams[NON_BLOCKING]};
    for (size_t i = 0; i < COUNT_OF(both) && CUDA(cudaGraphLaunch(graph, both[i])); i++) {
        CUDA(cudaStreamSynchronize(both[i]));
        expect_whole_lane(marked, what);
    }
}

static void captured_in_each_stream(void) {
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++)
        if (kind != LEGACY && (kind != DEFAULT || PER_THREAD_BUILD))
            expect_graph_in_lane(instantiate(captured_graph(streams[kind], &marks), 0), marks,
                                 stream_names[kind]);
}

static void hand_on(cudaStream_t from, cudaStream_t to) {
    cudaEvent_t event = nullptr;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUDA(cudaEventRecord(event, from));
    CUDA(cudaStreamWaitEvent(to, event, 0));
}

static void captured_across_streams_with_an_allocation(void) {
    const size_t bytes = SM_IDS * sizeof *marks;
    cudaStream_t origin = streams[BLOCKING], side = streams[NON_BLOCKING];
    void *scratch = nullptr;
    begin_capture(origin);
    hand_on(origin, side);
    CUDA(cudaMallocAsync(&scratch, bytes, side));
    CUDA(cudaMemsetAsync(scratch, 0, bytes, side));
    CUDA(mark_in(side, scratch));
    hand_on(side, origin);
    CUDA(cudaMemcpyAsync(marks, scratch, bytes, cudaMemcpyDeviceToHost, origin));
    CUDA(cudaFreeAsync(scratch, origin));
    expect_graph_in_lane(instantiate(end_capture(origin), 0), marks, "the side stream's kernel");
}

static void built_by_hand(void) {
    cudaGraph_t graph = built_graph(&marks), generic = new_graph(), clone = nullptr;
    expect_graph_in_lane(instantiate(graph, 0), marks, "cudaGraphAddKernelNode");
    CUDA(cudaGraphClone(&clone, graph));
    expect_graph_in_lane(instantiate(clone, 0), marks, "a clone");

    struct cudaGraphNodeParams parameters = generic_mark_parameters(&marks);
    CUDA(cudaGraphAddNode(&(cudaGraphNode_t){0}, generic, nullptr, nullptr, 0, &parameters));
    expect_graph_in_lane(instantiate(generic, 0), marks, "cudaGraphAddNode");
}

static void a_fill_a_kernel_and_a_copy_built_by_hand(void) {
    uint32_t *scratch = device_memory(SM_IDS * sizeof *scratch);
    CUDA(cudaMemset(scratch, 1, SM_IDS * sizeof *scratch));
    CUDA(cudaDeviceSynchronize());
    const struct cudaMemsetParams clear = fill_parameters(scratch, 0, SM_IDS);
    struct cudaKernelNodeParams mark = mark_parameters(&marks);
    void *arguments[] = {&scratch};
    mark.kernelParams = arguments;

    cudaGraph_t graph = new_graph();
    cudaGraphNode_t nodes[3] = {0};
    CUDA(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &clear));
    CUDA(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &mark));
    CUDA(cudaGraphAddMemcpyNode1D(&nodes[2], graph, &nodes[1], 1, marks, scratch,
                                  SM_IDS * sizeof *scratch, cudaMemcpyDeviceToHost));
    expect_graph_in_lane(instantiate(graph, 0), marks, "the kernel between them");
}

static void child_graphs(void) {
    cudaGraph_t parent = new_graph(), grandparent = new_graph();
    cudaGraphNode_t first = nullptr, second = nullptr;
    CUDA(cudaGraphAddChildGraphNode(&first, parent, nullptr, 0, built_graph(&marks)));
    CUDA(cudaGraphAddChildGraphNode(&second, parent, &first, 1,
                                    captured_graph(streams[BLOCKING], &other_marks)));
    CUDA(cudaGraphAddChildGraphNode(&first, grandparent, nullptr, 0, parent));
    expect_graph_in_lane(instantiate(grandparent, 0), marks, "the built child");
    expect_whole_lane(other_marks, "the captured child");
}

static cudaGraphExec_t slow_fill(pattern with) {
    begin_capture(streams[NON_BLOCKING]);
    CUDA(fill_in(streams[NON_BLOCKING], result, with, 5 * SLOW));
    return instantiate(end_capture(streams[NON_BLOCKING]), 0);
}

static void the_device_waits_for_a_graph_that_comes_last(void) {
    const pattern with = new_pattern(1);
    cudaGraphExec_t graph = slow_fill(with);
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        void *memory = device_memory(4 << 20);
        CUDA(cudaGraphLaunch(graph, streams[kind]));
        CUDA(cudaDeviceSynchronize());
        expect(has_pattern(result, with), "cudaDeviceSynchronize left %s", stream_names[kind]);
        CUDA(cudaStreamSynchronize(streams[kind]));
        *result = 0;

        CUDA(cudaGraphLaunch(graph, streams[kind]));
        CUDA(cudaFree(memory));
        expect(has_pattern(result, with), "cudaFree left %s", stream_names[kind]);
        CUDA(cudaStreamSynchronize(streams[kind]));
        *result = 0;
    }
}

void check_graphs(void) {
    RUN(captured_in_each_stream);
    RUN(captured_across_streams_with_an_allocation);
    RUN(built_by_hand);
    RUN(a_fill_a_kernel_and_a_copy_built_by_hand);
    RUN(child_graphs);
    RUN(the_device_waits_for_a_graph_that_comes_last);
}
