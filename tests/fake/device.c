#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_CONNECTIONS = 8, MOST_CONNECTIONS = 32 };

static struct device devices[FAKE_MAX_DEVICES];
static size_t device_count;

bool is_initialized(void) {
    return device_count > 0;
}

struct device *device_at(CUdevice index) {
    return (size_t)index < device_count ? &devices[index] : nullptr;
}

static unsigned count_connections(void) {
    const char *setting = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    const long asked = setting ? strtol(setting, nullptr, 10) : 0;
    if (asked < 1)
        return USUAL_CONNECTIONS;
    return asked < MOST_CONNECTIONS ? (unsigned)asked : MOST_CONNECTIONS;
}

static void start_device(size_t index) {
    struct device *device = &devices[index];
    device->index = (CUdevice)index;
    device->profile = settings.devices[index];
    device->profile.connections = count_connections();
    device->stack_limit = USUAL_STACK_BYTES;
    for (size_t i = 0; i < COUNT_OF(device->shared_queues); i++)
        device->shared_queues[i] = unique_number();
    lay_out_sms(device);
    device->primary = create_context(device, &device->sms);
}

CUresult cuInit(unsigned flags) {
    inject_once();
    ENTER();
    VALID(flags == 0);
    REQUIRE(!is_forked_child(), CUDA_ERROR_NOT_INITIALIZED);
    REQUIRE(settings.device_count, CUDA_ERROR_NO_DEVICE);
    while (device_count < settings.device_count)
        start_device(device_count++);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER();
    VALID(count);
    *count = (int)device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int index) {
    ENTER();
    VALID(device);
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    *device = index;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice index) {
    ENTER();
    VALID(name && capacity > 0);
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    snprintf(name, (size_t)capacity, "%s", devices[index].profile.name);
    return CUDA_SUCCESS;
}

/* Not the profile's, since several devices may play the same one. */
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice index) {
    ENTER();
    VALID(uuid);
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    *uuid = (CUuuid){{(char)0xFA, (char)0xCE, [15] = (char)index}};
    return CUDA_SUCCESS;
}

int block_shared_bytes(const smlane_device *profile) {
    return (profile->major >= 9 ? 227 : 163) << 10;
}

static bool is_mps_running(void) {
    char path[PATH_MAX];
    const char *folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    if (!folder)
        return false;
    snprintf(path, sizeof path, "%s/control", folder);
    return access(path, F_OK) == 0;
}

int attribute_of(const smlane_device *profile, CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return (int)profile->major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return (int)profile->minor;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return (int)profile->sms;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
        return 32;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
        return profile->clusters[0] != 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return block_shared_bytes(profile);
    case CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE:
        return PERSISTING_BYTES;
    case CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE:
        return WINDOW_BYTES;
    case CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT:
        return profile->major >= 9 ? 4 : 1;
    case CU_DEVICE_ATTRIBUTE_MPS_ENABLED:
        return is_mps_running();
    default:
        return -1;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice index) {
    ENTER();
    VALID(value);
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    const int known = attribute_of(&devices[index].profile, attribute);
    REQUIRE(known >= 0, CUDA_ERROR_NOT_SUPPORTED);
    *value = known;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice index) {
    ENTER();
    VALID(context);
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    devices[index].retains++;
    devices[index].is_reset = false;
    *context = devices[index].primary->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice index) {
    ENTER();
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    if (!devices[index].retains)
        return violation(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
    devices[index].retains--;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice index, unsigned flags) {
    ENTER();
    const unsigned waits = flags & CU_CTX_SCHED_MASK;
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    VALID(flags <= CU_CTX_FLAGS_MASK && !(waits & (waits - 1)));
    devices[index].flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice index, unsigned *flags, int *active) {
    ENTER();
    VALID(flags && active);
    REQUIRE(device_at(index), CUDA_ERROR_INVALID_DEVICE);
    *flags = devices[index].flags;
    *active = devices[index].retains && !devices[index].is_reset;
    return CUDA_SUCCESS;
}

unsigned fake_primary_retains(int device) {
    LOCKED();
    return device_at(device) ? devices[device].retains : 0;
}
