/* The streams that were made in a lane, and the stream that a handle stands for. */
#include <search.h>
#include <stdlib.h>

#include "hook.h"
#include "lane/nvtx.h"
#include "lanes.h"

static pthread_rwlock_t tree_lock = PTHREAD_RWLOCK_INITIALIZER; /* taken before an order's */
static void *tree;
static atomic_size_t blocking_count;

static int by_handle(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)(*(const CUstream *)a);
    const uintptr_t second = (uintptr_t)(*(const CUstream *)b);
    return (first > second) - (first < second);
}

static run_stream *look_up(CUstream handle) {
    run_stream **found = (run_stream **)tfind((const void *)&handle, &tree, by_handle);
    return found ? *found : nullptr;
}

static CUresult enlist(run_stream *stream) {
    run_order *order = stream->order;
    pthread_rwlock_wrlock(&tree_lock);
    const bool added = tsearch(stream, &tree, by_handle) != nullptr;
    if (added) {
        blocking_count += stream->event != nullptr;
        pthread_mutex_lock(&order->lock);
        stream->next = order->streams;
        order->streams = stream;
        pthread_mutex_unlock(&order->lock);
    }
    pthread_rwlock_unlock(&tree_lock);
    return added ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static void destroy(run_stream *stream) {
    if (stream->event)
        (void)sml_cu.EventDestroy(stream->event);
    free(stream);
}

static CUresult equip(run_stream *stream, bool blocks, int priority) {
    CUevent event = nullptr;
    if (blocks)
        RUN_TRY(sml_cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING));
    stream->event = event;
    RUN_TRY(sml_green_stream(stream->order->partition->green, priority, &stream->handle));
    const CUresult result = enlist(stream);
    if (result != CUDA_SUCCESS)
        (void)sml_cu.StreamDestroy(stream->handle);
    return result;
}

CUresult order_add_stream(run_order *order, bool blocks, int priority, CUstream *stream) {
    run_stream *made = malloc(sizeof *made);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *made = (run_stream){.order = order, .graph_lock = PTHREAD_MUTEX_INITIALIZER};
    const CUresult result = equip(made, blocks, priority);
    if (result != CUDA_SUCCESS) {
        destroy(made);
        return result;
    }
    if (blocks)
        sml_name_stand_in(made->handle, SML_ROLE_BLOCKING);
    *stream = made->handle;
    return CUDA_SUCCESS;
}

/* False if it was not there. */
static bool drop(CUstream handle) {
    pthread_rwlock_wrlock(&tree_lock);
    run_stream *stream = look_up(handle);
    if (stream)
        (void)tdelete(stream, &tree, by_handle);
    pthread_rwlock_unlock(&tree_lock);
    if (!stream)
        return false;
    run_order *order = stream->order;
    pthread_mutex_lock(&order->lock);
    order_join_now(stream);
    run_stream **link = &order->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    pthread_mutex_unlock(&order->lock);
    blocking_count -= stream->event != nullptr;
    destroy(stream);
    return true;
}

void order_drop_stream(CUstream stream) {
    (void)drop(stream);
}

static void end_stream(void *handle) {
    if (drop(handle))
        (void)sml_cu.StreamDestroy(handle);
}

smlane_status order_start(run_order *order, const smlane_lane *lane) {
    *order = (run_order){.partition = lane->partition,
                         .legacy = lane->channels[0],
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    if (pthread_key_create(&order->thread_stream, end_stream) != 0)
        return sml_fail(SMLANE_NO_RESOURCES, "the process has no thread-specific keys left");
    return SMLANE_OK;
}

static CUstream first_stream(run_order *order) {
    pthread_mutex_lock(&order->lock);
    CUstream first = order->streams ? order->streams->handle : nullptr;
    pthread_mutex_unlock(&order->lock);
    return first;
}

void order_stop(run_order *order) {
    pthread_key_delete(order->thread_stream);
    for (CUstream stream; (stream = first_stream(order));)
        end_stream(stream);
}

static CUresult find_thread_stream(run_order *order, CUstream *stream) {
    if ((*stream = pthread_getspecific(order->thread_stream)))
        return CUDA_SUCCESS;
    RUN_TRY(order_add_stream(order, true, 0, stream));
    sml_name_stand_in(*stream, SML_ROLE_PER_THREAD);
    if (pthread_setspecific(order->thread_stream, *stream) == 0)
        return CUDA_SUCCESS;
    end_stream(*stream);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult route_find(CUstream given, bool per_thread, route *found) {
    *found = (route){.stream = given};
    if (!given || given == CU_STREAM_LEGACY || given == CU_STREAM_PER_THREAD) {
        run_lane *lane = lane_of_context(nullptr);
        if (!lane)
            return CUDA_SUCCESS;
        if (given == CU_STREAM_LEGACY || (!given && !per_thread)) {
            *found = (route){.stream = lane->order.legacy->stream, .order = &lane->order};
            return CUDA_SUCCESS;
        }
        RUN_TRY(find_thread_stream(&lane->order, &found->stream));
    }
    if (!blocking_count)
        return CUDA_SUCCESS;
    pthread_rwlock_rdlock(&tree_lock);
    run_stream *stream = look_up(found->stream);
    pthread_rwlock_unlock(&tree_lock);
    if (stream && stream->event)
        *found = (route){stream->handle, stream->order, stream};
    return CUDA_SUCCESS;
}
