#include "driver.h"

#include <dlfcn.h>

#include "common.h"

check_driver check_cu;

static void *look_up(PFN_cuGetProcAddress_v12000 find, const char *name, int version) {
    void *address = nullptr;
    const CUresult result =
        find(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    return result == CUDA_SUCCESS ? address : nullptr;
}

#define LOOK_UP(name, version)                                                                     \
    check_cu.name = (PFN_cu##name##_v##version)look_up(find, "cu" #name, version);

int check_driver_start(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    PFN_cuGetProcAddress_v12000 find =
        library ? (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2") : nullptr;
    if (!find)
        return cli_fail(CLI_FAILED, "cannot use the driver: %s", dlerror());
    CHECK_DRIVER_CALLS(LOOK_UP)
    return CLI_DONE;
}

const char *check_driver_meaning(CUresult result) {
    const char *meaning;
    return CHECK_ASK(GetErrorString, result, &meaning) == CUDA_SUCCESS ? meaning : "unknown error";
}

int check_driver_report(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return CLI_DONE;
    return cli_fail(CLI_FAILED, "%s failed (%d: %s)", call, (int)result,
                    check_driver_meaning(result));
}
