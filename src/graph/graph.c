/* A program's graph, bound to a lane. */
#include <stdlib.h>

#include "graph/graph.h"
#include "graph/move.h"

typedef smlane_status graph_step(smlane_graph *bound, CUgraph moved);

static smlane_status instantiate(smlane_graph *bound, CUgraph moved) {
    sml_channel *main_channel;
    SML_TRY(sml_lane_find_live_channel(bound->lane, nullptr, &main_channel));
    bound->binding.graph = moved;
    const smlane_status status = sml_binding_finish(&bound->binding, main_channel);
    bound->binding.graph = nullptr;
    if (status == SMLANE_DRIVER_ERROR || status == SMLANE_UNSUPPORTED)
        sml_describe(
            "%s. A graph with allocation or conditional nodes can be bound only once at a time, "
            "and a conditional node's body must be captured from its own lane's "
            "smlane_capture_stream()",
            smlane_last_error());
    return status;
}

static smlane_status update(smlane_graph *bound, CUgraph moved) {
    CUgraphExecUpdateResultInfo outcome = {0};
    pthread_mutex_lock(&bound->in_use);
    const CUresult result = sml_cu.GraphExecUpdate(bound->binding.executable, moved, &outcome);
    pthread_mutex_unlock(&bound->in_use);
    if (result == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the graph differs from the bound one in %s "
                        "(CUgraphExecUpdateResult %d): bind it anew",
                        outcome.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
                            ? "its shape"
                            : "more than CUDA can update",
                        (int)outcome.result);
    return sml_check(result, "cuGraphExecUpdate");
}

static smlane_status move_and(graph_step *step, smlane_graph *bound, CUgraph graph) {
    SML_TRY(sml_graph_move(graph, bound->lane));
    /* An update must keep the executable's shape, which may come from before a resize. */
    const bool narrows = bound->binding.narrowed || sml_needs_narrowing(bound->lane->partition);
    if (narrows)
        SML_TRY(sml_graph_narrow_anyway(graph, bound->lane));
    SML_TRY(step(bound, graph));
    bound->binding.narrowed = narrows;
    return SMLANE_OK;
}

static smlane_status follow_with_course(graph_step *step, smlane_graph *bound, CUgraph moved) {
    if (step == instantiate)
        return sml_course_create(bound->lane, moved, &bound->course);
    const smlane_status status =
        bound->course ? sml_course_update(bound->course, moved) : SMLANE_OK;
    if (status) { /* its pieces may now be a mixture */
        bound->keeps_width = true;
        sml_describe("%s. The graph is updated, but borrows no more: bind it anew for that",
                     smlane_last_error());
    }
    return status;
}

static smlane_status with_copy(graph_step *step, smlane_graph *bound, CUgraph source) {
    sml_partition *partition = bound->lane->partition;
    sml_scope scope;
    CUgraph copy;
    SML_TRY(sml_graph_copy_if_possible(source, &copy));
    CUgraph graph = copy ? copy : source;
    smlane_status status = sml_partition_enter(partition, &scope);
    if (!status)
        status = sml_partition_leave(partition, &scope, move_and(step, bound, graph));
    if (!status)
        status = follow_with_course(step, bound, graph);
    if (!status) { /* the copy is kept for the lane's other sizes */
        pthread_mutex_lock(&bound->in_use);
        sml_binding_drop_spares(&bound->binding);
        copy = bound->binding.graph;
        bound->binding.graph = graph == source ? nullptr : graph;
        pthread_mutex_unlock(&bound->in_use);
    }
    if (copy)
        (void)sml_cu.GraphDestroy(copy);
    return status;
}

/* The turn comes first, so that an update which is refused it changes nothing. */
static smlane_status in_turn(graph_step *step, smlane_graph *bound, CUgraph source) {
    if (!bound->course)
        return with_copy(step, bound, source);
    SML_TRY(sml_turn_begin(bound->lane->borrower));
    return sml_turn_end(bound->lane->borrower, with_copy(step, bound, source));
}

