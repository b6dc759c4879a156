/* All memory is the host's, at the same address for both sides. */
#include <stdlib.h>
#include <string.h>

#include "stream.h"

/* New memory holds this, so that counting on zeros shows. */
enum { LITTER = 0xA5, ALIGNMENT = 256 };
enum { LARGEST_ALLOCATION = 1 << 30 };
#define TOTAL_BYTES ((size_t)80 << 30)

struct allocation *allocation_at(CUdeviceptr address) {
    static const fake_kind kinds[] = {FAKE_HOST_MEMORY, FAKE_DEVICE_MEMORY, FAKE_GRAPH_MEMORY,
                                      FAKE_REGISTERED_MEMORY};
    struct allocation *allocation;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        FOR_EACH(kinds[i], allocation) {
            if (address - allocation->start < allocation->bytes)
                return allocation;
        }
    return nullptr;
}

bool is_gpu_memory(CUdeviceptr address, size_t bytes) {
    const struct allocation *allocation = allocation_at(address);
    return allocation && address + bytes <= allocation->start + allocation->bytes;
}

static void add_allocation(fake_kind kind, CUdeviceptr start, size_t bytes) {
    struct allocation *allocation = create_object(kind, sizeof *allocation);
    allocation->device = current_context()->device;
    allocation->start = start;
    allocation->bytes = bytes;
}

CUresult allocate(fake_kind kind, size_t bytes, CUdeviceptr *address) {
    void *memory;
    VALID(address && bytes);
    REQUIRE(bytes <= LARGEST_ALLOCATION && posix_memalign(&memory, ALIGNMENT, bytes) == 0,
            CUDA_ERROR_OUT_OF_MEMORY);
    *address = (CUdeviceptr)memset(memory, LITTER, bytes);
    add_allocation(kind, *address, bytes);
    return CUDA_SUCCESS;
}

struct allocation *freeable_at(fake_kind kind, CUdeviceptr address) {
    struct allocation *found = allocation_at(address);
    return found && found->object.kind == kind && found->start == address && !found->is_freed
               ? found
               : nullptr;
}

void finish_free(CUdeviceptr address) {
    destroy_object(&allocation_at(address)->object);
    free((void *)address);
}

/* As in the driver, it first waits for all that the device has been given. */
static CUresult release(fake_kind kind, CUdeviceptr address) {
    struct allocation *allocation = freeable_at(kind, address);
    if (!allocation)
        return violation(CUDA_ERROR_INVALID_VALUE, "the memory was freed, or never allocated");
    const struct device *device = allocation->device;
    allocation->is_freed = true;
    await_mark(mark_device(device));
    finish_free(address);
    return device->fault;
}

static _Atomic size_t free_bytes = TOTAL_BYTES;

void fake_set_free_memory(size_t bytes) {
    free_bytes = bytes;
}

CUresult cuMemGetInfo(size_t *unused, size_t *total) {
    ENTER();
    VALID(unused && total);
    *unused = free_bytes;
    *total = TOTAL_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    ENTER();
    return allocate(FAKE_DEVICE_MEMORY, bytes, address);
}

/* What a graph allocates stays in the device's pool. */
CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream handle) {
    ENTER();
    struct stream *stream;
    TRY(find_stream(handle, &stream));
    TRY(allocate(stream->capture ? FAKE_GRAPH_MEMORY : FAKE_DEVICE_MEMORY, bytes, address));
    return submit(handle, (struct work){.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC});
}

CUresult cuMemFree(CUdeviceptr address) {
    ENTER();
    return release(FAKE_DEVICE_MEMORY, address);
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    ENTER();
    CUdeviceptr address;
    VALID(memory && flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    TRY(allocate(FAKE_HOST_MEMORY, bytes, &address));
    *memory = (void *)address;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *memory) {
    ENTER();
    return release(FAKE_HOST_MEMORY, (CUdeviceptr)memory);
}

CUresult cuMemHostRegister(void *memory, size_t bytes, unsigned flags) {
    ENTER();
    VALID(memory && bytes && flags < 2 * CU_MEMHOSTREGISTER_DEVICEMAP);
    add_allocation(FAKE_REGISTERED_MEMORY, (CUdeviceptr)memory, bytes);
    return CUDA_SUCCESS;
}

void free_memory_of(const struct device *device) {
    static const fake_kind kinds[] = {FAKE_HOST_MEMORY, FAKE_DEVICE_MEMORY};
    struct allocation *allocation;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        FOR_EACH_SAFELY(kinds[i], allocation) {
            if (allocation->device == device && !allocation->pool && !allocation->is_freed)
                finish_free(allocation->start);
        }
}
