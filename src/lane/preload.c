/* Doing now what a kernel's first launch would make every lane wait for: loading it, growing the
 * threads' stacks, and setting up printf, assert and malloc. */
#include <stdlib.h>

#include "lane/lane.h"

static smlane_status load_function(void *function) {
    int needed;
    size_t stack;
    SML_TRY_CU(FuncLoad, function);
    SML_TRY_CU(FuncGetAttribute, &needed, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    SML_TRY_CU(CtxGetLimit, &stack, CU_LIMIT_STACK_SIZE);
    return (size_t)needed > stack ? SML_CU(CtxSetLimit, CU_LIMIT_STACK_SIZE, (size_t)needed)
                                  : SMLANE_OK;
}

static smlane_status load_kernel(void *kernel) {
    CUfunction function;
    SML_TRY_CU(KernelGetFunction, &function, kernel);
    return load_function(function);
}

static smlane_status load_module(void *module) {
    unsigned count = 0;
    SML_TRY_CU(ModuleGetFunctionCount, &count, module);
    if (!count)
        return SMLANE_OK;
    CUfunction *functions = (CUfunction *)calloc(count, sizeof(CUfunction));
    if (!functions)
        return sml_out_of_memory();
    smlane_status status = SML_CU(ModuleEnumerateFunctions, functions, count, module);
    for (unsigned i = 0; i < count && !status; i++)
        status = load_function(functions[i]);
    free((void *)functions);
    return status;
}

static smlane_status load_library(void *library) {
    CUmodule module;
    SML_TRY_CU(LibraryGetModule, &module, library);
    return load_module(module);
}

static smlane_status load_file(void *kernel) {
    CUlibrary library;
    SML_TRY_CU(KernelGetLibrary, &library, kernel);
    return load_library(library);
}

/* Loading returns at once, and leaves the waiting to the next launch. */
static smlane_status launch_first(sml_device *device) {
    CUstream stream;
    int never = 0;
    SML_TRY(sml_device_load(device, SML_SERVICES));
    SML_TRY_CU(StreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, device->highest_priority);
    smlane_status status = SML_CU(LaunchKernel, (CUfunction)device->kernels.use_services, 1, 1, 1,
                                  1, 1, 1, 0, stream, (void *[]){&never}, nullptr);
    if (!status)
        status = SML_CU(StreamSynchronize, stream);
    (void)sml_cu.StreamDestroy(stream);
    return status;
}

static smlane_status preload(smlane_gpu *gpu, smlane_status (*load)(void *), void *code) {
    sml_scope scope;
    SML_NEED(gpu);
    SML_NEED(code);
    SML_TRY(sml_device_enter(gpu->device, &scope));
    const smlane_status status = load(code);
    return sml_scope_leave(&scope, status ? status : launch_first(gpu->device));
}

smlane_status smlane_preload_kernel(smlane_gpu *gpu, CUkernel kernel) {
    return preload(gpu, load_kernel, kernel);
}

smlane_status smlane_preload_file(smlane_gpu *gpu, CUkernel kernel) {
    return preload(gpu, load_file, kernel);
}

smlane_status smlane_preload_function(smlane_gpu *gpu, CUfunction function) {
    return preload(gpu, load_function, function);
}

smlane_status smlane_preload_module(smlane_gpu *gpu, CUmodule module) {
    return preload(gpu, load_module, module);
}

smlane_status smlane_preload_library(smlane_gpu *gpu, CUlibrary library) {
    return preload(gpu, load_library, library);
}
