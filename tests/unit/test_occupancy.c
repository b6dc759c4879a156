/* Known answers for one SM. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static size_t available(const smlane_kernel *kernel, unsigned threads, unsigned blocks) {
    size_t bytes = 0;
    assert_ok(smlane_available_smem(kernel, threads, blocks, &bytes));
    return bytes;
}

static void assert_recorded_answer(char *row) {
    enum { REGS, STATIC_SMEM, DYNAMIC_SMEM, BLOCK, BLOCKS, COLUMNS };
    unsigned values[COLUMNS], with_flag = 0;
    char *at = row;
    for (int i = 0; i < COLUMNS; i++, at++)
        values[i] = strtoul(at, &at, 10);
    const smlane_kernel kernel = HOPPER(.regs = values[REGS], .static_smem = values[STATIC_SMEM]);
    const unsigned blocks = blocks_of(&kernel, values[BLOCK], values[DYNAMIC_SMEM]);
    assert_ok(smlane_blocks_per_sm(&kernel, values[BLOCK], values[DYNAMIC_SMEM],
                                   SMLANE_NO_CACHING_OVERRIDE, &with_flag));
    if (blocks != values[BLOCKS] || with_flag != blocks)
        fail_msg("%u blocks, and %u with the flag, for %s", blocks, with_flag, row);
}

TEST(every_recorded_answer_of_the_driver_is_given) {
    FILE *file = fopen(DATA "/occupancy-sm90.csv", "r");
    char row[128];
    unsigned rows = 0;
    assert_non_null(file);
    assert_string_equal(fgets(row, sizeof row, file),
                        "regs,static_smem,dynamic_smem,block,blocks_per_sm\n");
    for (; fgets(row, sizeof row, file); rows++)
        assert_recorded_answer(row);
    fclose(file);
    assert_int_equal(rows, 350);
}

TEST(every_architecture_has_its_limits) {
    for (const architecture *on = architectures; on < architectures + ARCHITECTURES; on++) {
        smlane_kernel kernel = SMLANE_KERNEL(.major = on->major, .minor = on->minor, .regs = 16);
        const size_t reserved = on->major >= 8 ? KIB : 0, most = on->block_smem_kib * KIB;
        assert_int_equal(blocks_of(&kernel, WARP, 0), on->blocks);
        assert_int_equal(blocks_of(&kernel, 4 * WARP, 0), on->warps / 4);
        assert_int_equal(fit_of(&kernel, &SMLANE_SHAPE(.block = {1})).max_warps_per_sm, on->warps);
        assert_int_equal(available(&kernel, WARP, 1), most);
        assert_int_equal(available(&kernel, WARP, 2), (most - reserved) / 2);
        kernel.static_smem = 4096;
        assert_int_equal(available(&kernel, WARP, 1), most - 4096);
        kernel.regs = 128;
        assert_int_equal(blocks_of(&kernel, 256, 0), 2);
        assert_int_equal(blocks_of(&kernel, 513, 0), 0);
    }
}

TEST(two_blocks_on_hopper_have_115712_bytes_each) {
    assert_int_equal(available(&HOPPER(.regs = 32), 256, 2), 115712);
    assert_int_equal(blocks_of(&HOPPER(.regs = 32), 256, 116736), 1);
}

static void assert_limited(smlane_kernel kernel, unsigned threads, size_t smem, unsigned blocks,
                           const char *limit) {
    const smlane_fit fit = fit_of(&kernel, &SMLANE_SHAPE(.block = {threads}, .dynamic_smem = smem));
    assert_int_equal(fit.blocks_per_sm, blocks);
    assert_int_equal(__builtin_popcount(fit.limited_by), 1);
    assert_string_equal(smlane_limit_name(__builtin_ctz(fit.limited_by)), limit);
}

TEST(the_limit_is_named) {
    assert_limited(HOPPER(.regs = 16), 1024, 0, 2, "warps");
    assert_limited(HOPPER(.regs = 16), 1025, 0, 0, "warps");
    assert_limited(HOPPER(.regs = 33), 256, 0, 6, "registers");
    assert_limited(HOPPER(.regs = 255, .max_threads = 256), 512, 0, 0, "registers");
    assert_limited(HOPPER(.static_smem = 48 * KIB), 128, 0, 4, "shared memory");
    assert_limited(HOPPER(.limits_smem = true, .max_dynamic_smem = 9), 128, 10, 0, "shared memory");
    assert_limited(HOPPER(.regs = 16), 32, 0, 32, "blocks");
    assert_limited(HOPPER(.barriers = 16), 32, 0, 4, "barriers");
    assert_limited(HOPPER(.max_blocks = 5), 32, 0, 5, "barriers");
    assert_limited(HOPPER(.max_threads = 128), 129, 0, 0, "launch bounds");
}

TEST(a_carveout_rounds_up_and_gives_way_to_one_block) {
    assert_int_equal(blocks_of(&HOPPER(.has_carveout = true, .carveout = 50), 32, 15 * KIB), 8);
    assert_int_equal(blocks_of(&HOPPER(.has_carveout = true, .carveout = 100), 32, 15 * KIB), 14);
    assert_int_equal(blocks_of(&HOPPER(.has_carveout = true), 32, 200 * KIB), 1);
    assert_int_equal(available(&HOPPER(.has_carveout = true, .carveout = 25), 32, 2), 31 * KIB);
}

TEST(opting_in_is_needed_past_48_kib_in_all) {
    const smlane_kernel kernel = HOPPER(.static_smem = 8 * KIB);
    smlane_shape shape = SMLANE_SHAPE(.block = {WARP}, .dynamic_smem = 40 * KIB);
    assert_false(fit_of(&kernel, &shape).needs_opt_in);
    shape.dynamic_smem++;
    assert_true(fit_of(&kernel, &shape).needs_opt_in);
}

TEST(a_block_takes_whole_warps) {
    const smlane_fit fit = fit_of(&HOPPER(.regs = 64), &SMLANE_SHAPE(.block = {5, 5, 4}));
    assert_int_equal(fit.blocks_per_sm, 8);
    assert_int_equal(fit.warps_per_sm, 32);
    assert_true(fit.occupancy == 0.5);
    assert_int_equal(fit.resident_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_answer_of_the_driver_is_given),
        cmocka_unit_test(every_architecture_has_its_limits),
        cmocka_unit_test(two_blocks_on_hopper_have_115712_bytes_each),
        cmocka_unit_test(the_limit_is_named),
        cmocka_unit_test(a_carveout_rounds_up_and_gives_way_to_one_block),
        cmocka_unit_test(opting_in_is_needed_past_48_kib_in_all),
        cmocka_unit_test(a_block_takes_whole_warps),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
