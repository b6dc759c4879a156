/* Lanes on green contexts that were made elsewhere. */
#include <stdio.h>

#include "base/clock.h"
#include "lane/gpu.h"
#include "lane/queues.h"

constexpr uint64_t PROBE_TIMEOUT_NS = 10 * SML_SECOND;

static smlane_status locate(CUgreenCtx green, CUdevice *device, unsigned *sms) {
    CUcontext context;
    CUdevResource resource = {0};
    if (!green)
        return sml_fail(SMLANE_BAD_ARGUMENT, "smlane_adopt: a green context is NULL");
    SML_TRY_CU(CtxFromGreenCtx, &context, green);
    SML_TRY_CU(CtxGetDevice, device, context);
    SML_TRY_CU(GreenCtxGetDevResource, green, &resource, CU_DEV_RESOURCE_TYPE_SM);
    *sms = resource.sm.smCount;
    return SMLANE_OK;
}

static smlane_status device_of(CUdevice handle, sml_device **device) {
    for (int index = 0;; index++) {
        CUdevice candidate;
        SML_TRY_CU(DeviceGet, &candidate, index);
        if (candidate == handle)
            return sml_device_get(index, device);
    }
}

/* A small probe is quick, and enough unless other work keeps it off some SMs. */
static smlane_status find_sms(smlane_lane *lane, unsigned *ids, size_t *count) {
    const unsigned sms = lane->grant->sms;
    SML_TRY(sml_lane_probe(lane, 2 * sms, ids, SML_PROBE_IDS, count, PROBE_TIMEOUT_NS));
    return *count < sms ? smlane_probe(lane, ids, SML_PROBE_IDS, count, PROBE_TIMEOUT_NS)
                        : SMLANE_OK;
}

/* Two separate splits start from the same SMs, and the driver says nothing of it. */
static smlane_status refuse_overlap(smlane_gpu *gpu) {
    const char *owners[SML_PROBE_IDS] = {0};
    for (size_t i = 0; i < gpu->plan->count; i++) {
        unsigned ids[SML_PROBE_IDS];
        size_t count;
        const char *name = gpu->plan->lanes[i].name;
        SML_TRY(find_sms(&gpu->lanes[i], ids, &count));
        if (count > gpu->plan->lanes[i].sms)
            return sml_fail(
                SMLANE_UNSUPPORTED,
                "the green context of \"%s\" has %u SMs but runs on %zu, as it does once "
                "dynamic parallelism is loaded, or under an MPS percentage: adopt it "
                "before that, or without",
                name, gpu->plan->lanes[i].sms, count);
        for (size_t k = 0; k < count; k++) {
            if (owners[ids[k]])
                return sml_fail(SMLANE_BAD_LAYOUT,
                                "the green contexts of \"%s\" and \"%s\" share "
                                "SM %u: make them from one split, or let smlane_open() divide the "
                                "device",
                                owners[ids[k]], name, ids[k]);
            owners[ids[k]] = name;
        }
    }
    return SMLANE_OK;
}

static smlane_status plan_contexts(CUgreenCtx const *contexts, const smlane_spec *specs,
                                   size_t count, sml_device **device, smlane_plan **plan) {
    unsigned sms[SMLANE_MAX_LANES];
    CUdevice handles[SMLANE_MAX_LANES];
    for (size_t i = 0; i < count; i++) {
        SML_TRY(locate(contexts[i], &handles[i], &sms[i]));
        if (handles[i] != handles[0])
            return sml_fail(SMLANE_BAD_ARGUMENT,
                            "green contexts 0 and %zu are on different "
                            "devices: adopt each device's in a call of its own",
                            i);
    }
    SML_TRY(device_of(handles[0], device));
    SML_TRY(sml_queues_confirm(*device));
    return sml_plan_adopted(&(*device)->description, specs, sms, count, plan);
}

smlane_status smlane_adopt(CUgreenCtx const *contexts, const smlane_spec *specs, size_t count,
                           smlane_gpu **gpu) {
    sml_device *device;
    smlane_plan *plan;
    smlane_gpu *made;
    char holder[SMLANE_MAX_NAME + 64];
    SML_NEED(contexts);
    SML_NEED(specs);
    SML_NEED(gpu);
    if (count == 0 || count > SMLANE_MAX_LANES)
        return sml_fail(SMLANE_BAD_ARGUMENT, "smlane_adopt takes 1 to %d green contexts, not %zu",
                        SMLANE_MAX_LANES, count);
    SML_TRY(sml_driver_start());
    SML_TRY(plan_contexts(contexts, specs, count, &device, &plan));
    (void)snprintf(holder, sizeof holder, "%s%s (adopted)", plan->lanes[0].name,
                   count > 1 ? ", ..." : "");
    SML_TRY(sml_gpu_open(device, plan, holder, contexts, &made));
    const smlane_status status = count > 1 ? refuse_overlap(made) : SMLANE_OK;
    if (status)
        return sml_gpu_abandon(made, status);
    *gpu = made;
    return SMLANE_OK;
}
