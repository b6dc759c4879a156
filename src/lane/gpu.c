/* Opening and closing a layout. */
#include "lane/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"
#include "lane/claim.h"
#include "lane/division.h"
#include "lane/queues.h"
#include "lend/lend.h"

/* A reset would free what the keeper and the waits still use, but a green context forbids it. */
static smlane_status forbid_resets(sml_device *device) {
    sml_partition *unused;
    const sml_piece all = {.sms = device->description.sms};
    return device->divisions ? SMLANE_OK : sml_divide_for_last(device, &all, 1, &unused);
}

static smlane_status find_partitions(smlane_gpu *gpu, CUgreenCtx const *adopted) {
    sml_partition *partitions[SMLANE_MAX_LANES] = {0};
    const bool shared = gpu->plan->lanes[0].shared;
    if (!gpu->device->whole)
        SML_TRY(sml_partition_create(gpu->device, nullptr, &gpu->device->whole));
    if (!adopted)
        SML_TRY(shared ? forbid_resets(gpu->device)
                       : sml_divide(gpu->device, gpu->plan, partitions));
    for (size_t i = 0; i < gpu->plan->count; i++) {
        if (adopted)
            SML_TRY(sml_partition_create(gpu->device, adopted[i], &partitions[i]));
        gpu->lanes[i].partition = shared ? gpu->device->whole : partitions[i];
    }
    return SMLANE_OK;
}

smlane_status sml_grant_measured(smlane_grant *grant, const sml_partition *partition) {
    if (partition->max_cluster < grant->max_cluster)
        return sml_fail(SMLANE_BAD_LAYOUT,
                        "lane \"%s\" needs clusters of %u, but its SMs on this "
                        "card run %u at most: give it more SMs, or cluster=%u",
                        grant->name, grant->max_cluster, partition->max_cluster,
                        partition->max_cluster);
    grant->max_cluster = partition->max_cluster;
    return SMLANE_OK;
}

static smlane_status start_lane(smlane_gpu *gpu, smlane_lane *lane, smlane_grant *grant) {
    SML_TRY(sml_lane_start(lane, gpu, grant, lane->partition));
    return sml_grant_measured(grant, lane->partition);
}

static smlane_status start_lanes(smlane_gpu *gpu, CUgreenCtx const *adopted) {
    sml_device *device = gpu->device;
    smlane_plan *plan = gpu->plan;
    SML_TRY_CU(StreamQuery, device->idle_stream); /* driver 595 crashes later, after a fault */
    SML_TRY(find_partitions(gpu, adopted));
    for (size_t i = 0; i < plan->count; i++)
        SML_TRY(start_lane(gpu, &gpu->lanes[i], &plan->lanes[i]));

    gpu->whole_grant = (smlane_grant){.name = "(whole device)",
                                      .sms = device->whole->sms,
                                      .wait = SMLANE_WAIT_ADAPTIVE,
                                      .poll_ns = SML_USUAL_POLL_NS,
                                      .streams = plan->spare_streams ? plan->spare_streams : 1};
    gpu->lanes[plan->count].partition = device->whole;
    SML_TRY(start_lane(gpu, &gpu->lanes[plan->count], &gpu->whole_grant));
    return sml_lending_start(gpu);
}

static smlane_status claim_and_start(smlane_gpu *gpu, const char *holder,
                                     CUgreenCtx const *adopted) {
    sml_scope scope;
    if (holder)
        SML_TRY(sml_claim(gpu->device, holder, &gpu->claim));
    SML_TRY(sml_device_enter(gpu->device, &scope));
    return sml_scope_leave(&scope, start_lanes(gpu, adopted));
}

smlane_status sml_gpu_open(sml_device *device, smlane_plan *plan, const char *holder,
                           CUgreenCtx const *adopted, smlane_gpu **gpu) {
    smlane_gpu *made = calloc(1, sizeof *made + (plan->count + 1) * sizeof *made->lanes);
    if (!made) {
        smlane_plan_destroy(plan);
        return sml_out_of_memory();
    }
    *made = (smlane_gpu){.device = device,
                         .plan = plan,
                         .claim = -1,
                         .adopted = adopted != nullptr,
                         .resize_lock = PTHREAD_MUTEX_INITIALIZER,
                         .traits.lock = PTHREAD_MUTEX_INITIALIZER,
                         .job_memory_lock = PTHREAD_MUTEX_INITIALIZER};
    const smlane_status status = claim_and_start(made, holder, adopted);
    if (status)
        return sml_gpu_abandon(made, status);
    *gpu = made;
    return SMLANE_OK;
}

