/* Instantiating a graph, and launching it from the host. */
#include <stdlib.h>

#include "graph.h"

static bool is_allocation(const struct node *node) {
    return node->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
}

static bool is_device_updatable(const struct node *node) {
    return node->attributes.device_node;
}

static bool needs_host_launch(const struct node *node) {
    const CUDA_MEMCPY3D *copy = &node->work.copy;
    switch (node->work.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return false;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return !is_gpu_memory(copy->srcDevice, copy->WidthInBytes) ||
               !is_gpu_memory(copy->dstDevice, copy->WidthInBytes);
    default:
        return true;
    }
}

static CUresult check_device_launch(const struct graph *graph, const struct schedule *schedule) {
    VALID(schedule->count && !any_node(graph, needs_host_launch));
    for (size_t i = 1; i < schedule->count; i++)
        if (schedule->steps[i].work.context != schedule->steps[0].work.context)
            return violation(CUDA_ERROR_INVALID_VALUE, "a device graph lies in two contexts");
    return CUDA_SUCCESS;
}

static bool is_ready(const struct graph *graph, const bool *placed, size_t index) {
    for (size_t i = 0; i < graph->edge_count; i++)
        if (graph->edges[i].to == index && !placed[graph->edges[i].from])
            return false;
    return !placed[index];
}

static const struct node *next_ready(const struct graph *graph, const bool *placed, int order) {
    for (size_t i = 0; i < graph->node_count; i++) {
        const size_t index = order == OLDEST_FIRST ? i : graph->node_count - 1 - i;
        if (is_ready(graph, placed, index))
            return graph->nodes[index];
    }
    return nullptr;
}

static CUresult schedule_graph(struct schedule *schedule, const struct graph *graph, int order);

static CUresult schedule_node(struct schedule *schedule, const struct node *node, int order) {
    if (node->inner)
        return node->taken ? schedule_graph(schedule, node->taken, order) : CUDA_SUCCESS;
    schedule->steps = grown(schedule->steps, schedule->count, sizeof *schedule->steps);
    schedule->steps[schedule->count++] = (struct step){node->work,
                                                       node->object.handle,
                                                       node->attributes.device_node,
                                                       is_clustered(node),
                                                       node->attributes.cooperative.cooperative,
                                                       false};
    return CUDA_SUCCESS;
}

static CUresult schedule_graph(struct schedule *schedule, const struct graph *graph, int order) {
    bool *placed = zeroed(graph->node_count * sizeof *placed);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < graph->node_count && !result; i++) {
        const struct node *node = next_ready(graph, placed, order);
        if (node)
            placed[node->index] = true;
        result = node ? schedule_node(schedule, node, order)
                      : violation(CUDA_ERROR_INVALID_VALUE, "the graph has a cycle");
    }
    free(placed);
    return result;
}

static CUresult build(struct executable *executable, const struct graph *graph) {
    VALID(!any_node(graph, has_foreign_body));
    executable->shape = hash_shape(graph);
    for (int order = 0; order < ORDERS; order++)
        TRY(schedule_graph(&executable->schedules[order], graph, order));
    executable->allocates = any_node(graph, is_allocation);
    executable->has_device_nodes = any_node(graph, is_device_updatable);
    if (!(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH))
        return CUDA_SUCCESS;
    if (executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
        return violation(CUDA_ERROR_INVALID_VALUE, "a device graph cannot free on launch");
    return check_device_launch(graph, executable->schedules);
}

void release_executable(struct executable *executable) {
    if (--executable->holders)
        return;
    for (int order = 0; order < ORDERS; order++)
        free(executable->schedules[order].steps);
    free(executable);
}

/* Launches that have not ended run on. */
void destroy_executable(struct executable *executable) {
    retire_object(&executable->object);
    release_executable(executable);
}

CUresult instantiate(const struct graph *graph, unsigned long long flags,
                     struct executable **made) {
    *made = create_object(FAKE_EXECUTABLE, sizeof **made);
    (*made)->flags = flags;
    (*made)->holders = 1;
    const CUresult result = build(*made, graph);
    if (result)
        destroy_executable(*made);
    return result;
}

static CUresult instantiate_handle(CUgraphExec *handle, CUgraph graph_handle,
                                   unsigned long long flags) {
    struct graph *graph = find_object(FAKE_GRAPH, graph_handle);
    FOUND(graph);
    VALID(handle);
    if (peek_object(FAKE_EXECUTABLE, graph->latest_executable) && any_node(graph, is_one_of_a_kind))
        return violation(CUDA_ERROR_NOT_SUPPORTED, "the graph cannot be instantiated twice");
    struct executable *executable;
    TRY(instantiate(graph, flags, &executable));
    *handle = graph->latest_executable = executable->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
    ENTER();
    return instantiate_handle(handle, graph, flags);
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    ENTER();
    struct executable *executable = find_object(FAKE_EXECUTABLE, handle);
    FOUND(executable);
    destroy_executable(executable);
    return CUDA_SUCCESS;
}

static CUresult find_for_stream(CUgraphExec handle, CUstream stream_handle,
                                struct executable **executable) {
    struct stream *stream;
    *executable = find_object(FAKE_EXECUTABLE, handle);
    FOUND(*executable);
    TRY(find_stream(stream_handle, &stream));
    return refuse_if_capturing(stream);
}

static CUresult upload(CUgraphExec handle, CUstream stream) {
    struct executable *executable;
    TRY(find_for_stream(handle, stream, &executable));
    executable->uploaded = true;
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream) {
    ENTER();
    return upload(handle, stream);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *params) {
    ENTER();
    VALID(params);
    params->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    TRY(instantiate_handle(handle, graph, params->flags));
    params->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return params->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
               ? upload(*handle, params->hUploadStream)
               : CUDA_SUCCESS;
}

static CUresult check_launch(const struct executable *executable) {
    if (executable->has_device_nodes && !executable->uploaded)
        return violation(CUDA_ERROR_INVALID_VALUE, "device-updatable nodes need an upload first");
    if (executable->allocates && executable->launches &&
        !(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH))
        return violation(CUDA_ERROR_INVALID_VALUE, "the last launch's allocation is still there");
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
    ENTER();
    struct executable *executable;
    TRY(find_for_stream(handle, stream, &executable));
    TRY(check_launch(executable));
    TRY(submit(stream, (struct work){.type = CU_GRAPH_NODE_TYPE_GRAPH, .executable = executable}));
    executable->holders++;
    executable->launches++;
    executable->uploaded = true;
    return CUDA_SUCCESS;
}
