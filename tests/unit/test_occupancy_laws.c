/* What holds for any kernel on any architecture. */
#include "kernels.h"

enum { ROUNDS = 20000 };

static unsigned random_threads(void) {
    return 1 + random_below(MOST_THREADS >> random_below(5));
}

TEST(asking_for_more_never_fits_more) {
    for (int round = 0; round < ROUNDS; round++) {
        const smlane_kernel kernel = random_kernel();
        const unsigned threads = random_threads();
        const size_t smem = random_smem();
        const unsigned blocks = blocks_of(&kernel, threads, smem);
        smlane_kernel greedier[] = {kernel, kernel, kernel};
        greedier[0].regs += random_below(256 - kernel.regs);
        greedier[1].barriers += random_below(17 - kernel.barriers);
        greedier[2].static_smem += random_smem();
        for (size_t i = 0; i < COUNT_OF(greedier); i++)
            assert_in_range(blocks_of(&greedier[i], threads, smem), 0, blocks);
        assert_in_range(blocks_of(&kernel, threads + random_threads(), smem), 0, blocks);
        assert_in_range(blocks_of(&kernel, threads, smem + random_smem()), 0, blocks);
    }
}

TEST(the_count_of_blocks_is_the_least_of_the_limits) {
    for (int round = 0; round < ROUNDS; round++) {
        const smlane_kernel kernel = random_kernel();
        const unsigned threads = random_threads();
        const smlane_shape shape = SMLANE_SHAPE(.block = {threads}, .dynamic_smem = random_smem());
        const smlane_fit fit = fit_of(&kernel, &shape);
        assert_int_equal(fit.blocks_per_sm, blocks_of(&kernel, threads, shape.dynamic_smem));
        assert_int_not_equal(fit.limited_by, 0);
        assert_in_range(fit.warps_per_sm, 0, fit.max_warps_per_sm);
        for (unsigned i = 0; i < SMLANE_LIMITS; i++) {
            assert_in_range(fit.blocks_per_sm, 0, fit.limits[i]);
            assert_int_equal(fit.limited_by >> i & 1, fit.limits[i] == fit.blocks_per_sm);
        }
        assert_int_equal(smlane_check_launch(&kernel, &shape),
                         fit.blocks_per_sm ? SMLANE_OK : SMLANE_UNSUPPORTED);
    }
}

TEST(available_shared_memory_is_exact) {
    for (int round = 0; round < ROUNDS; round++) {
        const smlane_kernel kernel = random_kernel();
        const unsigned threads = random_threads(), most = blocks_of(&kernel, threads, 0);
        const unsigned blocks = 1 + random_below(most + 1);
        size_t bytes = 0;
        assert_int_equal(smlane_available_smem(&kernel, threads, blocks, &bytes),
                         blocks > most ? SMLANE_BAD_ARGUMENT : SMLANE_OK);
        assert_true(blocks > most || blocks_of(&kernel, threads, bytes) >= blocks);
        assert_true(blocks_of(&kernel, threads, bytes + 1) < blocks);
    }
}

static size_t per_thread(unsigned threads, void *bytes) {
    return threads * *(size_t *)bytes;
}

static size_t smem_in(const smlane_block_search *search, unsigned threads) {
    return search->smem_for ? per_thread(threads, search->argument) : search->dynamic_smem;
}

/* Of the largest allowed and the multiples of a warp below it; 0 if none fits. */
static unsigned best_by_trying(const smlane_kernel *kernel, const smlane_block_search *search) {
    unsigned best = 0, most = 1;
    for (unsigned threads = 1; threads <= MOST_THREADS; threads++) {
        const bool is_last = threads == search->max_threads || threads == kernel->max_threads;
        if (threads % WARP && !is_last)
            continue;
        const unsigned resident = threads * blocks_of(kernel, threads, smem_in(search, threads));
        if (resident >= most) {
            most = resident;
            best = threads;
        }
        if (is_last)
            break;
    }
    return best;
}