smlane_status sml_gpu_abandon(smlane_gpu *gpu, smlane_status status) {
    char cause[SML_ERROR_BYTES];
    (void)snprintf(cause, sizeof cause, "%s", smlane_last_error());
    (void)smlane_close(gpu);
    return sml_fail(status, "%s", cause);
}

smlane_status smlane_open(int device, const char *layout, smlane_gpu **gpu) {
    sml_device *ours;
    smlane_plan *plan;
    SML_NEED(gpu);
    SML_TRY(sml_layout_check(layout));
    SML_TRY(sml_device_get(device, &ours));
    SML_TRY(sml_queues_confirm(ours));
    SML_TRY(smlane_plan_create(&ours->description, layout, &plan));
    return sml_gpu_open(ours, plan, layout, nullptr, gpu);
}

smlane_status smlane_open_specs(int device, const smlane_spec *specs, size_t count,
                                smlane_gpu **gpu) {
    char layout[SMLANE_MAX_LAYOUT + 1];
    SML_TRY(smlane_compose(specs, count, layout));
    return smlane_open(device, layout, gpu);
}

static smlane_status stop_lanes(smlane_gpu *gpu) {
    sml_scope scope;
    const smlane_status entered = sml_device_enter(gpu->device, &scope);
    smlane_status status = entered;
    for (size_t i = 0; i <= gpu->plan->count; i++) {
        const smlane_status stopped = sml_lane_stop(&gpu->lanes[i]);
        status = stopped ? stopped : status;
    }
    for (size_t i = 0; i < gpu->plan->count; i++)
        sml_lending_stop(&gpu->lanes[i]);
    if (gpu->claim >= 0) /* or else the keeper is another layout's */
        sml_keeper_stop(&gpu->device->keeper);
    for (size_t i = 0; gpu->adopted && i < gpu->plan->count; i++)
        sml_partition_destroy(gpu->lanes[i].partition);
    sml_job_clear_retired(gpu);
    if (!entered) {
        const smlane_status undone = sml_traits_undo(&gpu->traits);
        status = sml_scope_leave(&scope, undone ? undone : status);
    }
    return status;
}

smlane_status smlane_close(smlane_gpu *gpu) {
    if (!gpu || sml_is_forked)
        return SMLANE_OK;
    const smlane_status status = stop_lanes(gpu);
    if (gpu->claim >= 0)
        (void)close(gpu->claim);
    smlane_plan_destroy(gpu->plan);
    free(gpu);
    return status;
}

smlane_status smlane_release(int device) {
    sml_device *ours;
    int claim;
    SML_TRY(sml_device_get(device, &ours));
    SML_TRY(sml_claim(ours, "smlane_release()", &claim));
    const smlane_status status = sml_divisions_destroy(ours);
    (void)close(claim);
    return status;
}

int smlane_gpu_device(const smlane_gpu *gpu) {
    return gpu ? gpu->device->index : -1;
}

const smlane_plan *smlane_gpu_plan(const smlane_gpu *gpu) {
    return gpu ? gpu->plan : nullptr;
}

smlane_lane *smlane_find(smlane_gpu *gpu, const char *name) {
    char known[SML_ERROR_BYTES / 2] = "";
    if (!gpu || !name) {
        sml_describe("smlane_find: `%s` is NULL", gpu ? "name" : "gpu");
        return nullptr;
    }
    for (size_t i = 0; i < gpu->plan->count; i++)
        if (strcmp(gpu->plan->lanes[i].name, name) == 0)
            return &gpu->lanes[i];
    for (size_t i = 0, used = 0; i < gpu->plan->count && used < sizeof known; i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "",
                                 gpu->plan->lanes[i].name);
    sml_describe("there is no lane \"%.100s\": the layout has %s", name, known);
    return nullptr;
}

smlane_lane *smlane_lane_at(smlane_gpu *gpu, size_t index) {
    if (gpu && index < gpu->plan->count)
        return &gpu->lanes[index];
    sml_describe("there is no lane %zu: the layout has %zu, counted from 0", index,
                 gpu ? gpu->plan->count : 0);
    return nullptr;
}

smlane_lane *smlane_whole(smlane_gpu *gpu) {
    return gpu ? &gpu->lanes[gpu->plan->count] : nullptr;
}
