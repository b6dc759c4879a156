/* Green contexts exist only inside the primary context, so that stands in for any that the program
 * creates. */
#include "lanes.h"
#include "real.h"
#include "stop.h"

static CUresult retain(CUdevice device, CUcontext *context) {
    RUN_TRY(sml_cu.DevicePrimaryCtxRetain(context, device));
    run_lane *lane = lane_of_device(device);
    if (lane)
        lane_retain(lane);
    return CUDA_SUCCESS;
}

/* One release too many would take the lane's own hold. */
static CUresult release(CUdevice device) {
    run_lane *lane = lane_of_device(device);
    if (lane && !lane_release(lane) && lane->open)
        return CUDA_ERROR_INVALID_CONTEXT;
    return sml_cu.DevicePrimaryCtxRelease(device);
}

CUresult on_retain(call *self) {
    return retain(self->at[1].number, self->at[0].pointer);
}

CUresult on_release(call *self) {
    return release(self->at[0].number);
}

CUresult on_reset(call *self) {
    run_lane *lane = lane_of_device(self->at[0].number);
    if (lane)
        lane_close(lane);
    return forward(self);
}

CUresult on_context_create(call *self) {
    CUcontext *context = self->at[0].pointer;
    const unsigned flags = detail_of(self)[0].flags & ~(unsigned)CU_CTX_MAP_HOST;
    const CUdevice device = detail_of(self)[1].number;
    if (flags)
        RUN_TRY(run_cu.DevicePrimaryCtxSetFlags(device, flags));
    RUN_TRY(retain(device, context));
    return sml_cu.CtxPushCurrent(*context);
}

static CUresult create_if_plain(call *self, bool is_plain) {
    if (!is_plain)
        run_stop(RUN_FAILED,
                 "it creates a CUDA context with an execution affinity or for graphics, "
                 "which cannot lie inside a lane");
    return on_context_create(self);
}

CUresult on_context_create_with_affinity(call *self) {
    return create_if_plain(self, !self->at[1].pointer || !self->at[2].number);
}

CUresult on_context_create_with_parameters(call *self) {
    const CUctxCreateParams *parameters = self->at[1].pointer;
    return create_if_plain(
        self, !parameters || (!parameters->numExecAffinityParams && !parameters->cigParams));
}

/* The current one may stand for another context that the program goes on using. So a thread keeps
 * its last, unless no other is left. */
static CUresult destroy(const run_lane *lane) {
    CUcontext current;
    RUN_TRY(run_cu.CtxGetCurrent(&current));
    if (current != lane->primary)
        return release(lane->device);
    RUN_TRY(sml_cu.CtxPopCurrent(&current));
    RUN_TRY(release(lane->device));
    RUN_TRY(run_cu.CtxGetCurrent(&current));
    return current || !lane->retains ? CUDA_SUCCESS : sml_cu.CtxPushCurrent(lane->primary);
}

CUresult on_context_destroy(call *self) {
    const run_lane *lane = lane_of_primary(self->at[0].pointer);
    return lane ? destroy(lane) : forward(self);
}

CUresult on_context_attach(call *self) {
    const run_lane *lane = lane_of_context(nullptr);
    return lane ? retain(lane->device, self->at[0].pointer) : forward(self);
}

CUresult on_context_detach(call *self) {
    const run_lane *lane = lane_of_primary(self->at[0].pointer);
    if (!lane)
        return forward(self);
    return lane->retains > 1 ? release(lane->device) : destroy(lane);
}
