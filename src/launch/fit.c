#include "launch/fit.h"

#include <string.h>

#include "base/clock.h"
#include "base/sized.h"
#include "lane/lane.h"
#include "plan/fit.h"
#include "plan/memo.h"

enum { CLUSTERED_BLOCKS_PER_SM = 8 }; /* the most that the driver counts on Hopper */

/* Fills in the sides that were left out. The product saturates, and is 0 if all were. */
static uint64_t complete(unsigned sides[3], uint64_t most) {
    __uint128_t product = sides[0] || sides[1] || sides[2];
    for (int i = 0; i < 3; i++) {
        sides[i] += !sides[i];
        product *= sides[i];
    }
    return product < most ? (uint64_t)product : most;
}

smlane_status sml_launch_read(const smlane_kernel *kernel, const smlane_shape *shape,
                              sml_launch *launch) {
    smlane_shape *read = &launch->shape;
    SML_NEED(kernel);
    SML_NEED(shape);
    SML_TRY(sml_model_read(kernel, &launch->model));
    SML_TRY(sml_sized_read(read, sizeof *read, shape, "SMLANE_SHAPE"));
    unsigned required[3];
    memcpy(required, launch->model.kernel->cluster, sizeof required);
    const unsigned required_size = (unsigned)complete(required, UINT32_MAX);
    launch->threads = (unsigned)complete(read->block, UINT32_MAX);
    launch->blocks = complete(read->grid, UINT64_MAX);
    launch->cluster = (unsigned)complete(read->cluster, UINT32_MAX);
    if (!launch->threads)
        return sml_fail(SMLANE_BAD_ARGUMENT, "the shape has no block: set `block` to its threads");
    if (!required_size)
        return SMLANE_OK;
    if (launch->cluster && memcmp(required, read->cluster, sizeof required) != 0)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the kernel requires clusters of %ux%ux%u: leave the shape's unset",
                        required[0], required[1], required[2]);
    memcpy(read->cluster, required, sizeof required);
    launch->cluster = required_size;
    return SMLANE_OK;
}

unsigned sml_launch_per_sm(const sml_launch *launch) {
    return sml_model_blocks(&launch->model, launch->threads, launch->shape.dynamic_smem, nullptr);
}

static unsigned allowed_cluster(const smlane_kernel *kernel) {
    if (kernel->major < SML_FIRST_WITH_CLUSTERS)
        return 1;
    return kernel->non_portable_clusters ? SML_LARGEST_CLUSTER : SML_PORTABLE_CLUSTER;
}

/* `at_one_per_sm` is as in smlane_kernel. A size in between counts as the next power of two. */
static unsigned sure_clusters(const unsigned at_one_per_sm[4], unsigned sms, unsigned size,
                              unsigned per_sm) {
    unsigned order = 0;
    while (2U << order < size)
        order++;
    return (size == 1 ? sms : at_one_per_sm[order]) *
           (unsigned)sml_earlier(per_sm, CLUSTERED_BLOCKS_PER_SM);
}

smlane_status sml_launch_clusters(const sml_launch *launch, unsigned size, unsigned *count) {
    const smlane_kernel *kernel = launch->model.kernel;
    const unsigned per_sm = sml_launch_per_sm(launch);
    sml_scope scope;
    *count = 0;
    if (!per_sm || size > allowed_cluster(kernel))
        return SMLANE_OK;
    if (kernel->lane && kernel->major >= SML_FIRST_WITH_CLUSTERS) {
        SML_TRY(sml_device_enter(kernel->lane->gpu->device, &scope));
        return sml_scope_leave(&scope, sml_kernel_clusters(launch, size, count));
    }
    if (size > 1 && kernel->sms && !kernel->clusters[0])
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "how many clusters fit differs from card to card: use a device's profile");
    *count = sure_clusters(kernel->clusters, kernel->sms, size, per_sm);
    return SMLANE_OK;
}

smlane_status sml_launch_largest_cluster(const sml_launch *launch, unsigned *size) {
    const smlane_kernel *kernel = launch->model.kernel;
    const bool required = kernel->cluster[0] || kernel->cluster[1] || kernel->cluster[2];
    unsigned count = 0;
    for (*size = required ? launch->cluster : allowed_cluster(kernel); *size;
         *size = required ? 0 : *size - 1) {
        SML_TRY(sml_launch_clusters(launch, *size, &count));
        if (count)
            break;
    }
    return SMLANE_OK;
}

smlane_status sml_launch_resident(const sml_launch *launch, uint64_t *blocks) {
    unsigned clusters = 0;
    if (launch->cluster)
        SML_TRY(sml_launch_clusters(launch, launch->cluster, &clusters));
    *blocks = launch->cluster ? (uint64_t)clusters * launch->cluster
                              : (uint64_t)sml_launch_per_sm(launch) * launch->model.kernel->sms;
    return SMLANE_OK;
}

static uint64_t waves_of(uint64_t blocks, uint64_t resident) {
    return resident ? blocks / resident + (blocks % resident != 0) : 0;
}

