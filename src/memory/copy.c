/* Copies by a kernel in the lane. The copy engines serve one stream for as long as it has work, so
 * a neighbour's back-to-back transfers would starve a cudaMemcpyAsync for good. */
#include "memory/copy.h"

enum { BLOCKS_PER_SM = 8 };

typedef struct range {
    CUmemorytype type; /* 0 for memory that CUDA does not know */
    CUdeviceptr address, start;
    size_t size;
} range;

static smlane_status find_range(CUdeviceptr pointer, range *found) {
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&found->type, &found->address, &found->start, &found->size};
    *found = (range){0};
    return SML_CU(PointerGetAttributes, 4, asked, answers, pointer);
}

/* The range of virtual memory is its reservation, which is mapped piece by piece. */
static smlane_status measure_mapped(CUdeviceptr start, CUdeviceptr end, size_t *bytes) {
    CUdeviceptr reached = start;
    for (CUdeviceptr base = 0; reached < end;) {
        size_t size = 0;
        const CUresult result = sml_cu.MemGetAddressRange(&base, &size, reached);
        if (result == CUDA_ERROR_NOT_FOUND || result == CUDA_ERROR_INVALID_VALUE)
            break;
        SML_TRY(sml_check(result, "cuMemGetAddressRange"));
        if (base + size <= reached)
            break;
        reached = base + size;
    }
    *bytes = sml_earlier(reached, end) - start;
    return SMLANE_OK;
}

/* A kernel that overran its memory would end the work of every lane. */
static smlane_status locate(const void *pointer, size_t bytes, const char *name, range *found) {
    const CUdeviceptr start = (CUdeviceptr)pointer;
    SML_TRY(find_range(start, found));
    if (found->type && !found->address)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "`%s` is memory that the lane's device cannot reach: "
                        "enable peer access, or copy through the host",
                        name);
    const CUdeviceptr end = sml_earlier(start + bytes, found->start + found->size);
    if (found->type != CU_MEMORYTYPE_DEVICE) {
        if (end < start + bytes) /* at most a part is pinned */
            *found = (range){0};
        return SMLANE_OK;
    }
    size_t room;
    SML_TRY(measure_mapped(start, end, &room));
    if (room < bytes)
        return sml_fail(SMLANE_BAD_ARGUMENT, "`%s` has room for %zu bytes, not %zu", name, room,
                        bytes);
    return SMLANE_OK;
}

unsigned sml_copy_blocks(const smlane_lane *lane, const sml_copy *copy) {
    const size_t per_block = (size_t)SML_COPY_THREADS * SML_COPY_UNROLL * SML_COPY_WORD;
    const unsigned most =
        copy->crosses_bus ? SML_COPY_BUS_BLOCKS : lane->grant->sms * BLOCKS_PER_SM;
    return (unsigned)sml_earlier((copy->bytes + per_block - 1) / per_block, most);
}

smlane_status sml_copy_launch(const smlane_lane *lane, CUstream stream, sml_copy copy) {
    void *arguments[] = {&copy.to, &copy.from, &copy.bytes, &copy.receipt};
    return SML_CU(LaunchKernel, (CUfunction)lane->gpu->device->kernels.copy,
                  sml_copy_blocks(lane, &copy), 1, 1, SML_COPY_THREADS, 1, 1, 0, stream, arguments,
                  nullptr);
}

static smlane_status route(smlane_lane *lane, CUstream stream, void *to, const void *from,
                           size_t bytes, uint64_t timeout_ns) {
    range target;
    range source;
    bool capturing;
    SML_TRY(locate(to, bytes, "to", &target));
    SML_TRY(locate(from, bytes, "from", &source));
    if (!target.type && !source.type)
        return sml_fail(SMLANE_BAD_ARGUMENT, "neither `to` nor `from` is memory that CUDA knows: "
                                             "use memcpy() between pageable buffers");
    SML_TRY(sml_lane_stream_for(lane, &stream, &capturing));
    const bool crosses_bus = target.type == CU_MEMORYTYPE_HOST || source.type == CU_MEMORYTYPE_HOST;
    if (target.type && source.type)
        return sml_copy_launch(lane, stream,
                               (sml_copy){target.address, source.address, bytes, crosses_bus, {0}});
    if (capturing)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the stream is being captured, and a copy of pageable memory cannot be: "
                        "pin the memory, or end the capture first");
    const sml_staged_copy copy = {lane,
                                  stream,
                                  target.type ? nullptr : to,
                                  source.type ? nullptr : from,
                                  target.type ? target.address : source.address,
                                  bytes};
    return sml_copy_staged(&copy, timeout_ns);
}

smlane_status smlane_copy(smlane_lane *lane, CUstream stream, void *to, const void *from,
                          size_t bytes, uint64_t timeout_ns) {
    sml_scope scope;
    SML_NEED(lane);
    if (!bytes)
        return SMLANE_OK;
    SML_NEED(to);
    SML_NEED(from);
    if (bytes > PTRDIFF_MAX || (uintptr_t)to - (uintptr_t)from < bytes ||
        (uintptr_t)from - (uintptr_t)to < bytes)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the %zu bytes at `to` and at `from` overlap: check "
                        "the size, or copy through another buffer",
                        bytes);
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    sml_lane_stay(lane);
    return sml_scope_leave(&scope,
                           sml_lane_let_go(lane, route(lane, stream, to, from, bytes, timeout_ns)));
}
