/* Synchronous copies and fills use a default stream, and some run as kernels. Each becomes its
 * asynchronous twin in the lane, and the host waits where CUDA's rules say that it does. */
#include "lanes.h"
#include "real.h"
#include "streams.h"

/* Where one end of a copy lies. An array has no device of its own here. */
typedef struct place {
    bool on_device; /* and not marked for synchronous operations, as memory for RDMA is */
    int device;
    bool is_pageable; /* known only for an address */
} place;

enum { ANY_DEVICE = -1 };
static const place host = {false, ANY_DEVICE, false}, array = {true, ANY_DEVICE, false};

static place place_of(CUdeviceptr address) {
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, is_managed = 0, is_marked = 0;
    int device = ANY_DEVICE;
    const CUresult result =
        sml_cu.PointerGetAttributes(sizeof asked / sizeof *asked, asked,
                                    (void *[]){&type, &is_managed, &is_marked, &device}, address);
    if (type == CU_MEMORYTYPE_DEVICE && !is_managed)
        return (place){!is_marked, device, false};
    return (place){false, ANY_DEVICE, result == CUDA_SUCCESS && !type};
}

bool is_pageable(CUdeviceptr address) {
    return place_of(address).is_pageable;
}

static place typed_place(CUmemorytype type, CUdeviceptr address) {
    if (type == CU_MEMORYTYPE_HOST)
        return host;
    return type == CU_MEMORYTYPE_ARRAY ? array : place_of(address);
}

static bool context_always_waits(void) {
    unsigned flags = 0;
    return run_cu.CtxGetFlags(&flags) == CUDA_SUCCESS && flags & CU_CTX_SYNC_MEMOPS;
}

/* `twin` has its arguments but for the stream. */
static CUresult run_twin(const call *self, call twin, bool host_waits) {
    route to;
    RUN_TRY(route_find(nullptr, self->hook->per_thread, &to));
    if (!to.order)
        return forward(self);
    if (to.blocking && is_capturing(to.stream))
        return sml_cu.StreamSynchronize(to.stream); /* for its error, which spoils the capture */
    twin.hook = &hooks[self->hook->detail];
    detail_of(&twin)->pointer = to.stream;
    if (!host_waits && !context_always_waits())
        return submit(&twin, &to);
    RUN_TRY(route_begin(&to));
    await_stream(&to);
    RUN_TRY(submit(&twin, &to));
    return RUN_RELAXED(sml_cu.StreamSynchronize(to.stream));
}

/* CUDA puts a copy between devices in order with the work of both. */
static CUresult run_between(const call *self, call twin, CUcontext one, CUcontext other) {
    RUN_TRY(run_cu.CtxSynchronize(one));
    RUN_TRY(run_cu.CtxSynchronize(other));
    return run_twin(self, twin, true);
}

/* NULL, which is the current one, for a device that the program has not used. */
static CUcontext context_of(place end) {
    CUdevice device;
    const run_lane *lane =
        sml_cu.DeviceGet(&device, end.device) == CUDA_SUCCESS ? lane_of_device(device) : nullptr;
    return lane && lane->open ? lane->primary : nullptr;
}

static CUresult copy(const call *self, call twin, place to, place from) {
    if (to.device != ANY_DEVICE && from.device != ANY_DEVICE && to.device != from.device)
        return run_between(self, twin, context_of(to), context_of(from));
    return run_twin(self, twin, !to.on_device || !from.on_device);
}

CUresult on_fill(call *self) {
    return run_twin(self, *self, !place_of(self->at[0].address).on_device);
}

CUresult on_host_copy(call *self) {
    return run_twin(self, *self, true);
}

CUresult on_linear_copy(call *self) {
    return copy(self, *self, place_of(self->at[0].address), place_of(self->at[1].address));
}

static CUresult copy_2d(const call *self, CUDA_MEMCPY2D *rows) {
    return copy(self, (call){.at = {{.pointer = rows}}},
                typed_place(rows->dstMemoryType, rows->dstDevice),
                typed_place(rows->srcMemoryType, rows->srcDevice));
}

CUresult on_2d_copy(call *self) {
    return self->at[0].pointer ? copy_2d(self, self->at[0].pointer) : forward(self);
}

CUresult on_3d_copy(call *self) {
    const CUDA_MEMCPY3D *box = self->at[0].pointer;
    return box ? copy(self, *self, typed_place(box->dstMemoryType, box->dstDevice),
                      typed_place(box->srcMemoryType, box->srcDevice))
               : forward(self);
}

CUresult on_peer_copy(call *self) {
    return run_between(self, *self, self->at[1].pointer, self->at[3].pointer);
}

CUresult on_3d_peer_copy(call *self) {
    const CUDA_MEMCPY3D_PEER *box = self->at[0].pointer;
    return box ? run_between(self, *self, box->dstContext, box->srcContext) : forward(self);
}

/* These three have no twin but a copy of one row. An array is followed by its offset. */
static CUresult copy_row(const call *self, bool to_array, bool from_array) {
    const argument *to = self->at, *from = to + 1 + to_array;
    const size_t bytes = from[1 + from_array].size;
    return copy_2d(
        self,
        &(CUDA_MEMCPY2D){.dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE,
                         .dstArray = to->pointer,
                         .dstXInBytes = to_array ? to[1].size : 0,
                         .dstDevice = to->address,
                         .dstPitch = bytes,
                         .srcMemoryType = from_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE,
                         .srcArray = from->pointer,
                         .srcXInBytes = from_array ? from[1].size : 0,
                         .srcDevice = from->address,
                         .srcPitch = bytes,
                         .WidthInBytes = bytes,
                         .Height = 1});
}

CUresult on_copy_to_array(call *self) {
    return copy_row(self, true, false);
}

CUresult on_copy_from_array(call *self) {
    return copy_row(self, false, true);
}

CUresult on_copy_between_arrays(call *self) {
    return copy_row(self, true, true);
}
