/* What looks like a trap, and is none. Most tests change one fact of a trace that gives advice. */
#include <stdlib.h>

#include "plots.h"

enum { REPEATS = 8 };
#define LENGTH (5 * MS)

static struct trace model;

static stage played(const char *rule) {
    stage on = set_stage(&model);
    play(plot_of(rule), &on, REPEATS, LENGTH, false);
    return on;
}

static void expect_silence(void) {
    advice found = advise(&model);
    if (found.count)
        fail_msg("%s: %s", found.findings->rule, found.findings->evidence);
    advice_free(&found);
    discard(&model);
}

TEST(an_empty_trace) {
    expect_silence();
    set_stage(&model);
    expect_silence();
}

TEST(tuned_kernels) {
    static const char *const rules[] = {"low-occupancy", "last-wave", "block-size"};
    static const char *const names[] = {
        "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_NNT", "ampere_sgemm_128x64_nn",
        "void cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nn_align1>(Params)",
        "sm90_xmma_fprop_implicit_gemm_bf16bf16_cudnn", "ncclDevKernel_AllReduce_Sum_f32_RING_LL"};
    for (size_t rule = 0; rule < COUNT_OF(rules); rule++)
        for (size_t name = 0; name < COUNT_OF(names); name++) {
            played(rules[rule]);
            for (size_t i = 0; i < model.kernels.count; i++)
                model.kernels.at[i].name = names[name];
            expect_silence();
        }
    played("low-occupancy");
    for (size_t i = 0; i < model.kernels.count; i++)
        model.kernels.at[i].dynamic_smem = 96 << 10;
    expect_silence();
}

TEST(one_wave_and_one_thread) {
    played("low-occupancy");
    for (size_t i = 0; i < model.kernels.count; i++)
        model.kernels.at[i].grid[0] = SMS;
    expect_silence();
    played("block-size");
    for (size_t i = 0; i < model.kernels.count; i++)
        model.kernels.at[i].grid[0] = model.kernels.at[i].block[0] = 1;
    expect_silence();
}

TEST(a_last_wave_that_another_stream_fills) {
    const stage on = played("last-wave");
    add_prompt(&on.in, on.second, on.filling, 0, 4 * LENGTH * REPEATS);
    expect_silence();
}

TEST(a_wait_for_an_event) {
    static const char *const rules[] = {"priority", "work-queues", "small-copy"};
    for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
        const stage on = played(rules[rule]);
        for (size_t i = model.calls.count; i--;) {
            const trace_call launch = model.calls.at[i];
            add_call(&on.in, TRACE_CALL_WAIT_EVENT, launch.stream, launch.start - US, launch.start);
        }
        expect_silence();
    }
}

TEST(shared_queues_on_a_full_device) {
    const stage on = played("work-queues");
    model.kernels.at[on.other] = model.kernels.at[on.filling];
    expect_silence();
}

TEST(the_pollers_of_jobs) {
    stage on = played("free");
    model.streams.at[on.bulk].of_job = true;
    expect_silence();
    on = played("lazy-load");
    model.kernels.at[on.filling].name = "sml_gate_launch";
    expect_silence();
}

TEST(a_borrower_on_more_sms) {
    const stage on = played("outside-lane");
    const trace_id wide = add_lane(&on.in, 130);
    model.contexts.at[wide].lane = model.streams.at[on.bulk].lane;
    for (size_t i = 0; i < model.work.count; i++)
        model.work.at[i].context = wide;
    expect_silence();
}

TEST(loads_and_frees_with_nothing_else_running) {
    const stage on = set_stage(&model);
    for (trace_ns at = 0; at < REPEATS * 4 * LENGTH; at += 4 * LENGTH) {
        add_call(&on.in, TRACE_CALL_LAZY_LOAD, TRACE_NONE, at, at + LENGTH);
        add_prompt(&on.in, on.first, on.small, at + LENGTH, LENGTH);
        add_call(&on.in, TRACE_CALL_FREE, TRACE_NONE, at + LENGTH + CALL_NS, at + 2 * LENGTH + MS);
        add_prompt(&on.in, on.first, on.small, at + 2 * LENGTH + MS, MS);
    }
    expect_silence();
}

TEST(a_sync_that_joins_streams) {
    const stage on = set_stage(&model);
    for (trace_ns at = 0; at < REPEATS * LENGTH; at += LENGTH) {
        add_prompt(&on.in, on.first, on.small, at, MS);
        add_prompt(&on.in, on.second, on.other, at + CALL_NS, LENGTH - 50 * US);
        add_call(&on.in, TRACE_CALL_SYNC_DEVICE, TRACE_NONE, at + 2 * CALL_NS, at + LENGTH - US);
    }
    expect_silence();
}

TEST(a_pageable_copy_that_is_awaited_at_once) {
    const stage on = played("pageable-copy");
    for (size_t i = model.calls.count; i--;) {
        const trace_call call = model.calls.at[i];
        if (call.kind == TRACE_CALL_COPY)
            add_call(&on.in, TRACE_CALL_SYNC_STREAM, call.stream, call.end + US, call.end + 9 * US);
    }
    expect_silence();
}

TEST(what_costs_next_to_nothing) {
    stage on = played("block-size");
    add_prompt(&on.in, on.first, on.filling, 200 * MS, 1000 * MS);
    expect_silence();
    on = set_stage(&model);
    play(plot_of("priority"), &on, 1, 400 * US, false);
    expect_silence();
    on = set_stage(&model);
    play(plot_of("spinning"), &on, 1, 500 * MS, false);
    expect_silence();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_empty_trace),
                                       cmocka_unit_test(tuned_kernels),
                                       cmocka_unit_test(one_wave_and_one_thread),
                                       cmocka_unit_test(a_last_wave_that_another_stream_fills),
                                       cmocka_unit_test(a_wait_for_an_event),
                                       cmocka_unit_test(shared_queues_on_a_full_device),
                                       cmocka_unit_test(the_pollers_of_jobs),
                                       cmocka_unit_test(a_borrower_on_more_sms),
                                       cmocka_unit_test(loads_and_frees_with_nothing_else_running),
                                       cmocka_unit_test(a_sync_that_joins_streams),
                                       cmocka_unit_test(a_pageable_copy_that_is_awaited_at_once),
                                       cmocka_unit_test(what_costs_next_to_nothing)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
