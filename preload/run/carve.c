#include "carve.h"

#include <stdio.h>
#include <unistd.h>

#include "lane/division.h"
#include "lane/gpu.h"
#include "setting.h"

enum { CLUSTER_SIZES = 4 };

/* Sizes depend only on which clusters run at all. */
static void assume_clusters(smlane_device *device, unsigned largest) {
    for (unsigned i = 0; i < CLUSTER_SIZES; i++)
        device->clusters[i] = 2U << i <= largest ? device->sms / (2U << i) : 0;
}

smlane_status carve_foresee(CUdevice device, unsigned *sms) {
    smlane_device left = SMLANE_DEVICE();
    int has_clusters;
    SML_TRY_CU(DeviceGetAttribute, (int *)&left.sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
               device);
    SML_TRY_CU(DeviceGetAttribute, (int *)&left.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
               device);
    SML_TRY_CU(DeviceGetAttribute, &has_clusters, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, device);
    assume_clusters(&left, has_clusters ? UINT32_MAX : 1);
    for (size_t level = 0; level < setting_level_count(); level++) {
        smlane_plan *plan;
        const smlane_grant *grant;
        SML_TRY(setting_plan(level, &left, &plan, &grant));
        left.sms = grant->sms;
        assume_clusters(&left, grant->max_cluster);
        smlane_plan_destroy(plan);
    }
    *sms = left.sms;
    return SMLANE_OK;
}

/* Every program of a layout makes the same cuts, up to its own. */
static smlane_status cut(sml_device *device, const smlane_plan *plan, const smlane_grant *grant,
                         sml_partition **partition) {
    size_t count = 1;
    while (&plan->lanes[plan->pieces[count - 1].lane] != grant)
        count++;
    return sml_divide_for_last(device, plan->pieces, count, partition);
}

static smlane_status count_clusters(const sml_partition *partition, smlane_device *left) {
    CUstream stream;
    SML_TRY(sml_partition_stream(partition, SMLANE_PRIORITY_LOW, &stream));
    smlane_status status = SMLANE_OK;
    for (unsigned i = 0; i < CLUSTER_SIZES && left->clusters[i] && !status; i++)
        status = sml_device_clusters(partition->device, stream, 2U << i, &left->clusters[i]);
    (void)sml_cu.StreamDestroy(stream);
    return status;
}

static void report_rounding(size_t level, unsigned sms) {
    static unsigned reported;
    const unsigned asked = setting_sms(level);
    if (asked && asked != sms && reported != sms)
        (void)dprintf(STDERR_FILENO, "smlane: on this GPU, %u SMs round up to %u\n", asked, sms);
    reported = sms;
}

static smlane_status cut_level(sml_device *device, size_t level, smlane_device *left) {
    smlane_plan *plan;
    const smlane_grant *grant;
    sml_partition *partition;
    SML_TRY(setting_plan(level, left, &plan, &grant));
    const smlane_status status = cut(device, plan, grant, &partition);
    smlane_plan_destroy(plan);
    SML_TRY(status);
    device->within = partition->green;
    left->sms = partition->sms;
    return count_clusters(partition, left);
}

smlane_status carve_lane(sml_device *device, unsigned told_sms, smlane_gpu **gpu) {
    smlane_device left = device->description;
    smlane_plan *plan;
    sml_scope scope;
    SML_TRY(sml_scope_enter(&scope, device->primary));
    smlane_status status = SMLANE_OK;
    for (size_t level = 0; level < setting_level_count() && !status; level++)
        status = cut_level(device, level, &left);
    SML_TRY(sml_scope_leave(&scope, status));
    report_rounding(setting_level_count() - 1, left.sms);
    if (told_sms && told_sms != left.sms)
        return sml_fail(SMLANE_BAD_LAYOUT,
                        "it was told of %u SMs, but on this GPU its lane has %u: ask for that many",
                        told_sms, left.sms);
    SML_TRY(sml_plan_adopted(&left, setting_spec(), &left.sms, 1, &plan));
    return sml_gpu_open(device, plan, nullptr, &device->within, gpu);
}
