/* Graphs that programs and frameworks capture for themselves. */
#include <string.h>

#include "graph/move.h"

/* The graph so far, and the nodes that the next would follow. */
typedef struct capture {
    CUgraph graph;
    const CUgraphNode *last;
    const CUgraphEdgeData *edges;
    size_t count;
} capture;

smlane_status smlane_capture_stream(smlane_lane *lane, CUstream *stream) {
    sml_scope scope;
    sml_channel *channel;
    SML_NEED(lane);
    SML_NEED(stream);
    sml_lane_pin(lane, SML_GAVE_A_STREAM);
    SML_TRY(sml_lane_enter(lane, &scope));
    const smlane_status status = sml_lane_take_channel(lane, &channel);
    if (!status) {
        channel->next = lane->capture_channels;
        lane->capture_channels = channel;
        *stream = channel->stream;
    }
    return sml_lane_leave(lane, &scope, status);
}

static smlane_status read_capture(CUstream capturing, capture *found) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (capturing && capturing != CU_STREAM_LEGACY)
        SML_TRY_CU(StreamGetCaptureInfo, capturing, &status, nullptr, &found->graph, &found->last,
                   &found->edges, &found->count);
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the stream is not being captured, or its capture has failed");
    return SMLANE_OK;
}

smlane_status smlane_confine_capture(smlane_lane *lane, CUstream capturing) {
    sml_scope scope;
    capture so_far = {0};
    SML_NEED(lane);
    sml_lane_pin(lane, "a capture was confined to it: bind graphs instead");
    SML_TRY(sml_partition_enter(lane->partition, &scope));
    const smlane_status status = read_capture(capturing, &so_far);
    return sml_partition_leave(lane->partition, &scope,
                               status ? status : sml_graph_move(so_far.graph, lane));
}

static smlane_status create_condition(CUcontext context, CUstream capturing, unsigned initial,
                                      uint64_t *condition) {
    capture so_far = {0};
    CUgraphConditionalHandle handle;
    SML_TRY(read_capture(capturing, &so_far));
    SML_TRY_CU(GraphConditionalHandleCreate, &handle, so_far.graph, context, initial,
               CU_GRAPH_COND_ASSIGN_DEFAULT);
    *condition = handle;
    return SMLANE_OK;
}

smlane_status smlane_condition_create(smlane_lane *lane, CUstream capturing, unsigned initial,
                                      uint64_t *condition) {
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(condition);
    sml_lane_pin(lane, "a conditional node was built in it");
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    return sml_scope_leave(
        &scope, create_condition(lane->partition->context, capturing, initial, condition));
}

static smlane_status add_conditional(const smlane_lane *lane, CUstream capturing,
                                     CUgraphNodeParams *conditional, CUgraph *bodies) {
    capture so_far = {0};
    CUgraphNode nodes[2];
    SML_TRY(read_capture(capturing, &so_far));
    SML_TRY(sml_graph_add_vouch(so_far.graph, lane->gpu->device, lane->partition->context,
                                so_far.last, so_far.edges, so_far.count, &nodes[0]));
    /* At once, so that the capture can still end if the next step is refused. */
    SML_TRY_CU(StreamUpdateCaptureDependencies, capturing, &nodes[0], nullptr, 1,
               CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    SML_TRY_CU(GraphAddNode, &nodes[1], so_far.graph, &nodes[0], nullptr, 1, conditional);
    SML_TRY_CU(StreamUpdateCaptureDependencies, capturing, &nodes[1], nullptr, 1,
               CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    memcpy((void *)bodies, (const void *)conditional->conditional.phGraph_out,
           conditional->conditional.size * sizeof(CUgraph));
    return SMLANE_OK;
}

smlane_status smlane_condition_add(smlane_lane *lane, CUstream capturing, uint64_t condition,
                                   int type, CUgraph *bodies, unsigned body_count) {
    const unsigned most = type == CU_GRAPH_COND_TYPE_IF      ? 2
                          : type == CU_GRAPH_COND_TYPE_WHILE ? 1
                                                             : UINT32_MAX;
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(bodies);
    if (type < CU_GRAPH_COND_TYPE_IF || type > CU_GRAPH_COND_TYPE_SWITCH || !body_count ||
        body_count > most)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a conditional node is an `if` (type 0) with 1 or 2 bodies, a `while` (1) "
                        "with 1, or a `switch` (2) with 1 or more; not type %d with %u",
                        type, body_count);
    CUgraphNodeParams conditional = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    conditional.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){condition, type, body_count, nullptr,
                                                             lane->partition->context};
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    return sml_scope_leave(&scope, add_conditional(lane, capturing, &conditional, bodies));
}
