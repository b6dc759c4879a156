/* Contexts of a program's own, resets, and how the driver starts in a process. */
#include <dlfcn.h>
#include <stdlib.h>

#include "stream.h"

static bool is_forked;

CUresult cuCtxCreate(CUcontext *handle, CUctxCreateParams *params, unsigned flags, CUdevice index) {
    ENTER();
    struct device *device = device_at(index);
    REQUIRE(device, CUDA_ERROR_INVALID_DEVICE);
    VALID(handle && flags <= CU_CTX_FLAGS_MASK);
    REQUIRE(!params || !params->numExecAffinityParams, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    struct context *context = create_context(device, &device->sms);
    context->is_created = true;
    *handle = context->object.handle;
    return change_top(false, *handle);
}

CUresult cuCtxDestroy(CUcontext handle) {
    ENTER();
    struct context *context;
    TRY(find_context(handle, &context));
    if (!context->is_created)
        return violation(CUDA_ERROR_INVALID_CONTEXT, "cuCtxCreate did not make the context");
    await_mark(mark_device(context->device));
    if (context == current_context())
        TRY(change_top(true, nullptr));
    destroy_streams_of(handle);
    destroy_context(context);
    return CUDA_SUCCESS;
}

/* Both drivers refuse it while there is a green context, of which cuda.h says nothing. Libraries,
 * graphs and pools belong to no context. */
CUresult cuDevicePrimaryCtxReset(CUdevice index) {
    ENTER();
    struct device *device = device_at(index);
    REQUIRE(device, CUDA_ERROR_INVALID_DEVICE);
    REQUIRE(!has_greens(device), CUDA_ERROR_NOT_PERMITTED);
    await_mark(mark_device(device));
    destroy_streams_of(device->primary->object.handle);
    destroy_events_of(device);
    free_memory_of(device);
    device->is_reset = true;
    device->resets++;
    device->fault = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

/* Asking about a primary context that has ended is how a program finds that out. */
CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
    ENTER();
    const struct context *context = handle ? peek_object(FAKE_CONTEXT, handle) : current_context();
    VALID(id);
    REQUIRE(context && !context->device->is_reset, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    *id = (uintptr_t)context->object.handle + ((unsigned long long)context->device->resets << 48);
    return CUDA_SUCCESS;
}

/* It does not hold the lock, since the library may call the driver. */
void inject_once(void) {
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (atomic_flag_test_and_set(&is_done) || !path || !*path)
        return;
    void *library = dlopen(path, RTLD_NOW);
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : nullptr;
    if (initialize)
        initialize();
}

bool is_forked_child(void) {
    return is_forked;
}

static void before_fork(void) {
    pthread_mutex_lock(&driver_lock);
}

static void in_parent(void) {
    pthread_mutex_unlock(&driver_lock);
}

static void in_child(void) {
    is_forked = is_initialized();
    pthread_mutex_unlock(&driver_lock);
}

[[gnu::constructor]] static void watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}
