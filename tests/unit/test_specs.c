#include <math.h>

#include "support.h"

static char text[SMLANE_MAX_LAYOUT + 1];

static void assert_refused(smlane_spec spec, const char *message) {
    const smlane_spec specs[] = {SMLANE_SPEC(.name = "first", .rest = true), spec};
    text[0] = '!';
    assert_int_equal(smlane_compose(specs, 2, text), SMLANE_BAD_LAYOUT);
    assert_contains(smlane_last_error(), message);
    assert_int_equal(text[0], '!');
}

TEST(specs_become_the_text_that_a_person_would_write) {
    const smlane_spec specs[] = {
        SMLANE_SPEC(.name = "a", .sms = 2, .priority = SMLANE_PRIORITY_HIGH, .cluster = 2,
                    .streams = 3, .wait = SMLANE_WAIT_SPIN),
        SMLANE_SPEC(.name = "b", .percent = 12.05, .lends = true, .period_ns = 2500000),
        SMLANE_SPEC(.name = "c", .percent = 10, .period_ns = 10000000),
        SMLANE_SPEC(.name = "d", .rest = true, .priority = SMLANE_PRIORITY_LOW, .borrows = true)};
    assert_int_equal(smlane_compose(specs, COUNT_OF(specs), text), SMLANE_OK);
    assert_string_equal(text, "a=2:priority=high:cluster=2:streams=3:wait=spin,"
                              "b=12.05%:floor=0:period=2500us,c=10%:period=10ms,"
                              "d=rest:priority=low:borrow=yes");
}

TEST(limits_are_written_in_the_largest_unit_that_is_exact) {
    const smlane_spec specs[] = {
        SMLANE_SPEC(.name = "a", .sms = 2, .wait = SMLANE_WAIT_POLL, .poll_ns = 250000,
                    .deadline_ns = 2000000000, .memory_cap = 3 << 29),
        SMLANE_SPEC(.name = "b", .sms = 2, .wait = SMLANE_WAIT_ADAPTIVE, .memory_cap = 2000000000),
        SMLANE_SPEC(.name = "c", .sms = 2, .deadline_ns = 1001, .memory_cap = 1025)};
    assert_int_equal(smlane_compose(specs, COUNT_OF(specs), text), SMLANE_OK);
    assert_string_equal(text, "a=2:wait=poll:poll-every=250us:deadline=2s:memory-cap=1536MiB,"
                              "b=2:memory-cap=2GB,c=2:deadline=1001ns:memory-cap=1025B");
}

TEST(a_third_is_a_full_third) {
    const smlane_spec third = SMLANE_SPEC(.name = "a", .percent = 100.0 / 3, .cluster = 2);
    assert_int_equal(smlane_compose(&third, 1, text), SMLANE_OK);
    assert_string_equal(sizes_of(&h100, text), "44");
}

TEST(a_name_cannot_carry_layout_text) {
    static const char *const names[] = {"a=2,b", "a:wait", "a\nb", " a", "a ", "\357\273\277a"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_refused(SMLANE_SPEC(.name = names[i], .sms = 2), "not a name");
    assert_refused(SMLANE_SPEC(.sms = 2), "specs[1] has no name");
    assert_refused(SMLANE_SPEC(.name = "", .sms = 2), "specs[1] has no name");
    assert_refused(SMLANE_SPEC(.name = "Rest", .sms = 2), "is a size");
    assert_refused(SMLANE_SPEC(.name = "wait", .sms = 2), "is a key");
    assert_refused(SMLANE_SPEC(.name = "first", .sms = 2), "two lanes");
}

TEST(a_spec_has_one_size) {
    static const double percents[] = {-1, 1e-300, 100.001, INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        assert_refused(SMLANE_SPEC(.name = "a", .percent = percents[i]), "`percent`");
    assert_refused(SMLANE_SPEC(.name = "a"), "exactly one");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .percent = 5), "exactly one");
    assert_refused(SMLANE_SPEC(.name = "a", .rest = true), "`first` takes the rest");
}

TEST(values_are_held_to_their_ranges) {
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .priority = 2), "`priority`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .priority = -2), "`priority`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .wait = SMLANE_WAIT_AUTO + 1), "`wait`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .cluster = 17), "`cluster`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .streams = 129), "`streams`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .period_ns = UINT64_MAX), "`period`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .poll_ns = UINT64_MAX), "`poll-every`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .deadline_ns = UINT64_MAX), "`deadline`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .memory_cap = UINT64_MAX), "`memory-cap`");
    assert_refused(SMLANE_SPEC(.name = "a", .sms = 2, .floor = 2), "`lends`");
}

