/* Clusters in lanes: the live answers against launches, and the planned ones against those. */
#include <stdio.h>

#include "samples.h"

enum { THREADS = 32, PORTABLE = 8, LARGEST = 16, MOST_BLOCKS = 32 };
enum { PORTABLE_SIZES, ALL_SIZES };

static void open_for_clusters(void) {
    if (!card.clusters[0])
        skip();
    open_assorted_lanes();
}

static unsigned promised(const smlane_kernel *kernel) {
    const unsigned granted = smlane_lane_grant(kernel->lane)->max_cluster;
    return kernel->non_portable_clusters || granted < PORTABLE ? granted : PORTABLE;
}

static smlane_shape one_cluster(unsigned size, size_t smem) {
    return SMLANE_SHAPE(.grid = {size}, .block = {THREADS}, .cluster = {size},
                        .dynamic_smem = smem);
}

static void expect_largest_cluster(const smlane_kernel *kernel, size_t smem) {
    unsigned size;
    assert_ok(smlane_largest_cluster(
        kernel, &SMLANE_SHAPE(.block = {THREADS}, .dynamic_smem = smem), &size));
    const smlane_shape largest = one_cluster(size, smem), larger = one_cluster(size + 1, smem);
    if (size < promised(kernel))
        mismatch("less than promised", "%s", describe(kernel, &largest));
    expect_all_meet(kernel, &largest);
    expect_both_refuse(kernel, &larger);
}

static void the_largest_cluster_runs_and_a_larger_is_refused(void **state) {
    open_for_clusters();
    for (unsigned i = 0; i < ASSORTED_LANES; i++) {
        const smlane_kernel kernel =
            read_opted_in(assorted_lane(i), samples, case_of(state) == ALL_SIZES);
        expect_largest_cluster(&kernel, kernel.max_dynamic_smem);
        expect_largest_cluster(&kernel, 0);
    }
    assert_no_mismatch();
}

static void the_whole_devices_largest_cluster_is_the_drivers(void **state) {
    const CUlaunchConfig config = {LARGEST, 1, 1, THREADS, 1, 1, 0, nullptr, nullptr, 0};
    unsigned size;
    int expected;
    open_for_clusters();
    const smlane_kernel kernel =
        read_opted_in(smlane_whole(gpu), samples, case_of(state) == ALL_SIZES);
    assert_ok(smlane_largest_cluster(&kernel, &SMLANE_SHAPE(.block = {THREADS}), &size));
    assert_driver(cuOccupancyMaxPotentialClusterSize, 11070, &expected, kernel.function, &config);
    assert_int_equal(size, expected);
}

/* The grid is as many of the clusters as are said to be resident, in a row. */
static void expect_resident_clusters(const smlane_kernel *kernel, smlane_shape shape,
                                     const unsigned sides[3]) {
    const unsigned count = fit_of(kernel, &shape).resident_clusters;
    memcpy(shape.grid, sides, sizeof shape.grid);
    shape.grid[0] *= count ? count : 1;
    if (!count && volume(sides) <= promised(kernel))
        mismatch("less than promised", "%s", describe(kernel, &shape));
    (count ? expect_all_meet : expect_both_refuse)(kernel, &shape);
}

static void required_clusters_run_where_they_are_said_to(void **state) {
    static const unsigned required[CLUSTERED_SAMPLES][3] = {
        {2, 1, 1}, {3, 1, 1}, {2, 2, 1}, {2, 2, 2}, {4, 2, 2}};
    open_for_clusters();
    for (unsigned i = 0; i < ASSORTED_LANES * CLUSTERED_SAMPLES; i++) {
        const unsigned which = i / ASSORTED_LANES;
        const smlane_kernel kernel =
            read_opted_in(assorted_lane(i % ASSORTED_LANES), &clustered_samples[which],
                          case_of(state) == ALL_SIZES);
        const smlane_shape shape =
            SMLANE_SHAPE(.block = {THREADS}, .dynamic_smem = kernel.max_dynamic_smem);
        unsigned size;
        assert_memory_equal(kernel.cluster, required[which], sizeof kernel.cluster);
        expect_resident_clusters(&kernel, shape, kernel.cluster);
        assert_ok(smlane_largest_cluster(&kernel, &shape, &size));
        if (size != (fit_of(&kernel, &shape).resident_clusters ? volume(kernel.cluster) : 0))
            mismatch("another largest size", "%u: %s", size, describe(&kernel, &shape));
    }
    assert_no_mismatch();
}