static smlane_status work_out(const smlane_kernel *kernel, const smlane_shape *shape,
                              smlane_fit *fit) {
    sml_launch launch;
    smlane_fit found = SMLANE_FIT();
    SML_TRY(sml_launch_read(kernel, shape, &launch));
    const size_t smem = launch.shape.dynamic_smem;
    found.blocks_per_sm = sml_model_blocks(&launch.model, launch.threads, smem, found.limits);
    if (launch.cluster) {
        found.limits[SMLANE_LIMIT_BLOCKS] = CLUSTERED_BLOCKS_PER_SM;
        found.blocks_per_sm = (unsigned)sml_earlier(found.blocks_per_sm, CLUSTERED_BLOCKS_PER_SM);
    }
    for (unsigned i = 0; i < SMLANE_LIMITS; i++)
        found.limited_by |= (unsigned)(found.limits[i] == found.blocks_per_sm) << i;
    found.warps_per_sm = found.blocks_per_sm * (unsigned)waves_of(launch.threads, SML_WARP_THREADS);
    found.max_warps_per_sm = launch.model.architecture->threads / SML_WARP_THREADS;
    found.occupancy = (double)found.warps_per_sm / found.max_warps_per_sm;
    found.needs_opt_in =
        smem > SML_SMEM_WITHOUT_OPT_IN -
                   sml_earlier(launch.model.kernel->static_smem, SML_SMEM_WITHOUT_OPT_IN);
    found.resident_blocks = (uint64_t)found.blocks_per_sm * launch.model.kernel->sms;
    if (launch.cluster) {
        SML_TRY(sml_launch_resident(&launch, &found.resident_blocks));
        found.resident_clusters = (unsigned)(found.resident_blocks / launch.cluster);
    }
    found.waves = waves_of(launch.blocks, found.resident_blocks);
    if (found.waves && launch.blocks % found.resident_blocks)
        found.last_wave_idle =
            1 - (double)(launch.blocks % found.resident_blocks) / (double)found.resident_blocks;
    return sml_sized_write(fit, &found, sizeof found, "SMLANE_FIT");
}

static const void *place_of(const smlane_kernel *kernel) {
    return kernel->size == sizeof *kernel && kernel->lane ? kernel->lane->partition : nullptr;
}

smlane_status smlane_occupancy(const smlane_kernel *kernel, const smlane_shape *shape,
                               smlane_fit *fit) {
    SML_NEED(kernel);
    SML_NEED(shape);
    SML_NEED(fit);
    if (kernel->size != sizeof *kernel || shape->size != sizeof *shape || fit->size != sizeof *fit)
        return work_out(kernel, shape, fit);
    const bool clustered =
        shape->cluster[0] || shape->cluster[1] || shape->cluster[2] || kernel->cluster[0];
    const sml_question question = {SML_ASKS_FIT, kernel, shape,
                                   clustered ? place_of(kernel) : nullptr};
    if (sml_recall(&question, fit, sizeof *fit))
        return SMLANE_OK;
    SML_TRY(work_out(kernel, shape, fit));
    sml_remember(&question, fit, sizeof *fit);
    return SMLANE_OK;
}

smlane_status smlane_largest_cluster(const smlane_kernel *kernel, const smlane_shape *shape,
                                     unsigned *size) {
    sml_launch launch;
    unsigned found;
    SML_NEED(kernel);
    SML_NEED(shape);
    SML_NEED(size);
    const sml_question question = {SML_ASKS_LARGEST_CLUSTER, kernel, shape, place_of(kernel)};
    if (sml_recall(&question, size, sizeof *size))
        return SMLANE_OK;
    SML_TRY(sml_launch_read(kernel, shape, &launch));
    SML_TRY(sml_launch_largest_cluster(&launch, &found));
    sml_remember(&question, &found, sizeof found);
    *size = found;
    return SMLANE_OK;
}

/* In a lane of that size which was asked for with `cluster`. */
static uint64_t resident_in(const sml_launch *launch, unsigned sms, unsigned per_sm) {
    /* Fused-off SMs leave a card at least one group short. */
    const unsigned in_device = launch->model.kernel->device_sms / SML_GROUP;
    const unsigned groups =
        (unsigned)sml_earlier(sms / SML_GROUP, in_device > 1 ? in_device - 1 : UINT32_MAX);
    const unsigned at_one_per_sm[4] = {sms / SML_PAIR, 2 * groups, groups, groups >= 2};
    if (!launch->cluster)
        return (uint64_t)sms * per_sm;
    if (launch->cluster > allowed_cluster(launch->model.kernel))
        return 0;
    return (uint64_t)sure_clusters(at_one_per_sm, sms, launch->cluster, per_sm) * launch->cluster;
}

smlane_status smlane_wave_steps(const smlane_kernel *kernel, const smlane_shape *shape,
                                smlane_wave_step *steps, size_t capacity, size_t *count) {
    sml_launch launch;
    SML_NEED(count);
    if (capacity)
        SML_NEED(steps);
    SML_TRY(sml_launch_read(kernel, shape, &launch));
    kernel = launch.model.kernel;
    const smlane_device device =
        SMLANE_DEVICE(.major = kernel->major,
                      .sms = kernel->device_sms ? kernel->device_sms : kernel->sms);
    if (!launch.blocks || !device.sms || device.sms > SML_MOST_SMS)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "waves need a `grid` in the shape, and 1 to %d `sms` in the kernel",
                        SML_MOST_SMS);
    const unsigned per_sm = sml_launch_per_sm(&launch);
    uint64_t fewest = UINT64_MAX;
    *count = 0;
    for (unsigned sms = 0; sms < device.sms && fewest > 1;) {
        sms = sml_size(&device, &(sml_request){.sms = sms + 1});
        const uint64_t waves = waves_of(launch.blocks, resident_in(&launch, sms, per_sm));
        if (!waves || waves >= fewest)
            continue;
        fewest = waves;
        if (*count < capacity)
            steps[*count] = (smlane_wave_step){sms, waves};
        ++*count;
    }
    return SMLANE_OK;
}
