#include "program.h"

#include <dlfcn.h>

int expect_confined(void **state) {
    await(fake_busy_streams() == 0);
    if (is_preloaded() && fake_whole_device_work())
        fail_with("work ran outside the lane");
    return expect_no_violation(state);
}

CUcontext use_device(CUdevice device) {
    CUcontext context;
    assert_cu(cuInit(0));
    assert_cu(cuDevicePrimaryCtxRetain(&context, device));
    assert_cu(cuCtxSetCurrent(context));
    return context;
}

CUcontext current(void) {
    CUcontext context;
    assert_cu(cuCtxGetCurrent(&context));
    return context;
}

int sm_count(CUdevice device) {
    int count;
    assert_cu(cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    return count;
}

CUstream new_stream(unsigned flags) {
    CUstream stream;
    assert_cu(cuStreamCreate(&stream, flags));
    return stream;
}

CUevent new_event(void) {
    CUevent event;
    assert_cu(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    return event;
}

CUdeviceptr new_memory(size_t bytes) {
    CUdeviceptr memory;
    assert_cu(cuMemAlloc(&memory, bytes));
    return memory;
}

void *entry_point(const char *name, int version, cuuint64_t flags) {
    void *address = nullptr;
    assert_cu(cuGetProcAddress(name, &address, version, flags, nullptr));
    assert_non_null(address);
    return address;
}

void *past_the_hooks(const char *symbol) {
    typeof(dlsym) *in_libc = dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym");
    void *address = in_libc(dlopen("libcuda.so.1", RTLD_NOW), symbol);
    assert_non_null(address);
    return address;
}

static void run_probe(void **arguments) {
    probe *seen = *(probe **)arguments[0];
    seen->sms = fake_sm_ids(seen->ids);
    seen->starts++;
    while (seen->held || now() < seen->until)
        fake_pause();
    if (seen->traps)
        fake_trap();
    seen->runs++;
}

CUfunction load_kernel(const char *name, void (*run)(void **arguments)) {
    CUlibrary library;
    CUkernel kernel;
    fake_add_kernel(&(fake_kernel){name, run, .parameter_bytes = {sizeof(void *)}});
    assert_cu(cuLibraryLoadData(&library, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    assert_cu(cuLibraryGetKernel(&kernel, library, name));
    return (CUfunction)kernel;
}

CUfunction probe_kernel(void) {
    static CUfunction kernel;
    if (!kernel)
        kernel = load_kernel("probe", run_probe);
    return kernel;
}

CUresult launch_by(PFN_cuLaunchKernel_v4000 launch, CUstream stream, probe *seen) {
    return launch(probe_kernel(), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&seen}, nullptr);
}

void launch_probe(CUstream stream, probe *seen) {
    assert_cu(launch_by(cuLaunchKernel, stream, seen));
}

size_t sms_seen(const probe *seen) {
    await(seen->runs);
    return seen->sms;
}

size_t sms_used(CUstream stream) {
    probe seen = {0};
    launch_probe(stream, &seen);
    return sms_seen(&seen);
}

static size_t count_shared(const probe *one, const probe *other) {
    const size_t ones = sms_seen(one), others = sms_seen(other);
    size_t shared = 0;
    for (size_t i = 0; i < ones; i++)
        for (size_t j = 0; j < others; j++)
            shared += one->ids[i] == other->ids[j];
    return shared;
}

void assert_within(const probe *inner, const probe *outer) {
    assert_int_equal(count_shared(inner, outer), sms_seen(inner));
}

void assert_apart(const probe *one, const probe *other) {
    assert_int_equal(count_shared(one, other), 0);
}

void let_go_soon(probe *seen) {
    seen->until = now() + 5 * MS;
    seen->held = false;
}
