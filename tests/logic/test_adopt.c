/* Lanes on green contexts that were made elsewhere. */
#include "workload.h"

#define TWO_SPECS                                                                                  \
    ((smlane_spec[]){SMLANE_SPEC(.name = "left", .priority = SMLANE_PRIORITY_HIGH),                \
                     SMLANE_SPEC(.name = "right")})

static void adopted_contexts_work_as_lanes(void **state) {
    (void)state;
    CUgreenCtx greens[2];
    smlane_gpu *gpu = nullptr;
    workload work = {0};
    make_greens(0, 24, greens, 2);
    assert_ok(smlane_adopt(greens, TWO_SPECS, 2, &gpu));
    smlane_lane *right = smlane_find(gpu, "right");
    assert_ptr_equal(smlane_green_context(right), greens[1]);
    assert_int_equal(smlane_lane_grant(right)->max_cluster, 8);
    assert_int_equal(smlane_lane_grant(smlane_find(gpu, "left"))->priority, SMLANE_PRIORITY_HIGH);
    assert_lanes_apart(gpu);
    assert_call(make_job(right, INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &work), 7);
    assert_int_equal(work.sms, 24);
    assert_ok(smlane_close(gpu));
    assert_int_equal(fake_created(FAKE_GREEN_CONTEXT), 2);
}

static void adopt_once(void) {
    CUgreenCtx greens[2];
    smlane_gpu *gpu = nullptr;
    make_greens(0, 8, greens, 2);
    assert_ok(smlane_adopt(greens, TWO_SPECS, 2, &gpu));
    next_stream(smlane_find(gpu, "left"));
    assert_ok(smlane_close(gpu));
    assert_cu(cuGreenCtxDestroy(greens[0]));
    assert_cu(cuGreenCtxDestroy(greens[1]));
}

static void closing_leaves_nothing_in_the_owners_contexts(void **state) {
    (void)state;
    adopt_once();
    const census live = take_census(fake_live);
    adopt_once();
    assert_same_census(take_census(fake_live), live);
}

static void contexts_of_two_splits_overlap_and_are_refused(void **state) {
    (void)state;
    CUgreenCtx greens[2];
    smlane_gpu *gpu = nullptr;
    make_greens(0, 24, &greens[0], 1);
    make_greens(0, 40, &greens[1], 1);
    assert_fails(smlane_adopt(greens, TWO_SPECS, 2, &gpu), SMLANE_BAD_LAYOUT,
                 "\"left\" and \"right\" share SM");
    greens[1] = greens[0];
    assert_fails(smlane_adopt(greens, TWO_SPECS, 2, &gpu), SMLANE_BAD_LAYOUT, "share SM");
    assert_null(gpu);
    assert_ok(smlane_adopt(greens, TWO_SPECS, 1, &gpu));
    assert_ok(smlane_close(gpu));
}

static void a_cluster_that_the_context_cannot_run_is_refused(void **state) {
    (void)state;
    CUgreenCtx green;
    smlane_gpu *gpu = nullptr;
    make_greens(0, 32, &green, 1);
    assert_fails(smlane_adopt(&green, &SMLANE_SPEC(.name = "a", .cluster = 16), 1, &gpu),
                 SMLANE_BAD_LAYOUT, "run 8 at most");
}

static void adopting_and_opening_exclude_each_other(void **state) {
    (void)state;
    CUgreenCtx green;
    smlane_gpu *gpu = open_layout("opened=2,b=rest"), *other = nullptr;
    make_greens(0, 8, &green, 1);
    assert_fails(smlane_adopt(&green, TWO_SPECS, 1, &other), SMLANE_BUSY, "opened=2");
    assert_ok(smlane_close(gpu));
    assert_ok(smlane_adopt(&green, TWO_SPECS, 1, &gpu));
    assert_fails(smlane_open(0, "a=rest", &other), SMLANE_BUSY, "left (adopted)");
    assert_ok(smlane_close(gpu));
}

static void contexts_bring_their_device_and_must_agree_on_it(void **state) {
    (void)state;
    CUgreenCtx greens[2];
    smlane_gpu *gpu = nullptr;
    use_two_devices();
    make_greens(1, 8, &greens[0], 1);
    make_greens(0, 8, &greens[1], 1);
    assert_fails(smlane_adopt(greens, TWO_SPECS, 2, &gpu), SMLANE_BAD_ARGUMENT,
                 "different devices");
    assert_ok(smlane_adopt(greens, TWO_SPECS, 1, &gpu));
    assert_int_equal(smlane_lane_grant(smlane_whole(gpu))->sms, 60);
    assert_ok(smlane_close(gpu));
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    CUgreenCtx greens[2] = {0};
    smlane_gpu *gpu = nullptr;
    make_greens(0, 8, greens, 1);
    assert_fails(smlane_adopt(greens, TWO_SPECS, 2, &gpu), SMLANE_BAD_ARGUMENT, "NULL");
    assert_fails(smlane_adopt(nullptr, TWO_SPECS, 1, &gpu), SMLANE_BAD_ARGUMENT, "contexts");
    assert_fails(smlane_adopt(greens, nullptr, 1, &gpu), SMLANE_BAD_ARGUMENT, "specs");
    assert_fails(smlane_adopt(greens, TWO_SPECS, 1, nullptr), SMLANE_BAD_ARGUMENT, "gpu");
    assert_fails(smlane_adopt(greens, TWO_SPECS, 0, &gpu), SMLANE_BAD_ARGUMENT, "1 to 64");
    assert_fails(smlane_adopt(greens, TWO_SPECS, 65, &gpu), SMLANE_BAD_ARGUMENT, "1 to 64");
    assert_fails(smlane_adopt(greens, &SMLANE_SPEC(.name = "sized", .sms = 8), 1, &gpu),
                 SMLANE_BAD_LAYOUT, "sized");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adopted_contexts_work_as_lanes),
        cmocka_unit_test(closing_leaves_nothing_in_the_owners_contexts),
        cmocka_unit_test(contexts_of_two_splits_overlap_and_are_refused),
        cmocka_unit_test(a_cluster_that_the_context_cannot_run_is_refused),
        cmocka_unit_test(adopting_and_opening_exclude_each_other),
        cmocka_unit_test(contexts_bring_their_device_and_must_agree_on_it),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return RUN_TESTS(tests, arguments);
}
