/* Updating an executable graph. A new one takes its handle, so launches under way are unchanged. */
#include <string.h>

#include "graph.h"

static uint64_t mixed(uint64_t hash, uint64_t value) {
    return (hash ^ value) * UINT64_C(0x100000001B3) + 1;
}

uint64_t hash_shape(const struct graph *graph) {
    if (!graph)
        return 0;
    uint64_t hash = hash_shape(graph->next_body);
    for (size_t i = 0; i < graph->node_count; i++)
        hash = mixed(mixed(hash, graph->nodes[i]->work.type), hash_shape(graph->nodes[i]->inner));
    for (size_t i = 0; i < graph->edge_count; i++)
        hash = mixed(mixed(hash, graph->edges[i].from), graph->edges[i].to);
    return hash;
}

static CUgraphExecUpdateResult compare(const struct executable *old,
                                       const struct executable *next) {
    const struct schedule *before = old->schedules, *after = next->schedules;
    if (old->shape != next->shape)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    if (old->has_device_nodes || next->has_device_nodes)
        return CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < before->count && i < after->count; i++) {
        if (before->steps[i].work.context != after->steps[i].work.context)
            return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
        if (before->steps[i].is_cooperative != after->steps[i].is_cooperative)
            return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    }
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graph_handle,
                           CUgraphExecUpdateResultInfo *outcome) {
    ENTER();
    struct executable *next;
    struct executable *old = find_object(FAKE_EXECUTABLE, handle);
    const struct graph *graph = find_object(FAKE_GRAPH, graph_handle);
    FOUND(old && graph);
    VALID(outcome);
    TRY(instantiate(graph, old->flags, &next));
    *outcome = (CUgraphExecUpdateResultInfo){.result = compare(old, next)};
    if (!outcome->result)
        swap_handles(&old->object, &next->object);
    destroy_executable(outcome->result ? next : old);
    return outcome->result ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE : CUDA_SUCCESS;
}

static struct executable *copy_executable(const struct executable *old) {
    struct executable *copy = create_object(FAKE_EXECUTABLE, sizeof *copy);
    const struct object object = copy->object;
    *copy = *old;
    copy->object = object;
    copy->holders = 1;
    for (struct schedule *each = copy->schedules; each < copy->schedules + ORDERS; each++) {
        const size_t bytes = each->count * sizeof *each->steps;
        each->steps = memcpy(zeroed(bytes), each->steps, bytes);
    }
    return copy;
}

static struct work *work_of(const struct schedule *schedule, CUgraphNode node) {
    for (size_t i = 0; i < schedule->count; i++)
        if (schedule->steps[i].node == node)
            return &schedule->steps[i].work;
    return nullptr;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode node_handle,
                                        const CUDA_KERNEL_NODE_PARAMS *params) {
    ENTER();
    struct node *node;
    struct work work;
    struct executable *old = find_object(FAKE_EXECUTABLE, handle);
    FOUND(old);
    TRY(find_node(node_handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    TRY(kernel_work(params, &work));
    const struct work *before = work_of(old->schedules, node_handle);
    VALID(before && before->context == work.context);
    work.launch.traits = before->launch.traits;
    struct executable *next = copy_executable(old);
    for (int order = 0; order < ORDERS; order++)
        *work_of(&next->schedules[order], node_handle) = work;
    swap_handles(&old->object, &next->object);
    destroy_executable(old);
    return CUDA_SUCCESS;
}
