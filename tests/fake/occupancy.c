/* How many blocks and clusters fit, on SMs like an H100's or, before Hopper, an A100's. The
 * arithmetic is apart from the library's, so that the two can be compared. */
#include "stream.h"

enum {
    WARP = 32,
    BLOCK_THREADS = 1024,
    SM_WARPS = 64,
    SM_BLOCKS = 32,
    SM_BARRIERS = 64,
    SM_QUARTERS = 4,
    QUARTER_REGISTERS = 16 << 10,
    REGISTER_STEP = 8,
    SHARED_STEP = 128,
    RESERVED_SHARED_BYTES = 1024
};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t steps_in(size_t value, size_t step) {
    return (value + step - 1) / step;
}

static size_t warps_by_registers(const fake_kernel *definition) {
    const size_t per_warp = steps_in(definition->regs, REGISTER_STEP) * REGISTER_STEP * WARP;
    return per_warp ? least(QUARTER_REGISTERS / per_warp * SM_QUARTERS, SM_WARPS) : SM_WARPS;
}

unsigned most_threads(const fake_kernel *definition) {
    return least(warps_by_registers(definition) * WARP,
                 definition->max_threads ? definition->max_threads : BLOCK_THREADS);
}

/* The smallest setting that meets the preference and holds one block. */
static size_t sm_shared_bytes(const struct preferences *preferences, const struct device *device,
                              size_t block_bytes) {
    static const size_t settings_kib[] = {8, 16, 32, 64, 100, 132, 164, 196, 228};
    const int percent = preferences->carveout >= 0                         ? preferences->carveout
                        : preferences->cache == CU_FUNC_CACHE_PREFER_L1    ? 0
                        : preferences->cache == CU_FUNC_CACHE_PREFER_EQUAL ? 50
                                                                           : 100;
    const size_t all = block_shared_bytes(&device->profile) + RESERVED_SHARED_BYTES;
    for (size_t i = 0; i < COUNT_OF(settings_kib); i++) {
        const size_t bytes = settings_kib[i] << 10;
        if (bytes >= block_bytes && bytes >= all * percent / 100)
            return bytes;
    }
    return all;
}

unsigned blocks_per_sm(const struct kernel *kernel, const struct device *device, size_t threads,
                       size_t shared_bytes) {
    const fake_kernel *definition = &kernel->program->definition;
    const struct preferences *preferences = &kernel->preferences[device->index];
    if (!threads || threads > most_threads(definition) ||
        shared_bytes > (size_t)preferences->dynamic_shared_bytes)
        return 0;
    const size_t bytes =
        steps_in(definition->static_shared_bytes + shared_bytes, SHARED_STEP) * SHARED_STEP +
        RESERVED_SHARED_BYTES;
    return least(
        least(warps_by_registers(definition) / steps_in(threads, WARP),
              sm_shared_bytes(preferences, device, bytes) / bytes),
        least(SM_BLOCKS, definition->barriers ? SM_BARRIERS / definition->barriers : SM_BLOCKS));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count, CUfunction function, int threads,
                                                     size_t shared_bytes) {
    ENTER();
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    VALID(count && threads > 0);
    *count = (int)blocks_per_sm(kernel, current_context()->device, (size_t)threads, shared_bytes);
    return CUDA_SUCCESS;
}

/* As in the driver, the grid is for the whole device, whatever context is current. */
CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared_bytes,
                                          int limit) {
    ENTER();
    const struct device *device = current_context()->device;
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    VALID(grid && block && limit >= 0);
    REQUIRE(!shared_for && limit % WARP == 0, CUDA_ERROR_NOT_SUPPORTED);
    int best = *block = 0;
    for (int threads = limit ? limit : BLOCK_THREADS; threads > 0; threads -= WARP) {
        const int blocks = (int)blocks_per_sm(kernel, device, threads, shared_bytes);
        if (blocks * threads > best * *block) {
            best = blocks;
            *block = threads;
        }
    }
    *grid = best * (int)device->profile.sms;
    return CUDA_SUCCESS;
}

const CUlaunchAttributeValue *launch_attribute(const CUlaunchConfig *config,
                                               CUlaunchAttributeID id) {
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == id)
            return &config->attrs[i].value;
    return nullptr;
}

/* 0 for a launch without clusters. */
static CUresult find_cluster_size(const struct kernel *kernel, const struct device *device,
                                  const CUlaunchConfig *config, unsigned *size) {
    const unsigned required = kernel->program->definition.cluster;
    const CUlaunchAttributeValue own = {.clusterDim = {required, 1, 1}};
    const CUlaunchAttributeValue *given =
        launch_attribute(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    const typeof(own.clusterDim) sides = (given ? given : &own)->clusterDim;
    const bool may_be_wide =
        kernel->preferences[device->index].allows_wide_clusters && device->profile.clusters[3];
    *size = sides.x * sides.y * sides.z;
    if (!given && !required)
        return CUDA_SUCCESS;
    if (!device->profile.clusters[0])
        return violation(CUDA_ERROR_NOT_SUPPORTED, "the device has no clusters");
    REQUIRE(*size && *size <= (may_be_wide ? WIDE_GROUP : GROUP) &&
                (!required || (sides.x == required && *size == required)) &&
                config->gridDimX % sides.x == 0 && config->gridDimY % sides.y == 0 &&
                config->gridDimZ % sides.z == 0,
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
    return CUDA_SUCCESS;
}

/* In the context of the launch's stream. */
static CUresult count_resident(const struct kernel *kernel, const CUlaunchConfig *config,
                               unsigned *cluster, unsigned *blocks) {
    struct stream *stream;
    struct context *context;
    TRY(find_stream(config->hStream, &stream));
    TRY(find_context(stream->context, &context));
    TRY(find_cluster_size(kernel, context->device, config, cluster));
    const unsigned per_sm = blocks_per_sm(kernel, context->device,
                                          config->blockDimX * config->blockDimY * config->blockDimZ,
                                          config->sharedMemBytes);
    VALID(per_sm);
    *blocks =
        per_sm * (*cluster ? count_clusters(context->device, &context->sms, *cluster) * *cluster
                           : count_sms(&context->sms));
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *count, CUfunction function,
                                      const CUlaunchConfig *config) {
    ENTER();
    unsigned cluster, blocks;
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    VALID(count && config);
    TRY(count_resident(kernel, config, &cluster, &blocks));
    REQUIRE(cluster, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    *count = (int)(blocks / cluster);
    return CUDA_SUCCESS;
}

CUresult check_residency(const struct kernel *kernel, const CUlaunchConfig *config) {
    const CUlaunchAttributeValue *together =
        launch_attribute(config, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    unsigned cluster, blocks;
    TRY(count_resident(kernel, config, &cluster, &blocks));
    REQUIRE(blocks, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    REQUIRE(!together || !together->cooperative ||
                (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ <= blocks,
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}
