/* What holds for any trace, over seeded ones. */
#include <ctype.h>
#include <stdlib.h>

#include "plots.h"

enum { ROUNDS = 40, WILD_ROUNDS = 400 };
enum { MERGED = 1 }; /* the two plots of a lazy load make one finding */

static trace_ns random_length(void) {
    return 5 * MS + random_below(5000) * US;
}

static void assert_near(uint64_t found, trace_ns expected) {
    assert_in_range(found, expected - expected / 1000, expected + expected / 1000);
}

TEST(a_trap_gives_one_finding_with_its_cost) {
    for (const plot *each = plots; each->rule; each++)
        for (int round = 0; round < ROUNDS; round++) {
            struct trace model = {0};
            stage on = set_stage(&model);
            const unsigned repeats = 4 + random_below(10);
            const trace_ns cost = play(each, &on, repeats, random_length(), false);
            advice found = advise(&model);
            if (found.count != 1)
                fail_msg("%s gives %zu findings", each->rule, found.count);
            assert_string_equal(found.findings->rule, each->rule);
            assert_contains(found.findings->evidence, each->evidence);
            assert_contains(found.findings->cure, each->cure);
            assert_int_equal(found.findings->count, repeats);
            assert_near(found.findings->cost_ns, cost);
            advice_free(&found);
            discard(&model);
        }
}

/* Other processes that run at the same time explain nothing, and hide nothing. */
TEST(only_the_program_that_is_not_fixed_gets_advice) {
    for (int round = 0; round < ROUNDS; round++) {
        struct trace model = {0};
        const plot *faulty = nullptr;
        trace_ns cost = 0;
        for (const plot *each = plots; each->rule; each++) {
            stage on = set_stage(&model);
            const bool fixed = each - plots != round % 20;
            const trace_ns played = play(each, &on, 4, random_length(), fixed);
            faulty = fixed ? faulty : each;
            cost = fixed ? cost : played;
        }
        advice found = advise(&model);
        assert_int_equal(found.count, faulty != nullptr);
        if (faulty) {
            assert_string_equal(found.findings->rule, faulty->rule);
            assert_near(found.findings->cost_ns, cost);
        }
        advice_free(&found);
        discard(&model);
    }
}

TEST(all_traps_at_once_are_ranked) {
    struct trace model = {0};
    size_t count = 0;
    for (; plots[count].rule; count++) {
        stage on = set_stage(&model);
        play(&plots[count], &on, 4 + random_below(10), random_length(), false);
    }
    advice found = advise(&model);
    assert_int_equal(found.count, count - MERGED);
    for (size_t i = 1; i < found.count; i++)
        assert_true(found.findings[i - 1].cost_ns >= found.findings[i].cost_ns);
    advice_free(&found);
    discard(&model);
}

static unsigned wild_number(void) {
    static const unsigned usual[] = {0, 1, 33, 48, 64, 128, 133, 255, 264, 265, 1024, UINT32_MAX};
    return random_below(4) ? usual[random_below(COUNT_OF(usual))] : random_below(100000);
}

static void add_wild_work(const program *in, trace_id stream, trace_ns at) {
    static const char *const names[] = {"",         "(",    "a\x1b[2Jb", "caf\xc3\xa9 %s",
                                        "sml_gate", "void "};
    const trace_id kernel =
        add_kernel(in, names[random_below(COUNT_OF(names))], wild_number(), wild_number());
    in->model->kernels.at[kernel].regs = wild_number();
    in->model->kernels.at[kernel].dynamic_smem = wild_number();
    trace_work *work = add_work(in, stream, random_below(4) ? kernel : TRACE_NONE, at + MS,
                                at + random_below(8) * MS, random_below(6) * MS);
    work->bytes = wild_number();
    work->from = random_below(TRACE_MEMORY_KINDS);
    work->channel = random_below(3);
    work->context = random_below(8) ? work->context : random_below(in->model->contexts.count);
    in->model->calls.at[work->call].end += random_below(4) * MS;
    work->call = random_below(4) ? work->call : random_below(2) ? TRACE_NONE : work->call / 2;
}