static void clusters_of_any_shape_run_where_they_are_said_to(void **state) {
    (void)state;
    static const unsigned shapes[][3] = {{1, 1, 1}, {1, 2, 1}, {1, 1, 4}, {3, 2, 1},
                                         {2, 2, 2}, {2, 3, 2}, {4, 4, 1}, {3, 3, 2}};
    open_for_clusters();
    for (unsigned i = 0; i < ASSORTED_LANES; i++) {
        const smlane_kernel kernel = read_opted_in(assorted_lane(i), samples, true);
        for (size_t j = 0; j < sizeof shapes / sizeof *shapes; j++) {
            smlane_shape shape = SMLANE_SHAPE(.block = {THREADS});
            memcpy(shape.cluster, shapes[j], sizeof shape.cluster);
            assert_ok(smlane_available_smem(&kernel, THREADS, 1 + j % 3, &shape.dynamic_smem));
            expect_resident_clusters(&kernel, shape, shape.cluster);
        }
    }
    assert_no_mismatch();
}

static void compare_with_plan(const smlane_kernel *live, const smlane_kernel *planned,
                              unsigned per_sm) {
    char row[512];
    size_t smem;
    assert_ok(smlane_available_smem(live, THREADS, per_sm, &smem));
    int length = sprintf(row, "%5u %2u |", live->sms, per_sm);
    for (unsigned size = 1; size <= LARGEST; size++) {
        const smlane_shape shape = one_cluster(size, smem);
        const unsigned sure = fit_of(planned, &shape).resident_clusters;
        const unsigned found = fit_of(live, &shape).resident_clusters;
        length += sure == found ? sprintf(row + length, " %u", sure)
                                : sprintf(row + length, " %u/%u", sure, found);
        if (sure > found)
            mismatch("more planned than live", "%u and %u: %s", sure, found,
                     describe(live, &shape));
    }
    if (per_sm <= 2 || per_sm == PORTABLE || per_sm == MOST_BLOCKS)
        print_message("%s\n", row);
}

static void compare_layout(const char *layout) {
    smlane_plan *plan;
    if (smlane_plan_create(&card, layout, &plan) != SMLANE_OK)
        return; /* too large for this card */
    open_layout(layout);
    print_message("%s\n", layout);
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        const smlane_kernel live = read_opted_in(smlane_lane_at(gpu, i), samples, true);
        const unsigned most = fit_of(&live, &SMLANE_SHAPE(.block = {THREADS})).blocks_per_sm;
        smlane_kernel planned = live;
        assert_ok(smlane_plan_place(plan, i, &planned));
        for (unsigned per_sm = 1; per_sm <= most; per_sm++)
            compare_with_plan(&live, &planned, per_sm);
    }
    smlane_plan_destroy(plan);
}

static void a_plan_never_promises_more_than_its_lanes_hold(void **state) {
    (void)state;
    static const char *const layouts[] = {"a=rest",
                                          "a=2,b=rest",
                                          "a=8,b=rest",
                                          "a=24,b=40,c=rest",
                                          "a=10:cluster=2,b=rest",
                                          "a=120,b=rest",
                                          "a=16:cluster=16,b=24:cluster=16,c=6,d=rest",
                                          "a=32:cluster=16,b=48:cluster=16,c=rest",
                                          "a=16,b=96:cluster=16"};
    if (!card.clusters[0])
        skip();
    print_message("  SMs, blocks on each | clusters of 1 to 16, as planned/live if they differ\n");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        compare_layout(layouts[i]);
    assert_no_mismatch();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(a_plan_never_promises_more_than_its_lanes_hold),
        GPU_CASE(the_whole_devices_largest_cluster_is_the_drivers, PORTABLE_SIZES),
        GPU_CASE(the_whole_devices_largest_cluster_is_the_drivers, ALL_SIZES),
        GPU_CASE(the_largest_cluster_runs_and_a_larger_is_refused, PORTABLE_SIZES),
        GPU_CASE(the_largest_cluster_runs_and_a_larger_is_refused, ALL_SIZES),
        GPU_CASE(required_clusters_run_where_they_are_said_to, PORTABLE_SIZES),
        GPU_CASE(required_clusters_run_where_they_are_said_to, ALL_SIZES),
        GPU_TEST(clusters_of_any_shape_run_where_they_are_said_to)};
    start_samples();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
