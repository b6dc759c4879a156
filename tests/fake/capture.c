/* Recording streams into a graph. */
#include <stdlib.h>

#include "graph.h"

struct capture {
    struct capture *next;
    uint64_t id;
    struct graph *graph;
    const struct stream *origin;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool spoiled;
};

static struct capture *captures;
static thread_local CUstreamCaptureMode thread_mode;

static bool lists_node(const struct node_list *list, CUgraphNode node) {
    for (size_t i = 0; i < list->count; i++)
        if (list->nodes[i] == node)
            return true;
    return false;
}

static void list_node(struct node_list *list, CUgraphNode node) {
    if (lists_node(list, node))
        return;
    list->nodes = grown(list->nodes, list->count, sizeof(CUgraphNode));
    list->nodes[list->count++] = node;
}

void add_nodes(struct node_list *list, const struct node_list *more) {
    for (size_t i = 0; i < more->count; i++)
        list_node(list, more->nodes[i]);
}

void clear_nodes(struct node_list *list) {
    free(list->nodes);
    *list = (struct node_list){0};
}

static CUresult spoil(struct capture *capture, CUresult error) {
    capture->spoiled = true;
    return violation(error, "it spoils a capture");
}

CUresult refuse_if_capturing(const struct stream *stream) {
    return stream->capture ? spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

CUresult refuse_if_device_captures(const struct device *device) {
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (capture->origin->device == device)
            result = spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

static struct capture *blocking_capture(const struct stream *legacy) {
    const struct stream *stream;
    FOR_EACH(FAKE_STREAM, stream) {
        if (stream->capture && stream->context == legacy->context && is_blocking(stream))
            return stream->capture;
    }
    return nullptr;
}

CUresult refuse_if_blocking_capture(const struct stream *legacy) {
    struct capture *capture = blocking_capture(legacy);
    return capture ? spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

static bool forbids_unsafe_calls(const struct capture *capture) {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(capture->thread, pthread_self()))
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult refuse_unsafe_call(void) {
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (forbids_unsafe_calls(capture))
            result = spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUstreamCaptureMode thread_capture_mode(void) {
    return thread_mode;
}

/* Leaving the relaxed mode is clean-up. */
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    ENTER();
    VALID(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    if (thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        TRY(injected_failure());
    const CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

uint64_t capture_id(const struct stream *stream) {
    return stream->capture ? stream->capture->id : 0;
}

CUresult capture_work(struct stream *stream, const struct work *work) {
    struct node *node;
    REQUIRE(!stream->capture->spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    TRY(add_node(stream->capture->graph, work, stream->tail.nodes, stream->tail.count, &node));
    clear_nodes(&stream->tail);
    list_node(&stream->tail, node->object.handle);
    return CUDA_SUCCESS;
}

CUresult join_capture(struct stream *stream, uint64_t id, const struct node_list *nodes) {
    struct capture *capture = captures;
    while (capture && capture->id != id)
        capture = capture->next;
    if (stream->capture && stream->capture != capture)
        return spoil(stream->capture, capture ? CUDA_ERROR_STREAM_CAPTURE_MERGE
                                              : CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (!capture || !stream->object.handle)
        return violation(CUDA_ERROR_INVALID_VALUE, "the stream cannot join the event's capture");
    stream->capture = capture;
    add_nodes(&stream->tail, nodes);
    return CUDA_SUCCESS;
}

static CUresult begin_capture(CUstream handle, struct graph *graph, CUstreamCaptureMode mode) {
    struct stream *stream;
    TRY(find_stream(handle, &stream));
    REQUIRE(stream->object.handle, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (stream->capture)
        return violation(CUDA_ERROR_ILLEGAL_STATE, "the stream is being captured already");
    struct capture *capture = zeroed(sizeof *capture);
    *capture = (struct capture){.next = captures,
                                .id = unique_number(),
                                .graph = graph ? graph : create_graph(),
                                .origin = stream,
                                .mode = mode,
                                .thread = pthread_self()};
    captures = stream->capture = capture;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
    ENTER();
    return begin_capture(handle, nullptr, mode);
}

/* Only for a conditional node's body. */
CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph_handle,
                                     const CUgraphNode *dependencies, const CUgraphEdgeData *data,
                                     size_t count, CUstreamCaptureMode mode) {
    ENTER();
    struct graph *graph = find_object(FAKE_GRAPH, graph_handle);
    FOUND(graph);
    REQUIRE(graph->is_inner && !dependencies && !data && !count, CUDA_ERROR_NOT_SUPPORTED);
    return begin_capture(handle, graph, mode);
}

static bool has_joined(const struct stream *stream) {
    for (size_t i = 0; i < stream->tail.count; i++)
        if (!lists_node(&stream->capture->origin->tail, stream->tail.nodes[i]) &&
            !has_dependents(peek_object(FAKE_NODE, stream->tail.nodes[i])))
            return false;
    return true;
}

static CUresult check_complete(const struct capture *capture) {
    const struct stream *stream;
    REQUIRE(!capture->spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    FOR_EACH(FAKE_STREAM, stream) {
        REQUIRE(stream->capture != capture || has_joined(stream),
                CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    }
    return injected_failure();
}

static void leave_capture(struct stream *stream) {
    stream->capture = nullptr;
    clear_nodes(&stream->tail);
}

/* Returns its graph. */
static struct graph *end_capture(struct capture *capture) {
    struct graph *graph = capture->graph;
    struct capture **link = &captures;
    struct stream *stream;
    FOR_EACH(FAKE_STREAM, stream) {
        if (stream->capture == capture)
            leave_capture(stream);
    }
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    free(capture);
    return graph;
}

static void discard(struct graph *graph) {
    if (!graph->is_inner)
        destroy_graph(graph);
}

void abandon_capture(struct stream *stream) {
    if (stream->capture && stream->capture->origin == stream)
        discard(end_capture(stream->capture));
    leave_capture(stream);
}

static CUresult check_may_end(const struct stream *stream) {
    const struct capture *capture = stream->capture;
    if (!capture)
        return violation(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (capture->origin != stream)
        return violation(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "another stream began the capture");
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        !pthread_equal(capture->thread, pthread_self()))
        return violation(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began it");
    return CUDA_SUCCESS;
}

/* A capture that fails still ends. */
CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    ENTER();
    struct stream *stream;
    VALID(graph);
    TRY(find_stream(handle, &stream));
    TRY(check_may_end(stream));
    const CUresult result = check_complete(stream->capture);
    struct graph *recorded = end_capture(stream->capture);
    *graph = result ? nullptr : recorded->object.handle;
    if (result)
        discard(recorded);
    return result;
}

static CUresult read_status(CUstream handle, struct stream **stream,
                            CUstreamCaptureStatus *status) {
    VALID(status);
    TRY(find_stream(handle, stream));
    REQUIRE((*stream)->object.handle || !blocking_capture(*stream),
            CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const struct capture *capture = (*stream)->capture;
    *status = !capture           ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                 : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    ENTER();
    struct stream *stream;
    return read_status(handle, &stream, status);
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                CUgraph *graph, const CUgraphNode **tail,
                                const CUgraphEdgeData **edges, size_t *count) {
    ENTER();
    struct stream *stream;
    static const CUgraphEdgeData plain[64];
    VALID(tail || !edges);
    TRY(read_status(handle, &stream, status));
    REQUIRE(!edges || stream->tail.count <= COUNT_OF(plain), CUDA_ERROR_NOT_SUPPORTED);
    if (edges)
        *edges = plain;
    if (id)
        *id = capture_id(stream);
    if (graph)
        *graph = stream->capture ? stream->capture->graph->object.handle : nullptr;
    if (tail)
        *tail = stream->tail.nodes;
    if (count)
        *count = stream->tail.count;
    return CUDA_SUCCESS;
}

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode *nodes,
                                           const CUgraphEdgeData *data, size_t count,
                                           unsigned flags) {
    ENTER();
    struct stream *stream;
    VALID((nodes || !count) && flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    REQUIRE(!data, CUDA_ERROR_NOT_SUPPORTED);
    TRY(find_stream(handle, &stream));
    if (!stream->capture)
        return violation(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        clear_nodes(&stream->tail);
    add_nodes(&stream->tail, &(struct node_list){nodes, count});
    return CUDA_SUCCESS;
}
