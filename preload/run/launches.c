#include "real.h"
#include "stop.h"
#include "streams.h"

/* Only a module that is linked with the device runtime has it. */
#define DEVICE_RUNTIME_SYMBOL "__CNPRT_VERSION_NUMBER__"
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

enum { CHECKED_BITS = 12 };

/* Kernels that have passed. One that loses its place is only checked again. */
static CUfunction _Atomic checked[1 << CHECKED_BITS];

/* A launch takes a function or a kernel, and only the driver can tell which it is. */
static CUresult find_device_runtime(CUfunction function) {
    CUlibrary library;
    CUmodule module;
    size_t bytes;
    if (run_cu.FuncGetModule(&module, function) == CUDA_SUCCESS)
        return run_cu.ModuleGetGlobal(nullptr, &bytes, module, DEVICE_RUNTIME_SYMBOL);
    RUN_TRY(sml_cu.KernelGetLibrary(&library, (CUkernel)function));
    return run_cu.LibraryGetGlobal(nullptr, &bytes, library, DEVICE_RUNTIME_SYMBOL);
}

void check_kernel(CUfunction function) {
    CUfunction _Atomic *place = &checked[(uintptr_t)function * GOLDEN_RATIO >> (64 - CHECKED_BITS)];
    if (*place == function || !function)
        return;
    const CUresult result = RUN_RELAXED(find_device_runtime(function));
    if (result == CUDA_SUCCESS)
        run_stop(RUN_FAILED, "it uses dynamic parallelism (the device runtime, cudadevrt), and "
                             "CUDA runs kernels that are launched from the device on every SM");
    if (result == CUDA_ERROR_NOT_FOUND)
        *place = function;
}

void forget_checked_kernels(void) {
    for (size_t i = 0; i < sizeof checked / sizeof *checked; i++)
        atomic_store_explicit(&checked[i], nullptr, memory_order_relaxed);
}

CUresult on_unload(call *self) {
    forget_checked_kernels();
    return forward(self);
}

CUresult on_launch(call *self) {
    check_kernel(self->at[0].pointer);
    return on_work(self);
}

CUresult on_configured_launch(call *self) {
    CUlaunchConfig config;
    route to;
    check_kernel(self->at[1].pointer);
    RUN_TRY(redirect_config(self, &config, &to));
    return submit(self, &to);
}
