/* Plans for lanes that share SMs: all the time, or by lending. */
#include "support.h"

/* The lanes' names in the order of their cuts, with the joined ones in brackets. */
static const char *cuts_of(const char *layout) {
    static char text[64];
    sml_writer out = {text, sizeof text, 0};
    smlane_plan *plan = must_plan(&h100, layout);
    for (size_t i = 0, end = 0; i < plan->count; i++) {
        const sml_piece *piece = &plan->pieces[i];
        end = piece->joined ? i + piece->joined : end;
        sml_write(&out, "%s%s%s", piece->joined ? "[" : "", plan->names[piece->lane],
                  end == i + 1 ? "]" : "");
    }
    smlane_plan_destroy(plan);
    return text;
}

TEST(lanes_that_stay_apart_are_cut_first_and_floors_before_full_lenders) {
    assert_string_equal(cuts_of("a=32,b=16,c=rest"), "bac");
    assert_string_equal(cuts_of("a=16:floor=0,b=32,c=rest:borrow=yes"), "bac");
    assert_string_equal(cuts_of("a=rest:borrow=yes,b=8:floor=0,c=32:floor=8,d=2"), "dcba");
}

TEST(a_borrower_that_is_not_the_rest_is_joined_with_its_lenders) {
    assert_string_equal(cuts_of("a=16:borrow=yes,b=32:floor=0,c=rest"), "[ba]c");
    assert_string_equal(cuts_of("a=16:borrow=yes,b=32:floor=0,c=8,d=rest"), "c[ba]d");
    assert_string_equal(cuts_of("a=48:borrow=yes,b=rest:floor=0"), "ab");
}

TEST(two_borrowers_lie_on_both_sides_of_their_lender) {
    assert_string_equal(cuts_of("a=32:floor=0,b=16:borrow=yes,c=rest:borrow=yes"), "[ba]c");
}

TEST(a_period_is_the_deadline_unless_one_is_given) {
    smlane_plan *plan = must_plan(&h100, "a=2:period=10ms,b=2:period=10ms:deadline=1ms");
    assert_int_equal(smlane_plan_lane(plan, 0)->deadline_ns, 10000000);
    assert_int_equal(smlane_plan_lane(plan, 1)->deadline_ns, 1000000);
    smlane_plan_destroy(plan);
}

TEST(shared_lanes_all_have_the_whole_device) {
    smlane_plan *plan = must_plan(&h100, "a=shared:priority=high,b=SHARED");
    for (size_t i = 0; i < 2; i++) {
        const smlane_grant *lane = smlane_plan_lane(plan, i);
        assert_true(lane->shared && lane->sms == 132 && lane->max_cluster == 16);
    }
    assert_int_equal(smlane_plan_lane(plan, 0)->priority, SMLANE_PRIORITY_HIGH);
    smlane_plan_destroy(plan);
    assert_string_equal(sizes_of(&a100, "a=shared,b=shared,c=shared"), "108 108 108");
}

TEST(shared_goes_with_no_size_and_no_lending) {
    assert_contains(refusal(&h100, "a=shared,b=2"), "every lane must be");
    assert_contains(refusal(&h100, "a=rest,b=shared"), "every lane must be");
    assert_contains(refusal(&h100, "a=shared:floor=0,b=shared"), "nothing to lend");
    assert_contains(refusal(&h100, "a=shared,b=shared:borrow=yes"), "nothing to lend");
    assert_contains(refusal(&a100, "a=shared:cluster=8"), "cluster");
    assert_contains(refusal(&h100, "a=shard"), "shared");
}

TEST(a_spec_can_be_shared) {
    char text[SMLANE_MAX_LAYOUT + 1];
    smlane_spec spec = SMLANE_SPEC(.name = "a", .shared = true);
    assert_int_equal(smlane_compose(&spec, 1, text), SMLANE_OK);
    assert_string_equal(text, "a=shared");
    spec.sms = 2;
    assert_int_not_equal(smlane_compose(&spec, 1, text), SMLANE_OK);
    assert_contains(smlane_last_error(), "exactly one");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_that_stay_apart_are_cut_first_and_floors_before_full_lenders),
        cmocka_unit_test(a_borrower_that_is_not_the_rest_is_joined_with_its_lenders),
        cmocka_unit_test(two_borrowers_lie_on_both_sides_of_their_lender),
        cmocka_unit_test(a_period_is_the_deadline_unless_one_is_given),
        cmocka_unit_test(shared_lanes_all_have_the_whole_device),
        cmocka_unit_test(shared_goes_with_no_size_and_no_lending),
        cmocka_unit_test(a_spec_can_be_shared),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