/* It keeps to what the model promises, and to nothing that a GPU would. */
static void make_wild(struct trace *model) {
    for (unsigned count = 1 + random_below(2); count--;) {
        stage on = set_stage(model);
        for (unsigned events = random_below(120); events--;) {
            const trace_id stream = random_below(model->streams.count);
            const trace_ns at = random_below(60) * MS;
            on.in.thread = random_below(model->threads.count);
            if (random_below(3)) {
                add_wild_work(&on.in, stream, at);
                continue;
            }
            const trace_id call =
                add_call(&on.in, random_below(TRACE_CALL_KINDS),
                         random_below(2) ? stream : TRACE_NONE, at, at + random_below(20) * MS);
            model->calls.at[call].cpu = random_below(30) * MS;
        }
    }
}

static void assert_plain(const char *text) {
    for (; *text; text++)
        assert_false(iscntrl((unsigned char)*text));
}

static void assert_sound(const struct trace *model, const advice_finding *finding) {
    assert_plain(finding->subject);
    assert_plain(finding->evidence);
    assert_plain(finding->cure);
    assert_true(finding->cost_ns > 0 && finding->count > 0);
    assert_true(finding->start_ns < finding->end_ns);
    assert_true(finding->lane == ADVICE_NO_LANE || finding->lane < model->lanes.count);
    /* No lane loses more time than there was. Cores are counted one by one. */
    const size_t losers = strcmp(finding->rule, "spinning") ? model->lanes.count : finding->count;
    if (finding->cost_ns > losers * 80 * MS)
        fail_msg("%s costs %.0f ms", finding->rule, (double)finding->cost_ns / MS);
}

static void delay(struct trace *model, trace_ns by) {
    for (size_t i = 0; i < model->work.count; i++) {
        model->work.at[i].start += by;
        model->work.at[i].end += by;
    }
    for (size_t i = 0; i < model->calls.count; i++) {
        model->calls.at[i].start += by;
        model->calls.at[i].end += by;
    }
}

TEST(wild_traces_give_sound_advice_whenever_they_began) {
    size_t total = 0;
    for (int round = 0; round < WILD_ROUNDS; round++) {
        struct trace model = {0};
        make_wild(&model);
        advice found = advise(&model);
        delay(&model, INT64_C(1) << 52);
        advice again = advice_find(&model);
        assert_int_equal(found.count, again.count);
        for (size_t i = 0; i < found.count; i++) {
            assert_sound(&model, &found.findings[i]);
            assert_string_equal(found.findings[i].evidence, again.findings[i].evidence);
            assert_int_equal(found.findings[i].cost_ns, again.findings[i].cost_ns);
        }
        total += found.count;
        advice_free(&found);
        advice_free(&again);
        discard(&model);
    }
    assert_true(total > WILD_ROUNDS);
}

/* A rule that took quadratic time would not finish. */
TEST(a_million_kernels_are_merged) {
    struct trace model = {0};
    size_t count = 0;
    for (; plots[count].rule; count++) {
        stage on = set_stage(&model);
        play(&plots[count], &on, plots[count].play == plot_of("launch-bound")->play ? 2000 : 32000,
             MS, false);
    }
    advice found = advise(&model);
    assert_true(model.work.count >= 1000000);
    assert_int_equal(found.count, count - MERGED);
    advice_free(&found);
    discard(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trap_gives_one_finding_with_its_cost),
        cmocka_unit_test(only_the_program_that_is_not_fixed_gets_advice),
        cmocka_unit_test(all_traps_at_once_are_ranked),
        cmocka_unit_test(wild_traces_give_sound_advice_whenever_they_began),
        cmocka_unit_test(a_million_kernels_are_merged)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
