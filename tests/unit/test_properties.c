#include <stdlib.h>

#include "random_layout.h"

enum { ROUNDS = 4000 };

static void assert_size(const smlane_device *device, const smlane_spec *asked, unsigned sms) {
    const bool pairs = device->major < 9 || asked->cluster == 1 || asked->cluster == 2 || sms <= 6;
    const unsigned step = pairs ? 2 : 8;
    const double share = asked->percent * device->sms / 100 + 1e-6;
    assert_true(sms >= 2 && sms >= asked->sms && sms >= asked->cluster);
    if (asked->rest || sms == device->sms)
        return;
    assert_int_equal(sms % step, 0);
    if (asked->cluster > 2 && sms <= 16)
        return;
    assert_true(asked->sms ? sms - asked->sms < step : sms <= share && share - sms < step);
}

static void assert_settings(const smlane_spec *asked, const smlane_grant *got) {
    assert_string_equal(got->name, asked->name);
    assert_int_equal(got->priority, asked->priority);
    assert_int_equal(got->wait, asked->wait ? asked->wait : SMLANE_WAIT_ADAPTIVE);
    assert_int_equal(got->poll_ns, asked->poll_ns ? asked->poll_ns : SML_USUAL_POLL_NS);
    assert_int_equal(got->deadline_ns, asked->deadline_ns ? asked->deadline_ns : asked->period_ns);
    assert_int_equal(got->memory_cap, asked->memory_cap);
    assert_true(got->lends == asked->lends && got->borrows == asked->borrows);
    assert_int_equal(got->period_ns, asked->period_ns);
    assert_in_range(got->floor, asked->floor, got->sms);
    assert_true(got->max_cluster >= asked->cluster && got->max_cluster <= got->sms);
    assert_true(asked->streams ? got->streams == asked->streams : got->streams >= 1);
}

static void assert_plan(const smlane_device *device, const random_layout *layout,
                        const smlane_plan *plan) {
    unsigned sms = 0, streams = 0, lanes_cut = 0;
    bool has_rest = false;
    for (size_t i = 0; i < layout->count; i++) {
        const sml_piece piece = plan->pieces[i];
        assert_size(device, &layout->specs[i], plan->lanes[i].sms);
        assert_settings(&layout->specs[i], &plan->lanes[i]);
        assert_int_equal(piece.sms, plan->lanes[piece.lane].sms);
        /* Lanes that lend or borrow are cut after the others, and in an order of their own. */
        assert_true(i == 0 || plan->lanes[piece.lane].lends || plan->lanes[piece.lane].borrows ||
                    piece.cluster <= plan->pieces[i - 1].cluster);
        lanes_cut |= 1U << piece.lane;
        sms += piece.sms;
        streams += plan->lanes[i].streams;
        has_rest |= layout->specs[i].rest;
        assert_true(piece.cluster || sms == device->sms);
    }
    assert_int_equal(lanes_cut, (1U << layout->count) - 1);
    assert_true(has_rest ? sms == device->sms : sms <= device->sms);
    assert_int_equal(plan->queues_apart, streams <= device->connections);
}

TEST(a_plan_grants_what_was_asked_and_no_sm_twice) {
    unsigned planned = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        const smlane_device *device = round % 4 ? &h100 : &a100;
        const random_layout layout = random_layout_for(device);
        smlane_plan *plan = try_plan(device, &layout);
        if (plan)
            assert_plan(device, &layout, plan);
        planned += plan != nullptr;
        smlane_plan_destroy(plan);
    }
    assert_true(planned > ROUNDS / 3);
}

static void resize(smlane_spec *spec, unsigned sms) {
    spec->sms = sms;
    spec->percent = 0;
    spec->rest = false;
}

/* `advice` is at "`a=8`", "`cluster=2` on `a`" or "`floor=8` on `a`". */
static void assert_advice_works(const smlane_device *device, random_layout layout,
                                const char *advice) {
    char *after;
    const unsigned number = (unsigned)strtoul(strchr(advice, '=') + 1, &after, 10);
    const bool is_size = advice[2] == '=';
    const size_t lane = (size_t)((is_size ? advice[1] : after[strlen("` on `")]) - 'a');
    if (is_size)
        resize(&layout.specs[lane], number);
    else if (advice[1] == 'c')
        layout.specs[lane].cluster = number;
    else
        layout.specs[lane].floor = number;
    smlane_plan *plan = try_plan(device, &layout);
    assert_non_null(plan);
    assert_true(!is_size || smlane_plan_lane(plan, lane)->sms == number);
    smlane_plan_destroy(plan);
}

TEST(every_suggestion_plans) {
    unsigned followed = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        const smlane_device *device = round % 4 ? &h100 : &a100;
        const random_layout layout = random_layout_for(device);
        smlane_plan *plan = try_plan(device, &layout);
        const char *advice = plan ? nullptr : strstr(smlane_last_error(), "would work: `");
        smlane_plan_destroy(plan);
        for (; advice; advice = strstr(advice + 1, ", or `"), followed++)
            assert_advice_works(device, layout, strchr(advice, '`'));
    }
    assert_true(followed > ROUNDS / 4);
}

static void assert_answered(const char *layout) {
    smlane_plan *plan = nullptr;
    const smlane_status status = smlane_plan_create(&h100, layout, &plan);
    smlane_plan_destroy(plan);
    if (status == SMLANE_OK)
        return;
    assert_int_equal(status, SMLANE_BAD_LAYOUT);
    for (const char *at = smlane_last_error(); *at; at++)
        assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
}

TEST(damaged_text_is_planned_or_refused_in_plain_ascii) {
    static const char likely[] = "=:,%. \r\n0189\302\240\342\200\357\273\277";
    for (unsigned round = 0; round < 5 * ROUNDS; round++) {
        const random_layout layout = random_layout_for(&h100);
        char text[SMLANE_MAX_LAYOUT + 1];
        assert_int_equal(smlane_compose(layout.specs, layout.count, text), SMLANE_OK);
        const unsigned length = (unsigned)strlen(text);
        for (unsigned changes = 1 + random_below(round % 8 ? 3 : length); changes > 0; changes--)
            text[random_below(length)] =
                (char)(random_below(2) ? likely[random_below(sizeof likely)]
                                       : (char)random_below(256));
        /* A copy of the exact length, so that a sanitizer sees any read past the end. */
        char *exact = strdup(text);
        assert_answered(exact);
        free(exact);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_grants_what_was_asked_and_no_sm_twice),
        cmocka_unit_test(every_suggestion_plans),
        cmocka_unit_test(damaged_text_is_planned_or_refused_in_plain_ascii),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
