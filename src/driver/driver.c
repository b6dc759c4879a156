#include "driver/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "driver/node_lock.h"

enum { OLDEST_VERSION = 13000 };
#define DRIVER_NEEDED "smlane needs an NVIDIA driver for CUDA 13.0 or newer (release 580 or later)"

sml_driver sml_cu;
bool sml_is_forked;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static PFN_cuGetProcAddress_v12000 find;

#define ENTRY_ROW(name, version) {"cu" #name, version, offsetof(sml_driver, name)},
static const struct entry {
    const char *name;
    int version;
    size_t offset;
} entries[] = {SML_DRIVER_CALLS(ENTRY_ROW) ENTRY_ROW(DevSmResourceSplit, SML_NEWER_VERSION)};

static smlane_status read_version(void *library) {
    PFN_cuDriverGetVersion_v2020 get =
        (PFN_cuDriverGetVersion_v2020)dlsym(library, "cuDriverGetVersion");
    if (!get || get(&sml_cu.version) != CUDA_SUCCESS)
        return sml_fail(SMLANE_NO_DRIVER, "libcuda.so.1 is not a working driver: " DRIVER_NEEDED);
    if (sml_cu.version < OLDEST_VERSION)
        return sml_fail(SMLANE_NO_DRIVER, "the driver is for CUDA %d.%d: " DRIVER_NEEDED,
                        sml_cu.version / 1000, sml_cu.version % 1000 / 10);
    return SMLANE_OK;
}

smlane_status sml_driver_find(const char *name, int version, void *field) {
    void *address = nullptr;
    if (version <= sml_cu.version &&
        (!find ||
         find(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr) !=
             CUDA_SUCCESS ||
         !address))
        return sml_fail(SMLANE_NO_DRIVER, "the driver lacks %s: " DRIVER_NEEDED, name);
    memcpy(field, (const void *)&address, sizeof address);
    return SMLANE_OK;
}

static smlane_status fill_table(void *library) {
    find = (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        SML_TRY(sml_driver_find(entries[i].name, entries[i].version,
                                (char *)&sml_cu + entries[i].offset));
    return SMLANE_OK;
}

static void note_fork(void) {
    sml_is_forked = true;
}

smlane_status sml_fork_failure(void) {
    return sml_fail(SMLANE_BAD_ARGUMENT,
                    "this process was forked after CUDA had started, and CUDA does "
                    "not work there: fork earlier, or start the child with exec");
}

static smlane_status start(void) {
    /* Never closed: the driver cannot be unloaded safely once it has been called. */
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return sml_fail(SMLANE_NO_DRIVER, "no NVIDIA driver was found (%s): " DRIVER_NEEDED,
                        dlerror());
    SML_TRY(read_version(library));
    SML_TRY(fill_table(library));
    sml_guard_node_calls();
    SML_TRY_CU(Init, 0);
    if (pthread_atfork(nullptr, nullptr, note_fork) != 0)
        return sml_out_of_memory();
    started = true;
    return SMLANE_OK;
}

smlane_status sml_driver_start(void) {
    SML_TRY(sml_refuse_fork());
    pthread_mutex_lock(&start_lock);
    const smlane_status status = started ? SMLANE_OK : start();
    pthread_mutex_unlock(&start_lock);
    return status;
}

static smlane_status classify(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return SMLANE_NO_RESOURCES;
    case CUDA_ERROR_NOT_SUPPORTED:
        return SMLANE_UNSUPPORTED;
    case CUDA_ERROR_NO_DEVICE:
        return SMLANE_NO_DEVICE;
    case CUDA_ERROR_STUB_LIBRARY:
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return SMLANE_NO_DRIVER;
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
        return SMLANE_FAULT;
    default:
        return SMLANE_DRIVER_ERROR;
    }
}

smlane_status sml_driver_failure(CUresult result, const char *call) {
    const char *name = nullptr;
    const char *meaning = nullptr;
    if (sml_cu.GetErrorName(result, &name) != CUDA_SUCCESS)
        name = "an unknown error";
    if (sml_cu.GetErrorString(result, &meaning) != CUDA_SUCCESS)
        meaning = "no description";
    const smlane_status status = classify(result);
    if (status == SMLANE_FAULT)
        return sml_fail(status,
                        "the GPU faulted with %s (%s). A fault in any lane ends the work "
                        "of all: restart the process",
                        name, meaning);
    return sml_fail(status, "%s failed with %s (%d: %s)%s", call, name, (int)result, meaning,
                    status == SMLANE_NO_DRIVER ? ": " DRIVER_NEEDED : "");
}

smlane_status sml_is_capturing(CUstream stream, bool *capturing) {
    CUstreamCaptureStatus capture;
    SML_TRY_CU(StreamIsCapturing, stream, &capture);
    *capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return SMLANE_OK;
}

smlane_status sml_scope_enter(sml_scope *scope, CUcontext context) {
    SML_TRY_CU(CtxPushCurrent, context);
    scope->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const smlane_status status = SML_CU(ThreadExchangeStreamCaptureMode, &scope->capture_mode);
    if (status)
        (void)sml_cu.CtxPopCurrent(&context);
    return status;
}

smlane_status sml_scope_leave(sml_scope *scope, smlane_status status) {
    CUcontext popped;
    (void)sml_cu.ThreadExchangeStreamCaptureMode(&scope->capture_mode);
    (void)sml_cu.CtxPopCurrent(&popped);
    return status;
}
