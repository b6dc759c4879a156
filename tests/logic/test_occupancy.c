/* Reading live kernels, and the answers for them. */
#include <stdlib.h>

#include "workload.h"

enum { KIB = 1024 };

static unsigned random_below(unsigned limit) {
    static unsigned short seed[3] = {7, 8, 9};
    return (unsigned)(erand48(seed) * limit);
}

static smlane_fit fit_of(const smlane_kernel *kernel, const smlane_shape *shape) {
    smlane_fit fit = SMLANE_FIT();
    assert_ok(smlane_occupancy(kernel, shape, &fit));
    return fit;
}

static void a_read_gives_the_kernel_and_its_lane(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=16,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUkernel handle = define_kernel((fake_kernel){"busy", .cluster = 4, .regs = 40,
                                                  .static_shared_bytes = 4096, .max_threads = 512});
    set_attribute(handle, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 25);
    set_attribute(handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    smlane_kernel kernels[] = {read_kernel(lane, handle), SMLANE_KERNEL()};
    assert_ok(smlane_read_function(lane, kernels[0].function, &kernels[1]));
    for (const smlane_kernel *read = kernels; read < kernels + COUNT_OF(kernels); read++) {
        assert_true(read->major == 9 && read->sms == 16 && read->device_sms == 132);
        assert_true(read->regs == 40 && read->static_smem == 4096 && read->max_threads == 512);
        assert_true(read->limits_smem && read->max_dynamic_smem == 44 * KIB);
        assert_true(read->has_carveout && read->carveout == 25);
        assert_true(read->cluster[0] == 4 && read->non_portable_clusters && read->lane == lane);
    }
    assert_ok(smlane_close(gpu));
}

static CUkernel random_kernel(void) {
    fake_kernel traits = {.name = "random"};
    traits.regs = random_below(256 >> random_below(4));
    traits.barriers = 1 + random_below(16 >> random_below(5));
    traits.static_shared_bytes = random_below(2) * random_below(48 * KIB >> random_below(6));
    traits.max_threads = random_below(2) * random_below(1025);
    CUkernel handle = define_kernel(traits);
    if (random_below(2))
        set_attribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                      (int)random_below(115 * KIB >> random_below(6)));
    if (random_below(3) == 0)
        set_attribute(handle, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                      (int)random_below(101));
    return handle;
}

static void assert_agrees_with_the_driver(const smlane_kernel *kernel, CUfunc_cache cache) {
    const unsigned threads = 1 + random_below(1024 >> random_below(6));
    const size_t smem = random_below((kernel->max_dynamic_smem + 2) >> random_below(4));
    unsigned blocks = 0;
    int expected;
    assert_ok(smlane_blocks_per_sm(kernel, threads, smem, 0, &blocks));
    assert_cu(
        cuOccupancyMaxActiveBlocksPerMultiprocessor(&expected, kernel->function, threads, smem));
    if ((int)blocks != expected)
        fail_with("%u blocks, not %d, of %u threads and %zu+%zu bytes (up to %zu) with cache "
                  "preference %d, read as carveout %d and at most %u blocks",
                  blocks, expected, threads, kernel->static_smem, smem, kernel->max_dynamic_smem,
                  cache, kernel->has_carveout ? (int)kernel->carveout : -1, kernel->max_blocks);
}

static void barriers_and_cache_preferences_are_worked_out(void **state) {
    if (*state)
        use_device_without_clusters();
    smlane_gpu *gpu = open_layout("a=8,b=rest");
    enter_driver();
    for (int round = 0; round < 2000; round++) {
        CUkernel handle = random_kernel();
        const CUfunc_cache cache = random_below(4);
        assert_cu(cuFuncSetCacheConfig((CUfunction)handle, cache));
        const smlane_kernel kernel = read_kernel(smlane_find(gpu, "a"), handle);
        for (int i = 0; i < 20; i++)
            assert_agrees_with_the_driver(&kernel, cache);
    }
    leave_driver();
    assert_ok(smlane_close(gpu));
}

