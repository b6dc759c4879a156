#include "graph/move.h"

#include "driver/node_lock.h"

typedef struct mover {
    const smlane_lane *lane;
    CUcontext context;
    sml_traits traits;
    const sml_seat *seats; /* a graph that is bound again comes from one of these */
    CUgraph decoys;
    CUcontext last_decoy;
    bool lanes_have_decoys, locked;
} mover;

static void lock_nodes(mover *self) {
    if (!self->locked)
        sml_lock_nodes();
    self->locked = true;
}

/* Driver 595 crashes when the newest node of a green context leaves it, so another is made. */
static smlane_status add_decoy(mover *self, CUcontext left) {
    const sml_device *device = self->lane->gpu->device;
    CUgraphNode node;
    if (!left || left == device->primary || left == self->context || left == self->last_decoy)
        return SMLANE_OK;
    lock_nodes(self);
    if (!self->decoys) {
        CUgraph made;
        SML_TRY_CU(GraphCreate, &made, 0);
        self->decoys = made;
    }
    self->last_decoy = left;
    return sml_graph_add_vouch(self->decoys, device, left, nullptr, nullptr, 0, &node);
}

/* Fills and copies do not tell where they are. */
static smlane_status add_decoys_to_lanes(mover *self) {
    const smlane_gpu *gpu = self->lane->gpu;
    lock_nodes(self);
    for (size_t i = 0; i < gpu->plan->count && !self->lanes_have_decoys; i++)
        SML_TRY(add_decoy(self, gpu->lanes[i].partition->context));
    for (; self->seats; self->seats = self->seats->next)
        SML_TRY(add_decoy(self, self->seats->partition->context));
    self->lanes_have_decoys = true;
    return SMLANE_OK;
}

/* Setting a kernel's parameters moves it to the current context. */
static smlane_status move_kernel(mover *self, CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    SML_TRY_CU(GraphKernelNodeGetParams, node, &kernel);
    if (kernel.ctx == self->context)
        return SMLANE_OK;
    SML_TRY(add_decoy(self, kernel.ctx));
    kernel.ctx = self->context;
    return SML_CU(GraphKernelNodeSetParams, node, &kernel);
}

/* Fills, and some copies, run as kernels of the driver's own. */
static smlane_status move_fill(CUgraphNode node, CUcontext context) {
    CUDA_MEMSET_NODE_PARAMS fill = {0};
    SML_TRY_CU(GraphMemsetNodeGetParams, node, &fill);
    CUgraphNodeParams moved = {.type = CU_GRAPH_NODE_TYPE_MEMSET};
    moved.memset = (CUDA_MEMSET_NODE_PARAMS_v2){
        fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height, context};
    return SML_CU(GraphNodeSetParams, node, &moved);
}

static smlane_status move_copy(CUgraphNode node, CUcontext context) {
    CUgraphNodeParams moved = {.type = CU_GRAPH_NODE_TYPE_MEMCPY};
    SML_TRY_CU(GraphMemcpyNodeGetParams, node, &moved.memcpy.copyParams);
    moved.memcpy.copyCtx = context;
    return SML_CU(GraphNodeSetParams, node, &moved);
}

static smlane_status move_node(CUgraphNode node, CUgraphNodeType type, void *argument) {
    mover *self = argument;
    if (type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_MEMCPY)
        SML_TRY(add_decoys_to_lanes(self));
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        SML_TRY(move_kernel(self, node));
        return sml_traits_give_node(node, &self->traits);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return move_fill(node, self->context);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return move_copy(node, self->context);
    default:
        return SMLANE_OK;
    }
}

smlane_status sml_graph_move_to(CUgraph graph, smlane_lane *lane, const sml_partition *partition) {
    pthread_mutex_lock(&lane->lock);
    mover self = {.lane = lane,
                  .context = partition->context,
                  .traits = lane->traits,
                  .seats = lane->other_seats};
    pthread_mutex_unlock(&lane->lock);
    const smlane_status status = sml_graph_walk(graph, move_node, &self);
    if (self.locked)
        sml_unlock_nodes();
    if (self.decoys)
        (void)sml_cu.GraphDestroy(self.decoys);
    return status;
}

smlane_status sml_graph_move(CUgraph graph, smlane_lane *lane) {
    SML_TRY(sml_graph_check(graph, lane));
    return sml_graph_move_to(graph, lane, lane->partition);
}