TEST(counts_and_lengths_have_limits) {
    char names[SMLANE_MAX_LANES][SMLANE_MAX_NAME + 1];
    smlane_spec specs[SMLANE_MAX_LANES];
    for (int i = 0; i < SMLANE_MAX_LANES; i++) {
        sml_write(&(sml_writer){names[i], sizeof names[i], 0}, "%063d", i);
        specs[i] = SMLANE_SPEC(.name = names[i], .sms = 2);
    }
    assert_int_equal(smlane_compose(specs, 62, text), SMLANE_OK);
    assert_int_equal(smlane_compose(specs, 63, text), SMLANE_BAD_LAYOUT);
    assert_contains(smlane_last_error(), "4157 bytes");
    assert_int_equal(smlane_compose(specs, 0, text), SMLANE_BAD_LAYOUT);
    assert_int_equal(smlane_compose(specs, SIZE_MAX, text), SMLANE_BAD_LAYOUT);
    assert_int_equal(smlane_compose(nullptr, 1, text), SMLANE_BAD_ARGUMENT);
    specs[1].size = 0;
    assert_int_equal(smlane_compose(specs, 2, text), SMLANE_BAD_ARGUMENT);
    assert_int_equal(smlane_compose(specs + 1, 1, text), SMLANE_BAD_ARGUMENT);
}

TEST(specs_of_an_older_or_a_newer_header_are_read) {
    const struct {
        size_t size;
        const char *name;
        unsigned sms, padding;
    } older[] = {{sizeof *older, "a", 2, 0}, {sizeof *older, "b", 4, 0}};
    assert_int_equal(smlane_compose((const smlane_spec *)older, 2, text), SMLANE_OK);
    assert_string_equal(text, "a=2,b=4");

    struct {
        smlane_spec known;
        uint64_t added;
    } newer[] = {{{.size = sizeof *newer, .name = "c", .sms = 6}, 0},
                 {{.size = sizeof *newer, .name = "d", .sms = 8}, 0}};
    assert_int_equal(smlane_compose(&newer->known, 2, text), SMLANE_OK);
    assert_string_equal(text, "c=6,d=8");
    newer[1].added = 1;
    assert_int_equal(smlane_compose(&newer->known, 2, text), SMLANE_UNSUPPORTED);
}

TEST(adopted_lanes_keep_their_sizes) {
    smlane_spec specs[] = {SMLANE_SPEC(.name = "a", .cluster = 4),
                           SMLANE_SPEC(.name = "b", .priority = SMLANE_PRIORITY_HIGH)};
    const unsigned sms[] = {12, 10};
    smlane_plan *plan = nullptr;
    assert_int_equal(sml_plan_adopted(&h100, specs, sms, 2, &plan), SMLANE_OK);
    assert_string_equal(plan->lanes[1].name, "b");
    assert_int_equal(plan->lanes[0].sms, 12);
    assert_int_equal(plan->lanes[1].sms, 10);
    assert_int_equal(plan->lanes[0].max_cluster, 4);
    assert_int_equal(plan->lanes[1].max_cluster, 1);
    assert_int_equal(plan->lanes[1].streams, 4);
    assert_int_equal(plan->pieces[0].sms, 0);
    smlane_plan_destroy(plan);

    specs[1] = SMLANE_SPEC(.name = "b", .lends = true, .floor = 12);
    assert_int_equal(sml_plan_adopted(&h100, specs, sms, 2, &plan), SMLANE_BAD_LAYOUT);
    assert_contains(smlane_last_error(), "size of 10");
    specs[1] = SMLANE_SPEC(.name = "b", .sms = 10);
    assert_int_equal(sml_plan_adopted(&h100, specs, sms, 2, &plan), SMLANE_BAD_LAYOUT);
    assert_contains(smlane_last_error(), "keeps its size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(specs_become_the_text_that_a_person_would_write),
        cmocka_unit_test(limits_are_written_in_the_largest_unit_that_is_exact),
        cmocka_unit_test(a_third_is_a_full_third),
        cmocka_unit_test(a_name_cannot_carry_layout_text),
        cmocka_unit_test(a_spec_has_one_size),
        cmocka_unit_test(values_are_held_to_their_ranges),
        cmocka_unit_test(counts_and_lengths_have_limits),
        cmocka_unit_test(specs_of_an_older_or_a_newer_header_are_read),
        cmocka_unit_test(adopted_lanes_keep_their_sizes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