static smlane_status in_lane(graph_step *step, smlane_graph *bound, CUgraph source) {
    sml_scope scope;
    SML_TRY(sml_device_enter(bound->lane->gpu->device, &scope));
    const smlane_status status = in_turn(step, bound, source);
    if (status && step == instantiate)
        sml_binding_clear(&bound->binding);
    return sml_scope_leave(&scope, status);
}

smlane_status smlane_graph_bind(smlane_lane *lane, CUgraph source, smlane_graph **graph) {
    SML_NEED(lane);
    SML_NEED(source);
    SML_NEED(graph);
    smlane_graph *made = malloc(sizeof *made);
    if (!made)
        return sml_out_of_memory();
    *made =
        (smlane_graph){.lane = lane, .in_use = PTHREAD_MUTEX_INITIALIZER, .link = &lane->graphs};
    sml_lane_stay(lane);
    const smlane_status status = in_lane(instantiate, made, source);
    if (status) {
        free(made);
        return sml_lane_let_go(lane, status);
    }
    pthread_mutex_lock(&lane->lock);
    made->next = lane->graphs;
    if (made->next)
        made->next->link = &made->next;
    *graph = lane->graphs = made;
    pthread_mutex_unlock(&lane->lock);
    return sml_lane_let_go(lane, SMLANE_OK);
}

smlane_status smlane_graph_update(smlane_graph *graph, CUgraph source) {
    SML_NEED(graph);
    SML_NEED(source);
    sml_lane_stay(graph->lane);
    return sml_lane_let_go(graph->lane, in_lane(update, graph, source));
}

static smlane_status launch_whole(smlane_graph *graph, sml_channel *channel) {
    sml_request_begin(graph->lane);
    pthread_mutex_lock(&graph->in_use);
    const smlane_status status = sml_channel_launch(channel, graph->binding.executable);
    pthread_mutex_unlock(&graph->in_use);
    sml_request_end(graph->lane);
    return status ? status : sml_channel_end_graph(channel, channel->stream);
}

static smlane_status launch(smlane_graph *graph, CUstream stream) {
    sml_channel *channel;
    SML_TRY(sml_lane_find_live_channel(graph->lane, stream, &channel));
    if (!graph->course || graph->keeps_width)
        return launch_whole(graph, channel);
    SML_TRY(sml_turn_begin(graph->lane->borrower));
    return sml_turn_end(graph->lane->borrower, sml_course_run(graph->course, &(bool){false}));
}

smlane_status smlane_graph_launch(smlane_graph *graph, CUstream stream) {
    sml_scope scope;
    SML_NEED(graph);
    SML_TRY(sml_device_enter(graph->lane->gpu->device, &scope));
    sml_lane_stay(graph->lane);
    return sml_scope_leave(&scope, sml_lane_let_go(graph->lane, launch(graph, stream)));
}

smlane_status smlane_graph_keep_width(smlane_graph *graph) {
    SML_NEED(graph);
    graph->keeps_width = true;
    return SMLANE_OK;
}

void smlane_graph_destroy(smlane_graph *graph) {
    if (!graph || sml_is_forked)
        return;
    sml_scope scope;
    const smlane_status entered = sml_device_enter(graph->lane->gpu->device, &scope);
    sml_lane_stay(graph->lane);
    pthread_mutex_lock(&graph->lane->lock);
    *graph->link = graph->next;
    if (graph->next)
        graph->next->link = graph->link;
    pthread_mutex_unlock(&graph->lane->lock);
    (void)sml_lane_let_go(graph->lane, SMLANE_OK);
    sml_course_destroy(graph->course);
    sml_binding_clear(&graph->binding);
    if (!entered)
        (void)sml_scope_leave(&scope, SMLANE_OK);
    free(graph);
}
