#include "stream.h"

static uint64_t next_shared_queue(struct device *device) {
    return device->shared_queues[device->shared_queue_turn++ % COUNT_OF(device->shared_queues)];
}

static unsigned few_queues;

void fake_set_queues(unsigned count) {
    few_queues = count;
}

static uint64_t next_queue(const struct context *context) {
    static unsigned turn;
    if (few_queues && !context->green)
        return UINT64_MAX - turn++ % few_queues;
    return context->shares_queues ? next_shared_queue(context->device) : unique_number();
}

void init_stream(struct stream *stream, const struct context *context) {
    stream->queue = next_queue(context);
    stream->device = context->device;
    stream->context = context->object.handle;
}

CUresult create_stream(const struct context *context, unsigned flags, int priority,
                       CUstream *handle) {
    VALID(handle && flags <= CU_STREAM_NON_BLOCKING);
    struct stream *stream = create_object(FAKE_STREAM, sizeof *stream);
    init_stream(stream, context);
    stream->flags = flags;
    stream->priority = priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority > 0 ? 0 : priority;
    *handle = stream->object.handle;
    return CUDA_SUCCESS;
}

static CUresult find_per_thread_stream(const struct context *context, struct stream **stream) {
    static thread_local uint64_t thread;
    REQUIRE(!context->green, CUDA_ERROR_INVALID_HANDLE);
    if (!thread)
        thread = unique_number();
    FOR_EACH(FAKE_STREAM, *stream) {
        if ((*stream)->thread == thread && (*stream)->context == context->object.handle)
            return CUDA_SUCCESS;
    }
    *stream = create_object(FAKE_STREAM, sizeof **stream);
    init_stream(*stream, context);
    (*stream)->thread = thread;
    return CUDA_SUCCESS;
}

static CUresult resolve(CUstream handle, struct stream **stream) {
    struct context *context;
    if (!handle)
        handle = meaning_of_null_stream();
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        TRY(find_current_context(&context));
        *stream = context->default_stream;
        return handle == CU_STREAM_LEGACY ? CUDA_SUCCESS : find_per_thread_stream(context, stream);
    }
    *stream = find_object(FAKE_STREAM, handle);
    FOUND(*stream);
    return find_context((*stream)->context, &context);
}

CUresult find_stream(CUstream handle, struct stream **stream) {
    TRY(resolve(handle, stream));
    return (*stream)->device->fault;
}

bool is_blocking(const struct stream *stream) {
    return stream->object.handle && stream->flags != CU_STREAM_NON_BLOCKING;
}

/* A legacy stream and the blocking streams of its context, destroyed ones too, wait for each other.
 */
CUresult keep_default_order(const struct stream *stream) {
    const struct context *context = peek_object(FAKE_CONTEXT, stream->context);
    if (stream == context->default_stream) {
        struct mark blocking = mark_device(stream->device);
        blocking.context = stream->context;
        blocking.is_of_blocking_streams = true;
        TRY(refuse_if_blocking_capture(stream));
        enqueue_wait(stream, blocking);
    } else if (is_blocking(stream)) {
        enqueue_wait(stream, mark_stream(context->default_stream));
    }
    return CUDA_SUCCESS;
}

/* Such a write happens at once, since a program may count on an idle queue being prompt. */
static bool is_due_write(const struct stream *stream, const struct work *work) {
    return work->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP && !work->value.waits &&
           is_reached(mark_stream(stream));
}

CUresult submit(CUstream handle, struct work work) {
    struct stream *stream;
    TRY(find_stream(handle, &stream));
    work.context = stream->context;
    if (stream->capture)
        return capture_work(stream, &work);
    TRY(keep_default_order(stream));
    if (is_due_write(stream, &work))
        __atomic_store_n(work.value.cell, work.value.value, __ATOMIC_RELEASE);
    else
        enqueue(stream, &work);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    ENTER();
    return create_stream(current_context(), flags, 0, handle);
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    ENTER();
    return create_stream(current_context(), flags, priority, handle);
}

/* Work that it was given runs on. */
static void destroy_stream(struct stream *stream) {
    abandon_capture(stream);
    destroy_object(&stream->object);
}

void destroy_streams_of(CUcontext context) {
    struct stream *stream;
    FOR_EACH_SAFELY(FAKE_STREAM, stream) {
        if (stream->context == context)
            destroy_stream(stream);
    }
}

CUresult cuStreamDestroy(CUstream handle) {
    ENTER();
    struct stream *stream = find_object(FAKE_STREAM, handle);
    FOUND(stream);
    destroy_stream(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle) {
    ENTER();
    struct stream *stream;
    TRY(find_stream(handle, &stream));
    TRY(refuse_if_capturing(stream));
    return is_reached(mark_stream(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult await_stream(CUstream handle) {
    struct stream *stream;
    TRY(resolve(handle, &stream));
    TRY(refuse_if_capturing(stream));
    TRY(keep_default_order(stream));
    const struct mark end = mark_stream(stream);
    await_mark(end);
    return end.device->fault;
}

/* It fails only after the wait, since the driver's errors here mean that the work has stopped. */
CUresult cuStreamSynchronize(CUstream handle) {
    ENTER();
    TRY(await_stream(handle));
    return injected_failure();
}

static CUresult submit_value(CUstream handle, CUdeviceptr address, uint32_t value, bool waits) {
    if (address % sizeof value || !is_gpu_memory(address, sizeof value))
        return violation(CUDA_ERROR_INVALID_VALUE, "the GPU cannot reach the address");
    return submit(handle, (struct work){.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
                                        .value = {(uint32_t *)address, value, waits}});
}

CUresult cuStreamWriteValue32(CUstream handle, CUdeviceptr address, cuuint32_t value,
                              unsigned flags) {
    ENTER();
    REQUIRE(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER, CUDA_ERROR_NOT_SUPPORTED);
    return submit_value(handle, address, value, false);
}

CUresult cuStreamWaitValue32(CUstream handle, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
    ENTER();
    REQUIRE(flags == CU_STREAM_WAIT_VALUE_GEQ, CUDA_ERROR_NOT_SUPPORTED);
    return submit_value(handle, address, value, true);
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *argument) {
    ENTER();
    VALID(function);
    return submit(handle,
                  (struct work){.type = CU_GRAPH_NODE_TYPE_HOST, .host = {function, argument}});
}
