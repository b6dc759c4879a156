/* A graph runs where its nodes were made. Captured ones come from the lane's streams, and those
 * that the program builds in a primary context are made in the lane's context instead. */
#include "lanes.h"
#include "stop.h"
#include "streams.h"

/* A kernel node goes to the context that is current, whatever its parameters name. */
static CUresult forward_in(const run_lane *lane, const call *self) {
    sml_partition *partition = lane ? lane->open->partition : nullptr;
    sml_scope scope;
    if (!partition)
        return forward(self);
    if (sml_partition_enter(partition, &scope))
        return CUDA_ERROR_INVALID_CONTEXT;
    const CUresult result = forward(self);
    (void)sml_partition_leave(partition, &scope, SMLANE_OK);
    return result;
}

CUresult on_node_here(call *self) {
    return forward_in(lane_of_context(nullptr), self);
}

static run_lane *move_context(CUcontext *context) {
    run_lane *lane = lane_of_context(*context);
    if (lane)
        *context = lane->context;
    return lane;
}

/* With a function, CUDA overlooks the context, which may be anything. */
static run_lane *move_kernel(CUfunction function, CUcontext *context) {
    if (!function || lane_of_primary(*context))
        return move_context(context);
    return lane_of_context(nullptr);
}

CUresult on_node_in_context(call *self) {
    CUcontext context = detail_of(self)->pointer;
    (void)move_context(&context);
    detail_of(self)->pointer = context;
    return forward(self);
}

CUresult on_kernel_node(call *self) {
    if (!detail_of(self)->pointer)
        return forward(self);
    CUDA_KERNEL_NODE_PARAMS kernel = *(const CUDA_KERNEL_NODE_PARAMS *)detail_of(self)->pointer;
    call moved = *self;
    detail_of(&moved)->pointer = &kernel;
    return forward_in(move_kernel(kernel.func, &kernel.ctx), &moved);
}

CUresult on_any_node(call *self) {
    CUgraphNodeParams *given = detail_of(self)->pointer;
    if (!given)
        return forward(self);
    CUgraphNodeParams node = *given;
    detail_of(self)->pointer = &node;
    switch (node.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return forward_in(move_kernel(node.kernel.func, &node.kernel.ctx), self);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        (void)move_context(&node.memcpy.copyCtx);
        return forward(self);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        (void)move_context(&node.memset.ctx);
        return forward(self);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        (void)move_context(&node.conditional.ctx);
        RUN_TRY(forward(self));
        given->conditional.phGraph_out = node.conditional.phGraph_out;
        return CUDA_SUCCESS;
    default:
        detail_of(self)->pointer = given;
        return forward(self);
    }
}

/* A function of another device than the current one has stayed in its primary context. */
static smlane_status confine_node(CUgraphNode node, CUgraphNodeType type, void *unused) {
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    (void)unused;
    if (type != CU_GRAPH_NODE_TYPE_KERNEL)
        return SMLANE_OK;
    SML_TRY_CU(GraphKernelNodeGetParams, node, &kernel);
    check_kernel(kernel.func);
    if (!lane_of_primary(kernel.ctx))
        return SMLANE_OK;
    call setting = {&hooks[HOOK_cuGraphKernelNodeSetParams_v2],
                    {{.pointer = node}, {.pointer = &kernel}}};
    if (on_kernel_node(&setting) != CUDA_SUCCESS)
        run_stop(RUN_FAILED, "one of its graphs has a kernel that cannot move into its lane");
    return SMLANE_OK;
}

/* A graph that cannot be walked cannot be instantiated either, and CUDA says why. */
static void confine(call *self) {
    (void)sml_graph_walk(detail_of(self)->pointer, confine_node, nullptr);
}

CUresult on_instantiate(call *self) {
    confine(self);
    return forward(self);
}

static CUresult submit_graph(const call *self, const route *to) {
    if (!to->order)
        return submit(self, to);
    RUN_TRY(route_begin(to));
    pthread_mutex_t *lock =
        to->blocking ? &to->blocking->graph_lock : &to->order->legacy->graph_lock;
    pthread_mutex_lock(lock);
    const CUresult result = forward(self);
    pthread_mutex_unlock(lock);
    if (result == CUDA_SUCCESS)
        route_end(to);
    return result;
}

CUresult on_graph_upload(call *self) {
    route to;
    RUN_TRY(redirect_at(self, self->hook->detail, &to));
    return submit_graph(self, &to);
}

CUresult on_instantiate_and_upload(call *self) {
    CUDA_GRAPH_INSTANTIATE_PARAMS *given = self->at[2].pointer;
    route to;
    confine(self);
    if (!given || !(given->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD))
        return forward(self);
    CUstream stream = given->hUploadStream;
    RUN_TRY(route_find(stream, self->hook->per_thread, &to));
    given->hUploadStream = to.stream;
    const CUresult result = submit_graph(self, &to);
    given->hUploadStream = stream;
    return result;
}

CUresult on_graph_launch(call *self) {
    RUN_TRY(on_graph_upload(self));
    CUstream stream = detail_of(self)->pointer;
    const run_lane *lane = lane_of_stream(stream);
    if (lane)
        (void)sml_channel_end_graph(lane->order.legacy, stream);
    return CUDA_SUCCESS;
}
