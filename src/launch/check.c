/* Refusing a launch that cannot run, with the largest shape that would. */
#include <inttypes.h>

#include "launch/fit.h"

enum { MOST_BLOCK_DEPTH = 64, MOST_GRID_HEIGHT = 65535 };

static unsigned largest_block(const sml_launch *launch) {
    unsigned threads = sml_model_most_threads(&launch->model);
    while (threads && !sml_model_blocks(&launch->model, threads, 0, nullptr))
        threads = (threads - 1) / SML_WARP_THREADS * SML_WARP_THREADS;
    return threads;
}

static smlane_status check_smem(const sml_launch *launch) {
    const smlane_kernel *kernel = launch->model.kernel;
    const size_t asked = launch->shape.dynamic_smem;
    const size_t most = sml_model_most_smem(&launch->model);
    if (!sml_model_blocks(&launch->model, 1, 0, nullptr))
        return sml_fail(SMLANE_UNSUPPORTED,
                        "the kernel's %zu bytes of static shared memory are more than a block of "
                        "sm_%u%u can have",
                        kernel->static_smem, kernel->major, kernel->minor);
    if (asked > most)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "a block asks for %zu bytes of dynamic shared memory, and can have %zu at "
                        "most beside its %zu static ones",
                        asked, most, kernel->static_smem);
    if (kernel->limits_smem && asked > kernel->max_dynamic_smem)
        return sml_fail(
            SMLANE_UNSUPPORTED,
            "a block asks for %zu bytes of dynamic shared memory, and can have %zu: "
            "raise the kernel's cudaFuncAttributeMaxDynamicSharedMemorySize, which goes up to %zu",
            asked, kernel->max_dynamic_smem, most);
    return SMLANE_OK;
}

static smlane_status check_block(const sml_launch *launch) {
    unsigned limits[SMLANE_LIMITS];
    if (launch->shape.block[2] > MOST_BLOCK_DEPTH)
        return sml_fail(SMLANE_UNSUPPORTED, "a block is %d threads deep at most, not %u",
                        MOST_BLOCK_DEPTH, launch->shape.block[2]);
    if (sml_model_blocks(&launch->model, launch->threads, launch->shape.dynamic_smem, limits))
        return SMLANE_OK;
    SML_TRY(check_smem(launch));
    const char *cause = !limits[SMLANE_LIMIT_WARPS]       ? "the GPU"
                        : !limits[SMLANE_LIMIT_REGISTERS] ? "the kernel's registers"
                                                          : "the kernel's launch bounds";
    return sml_fail(SMLANE_UNSUPPORTED,
                    "a block of %u threads is too large for %s: the largest has %u",
                    launch->threads, cause, largest_block(launch));
}

static smlane_status check_grid(const sml_launch *launch) {
    const unsigned *grid = launch->shape.grid;
    const unsigned *cluster = launch->shape.cluster;
    if (grid[0] > INT32_MAX || grid[1] > MOST_GRID_HEIGHT || grid[2] > MOST_GRID_HEIGHT)
        return sml_fail(SMLANE_UNSUPPORTED, "a grid is %dx%dx%d blocks at most, not %ux%ux%u",
                        INT32_MAX, MOST_GRID_HEIGHT, MOST_GRID_HEIGHT, grid[0], grid[1], grid[2]);
    unsigned whole[3];
    for (int i = 0; i < 3; i++)
        whole[i] = grid[i] < cluster[i] ? cluster[i] : grid[i] - grid[i] % cluster[i];
    if (launch->blocks && (whole[0] != grid[0] || whole[1] != grid[1] || whole[2] != grid[2]))
        return sml_fail(
            SMLANE_UNSUPPORTED,
            "a grid of %ux%ux%u blocks does not divide into clusters of %ux%ux%u: %ux%ux%u would",
            grid[0], grid[1], grid[2], cluster[0], cluster[1], cluster[2], whole[0], whole[1],
            whole[2]);
    return SMLANE_OK;
}

static smlane_status refuse_cluster(const sml_launch *launch) {
    const smlane_kernel *kernel = launch->model.kernel;
    unsigned largest;
    SML_TRY(sml_launch_largest_cluster(launch, &largest));
    if (launch->cluster > SML_LARGEST_CLUSTER || kernel->major < SML_FIRST_WITH_CLUSTERS)
        return sml_fail(
            SMLANE_UNSUPPORTED,
            "its clusters have %u blocks, which no lane of this GPU runs: this one runs %u at most",
            launch->cluster, largest);
    if (launch->cluster > SML_PORTABLE_CLUSTER && !kernel->non_portable_clusters)
        return sml_fail(
            SMLANE_UNSUPPORTED,
            "its clusters have %u blocks, and it runs %u at most: more than %d need "
            "cudaFuncAttributeNonPortableClusterSizeAllowed, and a lane with cluster=%u",
            launch->cluster, largest, SML_PORTABLE_CLUSTER, launch->cluster);
    if (!largest)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "its clusters have %u blocks, as the kernel requires, and the lane runs "
                        "none so large: give the lane cluster=%u",
                        launch->cluster, launch->cluster);
    return sml_fail(
        SMLANE_UNSUPPORTED,
        "its clusters have %u blocks, and the lane runs %u at most: give the lane cluster=%u",
        launch->cluster, largest, launch->cluster);
}

smlane_status sml_launch_check_residency(const sml_launch *launch) {
    uint64_t resident;
    if (!launch->model.kernel->sms)
        return SMLANE_OK;
    SML_TRY(sml_launch_resident(launch, &resident));
    if (launch->cluster && !resident)
        return refuse_cluster(launch);
    if (launch->shape.cooperative && launch->blocks > resident)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "its cooperative grid has %" PRIu64 " blocks, and the lane holds %" PRIu64
                        " at once, on its %u SMs",
                        launch->blocks, resident, launch->model.kernel->sms);
    return SMLANE_OK;
}

smlane_status smlane_check_launch(const smlane_kernel *kernel, const smlane_shape *shape) {
    sml_launch launch;
    SML_TRY(sml_launch_read(kernel, shape, &launch));
    smlane_status status = check_block(&launch);
    if (!status)
        status = check_grid(&launch);
    if (!status)
        status = sml_launch_check_residency(&launch);
    if (status == SMLANE_UNSUPPORTED)
        sml_describe("the launch cannot run: %s", smlane_last_error());
    return status;
}
