#include "lane/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sized.h"
#include "lane/division.h"
#include "lane/queues.h"

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static sml_device *devices;

static smlane_status attribute(const sml_device *device, CUdevice_attribute which,
                               unsigned *value) {
    return SML_CU(DeviceGetAttribute, (int *)value, which, device->handle);
}

/* Loaded now, since a lazy load would later wait for all work on the device. */
static smlane_status load_kernel(CUlibrary library, const char *name, CUkernel *kernel) {
    CUfunction loaded;
    SML_TRY_CU(LibraryGetKernel, kernel, library, name);
    return SML_CU(KernelGetFunction, &loaded, *kernel);
}

#define LOAD(name) SML_TRY(load_kernel(library, "sml_" #name, &kernels->name));

static smlane_status load_kernels(CUlibrary library, sml_module module, sml_kernels *kernels) {
    if (module == SML_KERNELS) {
        SML_KERNEL_LIST(LOAD)
    } else if (module == SML_GATES) {
        SML_GATE_LIST(LOAD)
    } else {
        SML_SERVICE_LIST(LOAD)
    }
    return SMLANE_OK;
}

static smlane_status load_module(sml_device *device, sml_module module) {
    const void *images[SML_MODULES] = {sml_kernels_fatbin, sml_gates_fatbin, sml_services_fatbin};
    CUlibrary library;
    SML_TRY_CU(LibraryLoadData, &library, images[module], nullptr, nullptr, 0, nullptr, nullptr, 0);
    const smlane_status status = load_kernels(library, module, &device->kernels);
    if (status)
        (void)sml_cu.LibraryUnload(library);
    else
        device->modules[module] = library;
    return status;
}

smlane_status sml_device_load(sml_device *device, sml_module module) {
    sml_scope scope;
    SML_TRY(sml_device_enter(device, &scope));
    pthread_mutex_lock(&devices_lock);
    const smlane_status status = device->modules[module] ? SMLANE_OK : load_module(device, module);
    pthread_mutex_unlock(&devices_lock);
    return sml_scope_leave(&scope, status);
}

smlane_status sml_device_clusters(const sml_device *device, CUstream stream, unsigned size,
                                  unsigned *count) {
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {size, 1, 1}};
    const CUlaunchConfig config = {.gridDimX = size,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = SML_WARP,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .sharedMemBytes = (unsigned)device->block_shared_bytes,
                                   .hStream = stream,
                                   .attrs = &cluster,
                                   .numAttrs = 1};
    int fitting = 0;
    const CUresult result =
        sml_cu.OccupancyMaxActiveClusters(&fitting, (CUfunction)device->kernels.probe, &config);
    if (result != CUDA_ERROR_INVALID_CLUSTER_SIZE)
        SML_TRY(sml_check(result, "cuOccupancyMaxActiveClusters"));
    *count = (unsigned)fitting;
    return SMLANE_OK;
}

static smlane_status count_clusters(sml_device *device) {
    unsigned has_clusters;
    SML_TRY(attribute(device, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, &has_clusters));
    if (!has_clusters)
        return SMLANE_OK;
    SML_TRY_CU(DeviceGetAttribute, &device->block_shared_bytes,
               CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device->handle);
    SML_TRY_CU(KernelSetAttribute, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               device->block_shared_bytes, device->kernels.probe, device->handle);
    SML_TRY_CU(KernelSetAttribute, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1,
               device->kernels.probe, device->handle);
    for (unsigned i = 0; i < 4; i++)
        SML_TRY(sml_device_clusters(device, nullptr, 2U << i, &device->description.clusters[i]));
    return SMLANE_OK;
}

static smlane_status read_uuid(sml_device *device) {
    CUuuid uuid;
    SML_TRY_CU(DeviceGetUuid, &uuid, device->handle);
    char *text = stpcpy(device->description.uuid, "GPU");
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
    return SMLANE_OK;
}