TEST(the_best_block_is_the_largest_with_the_most_threads_resident) {
    for (int round = 0; round < ROUNDS; round++) {
        smlane_kernel kernel = random_kernel();
        size_t bytes = random_smem() / 256;
        smlane_block_search search =
            SMLANE_BLOCK_SEARCH(.dynamic_smem = random_smem(),
                                .smem_for = round % 2 ? per_thread : nullptr, .argument = &bytes);
        smlane_shape best = SMLANE_SHAPE();
        search.max_threads = random_below(2) ? random_threads() : 0;
        kernel.sms = 1 + random_below(132);
        const unsigned expected = best_by_trying(&kernel, &search);
        assert_int_equal(smlane_best_block(&kernel, &search, &best),
                         expected ? SMLANE_OK : SMLANE_UNSUPPORTED);
        assert_int_equal(best.block[0], expected);
        if (!expected)
            continue;
        assert_int_equal(best.dynamic_smem, smem_in(&search, expected));
        assert_int_equal(best.grid[0], fit_of(&kernel, &best).resident_blocks);
        best.cooperative = true;
        assert_ok(smlane_check_launch(&kernel, &best));
    }
}

/* Several of these are small again once they are cut to 32 bits, rounded up or multiplied. */
TEST(extreme_values_do_not_overflow) {
    static const size_t sizes[] = {INT32_MAX, UINT32_MAX, (size_t)1 << 32, SIZE_MAX - KIB,
                                   SIZE_MAX};
    static const unsigned blocks[][3] = {
        {UINT32_MAX}, {1U << 31, 2}, {65536, 65536, 1}, {UINT32_MAX, UINT32_MAX, 1}};
    const smlane_kernel kernel = placed(HOPPER(.regs = 255), &h100, "a=rest", 0);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_int_equal(blocks_of(&kernel, WARP, sizes[i]), 0);
        assert_int_equal(blocks_of(&HOPPER(.static_smem = sizes[i]), WARP, 2 * KIB), 0);
        assert_int_equal(
            blocks_of(&HOPPER(.limits_smem = true, .max_dynamic_smem = sizes[i]), WARP, 99 * KIB),
            2);
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        smlane_shape wide = SMLANE_SHAPE(), clustered = SMLANE_SHAPE(.block = {WARP});
        memcpy(wide.block, blocks[i], sizeof wide.block);
        memcpy(clustered.cluster, blocks[i], sizeof clustered.cluster);
        assert_int_equal(fit_of(&kernel, &wide).blocks_per_sm, 0);
        assert_int_equal(fit_of(&kernel, &clustered).resident_blocks, 0);
        assert_int_equal(smlane_check_launch(&kernel, &wide), SMLANE_UNSUPPORTED);
        assert_int_equal(smlane_check_launch(&kernel, &clustered), SMLANE_UNSUPPORTED);
    }
    const smlane_shape largest = SMLANE_SHAPE(.grid = {INT32_MAX, 65535, 65535}, .block = {256});
    const smlane_shape vast = SMLANE_SHAPE(.grid = {1U << 31, 1U << 31, 4}, .block = {256});
    assert_ok(smlane_check_launch(&kernel, &largest));
    assert_int_equal(fit_of(&kernel, &largest).waves,
                     ((uint64_t)INT32_MAX * 65535 * 65535 + 131) / 132);
    assert_true(fit_of(&kernel, &vast).waves >= UINT64_MAX / 132);
    assert_int_equal(
        fit_of(&HOPPER(.sms = UINT32_MAX), &SMLANE_SHAPE(.block = {1})).resident_blocks,
        (uint64_t)32 * UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asking_for_more_never_fits_more),
        cmocka_unit_test(the_count_of_blocks_is_the_least_of_the_limits),
        cmocka_unit_test(available_shared_memory_is_exact),
        cmocka_unit_test(the_best_block_is_the_largest_with_the_most_threads_resident),
        cmocka_unit_test(extreme_values_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
