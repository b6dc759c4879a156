#include "rig.h"

#include <string.h>

constexpr uint64_t POLL_NS = 100 * SML_US;

static int enter_device(check_rig *rig, int index, check_result *result) {
    CUdevice device = 0;
    int mps = 0;
    CLI_TRY(check_driver_start());
    CLI_TRY(CHECK_CU(DeviceGet, &device, index));
    CLI_TRY(CHECK_CU(DevicePrimaryCtxRetain, &rig->context, device));
    (void)CHECK_ASK(DeviceGetAttribute, &mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device);
    result->under_mps = mps;
    if (mps)
        check_note(result, "mps", "The process is an MPS client: other clients may use its SMs.");
    return CHECK_CU(CtxSetCurrent, rig->context);
}

/* Loading is lazy, so only asking for the module shows whether the file is good. */
static int load_file(check_rig *rig, const char *path) {
    CUmodule module;
    CUresult result = CHECK_ASK(LibraryLoadFromFile, &rig->users_code, path, nullptr, nullptr, 0,
                                nullptr, nullptr, 0);
    if (result == CUDA_SUCCESS)
        result = CHECK_ASK(LibraryGetModule, &module, rig->users_code);
    if (result == CUDA_SUCCESS)
        return CLI_DONE;
    return cli_fail(CLI_BAD_INPUT,
                    "cannot load %s (%d: %s): --load takes a cubin or fatbin for this card, linked "
                    "as by `nvcc -rdc=true -dlink -fatbin`",
                    path, (int)result, check_driver_meaning(result));
}

int check_rig_open(check_rig *rig, int index, const char *path, check_result *result) {
    CLI_TRY(enter_device(rig, index, result));
    if (path)
        CLI_TRY(load_file(rig, path));
    result->loaded = path != nullptr;
    CLI_TRY(cli_report(smlane_open(index, result->layout, &rig->gpu)));
    rig->lane_count = result->lane_count;
    for (size_t i = 0; i < rig->lane_count; i++)
        rig->lanes[i] = smlane_lane_at(rig->gpu, i);
    return CLI_DONE;
}

static int load_kernel(CUlibrary library, const char *name, check_kernel *kernel) {
    CLI_TRY(CHECK_CU(LibraryGetKernel, &kernel->handle, library, name));
    return CHECK_CU(KernelGetFunction, &kernel->function, kernel->handle);
}

static int load_kernels(check_rig *rig) {
    CUlibrary library = nullptr;
    if (rig->users_code)
        CLI_TRY(cli_report(smlane_preload_library(rig->gpu, rig->users_code)));
    CLI_TRY(CHECK_CU(LibraryLoadData, &library, check_fatbin, nullptr, nullptr, 0, nullptr, nullptr,
                     0));
    CLI_TRY(load_kernel(library, "check_reply", &rig->reply));
    CLI_TRY(load_kernel(library, "check_burn", &rig->burn));
    return load_kernel(library, "check_meet", &rig->meet);
}

int check_rig_equip(check_rig *rig) {
    CUdeviceptr device = 0;
    CLI_TRY(load_kernels(rig));
    CLI_TRY(CHECK_CU(MemAlloc, &device, sizeof *rig->device));
    CLI_TRY(
        CHECK_CU(MemHostAlloc, (void **)&rig->host, sizeof *rig->host, CU_MEMHOSTALLOC_DEVICEMAP));
    rig->device = (check_device_memory *)device;
    memset(rig->host->lanes, 0, sizeof rig->host->lanes);
    return CHECK_CU(StreamCreateWithPriority, &rig->outside, CU_STREAM_NON_BLOCKING, 0);
}

int check_launch(const check_kernel *kernel, CUstream stream, unsigned blocks, unsigned threads,
                 void **arguments) {
    return CHECK_CU(LaunchKernel, (CUfunction)kernel->handle, blocks, 1, 1, threads, 1, 1, 0,
                    stream, arguments, nullptr);
}

smlane_work check_work(smlane_lane *lane, CUstream stream) {
    return SMLANE_WORK(.lane = lane, .stream = stream, .mode = SMLANE_WAIT_POLL,
                       .poll_ns = POLL_NS);
}

int check_drain(const check_rig *rig) {
    for (size_t i = 0; i < rig->lane_count; i++) {
        const smlane_work work = check_work(rig->lanes[i], nullptr);
        CLI_TRY(cli_report(smlane_wait_for(&work, CHECK_TIMEOUT_NS)));
    }
    return CLI_DONE;
}
