#include "support.h"

#define assert_sizes(device, layout, sizes) assert_string_equal(sizes_of(&(device), layout), sizes)

TEST(built_in_hopper_profiles_give_the_documented_sizes) {
    for (unsigned i = 0; smlane_profile_name(i); i++) {
        smlane_device card = SMLANE_DEVICE();
        assert_int_equal(smlane_profile(smlane_profile_name(i), &card), SMLANE_OK);
        if (card.major != 9 || card.sms != 132)
            continue;
        assert_sizes(card, "a=2,b=rest", "2 130");
        assert_sizes(card, "a=24,b=40,c=rest", "24 40 68");
        assert_sizes(card, "a=2,b=32,c=rest", "2 32 98");
        assert_sizes(card, "a=10:cluster=2,b=rest", "10 122");
    }
}

TEST(profiles_are_found_by_name_in_any_case) {
    smlane_device card = SMLANE_DEVICE();
    assert_int_equal(smlane_profile("H100-SXM", &card), SMLANE_OK);
    assert_int_equal(card.size, sizeof card);
    assert_contains(card.name, "H100");
    assert_int_equal(card.major * 10 + card.minor, 90);
    assert_int_equal(card.sms, 132);
    assert_int_equal(card.clusters[0], 66);
    assert_true(card.driver >= 13000);
    assert_int_equal(smlane_profile("h100", &card), SMLANE_NO_DEVICE);
    assert_contains(smlane_last_error(), "h100-sxm");
    assert_int_equal(smlane_profile(nullptr, &card), SMLANE_BAD_ARGUMENT);
    assert_null(smlane_profile_name(UINT32_MAX));
}

TEST(counts_round_up) {
    assert_sizes(h100, "a=1,b=3,c=6,d=7,e=9,f=17", "2 4 6 8 16 24");
    assert_sizes(h100, "a=128", "128");
    assert_sizes(h100, "a=129", "132");
    assert_sizes(h100, "a=130", "132");
    assert_sizes(h100, "a=132", "132");
}

TEST(percentages_round_down) {
    assert_sizes(h100, "a=25%,b=12.5%,c=2%", "32 16 2");
    assert_sizes(h100, "a=6%", "6");
    assert_sizes(h100, "a=6.1%", "8");
    assert_sizes(h100, "a=50%,b=50%", "64 64");
    assert_sizes(h100, "a=99%", "128");
    assert_sizes(h100, "a=99.9999999999999%", "128");
    assert_sizes(h100, "a=100%", "132");
}

TEST(a_percentage_that_comes_out_whole_is_not_lost_to_binary_error) {
    smlane_device hundred = a100;
    hundred.sms = 100;
    assert_sizes(hundred, "a=58%,b=28%,c=14%", "58 28 14");
}

TEST(small_clusters_give_steps_of_two) {
    assert_sizes(h100, "a=9:cluster=2,b=11:cluster=1,c=10%:cluster=2", "10 12 12");
    assert_sizes(h100, "a=130:cluster=2,b=2", "130 2");
    assert_sizes(h100, "a=99%:cluster=2", "130");
}

TEST(a_lane_grows_for_its_cluster) {
    assert_sizes(h100, "a=2:cluster=3,b=2:cluster=8,c=1%:cluster=4", "8 8 8");
    assert_sizes(h100, "a=2:cluster=9,b=17:cluster=16,c=10%:cluster=16", "16 24 16");
}

TEST(rest_takes_all_that_is_left_from_any_position) {
    assert_sizes(h100, "a=rest", "132");
    assert_sizes(h100, "a=rest,b=2,c=25%", "98 2 32");
    assert_sizes(h100, "a=128,b=rest,c=2", "128 2 2");
    assert_contains(refusal(&h100, "a=128,b=4,c=rest"), "`c` needs at least 2");
    assert_contains(refusal(&h100, "a=128,b=rest:cluster=8"), "`b` needs at least 8");
}

TEST(cards_before_hopper_go_in_pairs_and_run_no_clusters) {
    assert_sizes(a100, "a=9,b=25%,c=rest:cluster=1", "10 26 72");
    smlane_plan *plan = must_plan(&a100, "a=16,b=rest");
    assert_int_equal(plan->lanes[0].max_cluster, 1);
    assert_int_equal(plan->lanes[1].max_cluster, 1);
    assert_int_equal(plan->pieces[0].cluster, 2);
    smlane_plan_destroy(plan);
    assert_contains(refusal(&a100, "a=16:cluster=2"), "runs no clusters");
    assert_contains(smlane_last_error(), "`cluster=1` on `a`");
}

TEST(an_odd_sm_goes_to_the_rest_or_the_whole) {
    smlane_device odd = a100;
    odd.sms = 15;
    assert_sizes(odd, "a=4,b=rest", "4 11");
    assert_sizes(odd, "a=15", "15");
    assert_sizes(odd, "a=100%", "15");
}

TEST(the_driver_changes_nothing) {
    smlane_device newer = h100;
    newer.driver = 13020;
    newer.structured_split = newer.balanced_queues = true;
    assert_sizes(newer, "a=10,b=2,c=30%,d=rest", "16 2 32 82");
    assert_sizes(h100, "a=10,b=2,c=30%,d=rest", "16 2 32 82");
}

TEST(a_device_that_cannot_exist_is_a_bad_argument) {
    smlane_device empty = SMLANE_DEVICE(), unsized = h100, crowded = h100;
    unsized.size = 0;
    crowded.clusters[3] = 8;
    const smlane_device devices[] = {empty, unsized, crowded};
    smlane_plan *plan = nullptr;
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        assert_int_equal(smlane_plan_create(&devices[i], "a=2", &plan), SMLANE_BAD_ARGUMENT);
        assert_int_equal(smlane_plan_create(&devices[i], "a=", &plan), SMLANE_BAD_LAYOUT);
    }
    assert_int_equal(smlane_plan_create(nullptr, "a=2", &plan), SMLANE_BAD_ARGUMENT);
    assert_int_equal(smlane_plan_create(nullptr, "a=", &plan), SMLANE_BAD_LAYOUT);
    assert_null(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_hopper_profiles_give_the_documented_sizes),
        cmocka_unit_test(profiles_are_found_by_name_in_any_case),
        cmocka_unit_test(counts_round_up),
        cmocka_unit_test(percentages_round_down),
        cmocka_unit_test(a_percentage_that_comes_out_whole_is_not_lost_to_binary_error),
        cmocka_unit_test(small_clusters_give_steps_of_two),
        cmocka_unit_test(a_lane_grows_for_its_cluster),
        cmocka_unit_test(rest_takes_all_that_is_left_from_any_position),
        cmocka_unit_test(cards_before_hopper_go_in_pairs_and_run_no_clusters),
        cmocka_unit_test(an_odd_sm_goes_to_the_rest_or_the_whole),
        cmocka_unit_test(the_driver_changes_nothing),
        cmocka_unit_test(a_device_that_cannot_exist_is_a_bad_argument),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