static void answers_without_clusters_need_no_driver_call(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=16,b=rest");
    const smlane_kernel kernel =
        read_kernel(smlane_find(gpu, "a"), define_kernel((fake_kernel){"plain", .regs = 32}));
    smlane_shape best = SMLANE_SHAPE();
    const uint64_t calls = fake_thread_calls();
    assert_ok(smlane_best_block(&kernel, nullptr, &best));
    assert_true(best.block[0] == 1024 && best.grid[0] == 32);
    assert_int_equal(fit_of(&kernel, &best).waves, 1);
    assert_ok(smlane_available_smem(&kernel, 256, 2, &(size_t){0}));
    assert_ok(smlane_check_launch(&kernel, &best));
    assert_int_equal(fake_thread_calls(), calls);
    assert_ok(smlane_close(gpu));
}

static void assert_holds_its_plan(smlane_gpu *gpu, size_t index, CUkernel handle) {
    const smlane_kernel live = read_kernel(smlane_lane_at(gpu, index), handle);
    smlane_kernel planned = live;
    unsigned largest = 0;
    assert_ok(smlane_plan_place(smlane_gpu_plan(gpu), index, &planned));
    for (unsigned size = 1; size <= 16; size++) {
        const smlane_shape shape = SMLANE_SHAPE(.block = {1024}, .cluster = {size});
        const unsigned sure = fit_of(&planned, &shape).resident_clusters;
        const unsigned found = fit_of(&live, &shape).resident_clusters;
        if (sure > found)
            fail_with("%u SMs hold %u clusters of %u, not %u", live.sms, found, size, sure);
    }
    assert_ok(smlane_largest_cluster(&live, &SMLANE_SHAPE(.block = {1024}), &largest));
    const unsigned power_of_two = smlane_lane_grant(live.lane)->max_cluster;
    assert_in_range(largest, power_of_two, 2 * power_of_two - 1);
}

static void lanes_hold_the_clusters_that_were_planned(void **state) {
    (void)state;
    static const char *const layouts[] = {
        "a=rest",           "a=2,b=rest",
        "a=24,b=40,c=rest", "a=10:cluster=2,b=rest",
        "a=120,b=rest",     "a=16:cluster=16,b=24:cluster=16,c=6,d=rest"};
    CUkernel handle = define_kernel((fake_kernel){.name = "wide"});
    set_attribute(handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        smlane_gpu *gpu = open_layout(layouts[i]);
        for (size_t lane = 0; lane < smlane_plan_count(smlane_gpu_plan(gpu)); lane++)
            assert_holds_its_plan(gpu, lane, handle);
        assert_ok(smlane_close(gpu));
    }
}

static void a_read_checks_its_arguments(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUkernel handle = define_kernel((fake_kernel){.name = "plain"});
    smlane_kernel kernel = SMLANE_KERNEL();
    assert_refused(smlane_read_kernel(nullptr, handle, &kernel), "`lane`");
    assert_refused(smlane_read_kernel(lane, nullptr, &kernel), "__global__");
    assert_refused(smlane_read_function(lane, nullptr, &kernel), "`function`");
    assert_refused(smlane_read_kernel(lane, handle, nullptr), "`kernel`");
    assert_refused(smlane_read_kernel(lane, handle, &(smlane_kernel){0}), "SMLANE_KERNEL");
    fake_fail((fake_failure){"cuOccupancyMaxActiveBlocksPerMultiprocessor", .times = 1});
    assert_fails(smlane_read_kernel(lane, handle, &kernel), SMLANE_DRIVER_ERROR, "cuOccupancy");
    assert_null(kernel.lane);
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_gives_the_kernel_and_its_lane),
        TEST_WITH(barriers_and_cache_preferences_are_worked_out, "hopper", false),
        TEST_WITH(barriers_and_cache_preferences_are_worked_out, "ampere", true),
        cmocka_unit_test(answers_without_clusters_need_no_driver_call),
        cmocka_unit_test(lanes_hold_the_clusters_that_were_planned),
        cmocka_unit_test(a_read_checks_its_arguments),
    };
    return RUN_TESTS(tests, arguments);
}
