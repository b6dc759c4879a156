#include "graph/binding.h"

#include <stdlib.h>

smlane_status sml_graph_nodes(CUgraph graph, CUgraphNode **nodes, size_t *count) {
    size_t found = 0;
    SML_TRY_CU(GraphGetNodes, graph, nullptr, &found);
    CUgraphNode *list = (CUgraphNode *)calloc(found + 1, sizeof(CUgraphNode));
    if (!list)
        return sml_out_of_memory();
    const smlane_status status = found ? SML_CU(GraphGetNodes, graph, list, &found) : SMLANE_OK;
    if (status) {
        free((void *)list);
        return status;
    }
    *nodes = list;
    *count = found;
    return SMLANE_OK;
}

static smlane_status walk_node(CUgraphNode node, sml_node_visitor *visit, void *argument) {
    CUgraphNodeType type;
    CUgraph child;
    SML_TRY_CU(GraphNodeGetType, node, &type);
    SML_TRY(visit(node, type, argument));
    if (type != CU_GRAPH_NODE_TYPE_GRAPH)
        return SMLANE_OK;
    SML_TRY_CU(GraphChildGraphNodeGetGraph, node, &child);
    return sml_graph_walk(child, visit, argument);
}

smlane_status sml_graph_walk(CUgraph graph, sml_node_visitor *visit, void *argument) {
    CUgraphNode *nodes;
    size_t count;
    SML_TRY(sml_graph_nodes(graph, &nodes, &count));
    smlane_status status = SMLANE_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = walk_node(nodes[i], visit, argument);
    free((void *)nodes);
    return status;
}

smlane_status sml_graph_copy_if_possible(CUgraph graph, CUgraph *copy) {
    CUgraph made = nullptr;
    const CUresult result = sml_cu.GraphClone(&made, graph);
    if (result != CUDA_ERROR_NOT_SUPPORTED)
        SML_TRY(sml_check(result, "cuGraphClone"));
    *copy = result == CUDA_SUCCESS ? made : nullptr;
    return SMLANE_OK;
}

smlane_status sml_graph_copy(CUgraph graph, CUgraph *copy) {
    CUgraph made;
    SML_TRY_CU(GraphClone, &made, graph);
    *copy = made;
    return SMLANE_OK;
}

smlane_status sml_graph_add_kernel(CUgraph graph, const sml_small_kernel *kernel,
                                   const CUgraphNode *after, const CUgraphEdgeData *edges,
                                   size_t count, CUgraphNode *node) {
    CUgraphNodeParams added = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    added.kernel = (CUDA_KERNEL_NODE_PARAMS_v3){.kern = kernel->kernel,
                                                .ctx = kernel->context,
                                                .gridDimX = 1,
                                                .gridDimY = 1,
                                                .gridDimZ = 1,
                                                .blockDimX = kernel->threads,
                                                .blockDimY = 1,
                                                .blockDimZ = 1,
                                                .kernelParams = kernel->arguments};
    return SML_CU(GraphAddNode, node, graph, after, edges, count, &added);
}

smlane_status sml_graph_add_vouch(CUgraph graph, const sml_device *device, CUcontext context,
                                  const CUgraphNode *after, const CUgraphEdgeData *edges,
                                  size_t count, CUgraphNode *node) {
    const sml_small_kernel vouch = {device->kernels.vouch, context, 1,
                                    (void *[]){(void *)&context}};
    return sml_graph_add_kernel(graph, &vouch, after, edges, count, node);
}

static smlane_status instantiate(sml_binding *binding, bool device_launch) {
    CUgraphExec executable;
    /* Without the second flag, work that leaves an allocation behind could be fired only once. */
    SML_TRY_CU(GraphInstantiateWithFlags, &executable, binding->graph,
               device_launch ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH
                             : CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    binding->executable = executable;
    binding->device_launch = device_launch;
    return SMLANE_OK;
}

smlane_status sml_binding_finish(sml_binding *binding, sml_channel *channel) {
    SML_TRY(instantiate(binding, false));
    return sml_channel_upload(channel, binding->executable);
}

smlane_status sml_binding_finish_alone(sml_binding *binding, bool device_launch, CUstream stream) {
    SML_TRY(instantiate(binding, device_launch));
    return SML_CU(GraphUpload, binding->executable, stream);
}

void sml_binding_drop_spares(sml_binding *binding) {
    for (sml_spare_executable *spare; (spare = binding->spares); free(spare)) {
        binding->spares = spare->next;
        (void)sml_cu.GraphExecDestroy(spare->executable);
    }
}

void sml_binding_clear(sml_binding *binding) {
    sml_binding_drop_spares(binding);
    if (binding->executable)
        (void)sml_cu.GraphExecDestroy(binding->executable);
    if (binding->graph)
        (void)sml_cu.GraphDestroy(binding->graph);
    *binding = (sml_binding){0};
}
