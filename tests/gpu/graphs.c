#include "graphs.h"

cudaStream_t capture_stream(smlane_lane *in) {
    cudaStream_t stream;
    assert_ok(smlane_capture_stream(in, &stream));
    return stream;
}

cudaStream_t begin_capture(cudaStream_t stream) {
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    return stream;
}

cudaGraph_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph;
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    return graph;
}

cudaGraph_t capture_recipe(cudaStream_t stream, recipe how, task work) {
    how.give(begin_capture(stream), work);
    return end_capture(stream);
}

cudaGraph_t nest(cudaGraph_t child) {
    cudaGraph_t parent;
    cudaGraphNode_t node;
    assert_cuda(cudaGraphCreate(&parent, 0));
    assert_cuda(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
    assert_cuda(cudaGraphDestroy(child));
    return parent;
}

smlane_graph *bind_graph(smlane_lane *in, cudaGraph_t source) {
    smlane_graph *graph;
    assert_ok(smlane_graph_bind(in, source, &graph));
    return graph;
}

/* A graph's first launch differs from its later ones. */
void assert_graph_runs_in(smlane_lane *in, smlane_graph *graph, task work, unsigned steps) {
    for (int launch = 0; launch < 3; launch++) {
        assert_ok(smlane_graph_launch(graph, launch == 1 ? next_stream(in) : nullptr));
        assert_runs_in(in, work, steps);
    }
}

uint64_t make_condition(smlane_lane *in, cudaStream_t capturing, unsigned initial) {
    uint64_t condition = 0;
    assert_ok(smlane_condition_create(in, capturing, initial, &condition));
    return condition;
}

cudaStream_t begin_body(cudaStream_t stream, cudaGraph_t body) {
    assert_cuda(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                              cudaStreamCaptureModeRelaxed));
    return stream;
}
