/* Contexts, and each thread's stack of them. */
#include <stdlib.h>

#include "stream.h"

enum { MAX_DEPTH = 32 };

static thread_local CUcontext stack[MAX_DEPTH];
static thread_local unsigned depth;
static pthread_key_t thread_end;

struct context *create_context(struct device *device, const struct sms *sms) {
    struct context *context = create_object(FAKE_CONTEXT, sizeof *context);
    context->device = device;
    context->sms = *sms;
    context->default_stream = zeroed(sizeof *context->default_stream);
    init_stream(context->default_stream, context);
    return context;
}

void destroy_context(struct context *context) {
    free(context->default_stream);
    destroy_object(&context->object);
}

CUresult find_context(CUcontext handle, struct context **context) {
    *context = find_object(FAKE_CONTEXT, handle);
    REQUIRE(*context, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    const struct device *device = (*context)->device;
    if (!(*context)->is_created && (!device->retains || device->is_reset))
        return violation(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the primary context is not retained");
    return CUDA_SUCCESS;
}

static CUcontext top(void) {
    return depth ? stack[depth - 1] : nullptr;
}

CUresult find_current_context(struct context **context) {
    if (!depth)
        return violation(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    return find_context(top(), context);
}

CUresult find_context_or_current(CUcontext handle, struct context **context) {
    return handle ? find_context(handle, context) : find_current_context(context);
}

struct context *current_context(void) {
    return peek_object(FAKE_CONTEXT, top());
}

static void vacate_top(void) {
    struct context *context = current_context();
    if (context)
        context->threads--;
}

static void vacate_at_thread_end(void *unused) {
    LOCKED();
    (void)unused;
    vacate_top();
}

static void create_thread_end(void) {
    if (pthread_key_create(&thread_end, vacate_at_thread_end) != 0)
        give_up("cannot create a thread key");
}

/* The driver lets this pass too, but promises nothing after it. */
static void occupy_top(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct context *context = current_context();
    if (context && ++context->threads > 1 && context->green)
        record_violation("a green context is current on two threads");
    pthread_once(&once, create_thread_end);
    pthread_setspecific(thread_end, stack);
}

CUresult change_top(bool drops, CUcontext added) {
    struct context *context;
    if (added)
        TRY(find_context(added, &context));
    if (!drops && depth == MAX_DEPTH)
        return violation(CUDA_ERROR_INVALID_VALUE, "contexts are pushed and not popped");
    vacate_top();
    depth -= drops && depth;
    if (added)
        stack[depth++] = added;
    occupy_top();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext handle) {
    ENTER();
    if (!handle)
        return violation(CUDA_ERROR_INVALID_VALUE, "the context is NULL");
    return change_top(false, handle);
}

CUresult cuCtxPopCurrent(CUcontext *handle) {
    ENTER();
    if (!depth)
        return violation(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (handle)
        *handle = top();
    return change_top(true, nullptr);
}

CUresult cuCtxSetCurrent(CUcontext handle) {
    ENTER();
    return change_top(true, handle);
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
    ENTER();
    VALID(handle);
    *handle = top();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *index) {
    ENTER();
    VALID(index);
    *index = current_context()->device->index;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags) {
    ENTER();
    VALID(flags);
    *flags = current_context()->device->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *index, CUcontext handle) {
    ENTER();
    struct context *context;
    VALID(index);
    TRY(find_context_or_current(handle, &context));
    *index = context->device->index;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *lowest, int *highest) {
    ENTER();
    if (lowest)
        *lowest = 0;
    if (highest)
        *highest = HIGHEST_PRIORITY;
    return CUDA_SUCCESS;
}

static CUresult synchronize(const struct context *context) {
    const struct device *device = context->device;
    TRY(refuse_if_device_captures(device));
    await_mark(mark_context(context));
    return device->fault;
}

CUresult cuCtxSynchronize(void) {
    ENTER();
    return synchronize(current_context());
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
    ENTER();
    struct context *context;
    TRY(find_context_or_current(handle, &context));
    return synchronize(context);
}

fake_thread_state fake_this_thread(void) {
    return (fake_thread_state){top(), depth, thread_capture_mode()};
}
