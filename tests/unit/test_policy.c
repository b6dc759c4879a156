/* The lending policy: its laws over many simulated cases, and then its corners. */
#include "simulation.h"

enum { CASES = 300 };
constexpr uint64_t T0 = SML_SECOND;

static void for_each_piece(void (*check)(const simulation *, const piece *)) {
    for (int i = 0; i < CASES; i++) {
        const simulation *run = simulate();
        for (size_t at = SML_PIECES_AHEAD; at < PIECES; at++)
            check(run, &run->pieces[at]);
    }
}

static void check_lead(const simulation *run, const piece *one) {
    (void)run;
    assert_true(one[-SML_PIECES_AHEAD].end <= one->submitted);
}

TEST(a_piece_is_submitted_only_after_the_last_but_one_has_ended) {
    for_each_piece(check_lead);
}

static void check_lenders_idle(const simulation *run, const piece *one) {
    for (size_t i = 0; i < run->lender_count; i++)
        assert_false(one->width >> i & 1 && is_at_work(&run->lenders[i], one->submitted));
}

TEST(no_width_is_taken_while_one_of_its_lenders_is_at_work) {
    for_each_piece(check_lenders_idle);
}

/* Nothing foretells a lender's first request, or any of one that has no habit. */
static void check_out_in_time(const simulation *run, const piece *one) {
    for (size_t i = 0; i < run->lender_count; i++) {
        const lender *owner = &run->lenders[i];
        for (size_t next = 0; one->width >> i & 1 && owner->requests[next] < one->end; next++) {
            if (owner->requests[next] < one->submitted)
                continue;
            assert_true(next == 0 || owner->habit == RANDOM);
            assert_true(one->end - owner->requests[next] <= 2 * LONGEST_PIECE_NS + LAUNCH_NS);
        }
    }
}

TEST(a_foreseen_request_waits_for_no_piece_and_any_other_for_two_at_most) {
    for_each_piece(check_out_in_time);
}

/* A first piece at some width ends before it is expected to, which one long nap may miss. Beyond
 * that, the borrower idles only for as long as more SMs could save it. */
static void check_gap(const simulation *run, const piece *one) {
    const bool foreseen = one[-1].expected_ns == one[-1].end - one[-1].start &&
                          one[-2].expected_ns == one[-2].end - one[-2].start;
    const uint64_t *known = run->known_ns[one->part];
    const uint64_t saved_ns = known[0] - known[((size_t)1 << run->lender_count) - 1];
    assert_in_range(one->start - one[-1].end, 0, (foreseen ? 50 : 425) * SML_US + saved_ns);
}

TEST(the_borrower_never_starves) {
    for_each_piece(check_gap);
}

static void check_effort(const simulation *run, const piece *one) {
    (void)run;
    assert_in_range(one->naps, 0, 16);
    assert_in_range(one->spun_ns, 0, one->part ? 0 : 55 * SML_US);
}

TEST(deciding_naps_and_spins_only_briefly_between_launches) {
    for_each_piece(check_effort);
}

TEST(idle_sms_are_used) {
    for (int i = 0; i < CASES; i++) {
        const simulation *run = simulate();
        for (size_t bit = 0; bit < run->lender_count; bit++) {
            size_t borrowed = 0;
            for (size_t at = 0; at < PIECES; at++)
                borrowed += run->pieces[at].width >> bit & 1;
            assert_in_range(borrowed, PIECES / 3, PIECES);
        }
    }
}

