/* The answers for one SM, against the driver's and against what really fits. */
#include "samples.h"

enum { CASES = 10000, SEARCHES = 2000, WARP = 32 };
enum { AS_GLOBAL, AS_KERNEL, AS_FUNCTION, AS_NUMBERS, AS_LIVE_KERNELS };

static smlane_kernel from_numbers(const sample *which) {
    const struct cudaFuncAttributes known = attributes_of(which);
    const bool has_carveout = known.preferredShmemCarveout >= 0;
    return SMLANE_KERNEL(.major = card.major, .minor = card.minor, .regs = known.numRegs,
                         .barriers = which->barriers, .static_smem = known.sharedSizeBytes,
                         .max_threads = known.maxThreadsPerBlock, .limits_smem = true,
                         .max_dynamic_smem = known.maxDynamicSharedSizeBytes,
                         .has_carveout = has_carveout,
                         .carveout = has_carveout ? known.preferredShmemCarveout : 0);
}

static smlane_kernel read_in_way(const sample *which, unsigned way) {
    smlane_kernel kernel = SMLANE_KERNEL();
    cudaKernel_t handle;
    if (way == AS_NUMBERS)
        return from_numbers(which);
    if (way == AS_GLOBAL)
        return read_sample(lane("a"), which);
    assert_cuda(cudaGetKernel(&handle, which->global));
    assert_ok(way == AS_KERNEL ? smlane_read_kernel(lane("a"), handle, &kernel)
                               : smlane_read_function(lane("a"), function_of(which), &kernel));
    return kernel;
}

/* The driver overlooks launch bounds here, and rounds the limit on shared memory up, though it
 * refuses to launch such a block. */
