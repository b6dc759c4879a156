/* Shared lanes all have every SM, and differ only in their streams. */
#include "runners.h"

#define SHARED "a=shared:priority=high,b=shared"

static void each_lane_reaches_every_sm(void **state) {
    open_layout(SHARED);
    for (size_t i = 0; i < 2; i++) {
        const runner marker = make_marker(smlane_lane_at(gpu, i), case_of(state), false);
        assert_true(smlane_lane_grant(marker.lane)->shared);
        assert_int_equal(smlane_lane_grant(marker.lane)->sms, card.sms);
        assert_int_equal(reach_of(&marker).count, card.sms);
    }
}

static void one_lane_does_not_wait_for_the_other(void **state) {
    open_layout(SHARED);
    const runner marker = make_marker(lane("a"), case_of(state), false);
    hold_stream(smlane_stream(lane("b")));
    assert_true(reach_of(&marker).count > 0);
    assert_still_held(smlane_stream(lane("b")), "the other lane's work");
}

static void priorities_hold_and_sizes_stay(void **state) {
    (void)state;
    int high;
    int normal;
    open_layout(SHARED);
    assert_refused(smlane_resize(gpu, "a=8,b=rest"), SMLANE_UNSUPPORTED, "shared");
    assert_cuda(cudaStreamGetPriority(smlane_stream(lane("a")), &high));
    assert_cuda(cudaStreamGetPriority(smlane_stream(lane("b")), &normal));
    assert_true(high < normal);
}

int main(void) {
    const struct CMUnitTest tests[] = {FORM_CASES(each_lane_reaches_every_sm),
                                       FORM_CASES(one_lane_does_not_wait_for_the_other),
                                       GPU_TEST(priorities_hold_and_sizes_stay)};
    start_gpu();
    alarm(ALARM_SECONDS);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