TEST(a_period_keeps_its_phase) {
    sml_schedule schedule = {.period_ns = 10 * SML_MS};
    assert_int_equal(sml_schedule_due(&schedule, T0), 0);
    sml_schedule_arrive(&schedule, T0);
    sml_schedule_arrive(&schedule, T0 + SML_MS);
    assert_int_equal(sml_schedule_due(&schedule, T0 + 11 * SML_MS), T0 + 10 * SML_MS);
    assert_int_equal(sml_schedule_due(&schedule, T0 + 13 * SML_MS), T0 + 20 * SML_MS);
    sml_schedule_arrive(&schedule, T0 + 20400 * SML_US);
    assert_int_equal(sml_schedule_due(&schedule, T0 + 21 * SML_MS), T0 + 30100 * SML_US);
    sml_schedule_arrive(&schedule, T0 + 29 * SML_MS);
    assert_int_equal(sml_schedule_due(&schedule, T0 + 30 * SML_MS), T0 + 39 * SML_MS);
}

TEST(an_announcement_holds_until_its_request_comes_or_is_long_overdue) {
    sml_schedule schedule = {.announced = T0};
    sml_schedule_arrive(&schedule, T0 - SML_MS);
    assert_int_equal(sml_schedule_due(&schedule, T0 + SML_MS), T0);
    assert_int_equal(sml_schedule_due(&schedule, T0 + 3 * SML_MS), 0);
    sml_schedule_arrive(&schedule, T0 - 100 * SML_US);
    assert_int_equal(sml_schedule_due(&schedule, T0), 0);
}

TEST(a_piece_of_unknown_length_or_start_borrows_only_if_nothing_is_due) {
    sml_situation seen = {.now = T0, .offer_count = 2, .offers = {{.sms = 68}, {.sms = 132}}};
    assert_int_equal(sml_decide(&seen).width, 1);
    seen.offers[1].due = 2 * T0;
    assert_int_equal(sml_decide(&seen).width, 0);
    seen.offers[0].piece_ns = SML_MS;
    assert_int_equal(sml_decide(&seen).width, 1);
    seen.start_unknown = true;
    assert_int_equal(sml_decide(&seen).width + sml_decide(&seen).wait_ns, 0);
}

TEST(a_long_piece_idles_for_a_lender_that_is_nearly_done) {
    sml_situation seen = {
        .now = T0,
        .offer_count = 2,
        .offers = {{.sms = 68, .piece_ns = 3 * SML_MS}, {.sms = 132, .piece_ns = 2 * SML_MS}}};
    const uint64_t idles[] = {T0 + 500 * SML_US, T0 - 50 * SML_US};
    const uint64_t goes_ahead[] = {T0 + SML_MS, T0 - 200 * SML_US, SML_NEVER};
    for (size_t i = 0; i < 2; i++) {
        seen.offers[1].taken_until = idles[i];
        assert_int_not_equal(sml_decide(&seen).wait_ns, 0);
    }
    for (size_t i = 0; i < 3; i++) {
        seen.offers[1].taken_until = goes_ahead[i];
        assert_int_equal(sml_decide(&seen).width + sml_decide(&seen).wait_ns, 0);
    }
}

TEST(an_estimate_rises_at_once_and_falls_slowly) {
    assert_int_equal(sml_estimate(100, 400), 400);
    assert_in_range(sml_estimate(400, 100), 251, 399);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_piece_is_submitted_only_after_the_last_but_one_has_ended),
        cmocka_unit_test(no_width_is_taken_while_one_of_its_lenders_is_at_work),
        cmocka_unit_test(a_foreseen_request_waits_for_no_piece_and_any_other_for_two_at_most),
        cmocka_unit_test(the_borrower_never_starves),
        cmocka_unit_test(deciding_naps_and_spins_only_briefly_between_launches),
        cmocka_unit_test(idle_sms_are_used),
        cmocka_unit_test(a_period_keeps_its_phase),
        cmocka_unit_test(an_announcement_holds_until_its_request_comes_or_is_long_overdue),
        cmocka_unit_test(a_piece_of_unknown_length_or_start_borrows_only_if_nothing_is_due),
        cmocka_unit_test(a_long_piece_idles_for_a_lender_that_is_nearly_done),
        cmocka_unit_test(an_estimate_rises_at_once_and_falls_slowly),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