static int blocks_by_driver(const sample *which, unsigned threads, size_t smem, unsigned flags) {
    const PFN_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags_v7000 ask =
        driver_call("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 7000);
    int blocks = 0;
    if ((int)threads > attributes_of(which).maxThreadsPerBlock ||
        smem > (size_t)attributes_of(which).maxDynamicSharedSizeBytes)
        return 0;
    const CUresult result = ask(&blocks, function_of(which), (int)threads, smem, flags);
    return result == CUDA_SUCCESS ? blocks : result == CUDA_ERROR_INVALID_VALUE ? 0 : -(int)result;
}

static const char *kind_of(const sample *which, settings chosen) {
    static const char *const kinds[] = {"plain",
                                        "carveout",
                                        "cache",
                                        "carveout and cache",
                                        "barriers",
                                        "barriers and carveout",
                                        "barriers and cache",
                                        "barriers, carveout and cache"};
    return kinds[(chosen.carveout >= 0) + 2 * (chosen.cache != 0) + 4 * (which->barriers > 2)];
}

static unsigned random_threads(void) {
    const unsigned most = 1024 >> random_below(5);
    return random_below(2) ? 1 + random_below(most) : WARP * (1 + random_below(most / WARP));
}

/* Returns whether any block fits. */
static bool compare_blocks(unsigned way) {
    const sample *which = &samples[random_below(sample_count)];
    settings chosen = random_settings(which);
    if (way == AS_NUMBERS)
        chosen.cache = cudaFuncCachePreferNone;
    apply(which, chosen);
    const smlane_kernel kernel = read_in_way(which, way);
    const unsigned threads = random_threads();
    const smlane_shape shape =
        SMLANE_SHAPE(.block = {threads}, .dynamic_smem = random_dynamic_smem(chosen));
    const unsigned flags = random_below(2) ? SMLANE_NO_CACHING_OVERRIDE : 0;
    const int expected = blocks_by_driver(which, threads, shape.dynamic_smem, flags);
    const smlane_fit fit = fit_of(&kernel, &shape);
    unsigned blocks;
    assert_ok(smlane_blocks_per_sm(&kernel, threads, shape.dynamic_smem, flags, &blocks));
    if ((int)blocks != expected || fit.resident_blocks != blocks * kernel.sms)
        mismatch(kind_of(which, chosen),
                 "%u, the driver %d (limited by %#x): %s, way %u, flags %u, carveout %d, cache %d, "
                 "read as %s",
                 blocks, expected, fit.limited_by, which->name, way, flags, chosen.carveout,
                 chosen.cache, describe(&kernel, &shape));
    return blocks > 0;
}

static void random_cases_agree_with_the_driver(void **state) {
    unsigned fitting = 0;
    open_layout("a=8,b=rest");
    for (unsigned i = 0; i < CASES; i++)
        fitting +=
            compare_blocks(case_of(state) == AS_NUMBERS ? AS_NUMBERS : i % (AS_FUNCTION + 1));
    assert_no_mismatch();
    assert_in_range(fitting, CASES / 2, CASES - 1);
}

static void the_limits_are_the_devices(void **state) {
    (void)state;
    const smlane_kernel kernel =
        SMLANE_KERNEL(.major = card.major, .minor = card.minor, .regs = 64);
    const smlane_fit fit = fit_of(&kernel, &SMLANE_SHAPE(.block = {WARP}));
    size_t alone, halved;
    assert_ok(smlane_available_smem(&kernel, WARP, 1, &alone));
    assert_ok(smlane_available_smem(&kernel, WARP, 2, &halved));
    const struct {
        size_t ours;
        enum cudaDeviceAttr attribute;
    } limits[] = {{fit.max_warps_per_sm * WARP, cudaDevAttrMaxThreadsPerMultiProcessor},
                  {fit.limits[SMLANE_LIMIT_BLOCKS], cudaDevAttrMaxBlocksPerMultiprocessor},
                  {fit.limits[SMLANE_LIMIT_REGISTERS] * kernel.regs * WARP,
                   cudaDevAttrMaxRegistersPerMultiprocessor},
                  {alone, cudaDevAttrMaxSharedMemoryPerBlockOptin},
                  {alone - 2 * halved, cudaDevAttrReservedSharedMemoryPerBlock},
                  {2 * (alone - halved), cudaDevAttrMaxSharedMemoryPerMultiprocessor}};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if ((int)limits[i].ours != device_attribute(limits[i].attribute))
            mismatch("limit", "attribute %d is %d, not %zu", limits[i].attribute,
                     device_attribute(limits[i].attribute), limits[i].ours);
    assert_no_mismatch();
}

static size_t bytes_per_thread; /* the driver's callback takes no argument */

static size_t smem_for_driver(int threads) {
    return bytes_per_thread * threads;
}

static size_t smem_for(unsigned threads, void *per_thread) {
    return *(size_t *)per_thread * threads;
}

/* The driver's own search overlooks the carveout and the limit on shared memory. */
static void try_each_block(const sample *which, const smlane_block_search *search, int *grid,
                           int *block) {
    const unsigned bound = attributes_of(which).maxThreadsPerBlock;
    const unsigned most = search->max_threads ? sml_earlier(search->max_threads, bound) : bound;
    for (unsigned rounded = WARP, best = 1; rounded < most + WARP; rounded += WARP) {
        const unsigned threads = sml_earlier(rounded, most);
        const unsigned blocks =
            blocks_by_driver(which, threads, search->dynamic_smem + bytes_per_thread * threads, 0);
        if (blocks * threads < best)
            continue;
        best = blocks * threads;
        *grid = (int)(blocks * card.sms);
        *block = (int)threads;
    }
}

static void compare_best_block(smlane_lane *in, bool grows) {
    const PFN_cuOccupancyMaxPotentialBlockSize_v6050 ask =
        driver_call("cuOccupancyMaxPotentialBlockSize", 6050);
    const sample *which = &samples[random_below(sample_count)];
    const settings chosen = random_settings(which);
    apply(which, chosen);
    const smlane_kernel kernel = read_sample(in, which);
    smlane_block_search search =
        SMLANE_BLOCK_SEARCH(.smem_for = grows ? smem_for : nullptr, .argument = &bytes_per_thread);
    search.dynamic_smem = grows ? 0 : random_dynamic_smem(chosen);
    search.max_threads = random_below(2) ? random_threads() : 0;
    bytes_per_thread = grows ? random_below(chosen.max_dynamic_smem / 256 + 2) : 0;
    smlane_shape best = SMLANE_SHAPE();
    int grid = 0, block = 0;
    const smlane_status status = smlane_best_block(&kernel, &search, &best);
    CUresult result = CUDA_SUCCESS;
    if (chosen.carveout < 0 && !chosen.cache &&
        search.dynamic_smem + 1024 * bytes_per_thread <= kernel.max_dynamic_smem)
        result = ask(&grid, &block, kernel.function, grows ? smem_for_driver : nullptr,
                     search.dynamic_smem, (int)search.max_threads);
    else
        try_each_block(which, &search, &grid, &block);
    if (status != (block ? SMLANE_OK : SMLANE_UNSUPPORTED) || (int)best.block[0] != block ||
        best.grid[0] != grid / card.sms * kernel.sms)
        mismatch(
            kind_of(which, chosen),
            "the driver has %d blocks of %d (error %d) for %s, up to %u threads, %zu bytes and "
            "%zu a thread, cache %d: %s",
            grid, block, result, which->name, search.max_threads, search.dynamic_smem,
            bytes_per_thread, chosen.cache, describe(&kernel, &best));
}

enum { FIXED_SMEM, SMEM_BY_BLOCK };

static void the_best_block_is_the_drivers_with_the_lanes_grid(void **state) {
    open_assorted_lanes();
    for (unsigned i = 0; i < SEARCHES; i++)
        compare_best_block(assorted_lane(i % ASSORTED_LANES), case_of(state) == SMEM_BY_BLOCK);
    assert_no_mismatch();
}

static void expect_exactly_available(const smlane_kernel *kernel, unsigned blocks) {
    smlane_shape shape = SMLANE_SHAPE(.grid = {blocks * kernel->sms}, .block = {WARP});
    assert_ok(smlane_available_smem(kernel, WARP, blocks, &shape.dynamic_smem));
    expect_all_meet(kernel, &shape);
    shape.dynamic_smem++;
    if (launch_by_driver(kernel, &shape, new_meeting(5 * SML_MS)) == CUDA_SUCCESS &&
        attendance_in(kernel->lane).met == shape.grid[0])
        mismatch("one byte more fits", "%s", describe(kernel, &shape));
}

static void available_shared_memory_fits_and_one_byte_more_does_not(void **state) {
    (void)state;
    open_layout("a=8,b=rest");
    for (unsigned i = 0; i < 4; i++) {
        const smlane_kernel kernel = read_opted_in(lane("a"), &samples[i], false);
        const unsigned most = fit_of(&kernel, &SMLANE_SHAPE(.block = {WARP})).blocks_per_sm;
        for (unsigned blocks = 1; blocks <= most; blocks += 1 + blocks / 3)
            expect_exactly_available(&kernel, blocks);
    }
    assert_no_mismatch();
}

static void two_blocks_on_hopper_have_115712_bytes_each(void **state) {
    (void)state;
    size_t bytes;
    if (card.major != 9)
        skip();
    open_layout("a=8,b=rest");
    const smlane_kernel kernel = read_opted_in(lane("a"), samples, false);
    assert_ok(smlane_available_smem(&kernel, 128, 2, &bytes));
    assert_int_equal(bytes, 115712);
    assert_int_equal(blocks_by_driver(samples, 128, bytes, 0), 2);
    assert_int_equal(blocks_by_driver(samples, 128, bytes + 1, 0), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(the_limits_are_the_devices),
        GPU_TEST(two_blocks_on_hopper_have_115712_bytes_each),
        GPU_TEST(available_shared_memory_fits_and_one_byte_more_does_not),
        GPU_CASE(random_cases_agree_with_the_driver, AS_NUMBERS),
        GPU_CASE(random_cases_agree_with_the_driver, AS_LIVE_KERNELS),
        GPU_CASE(the_best_block_is_the_drivers_with_the_lanes_grid, FIXED_SMEM),
        GPU_CASE(the_best_block_is_the_drivers_with_the_lanes_grid, SMEM_BY_BLOCK)};
    start_samples();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
