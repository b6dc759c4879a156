#include "support.h"

/* The cuts as "size[cluster promised]": f has no co-scheduling, x is in groups of 16, and | comes
 * before the remainder. After "..." only the last cuts are given. */
static void assert_cuts(const char *layout, const char *cuts) {
    smlane_plan *plan = must_plan(&h100, layout);
    sml_writer out = SML_WRITER(1024);
    for (size_t i = 0; i < plan->count; i++) {
        const sml_piece piece = plan->pieces[i];
        const char *kind = piece.cluster == 2 ? "f" : "";
        sml_write(&out, "%s%s%u%s[%u]", i ? " " : "", piece.cluster ? "" : "| ", piece.sms,
                  piece.cluster == 16 ? "x" : kind, plan->lanes[piece.lane].max_cluster);
    }
    smlane_plan_destroy(plan);
    const char *last = cuts + strspn(cuts, ".");
    const size_t skipped =
        last != cuts && out.length > strlen(last) ? out.length - strlen(last) : 0;
    assert_string_equal(out.text + skipped, last);
}

/* Each comment gives the clusters of 8 and of 16 that an H100 ran in the last piece. */
TEST(promises_hold_on_the_measured_card) {
    assert_cuts("a=24,b=40,c=rest", "24[8] 40[8] | 68[8]");                      /* 7, 2 */
    assert_cuts("a=2,b=32,c=rest", "32[8] 2f[2] | 98[16]");                      /* 10, 4 */
    assert_cuts("a=2,b=rest", "2f[2] | 130[16]");                                /* 14, 7 */
    assert_cuts("a=10:cluster=2,b=rest", "10f[2] | 122[16]");                    /* 10, 3 */
    assert_cuts("a=32,b=rest", "32[8] | 100[16]");                               /* 11, 4 */
    assert_cuts("a=128,b=rest", "128[8] | 4[2]");                                /* 0, 0 */
    assert_cuts("a=120,b=rest", "120[8] | 12[2]");                               /* 0, 0 */
    assert_cuts("a=120,b=8", "8[8] 120[8]");                                     /* 14, 0 */
    assert_cuts("a=64,b=64", "64[8] 64[8]");                                     /* 7, 0 */
    assert_cuts(many_lanes(8, "16", ""), "... 16[8] 16[8]");                     /* 1, 0 */
    assert_cuts(many_lanes(14, "8", "z=16"), "... 8[8] 16[8]");                  /* 1, 0 */
    assert_cuts(many_lanes(10, "2", "z=rest"), "... 2f[2] | 112[8]");            /* 12, 6 */
    assert_cuts("a=100:cluster=2,b=rest:cluster=2", "100f[2] | 32[2]");          /* 0, 0 */
    assert_cuts("a=104,b=6,c=6,d=rest:cluster=2", "104[8] 6f[2] 6f[2] | 16[2]"); /* 0, 0 */
}

TEST(promises_of_sixteen_hold_on_the_measured_card) {
    assert_cuts("a=16:cluster=16,b=rest", "16x[16] | 116[16]"); /* 13, 6 */
    assert_cuts("a=24:cluster=16,b=rest", "24x[16] | 108[16]"); /* 9, 3 */
    assert_cuts("a=8,b=32:cluster=16,c=16:cluster=9,d=rest", "16x[16] 32x[16] 8[8] | 76[16]");
    assert_cuts(many_lanes(7, "16:cluster=16", "z=rest"), "... 16x[16] | 20[8]"); /* 1, 0 */
}

TEST(sixteens_are_cut_before_eights_can_break_them) {
    assert_cuts("a=64,b=16:cluster=16", "16x[16] 64[8]");
}

TEST(the_whole_device_is_the_remainder) {
    assert_cuts("a=132", "| 132[16]");
    assert_cuts("a=100%:cluster=2", "| 132[16]");
    assert_cuts("a=rest:cluster=16", "| 132[16]");
}

TEST(loose_sms_must_be_many_to_break_every_group) {
    assert_cuts("a=70:cluster=2,b=rest", "70f[2] | 62[8]");
    assert_cuts("a=72:cluster=2,b=rest", "72f[2] | 60[2]");
    assert_cuts("a=12:cluster=2,b=rest", "12f[2] | 120[16]");
    assert_cuts("a=14:cluster=2,b=rest", "14f[2] | 118[8]");
}

TEST(a_remainder_that_may_lose_its_groups_is_cut_in_its_turn) {
    assert_cuts("a=100:cluster=2,b=rest", "32[8] 100f[2]");
    assert_cuts("a=104,b=6,c=6,d=rest", "16[8] 104[8] 6f[2] 6f[2]");
    assert_cuts("a=112,b=2,c=2,d=rest", "16[8] 112[8] 2f[2] 2f[2]");
    assert_cuts("a=64,b=4,c=rest:cluster=16", "64x[16] 64[8] 4f[2]");
}

TEST(a_remainder_with_no_group_left_says_so_unless_it_asked_for_one) {
    assert_cuts(many_lanes(15, "8", "y=4,z=rest"), "... 8[8] 4f[2] | 8[2]");
    assert_contains(refusal(&h100, many_lanes(15, "8", "y=4,z=rest:cluster=8")), "lane `z`");
    assert_contains(refusal(&h100, "a=120,b=rest:cluster=4"), "`a=112`");
    assert_contains(refusal(&h100, "a=64,b=rest:cluster=16"), "`b=64`, or `cluster=8` on `b`");
}

TEST(there_are_only_so_many_groups) {
    assert_contains(refusal(&h100, many_lanes(16, "8", "")), "`l15=6`");
    assert_contains(refusal(&h100, many_lanes(8, "16:cluster=16", "")), "`cluster=8` on `l7`");
}

TEST(a_card_without_wide_groups_refuses_them) {
    smlane_device narrow = h100;
    narrow.clusters[3] = 0;
    assert_contains(refusal(&narrow, "a=16:cluster=16"), "clusters of 8 at most");
    smlane_plan *plan = must_plan(&narrow, "a=rest");
    assert_int_equal(plan->lanes[0].max_cluster, 8);
    smlane_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(promises_hold_on_the_measured_card),
        cmocka_unit_test(promises_of_sixteen_hold_on_the_measured_card),
        cmocka_unit_test(sixteens_are_cut_before_eights_can_break_them),
        cmocka_unit_test(the_whole_device_is_the_remainder),
        cmocka_unit_test(loose_sms_must_be_many_to_break_every_group),
        cmocka_unit_test(a_remainder_that_may_lose_its_groups_is_cut_in_its_turn),
        cmocka_unit_test(a_remainder_with_no_group_left_says_so_unless_it_asked_for_one),
        cmocka_unit_test(there_are_only_so_many_groups),
        cmocka_unit_test(a_card_without_wide_groups_refuses_them),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
