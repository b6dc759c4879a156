/* To the program, the device is as large as its lane. */
#include "carve.h"
#include "lanes.h"
#include "stop.h"
#include "streams.h"

CUresult on_attribute(call *self) {
    RUN_TRY(forward(self));
    if (self->at[1].number != CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        return CUDA_SUCCESS;
    run_lane *lane = lane_of_device(self->at[2].number);
    if (!lane)
        return CUDA_SUCCESS;
    unsigned sms = lane->told_sms;
    if (!sms)
        run_must(carve_foresee(lane->device, &sms));
    lane->told_sms = sms;
    *(unsigned *)self->at[0].pointer = sms;
    return CUDA_SUCCESS;
}

/* Whatever the program splits from this lies inside its lane. */
static CUresult give_sms(const run_lane *lane, const call *self) {
    return lane ? sml_cu.GreenCtxGetDevResource(lane->green, self->at[1].pointer,
                                                CU_DEV_RESOURCE_TYPE_SM)
                : forward(self);
}

static bool asks_for_sms(const call *self) {
    return self->at[2].number == CU_DEV_RESOURCE_TYPE_SM;
}

CUresult on_device_resource(call *self) {
    return give_sms(asks_for_sms(self) ? lane_open(lane_of_device(self->at[0].number)) : nullptr,
                    self);
}

CUresult on_context_resource(call *self) {
    return give_sms(asks_for_sms(self) ? lane_of_context(self->at[0].pointer) : nullptr, self);
}

/* CUDA's grid fills the whole device, whatever context is current. */
CUresult on_best_block(call *self) {
    int *grid = self->at[0].pointer;
    CUdevice device;
    RUN_TRY(forward(self));
    RUN_TRY(sml_cu.CtxGetDevice(&device, nullptr));
    const run_lane *lane = lane_open(lane_of_device(device));
    if (lane && grid)
        *grid = *grid / (int)lane->open->gpu->device->description.sms * (int)lane->told_sms;
    return CUDA_SUCCESS;
}

CUresult on_cluster_count(call *self) {
    CUlaunchConfig config;
    route to;
    RUN_TRY(redirect_config(self, &config, &to));
    return forward(self);
}

CUresult on_cluster_size(call *self) {
    int *size = self->at[0].pointer;
    CUlaunchConfig config;
    route to;
    RUN_TRY(redirect_config(self, &config, &to));
    RUN_TRY(forward(self));
    const run_lane *lane = lane_of_stream(to.stream);
    if (lane && *size > (int)lane->open->grant->max_cluster)
        *size = (int)lane->open->grant->max_cluster;
    return CUDA_SUCCESS;
}
