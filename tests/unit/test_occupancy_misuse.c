/* Bad arguments to the occupancy calls. */
#include "kernels.h"

#define assert_bad(call, words) assert_fails(call, SMLANE_BAD_ARGUMENT, words)

static const smlane_kernel good = {.size = sizeof good, .major = 9, .sms = 8};
static const smlane_shape shape = {.size = sizeof shape, .grid = {8}, .block = {WARP}};

static void assert_shape_calls_fail(const smlane_kernel *kernel, const smlane_shape *with,
                                    smlane_status status, const char *words) {
    smlane_fit fit = SMLANE_FIT(.waves = 7);
    unsigned size = 7;
    size_t count = 7;
    assert_fails(smlane_occupancy(kernel, with, &fit), status, words);
    assert_fails(smlane_largest_cluster(kernel, with, &size), status, words);
    assert_fails(smlane_wave_steps(kernel, with, nullptr, 0, &count), status, words);
    assert_fails(smlane_check_launch(kernel, with), status, words);
    assert_fails(smlane_launch(kernel, nullptr, with, nullptr), status, words);
    assert_true(fit.waves == 7 && size == 7 && count == 7);
}

static void assert_all_calls_fail(const smlane_kernel *kernel, smlane_status status,
                                  const char *words) {
    smlane_shape best = SMLANE_SHAPE();
    assert_fails(smlane_blocks_per_sm(kernel, 1, 0, 0, &(unsigned){0}), status, words);
    assert_fails(smlane_available_smem(kernel, 1, 1, &(size_t){0}), status, words);
    assert_fails(smlane_best_block(kernel, nullptr, &best), status, words);
    assert_shape_calls_fail(kernel, &shape, status, words);
}

TEST(every_call_checks_the_kernel) {
    assert_all_calls_fail(nullptr, SMLANE_BAD_ARGUMENT, "`kernel`");
    assert_all_calls_fail(&(smlane_kernel){.major = 9}, SMLANE_BAD_ARGUMENT, "SMLANE_KERNEL");
    assert_all_calls_fail(&SMLANE_KERNEL(.major = 6, .minor = 1), SMLANE_UNSUPPORTED, "sm_61");
    assert_all_calls_fail(&SMLANE_KERNEL(), SMLANE_UNSUPPORTED, " sm_90");
    assert_all_calls_fail(&HOPPER(.regs = 256), SMLANE_BAD_ARGUMENT, "255 registers");
    assert_all_calls_fail(&HOPPER(.barriers = 17), SMLANE_BAD_ARGUMENT, "16 barriers");
    assert_all_calls_fail(&HOPPER(.carveout = 50), SMLANE_BAD_ARGUMENT, "`has_carveout`");
    assert_all_calls_fail(&HOPPER(.has_carveout = true, .carveout = 101), SMLANE_BAD_ARGUMENT,
                          "0 to 100");
}

TEST(every_call_checks_the_shape) {
    assert_shape_calls_fail(&good, nullptr, SMLANE_BAD_ARGUMENT, "`shape`");
    assert_shape_calls_fail(&good, &(smlane_shape){.block = {1}}, SMLANE_BAD_ARGUMENT,
                            "SMLANE_SHAPE");
    assert_shape_calls_fail(&good, &SMLANE_SHAPE(.grid = {1}), SMLANE_BAD_ARGUMENT, "`block`");
    assert_shape_calls_fail(&HOPPER(.cluster = {2, 2}), &SMLANE_SHAPE(.block = {1}, .cluster = {4}),
                            SMLANE_BAD_ARGUMENT, "requires clusters of 2x2x1");
}

TEST(outputs_are_needed) {
    assert_bad(smlane_occupancy(&good, &shape, nullptr), "`fit`");
    assert_bad(smlane_occupancy(&good, &shape, &(smlane_fit){0}), "SMLANE_FIT");
    assert_bad(smlane_blocks_per_sm(&good, 1, 0, 0, nullptr), "`blocks`");
    assert_bad(smlane_available_smem(&good, 1, 1, nullptr), "`bytes`");
    assert_bad(smlane_largest_cluster(&good, &shape, nullptr), "`size`");
    assert_bad(smlane_best_block(&good, nullptr, nullptr), "`shape`");
    assert_bad(smlane_best_block(&good, nullptr, &(smlane_shape){0}), "SMLANE_SHAPE");
    assert_bad(smlane_wave_steps(&good, &shape, nullptr, 0, nullptr), "`count`");
    assert_bad(smlane_wave_steps(&good, &shape, nullptr, 1, &(size_t){0}), "`steps`");
}

TEST(questions_without_an_answer_say_what_is_missing) {
    const smlane_shape clustered = SMLANE_SHAPE(.block = {1}, .cluster = {2});
    smlane_shape best = SMLANE_SHAPE();
    unsigned blocks;
    size_t number;
    assert_bad(smlane_blocks_per_sm(&good, 0, 0, 0, &blocks), "at least 1 thread");
    assert_bad(smlane_blocks_per_sm(&good, 1, 0, 2, &blocks), "SMLANE_NO_CACHING_OVERRIDE");
    assert_bad(smlane_available_smem(&good, 1024, 3, &number), "up to 2 blocks");
    assert_bad(smlane_available_smem(&good, 1024, 0, &number), "1 or more");
    assert_bad(smlane_best_block(&good, &(smlane_block_search){0}, &best), "SMLANE_BLOCK_SEARCH");
    assert_fails(smlane_best_block(&good, &SMLANE_BLOCK_SEARCH(.dynamic_smem = 228 * KIB), &best),
                 SMLANE_UNSUPPORTED, "232448");
    assert_bad(smlane_occupancy(&good, &clustered, &SMLANE_FIT()), "profile");
    assert_bad(smlane_wave_steps(&good, &clustered, nullptr, 0, &number), "`grid`");
    assert_bad(smlane_wave_steps(&HOPPER(), &shape, nullptr, 0, &number), "`sms`");
    assert_bad(smlane_wave_steps(&HOPPER(.sms = UINT32_MAX), &shape, nullptr, 0, &number), "`sms`");
    assert_bad(smlane_launch(&good, nullptr, &shape, nullptr), "smlane_read_kernel()");
    assert_string_equal(smlane_limit_name(SMLANE_LIMITS), "unknown");
}

TEST(placing_needs_a_lane_of_the_plan) {
    smlane_plan *plan = must_plan(&h100, "a=8,b=rest");
    smlane_kernel kernel = good;
    assert_bad(smlane_plan_place(plan, 2, &kernel), "the layout has 2");
    assert_bad(smlane_plan_place(nullptr, 0, &kernel), "`plan`");
    assert_bad(smlane_plan_place(plan, 0, nullptr), "`kernel`");
    assert_bad(smlane_plan_place(plan, 0, &(smlane_kernel){0}), "SMLANE_KERNEL");
    assert_int_equal(kernel.device_sms, 0);
    smlane_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_checks_the_kernel),
        cmocka_unit_test(every_call_checks_the_shape),
        cmocka_unit_test(outputs_are_needed),
        cmocka_unit_test(questions_without_an_answer_say_what_is_missing),
        cmocka_unit_test(placing_needs_a_lane_of_the_plan),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
