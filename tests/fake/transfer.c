/* Copies and fills. Those without a stream use the default one, and wait as CUDA says. */
#include "stream.h"

static CUresult fill(CUdeviceptr address, unsigned char value, size_t bytes, CUstream handle) {
    if (!is_gpu_memory(address, bytes))
        return violation(CUDA_ERROR_INVALID_VALUE, "the GPU cannot reach the address");
    const CUDA_MEMSET_NODE_PARAMS params = {
        .dst = address, .value = value, .elementSize = 1, .width = bytes, .height = 1};
    return submit(handle, (struct work){.type = CU_GRAPH_NODE_TYPE_MEMSET, .fill = params});
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream handle) {
    VALID(to && from);
    const CUDA_MEMCPY3D params = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .srcDevice = from,
                                  .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .dstDevice = to,
                                  .WidthInBytes = bytes,
                                  .Height = 1,
                                  .Depth = 1};
    return submit(handle, (struct work){.type = CU_GRAPH_NODE_TYPE_MEMCPY, .copy = params});
}

static bool needs_no_wait(CUdeviceptr address) {
    const struct allocation *allocation = allocation_at(address);
    return allocation && memory_type(allocation) == CU_MEMORYTYPE_DEVICE &&
           !allocation->synchronizes && !(allocation->device->flags & CU_CTX_SYNC_MEMOPS);
}

static CUresult copy_by_default(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    TRY(copy(to, from, bytes, nullptr));
    return needs_no_wait(to) && needs_no_wait(from) ? CUDA_SUCCESS : await_stream(nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream handle) {
    ENTER();
    return fill(address, value, bytes, handle);
}

CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t bytes) {
    ENTER();
    TRY(fill(address, value, bytes, nullptr));
    return needs_no_wait(address) ? CUDA_SUCCESS : await_stream(nullptr);
}

#define DEFINE_COPIES(name, to_type, from_type)                                                    \
    CUresult name(to_type to, from_type from, size_t bytes) {                                      \
        ENTER();                                                                                   \
        return copy_by_default((CUdeviceptr)to, (CUdeviceptr)from, bytes);                         \
    }                                                                                              \
    CUresult name##Async(to_type to, from_type from, size_t bytes, CUstream handle) {              \
        ENTER();                                                                                   \
        return copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, handle);                            \
    }
DEFINE_COPIES(cuMemcpy, CUdeviceptr, CUdeviceptr)
DEFINE_COPIES(cuMemcpyHtoD, CUdeviceptr, const void *)
DEFINE_COPIES(cuMemcpyDtoH, void *, CUdeviceptr)
DEFINE_COPIES(cuMemcpyDtoD, CUdeviceptr, CUdeviceptr)
