/* A grid on a planned lane: its clusters, its waves, and the sizes that save one. */
#include <stdio.h>

#include "kernels.h"

enum { ALL_SMEM = 227 * KIB, MOST_STEPS = 128, SMS_IN_GROUPS = 120 };

static smlane_shape alone_on_its_sm(unsigned cluster) {
    return SMLANE_SHAPE(.block = {WARP}, .cluster = {cluster}, .dynamic_smem = ALL_SMEM);
}

TEST(planned_clusters_fit_on_the_measured_card) {
    static const struct {
        const char *layout;
        unsigned lane, sms, measured[4];
    } lanes[] = {{"a=rest", 0, 132, {66, 30, 15, 7}},     {"a=2,b=rest", 1, 130, {65, 29, 14, 7}},
                 {"a=8,b=rest", 1, 124, {62, 28, 14, 7}}, {"a=32,b=rest", 1, 100, {50, 22, 11, 4}},
                 {"a=64,b=rest", 1, 68, {34, 14, 7, 0}},  {"a=32,b=rest", 0, 32, {16, 8, 4, 0}},
                 {"a=8,b=rest", 0, 8, {4, 2, 1, 0}},      {"a=2,b=rest", 0, 2, {1, 0, 0, 0}}};
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        const smlane_kernel kernel =
            placed(HOPPER(.non_portable_clusters = true), &h100, lanes[i].layout, lanes[i].lane);
        assert_int_equal(kernel.sms, lanes[i].sms);
        for (unsigned order = 0; order < 4; order++) {
            const smlane_shape shape = alone_on_its_sm(2U << order);
            const unsigned measured = lanes[i].measured[order];
            /* Only a remainder's large clusters depend on which SMs the others took. */
            const unsigned least = lanes[i].lane && order == 3 ? measured > 0 : measured;
            assert_in_range(fit_of(&kernel, &shape).resident_clusters, least, measured);
        }
    }
}

TEST(planned_clusters_fit_in_measured_remainders) {
    static const struct {
        const char *layout;
        unsigned lane, eights, sixteens;
    } lanes[] = {{"a=24,b=40,c=rest", 2, 7, 2},
                 {"a=2,b=32,c=rest", 2, 10, 4},
                 {"a=10:cluster=2,b=rest", 1, 10, 3},
                 {"a=120,b=rest", 1, 0, 0},
                 {"a=120,b=8", 0, 14, 0},
                 {"a=16:cluster=16,b=rest", 1, 13, 6},
                 {"a=24:cluster=16,b=rest", 1, 9, 3}};
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        const smlane_kernel kernel = placed(HOPPER(), &h100, lanes[i].layout, lanes[i].lane);
        if (kernel.clusters[2] > lanes[i].eights || kernel.clusters[3] > lanes[i].sixteens)
            fail_msg("`%s` promises %u clusters of 8 and %u of 16", lanes[i].layout,
                     kernel.clusters[2], kernel.clusters[3]);
    }
}

static unsigned largest_cluster(smlane_kernel kernel, const smlane_device *device,
                                const char *layout) {
    unsigned size = 0;
    kernel = placed(kernel, device, layout, 0);
    assert_ok(smlane_largest_cluster(&kernel, &SMLANE_SHAPE(.block = {WARP}), &size));
    return size;
}

TEST(the_largest_cluster_suits_the_lane_and_the_kernel) {
    const smlane_kernel portable = HOPPER(), wide = HOPPER(.non_portable_clusters = true);
    assert_int_equal(largest_cluster(wide, &h100, "a=2"), 2);
    assert_int_equal(largest_cluster(wide, &h100, "a=32"), 8);
    assert_int_equal(largest_cluster(wide, &h100, "a=16:cluster=16"), 16);
    assert_int_equal(largest_cluster(portable, &h100, "a=16:cluster=16"), 8);
    assert_int_equal(largest_cluster(HOPPER(.cluster = {2, 2}), &h100, "a=32"), 4);
    assert_int_equal(largest_cluster(HOPPER(.cluster = {2, 2}), &h100, "a=6"), 0);
    assert_int_equal(largest_cluster(wide, &a100, "a=32"), 1);
}