static smlane_status describe(sml_device *device) {
    smlane_device *description = &device->description;
    CUdevResource all = {0};
    *description = SMLANE_DEVICE(.driver = (unsigned)sml_cu.version);
    description->structured_split = description->balanced_queues =
        sml_cu.DevSmResourceSplit != nullptr;
    SML_TRY_CU(DeviceGetName, description->name, sizeof description->name, device->handle);
    SML_TRY(read_uuid(device));
    SML_TRY(attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &description->major));
    SML_TRY(attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &description->minor));
    SML_TRY_CU(DeviceGetDevResource, device->handle, &all, CU_DEV_RESOURCE_TYPE_SM);
    description->sms = all.sm.smCount;
    SML_TRY_CU(CtxGetStreamPriorityRange, &device->lowest_priority, &device->highest_priority);
    SML_TRY(sml_queues_stated(device, &description->connections));
    return count_clusters(device);
}

static smlane_status load_and_describe(sml_device *device) {
    CUstream idle_stream;
    SML_TRY(load_module(device, SML_KERNELS));
    SML_TRY(describe(device));
    SML_TRY_CU(StreamCreateWithPriority, &idle_stream, CU_STREAM_NON_BLOCKING, 0);
    device->idle_stream = idle_stream;
    return SMLANE_OK;
}

static smlane_status start_device(sml_device *device) {
    CUcontext primary;
    sml_scope scope;
    SML_TRY_CU(DeviceGet, &device->handle, device->index);
    SML_TRY_CU(DevicePrimaryCtxRetain, &primary, device->handle);
    device->primary = primary;
    SML_TRY_CU(CtxGetId, primary, &device->context_id);
    SML_TRY(sml_scope_enter(&scope, primary));
    return sml_scope_leave(&scope, load_and_describe(device));
}

static void destroy(sml_device *device) {
    if (device->idle_stream)
        (void)sml_cu.StreamDestroy(device->idle_stream);
    for (size_t i = 0; i < SML_MODULES; i++)
        if (device->modules[i])
            (void)sml_cu.LibraryUnload(device->modules[i]);
    if (device->primary)
        (void)sml_cu.DevicePrimaryCtxRelease(device->handle);
    free(device);
}

/* Any other failure is left for the next call to find. */
bool sml_device_was_reset(const sml_device *device) {
    unsigned long long id;
    const CUresult result = sml_cu.CtxGetId(device->primary, &id);
    if (result == CUDA_SUCCESS)
        return id != device->context_id;
    return result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT;
}

smlane_status sml_device_enter(const sml_device *device, sml_scope *scope) {
    SML_TRY(sml_refuse_fork());
    return sml_scope_enter(scope, device->primary);
}

static smlane_status find_or_start(int index, sml_device **found) {
    sml_device *device = devices;
    while (device && (device->index != index || sml_device_was_reset(device)))
        device = device->next;
    if (!device) {
        if (!(device = calloc(1, sizeof *device)))
            return sml_out_of_memory();
        device->index = index;
        device->keeper = (sml_keeper)SML_KEEPER_INITIALIZER;
        const smlane_status status = start_device(device);
        if (status) {
            destroy(device);
            return status;
        }
        device->next = devices;
        devices = device;
    }
    *found = device;
    return SMLANE_OK;
}

smlane_status sml_device_get(int index, sml_device **device) {
    int count;
    SML_TRY(smlane_device_count(&count));
    if (index < 0 || index >= count)
        return sml_fail(SMLANE_NO_DEVICE,
                        "there is no device %d: the process sees %d, counted from 0", index, count);
    pthread_mutex_lock(&devices_lock);
    const smlane_status status = find_or_start(index, device);
    pthread_mutex_unlock(&devices_lock);
    return status;
}

void sml_device_forget(sml_device *device) {
    pthread_mutex_lock(&devices_lock);
    sml_device **link = &devices;
    while (*link != device)
        link = &(*link)->next;
    *link = device->next;
    pthread_mutex_unlock(&devices_lock);
    (void)sml_divisions_destroy(device);
    destroy(device);
}

smlane_status smlane_device_count(int *count) {
    int seen;
    SML_NEED(count);
    SML_TRY(sml_driver_start());
    SML_TRY_CU(DeviceGetCount, &seen);
    *count = seen;
    return SMLANE_OK;
}

smlane_status smlane_device_describe(int index, smlane_device *device) {
    sml_device *ours;
    SML_NEED(device);
    SML_TRY(sml_device_get(index, &ours));
    SML_TRY(sml_queues_confirm(ours));
    return sml_sized_write(device, &ours->description, sizeof ours->description, "SMLANE_DEVICE");
}
