/* Whether each node of a graph can run in a lane. */
#include <string.h>

#include "graph/move.h"
#include "launch/fit.h"

enum { MOST_DEPENDENCIES = 16 };

typedef struct checker {
    smlane_lane *lane;
    size_t visited;
} checker;

static smlane_status check_device(const checker *self, CUcontext context) {
    CUdevice device = self->lane->gpu->device->handle;
    if (context)
        SML_TRY_CU(CtxGetDevice, &device, context);
    if (device != self->lane->gpu->device->handle)
        return sml_fail(SMLANE_UNSUPPORTED, "it runs on another device");
    return SMLANE_OK;
}

smlane_status sml_kernel_node_read(CUgraphNode node, sml_kernel_node *kernel) {
    CUkernelNodeAttrValue cooperative = {0};
    CUkernelNodeAttrValue cluster = {0};
    int built_in[3] = {0};
    *kernel = (sml_kernel_node){0};
    SML_TRY_CU(GraphKernelNodeGetParams, node, &kernel->launch);
    SML_TRY_CU(GraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster);
    SML_TRY_CU(GraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative);
    const unsigned given[3] = {cluster.clusterDim.x, cluster.clusterDim.y, cluster.clusterDim.z};
    for (int i = 0; i < 3 && (i == 0 || built_in[0]); i++)
        SML_TRY_CU(FuncGetAttribute, &built_in[i], CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i,
                   kernel->launch.func);
    for (int i = 0; i < 3; i++)
        kernel->cluster[i] = built_in[0] ? (unsigned)built_in[i] : given[i];
    kernel->cooperative = cooperative.cooperative;
    kernel->blocks =
        (uint64_t)kernel->launch.gridDimX * kernel->launch.gridDimY * kernel->launch.gridDimZ;
    kernel->threads =
        kernel->launch.blockDimX * kernel->launch.blockDimY * kernel->launch.blockDimZ;
    return SMLANE_OK;
}

smlane_status sml_kernel_node_per_sm(const sml_kernel_node *kernel, int *blocks) {
    return SML_CU(OccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel->launch.func,
                  (int)kernel->threads, kernel->launch.sharedMemBytes);
}

static smlane_status check_kernel(const checker *self, const sml_kernel_node *node) {
    const CUDA_KERNEL_NODE_PARAMS *given = &node->launch;
    const smlane_shape shape =
        SMLANE_SHAPE(.grid = {given->gridDimX, given->gridDimY, given->gridDimZ},
                     .block = {given->blockDimX, given->blockDimY, given->blockDimZ},
                     .cluster = {node->cluster[0], node->cluster[1], node->cluster[2]},
                     .dynamic_smem = given->sharedMemBytes, .cooperative = node->cooperative);
    smlane_kernel kernel;
    sml_launch launch;
    SML_TRY(check_device(self, given->ctx));
    if (!node->cooperative &&
        node->cluster[0] * node->cluster[1] * node->cluster[2] <= self->lane->grant->max_cluster)
        return SMLANE_OK;
    SML_TRY(sml_kernel_read(self->lane, given->func, &kernel));
    SML_TRY(sml_launch_read(&kernel, &shape, &launch));
    return sml_launch_check_residency(&launch);
}

/* Its handle would go on naming the program's own graph, and not the copy that runs. */
static smlane_status refuse_device_updates(CUgraphNode node) {
    CUkernelNodeAttrValue value = {0};
    SML_TRY_CU(GraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
               &value);
    return value.deviceUpdatableKernelNode.deviceUpdatable
               ? sml_fail(SMLANE_UNSUPPORTED, "it is device-updatable: capture the graph from "
                                              "smlane_capture_stream(), and launch it yourself")
               : SMLANE_OK;
}

static const char *name_of(CUfunction function) {
    const char *name = nullptr;
    return sml_cu.FuncGetName(&name, function) == CUDA_SUCCESS ? name : "";
}

/* CUDA holds a body to its conditional node's context, but before 13.2 tells neither. So the node
 * that smlane_condition_add() makes follows a kernel whose argument is that context. */
static smlane_status check_conditional(const checker *self, CUgraphNode node) {
    const sml_partition *partition = self->lane->partition;
    CUgraphNode before[MOST_DEPENDENCIES];
    CUgraphEdgeData edges[MOST_DEPENDENCIES];
    size_t count = MOST_DEPENDENCIES;
    if (!partition->green)
        return SMLANE_OK;
    SML_TRY_CU(GraphNodeGetDependencies, node, before, edges, &count);
    for (size_t i = 0; i < count && i < MOST_DEPENDENCIES; i++) {
        CUgraphNodeType type;
        CUDA_KERNEL_NODE_PARAMS kernel = {0};
        SML_TRY_CU(GraphNodeGetType, before[i], &type);
        if (type != CU_GRAPH_NODE_TYPE_KERNEL)
            continue;
        SML_TRY_CU(GraphKernelNodeGetParams, before[i], &kernel);
        if (strcmp(name_of(kernel.func), "sml_vouch") == 0 &&
            *(CUcontext *)kernel.kernelParams[0] == partition->context)
            return SMLANE_OK;
    }
    return sml_fail(SMLANE_UNSUPPORTED, "build it in the lane, with smlane_condition_add()");
}

static smlane_status check_node(CUgraphNode node, CUgraphNodeType type, void *argument) {
    checker *self = argument;
    const size_t index = self->visited++;
    const bool is_kernel = type == CU_GRAPH_NODE_TYPE_KERNEL;
    sml_kernel_node kernel = {0};
    if (is_kernel)
        SML_TRY(sml_kernel_node_read(node, &kernel));
    else if (type != CU_GRAPH_NODE_TYPE_CONDITIONAL)
        return SMLANE_OK;
    smlane_status status = is_kernel ? refuse_device_updates(node) : check_conditional(self, node);
    if (is_kernel && !status)
        status = check_kernel(self, &kernel);
    if (status == SMLANE_UNSUPPORTED)
        sml_describe("node %zu of the graph, %s%.300s, cannot move into lane \"%s\": %s", index,
                     is_kernel ? "kernel " : "a conditional node",
                     is_kernel ? name_of(kernel.launch.func) : "", self->lane->grant->name,
                     smlane_last_error());
    return status;
}

smlane_status sml_graph_check(CUgraph graph, smlane_lane *lane) {
    return sml_graph_walk(graph, check_node, &(checker){lane, 0});
}
