/* A launch that cannot run is refused with the reason, and with a shape that would. */
#include <stdlib.h>

#include "kernels.h"

#define assert_refused(kernel, words, ...)                                                         \
    assert_fails(smlane_check_launch(&(kernel), &SMLANE_SHAPE(__VA_ARGS__)), SMLANE_UNSUPPORTED,   \
                 words)

TEST(a_grid_barrier_for_the_whole_device_names_the_lanes_share) {
    const smlane_kernel kernel = placed(HOPPER(), &h100, "a=16,b=rest", 0);
    smlane_shape shape = SMLANE_SHAPE(.grid = {132}, .block = {128}, .dynamic_smem = 200 * KIB);
    assert_ok(smlane_check_launch(&kernel, &shape));
    shape.cooperative = true;
    assert_fails(smlane_check_launch(&kernel, &shape), SMLANE_UNSUPPORTED, "holds 16 at once");
    shape.grid[0] = 16;
    assert_ok(smlane_check_launch(&kernel, &shape));
}

TEST(the_cause_is_named) {
    const smlane_kernel small = placed(HOPPER(), &h100, "a=2", 0);
    const smlane_kernel whole = placed(HOPPER(), &h100, "a=rest", 0);
    const smlane_kernel older = placed(HOPPER(), &a100, "a=rest", 0);
    const smlane_kernel fussy = placed(HOPPER(.cluster = {2, 2}), &h100, "a=2", 0);
    assert_refused(small, "the GPU: the largest has 1024", .block = {33, 32});
    assert_refused(HOPPER(.regs = 129), "registers: the largest has 384", .block = {512});
    assert_refused(HOPPER(.max_threads = 100), "bounds: the largest has 100", .block = {128});
    assert_refused(small, "64 threads deep", .block = {1, 1, 65});
    assert_refused(small, "can have 232448", .block = {1}, .dynamic_smem = 228 * KIB);
    assert_refused(HOPPER(.limits_smem = true), "cudaFuncAttributeMaxDynamicSharedMemorySize",
                   .block = {1}, .dynamic_smem = 1);
    assert_refused(HOPPER(.static_smem = 228 * KIB), "static shared memory", .block = {1});
    assert_refused(small, "65535", .grid = {1, 65536}, .block = {1});
    assert_refused(whole, "8x2x1 would", .grid = {9, 1}, .block = {1}, .cluster = {2, 2});
    assert_refused(small, "give the lane cluster=4", .block = {1}, .cluster = {4});
    assert_refused(fussy, "as the kernel requires", .block = {1});
    assert_refused(whole, "NonPortableClusterSizeAllowed", .block = {1}, .cluster = {16});
    assert_refused(whole, "no lane of this GPU", .block = {1}, .cluster = {17});
    assert_refused(older, "no lane of this GPU", .block = {1}, .cluster = {2});
}

/* The numbers that follow these words in the last error, joined by `x`; 1 for the missing. */
static bool suggests(const char *words, unsigned sides[3]) {
    char *at = strstr(smlane_last_error(), words);
    if (!at)
        return false;
    at += strlen(words) - 1;
    for (int i = 0; i < 3; i++)
        sides[i] = i == 0 || *at == 'x' ? strtoul(at + 1, &at, 10) : 1;
    return true;
}

enum { SMEM, BLOCK, WHOLE_CLUSTERS, CLUSTER, RESIDENT };

static int follow_advice(smlane_shape *shape) {
    unsigned found[3];
    if (suggests("and can have ", found)) {
        shape->dynamic_smem = found[0];
        return SMEM;
    }
    if (suggests("the largest has ", shape->block))
        return BLOCK;
    if (suggests("one runs ", shape->cluster) || suggests(" runs ", shape->cluster))
        return CLUSTER;
    if (suggests("holds ", found)) {
        const unsigned height = shape->cluster[1] ? shape->cluster[1] : 1;
        memcpy(shape->grid, (unsigned[]){found[0] / height, height, 1}, sizeof shape->grid);
        return RESIDENT;
    }
    assert_contains(smlane_last_error(), " would");
    assert_true(suggests("x1: ", shape->grid));
    return WHOLE_CLUSTERS;
}

/* Whether a shape that has just followed that advice could have been larger. */
static bool has_room(const smlane_kernel *kernel, smlane_shape shape, int advice) {
    shape.dynamic_smem += advice == SMEM;
    shape.block[0] += advice == BLOCK;
    shape.cluster[0] += advice == CLUSTER;
    shape.grid[0] += advice == RESIDENT ? shape.cluster[0] + !shape.cluster[0] : 0;
    if (advice == CLUSTER)
        memset(shape.grid, 0, sizeof shape.grid);
    return advice != WHOLE_CLUSTERS && smlane_check_launch(kernel, &shape) == SMLANE_OK;
}

static smlane_shape random_shape(void) {
    smlane_shape shape = SMLANE_SHAPE(.dynamic_smem = random_smem());
    for (int i = 0; i < 2; i++) {
        shape.grid[i] = 1 + random_below(40);
        shape.block[i] = 1 + random_below(48);
        shape.cluster[i] = 1 + random_below(5);
    }
    if (random_below(2))
        memset(shape.cluster, 0, sizeof shape.cluster);
    shape.cooperative = random_below(2);
    return shape;
}

TEST(following_each_refusal_ends_in_the_largest_shape_that_passes) {
    static const char *const layouts[] = {"a=2", "a=8", "a=16:cluster=16", "a=rest,b=8", "a=rest"};
    unsigned followed[RESIDENT + 1] = {0};
    for (int round = 0; round < 20000; round++) {
        const smlane_kernel kernel =
            placed(random_kernel(), &h100, layouts[round % COUNT_OF(layouts)], 0);
        smlane_shape shape = random_shape();
        for (int steps = 0; smlane_check_launch(&kernel, &shape) != SMLANE_OK; steps++) {
            if (steps > 6) /* shared memory and the grid may each come up twice */
                fail_msg("the advice goes in circles: %s", smlane_last_error());
            const int advice = follow_advice(&shape);
            followed[advice]++;
            assert_false(has_room(&kernel, shape, advice));
        }
    }
    for (size_t i = 0; i < COUNT_OF(followed); i++)
        assert_true(followed[i] > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_barrier_for_the_whole_device_names_the_lanes_share),
        cmocka_unit_test(the_cause_is_named),
        cmocka_unit_test(following_each_refusal_ends_in_the_largest_shape_that_passes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
