#include "queries.h"

#include <stdlib.h>

#include "kernels.h"

enum { MANY = 10000, FEWER = 1000, SMEM_PER_THREAD = 40, CLUSTER = 4, SMEM_STEP = 128 };

struct subject {
    smlane_kernel kernel;
    CUstream stream;
    uint32_t *reply;
    PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050 blocks;
    PFN_cuOccupancyMaxPotentialBlockSize_v6050 best_block;
    PFN_cuOccupancyAvailableDynamicSMemPerBlock_v10020 available_smem;
    PFN_cuOccupancyMaxActiveClusters_v11070 clusters;
    PFN_cuLaunchKernel_v4000 launch;
};

subject *subject_create(smlane_lane *lane) {
    subject *made = must_allocate(1, sizeof *made);
    int most_smem;
    int device;
    *made =
        (subject){.kernel = SMLANE_KERNEL(),
                  .stream = smlane_stream(lane),
                  .blocks = entry_point("cuOccupancyMaxActiveBlocksPerMultiprocessor", 6050),
                  .best_block = entry_point("cuOccupancyMaxPotentialBlockSize", 6050),
                  .available_smem = entry_point("cuOccupancyAvailableDynamicSMemPerBlock", 10020),
                  .clusters = entry_point("cuOccupancyMaxActiveClusters", 11070),
                  .launch = entry_point("cuLaunchKernel", 4000)};
    MUST(cudaHostAlloc((void **)&made->reply, sizeof *made->reply, cudaHostAllocMapped));
    MUST(cudaGetDevice(&device));
    MUST(cudaDeviceGetAttribute(&most_smem, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    MUST(cudaFuncSetAttribute(queried_reply, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              most_smem));
    must_smlane(smlane_read_global(lane, queried_reply, &made->kernel));
    return made;
}

size_t subject_take_reply(const subject *about) {
    must_smlane(smlane_wait(about->kernel.lane, BENCH_TIMEOUT_NS));
    return __atomic_exchange_n(about->reply, 0, __ATOMIC_ACQUIRE);
}

void subject_destroy(subject *about) {
    MUST(cudaFreeHost(about->reply));
    free(about);
}

static size_t smem_for(unsigned threads) {
    return (size_t)threads * SMEM_PER_THREAD;
}

static size_t blocks_with(const subject *about, unsigned threads, size_t smem) {
    int blocks;
    must_driver(about->blocks(&blocks, about->kernel.function, (int)threads, smem), "blocks");
    return blocks;
}

static size_t driver_blocks(const subject *about, unsigned threads) {
    return blocks_with(about, threads, smem_for(threads));
}

static size_t lanes_blocks(const subject *about, unsigned threads) {
    unsigned blocks;
    must_smlane(smlane_blocks_per_sm(&about->kernel, threads, smem_for(threads), 0, &blocks));
    return blocks;
}

static smlane_fit fit_of(const subject *about, unsigned threads, unsigned cluster) {
    const smlane_shape shape =
        SMLANE_SHAPE(.grid = {1000}, .block = {threads}, .cluster = {cluster},
                     .dynamic_smem = smem_for(threads));
    smlane_fit fit = SMLANE_FIT();
    must_smlane(smlane_occupancy(&about->kernel, &shape, &fit));
    return fit;
}

static size_t lanes_occupancy(const subject *about, unsigned threads) {
    return fit_of(about, threads, 0).blocks_per_sm;
}

static size_t driver_best(const subject *about, unsigned threads) {
    int grid, block;
    must_driver(about->best_block(&grid, &block, about->kernel.function, nullptr, smem_for(threads),
                                  (int)threads),
                "best block");
    return block;
}

static size_t lanes_best(const subject *about, unsigned threads) {
    const smlane_block_search search =
        SMLANE_BLOCK_SEARCH(.dynamic_smem = smem_for(threads), .max_threads = threads);
    smlane_shape best = SMLANE_SHAPE();
    must_smlane(smlane_best_block(&about->kernel, &search, &best));
    return best.block[0];
}

/* So many fit on any GPU. */
static unsigned blocks_wanted(unsigned threads) {
    return threads <= 256 ? 4 : threads <= 512 ? 2 : 1;
}

static size_t driver_smem(const subject *about, unsigned threads) {
    size_t bytes;
    must_driver(about->available_smem(&bytes, about->kernel.function, (int)blocks_wanted(threads),
                                      (int)threads),
                "available shared memory");
    return bytes;
}

/* The driver's own answer is too large for its count of blocks. */
static size_t corrected_smem(const subject *about, unsigned threads) {
    size_t bytes = driver_smem(about, threads) / SMEM_STEP * SMEM_STEP;
    while (bytes && blocks_with(about, threads, bytes) < blocks_wanted(threads))
        bytes -= SMEM_STEP;
    return bytes;
}

static size_t lanes_smem(const subject *about, unsigned threads) {
    size_t bytes;
    must_smlane(smlane_available_smem(&about->kernel, threads, blocks_wanted(threads), &bytes));
    return bytes;
}

static size_t driver_clusters(const subject *about, unsigned threads) {
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {CLUSTER, 1, 1}};
    const CUlaunchConfig config = {CLUSTER,       1,        1, threads, 1, 1, smem_for(threads),
                                   about->stream, &cluster, 1};
    int clusters;
    must_driver(about->clusters(&clusters, about->kernel.function, &config), "clusters");
    return clusters;
}

static size_t lanes_clusters(const subject *about, unsigned threads) {
    return fit_of(about, threads, CLUSTER).resident_clusters;
}

/* What a first query costs, once CUDA has loaded the kernel. */
static size_t lanes_read(const subject *about, unsigned threads) {
    subject fresh = {.kernel = SMLANE_KERNEL()};
    must_smlane(smlane_read_global(about->kernel.lane, queried_reply, &fresh.kernel));
    return lanes_blocks(&fresh, threads);
}

static size_t driver_launch(const subject *about, unsigned threads) {
    void *arguments[] = {&threads, (void *)&about->reply};
    must_driver(about->launch(about->kernel.function, 1, 1, 1, threads, 1, 1, 0, about->stream,
                              arguments, nullptr),
                "cuLaunchKernel");
    return 0;
}

static size_t lanes_launch(const subject *about, unsigned threads) {
    void *arguments[] = {&threads, (void *)&about->reply};
    must_smlane(smlane_launch(&about->kernel, about->stream,
                              &SMLANE_SHAPE(.grid = {1}, .block = {threads}), arguments));
    return 0;
}

static size_t reply(const subject *about, unsigned threads) {
    (void)about;
    return reply_to(threads);
}

const query_mode query_modes[] = {
    {"driver-blocks", nullptr, MANY, driver_blocks, .expected = driver_blocks},
    {"lanes-blocks", "driver-blocks", MANY, lanes_blocks, .expected = driver_blocks},
    {"lanes-occupancy", "driver-blocks", MANY, lanes_occupancy, .expected = driver_blocks},
    {"driver-best-block", nullptr, FEWER, driver_best, .expected = driver_best},
    {"lanes-best-block", "driver-best-block", FEWER, lanes_best, .expected = driver_best},
    {"driver-smem", nullptr, FEWER, driver_smem, .expected = driver_smem},
    {"lanes-smem", "driver-smem", FEWER, lanes_smem, .expected = corrected_smem},
    {"driver-clusters", nullptr, FEWER, driver_clusters, driver_clusters, .needs_clusters = true},
    {"lanes-clusters", "driver-clusters", FEWER, lanes_clusters, driver_clusters,
     .needs_clusters = true},
    {"lanes-read", nullptr, FEWER, lanes_read, .expected = driver_blocks},
    {"driver-launch", nullptr, FEWER, driver_launch, reply, .launches = true},
    {"lanes-launch", "driver-launch", FEWER, lanes_launch, reply, .launches = true},
    {0}};