TEST(waves_are_counted_on_the_lane) {
    const smlane_kernel kernel = placed(HOPPER(.regs = 64), &h100, "a=16,b=rest", 0);
    const smlane_fit fit = fit_of(&kernel, &SMLANE_SHAPE(.grid = {12, 12}, .block = {256}));
    assert_int_equal(fit.resident_blocks, 64);
    assert_int_equal(fit.waves, 3);
    assert_true(fit.last_wave_idle == 0.75);
    assert_true(fit_of(&kernel, &SMLANE_SHAPE(.grid = {128}, .block = {256})).last_wave_idle == 0);
    assert_int_equal(fit_of(&kernel, &SMLANE_SHAPE(.block = {256})).waves, 0);
    assert_int_equal(fit_of(&kernel, &SMLANE_SHAPE(.grid = {9}, .block = {2048})).waves, 0);
}

/* Asks the planner for every size of lane up to `most_sms`. */
static void assert_steps(smlane_kernel kernel, const smlane_shape *shape,
                         const smlane_device *device, unsigned most_sms) {
    smlane_wave_step steps[MOST_STEPS];
    size_t count = 0, passed = 0;
    uint64_t fewest = UINT64_MAX;
    kernel = placed(kernel, device, "a=2", 0);
    assert_ok(smlane_wave_steps(&kernel, shape, steps, MOST_STEPS, &count));
    for (unsigned sms = 1; sms <= most_sms; sms++) {
        char layout[16];
        snprintf(layout, sizeof layout, "a=%u", sms);
        kernel = placed(kernel, device, layout, 0);
        const uint64_t waves = fit_of(&kernel, shape).waves;
        if (!waves || waves >= fewest)
            continue;
        fewest = waves;
        assert_true(passed < count);
        assert_int_equal(steps[passed].sms, kernel.sms);
        assert_int_equal(steps[passed++].waves, waves);
    }
    assert_true(passed == count || steps[passed].sms > most_sms);
}

TEST(wave_steps_are_the_granted_sizes_that_save_a_wave) {
    for (int round = 0; round < 300; round++) {
        const smlane_device *device = round % 2 ? &h100 : &a100;
        smlane_shape shape = SMLANE_SHAPE(.grid = {8 * (1 + random_below(2000))});
        shape.block[0] = 1 + random_below(512);
        shape.dynamic_smem = random_smem();
        assert_steps(random_kernel(), &shape, device, device->sms);
        shape.cluster[0] = 1 + random_below(8);
        assert_steps(random_kernel(), &shape, &h100, SMS_IN_GROUPS);
    }
}

TEST(steps_beyond_the_capacity_are_only_counted) {
    const smlane_kernel kernel = HOPPER(.sms = 16, .device_sms = 132);
    smlane_shape shape = alone_on_its_sm(0);
    smlane_wave_step steps[2] = {0};
    size_t count = 0;
    shape.grid[0] = 16;
    assert_ok(smlane_wave_steps(&kernel, &shape, nullptr, 0, &count));
    assert_int_equal(count, 5);
    assert_ok(smlane_wave_steps(&kernel, &shape, steps, 1, &count));
    assert_true(count == 5 && steps[0].sms == 2 && steps[0].waves == 8 && steps[1].sms == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planned_clusters_fit_on_the_measured_card),
        cmocka_unit_test(planned_clusters_fit_in_measured_remainders),
        cmocka_unit_test(the_largest_cluster_suits_the_lane_and_the_kernel),
        cmocka_unit_test(waves_are_counted_on_the_lane),
        cmocka_unit_test(wave_steps_are_the_granted_sizes_that_save_a_wave),
        cmocka_unit_test(steps_beyond_the_capacity_are_only_counted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
