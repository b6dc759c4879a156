/* The only libcuda.so.1 that the library can find is unusable. */
#include "harness.h"

#define NEEDED "CUDA 13.0 or newer"

static void opening_names_the_version_needed(void **state) {
    (void)state;
    smlane_gpu *gpu = nullptr;
    for (int attempt = 0; attempt < 2; attempt++)
        assert_status(smlane_open(0, "a=2,b=rest", &gpu), SMLANE_NO_DRIVER, NEEDED);
    assert_null(gpu);
}

static void so_does_all_else_that_needs_a_driver(void **state) {
    (void)state;
    int count = -1;
    smlane_gpu *gpu = nullptr;
    struct CUgreenCtx_st *context = (void *)&count;
    assert_status(smlane_device_count(&count), SMLANE_NO_DRIVER, NEEDED);
    assert_int_equal(count, -1);
    assert_status(smlane_device_describe(0, &SMLANE_DEVICE()), SMLANE_NO_DRIVER, NEEDED);
    assert_status(smlane_adopt(&context, &SMLANE_SPEC(.name = "a"), 1, &gpu), SMLANE_NO_DRIVER,
                  NEEDED);
}

static void bad_text_is_reported_first(void **state) {
    (void)state;
    smlane_gpu *gpu = nullptr;
    assert_status(smlane_open(0, "a=2:prority=high", &gpu), SMLANE_BAD_LAYOUT, "priority");
}

static void a_profile_can_still_be_planned(void **state) {
    (void)state;
    smlane_device device = SMLANE_DEVICE();
    smlane_plan *plan = nullptr;
    assert_status(smlane_profile("h100-sxm", &device), SMLANE_OK, nullptr);
    assert_status(smlane_plan_create(&device, "a=2,b=rest", &plan), SMLANE_OK, nullptr);
    assert_int_equal(smlane_plan_lane(plan, 1)->sms, 130);
    smlane_plan_destroy(plan);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_names_the_version_needed),
        cmocka_unit_test(so_does_all_else_that_needs_a_driver),
        cmocka_unit_test(bad_text_is_reported_first),
        cmocka_unit_test(a_profile_can_still_be_planned),
    };
    return run_isolated(tests, COUNT_OF(tests), nullptr, arguments);
}
