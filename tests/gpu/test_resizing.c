/* Lanes change size while work runs, and no work runs on SMs that its lane has given up. */
#include "jobs.h"
#include "runners.h"

enum { CHANGES = 10000, CHANGES_BETWEEN_WAITS = 100, SIZES = 3, FEWEST_SMS = 64 };
static const char *const layouts[SIZES] = {"a=32,b=rest", "a=16,b=rest", "a=48,b=rest"};
static const unsigned sizes[SIZES] = {32, 16, 48};

static void open_first_size(void) {
    if (card.sms < FEWEST_SMS)
        skip();
    open_layout(layouts[0]);
}

static void work_follows_its_lane(void **state) {
    open_first_size();
    const runner in_a = make_marker(lane("a"), case_of(state), false);
    const runner in_b = make_marker(lane("b"), case_of(state), false);
    for (unsigned change = 1; change <= 2 * SIZES; change++) {
        const unsigned sms = sizes[change % SIZES];
        assert_ok(smlane_resize(gpu, layouts[change % SIZES]));
        const sm_set a = reach_of(&in_a);
        const sm_set b = reach_of(&in_b);
        assert_int_equal(smlane_lane_grant(lane("a"))->sms, sms);
        assert_int_equal(a.count, sms);
        assert_int_equal(b.count, card.sms - sms);
        assert_int_equal(count_common(&a, &b), 0);
        assert_same_sms(a, probe_sms(lane("a")), "lane a");
        assert_same_sms(b, probe_sms(lane("b")), "lane b");
    }
}

static void sms_change_hands_only_after_the_work_on_them(void **state) {
    cudaStream_t stream;
    open_first_size();
    const runner giving = make_marker(lane("a"), case_of(state), false);
    const runner taking = make_marker(lane("b"), case_of(state), false);
    assert_ok(smlane_resize(gpu, layouts[1]));
    const sm_set grown = reach_of(&taking);
    assert_ok(smlane_resize(gpu, layouts[0]));
    const sm_set before = probe_sms(lane("a"));

    assert_ok(smlane_step_begin(lane("a"), 0, &stream));
    hold_stream(stream);
    assert_ok(smlane_step_end(lane("a")));
    submit(&giving);
    assert_ok(smlane_resize(gpu, layouts[1]));
    submit(&taking);
    assert_int_equal(smlane_wait(lane("b"), 10 * SML_MS), SMLANE_TIMEOUT);
    assert_int_equal(smlane_wait(lane("a"), SML_MS), SMLANE_TIMEOUT);
    assert_int_equal(take_marks(taking.work.seen).count, 0);

    *holds_released = 1;
    assert_ok(smlane_wait(lane("b"), TIMEOUT));
    assert_same_sms(take_marks(giving.work.seen), before, "work from before the change");
    assert_same_sms(take_marks(taking.work.seen), grown, "work from after the change");
}

static void assert_resize_refused(const char *layout, smlane_status status, const char *words) {
    const sm_set a = probe_sms(lane("a"));
    const sm_set b = probe_sms(lane("b"));
    assert_refused(smlane_resize(gpu, layout), status, words);
    assert_int_equal(smlane_lane_grant(lane("a"))->sms, a.count);
    assert_same_sms(probe_sms(lane("a")), a, "lane a after a refusal");
    assert_same_sms(probe_sms(lane("b")), b, "lane b after a refusal");
}

enum { MAIN_STREAM, NEXT_STREAM, CAPTURE_STREAM, CONTEXT, CONFINED_CAPTURE };

static void pin(smlane_lane *in, int how) {
    if (how == MAIN_STREAM)
        assert_non_null(smlane_stream(in));
    if (how == NEXT_STREAM)
        next_stream(in);
    if (how == CAPTURE_STREAM)
        capture_stream(in);
    if (how == CONTEXT)
        assert_non_null(smlane_green_context(in));
    if (how == CONFINED_CAPTURE) {
        launch_delay(begin_capture(outside_stream()), 0);
        assert_ok(smlane_confine_capture(in, outside_stream()));
        assert_cuda(cudaGraphDestroy(end_capture(outside_stream())));
    }
}

static void a_lane_that_gave_out_a_handle_stays(void **state) {
    open_first_size();
    pin(lane("b"), case_of(state));
    assert_resize_refused(layouts[1], SMLANE_BUSY, "lane \"b\" would change its SMs");
}

static void a_pinned_lane_lets_the_others_change(void **state) {
    (void)state;
    uint32_t *seen = host_words(SM_IDS);
    open_first_size();
    open_layout("c=8,a=16,b=rest");
    cudaStream_t saved = smlane_stream(lane("c"));
    const sm_set before = probe_sms(lane("c"));
    assert_ok(smlane_resize(gpu, "c=8,a=32,b=rest"));
    launch_mark_sms(saved, seen);
    assert_ok(smlane_wait(lane("c"), TIMEOUT));
    assert_same_sms(take_marks(seen), before, "the saved stream");
    const sm_set a = probe_sms(lane("a"));
    const sm_set b = probe_sms(lane("b"));
    assert_int_equal(a.count, 32);
    assert_int_equal(count_common(&a, &before) + count_common(&b, &before), 0);
}

static void an_armed_job_holds_its_lane_until_it_is_destroyed(void **state) {
    (void)state;
    open_first_size();
    const test_job made =
        make_job(lane("a"), ONE_KERNEL_EACH, SMLANE_JOB_OPTIONS(), nullptr, nullptr);
    assert_armed(made.job);
    assert_resize_refused(layouts[1], SMLANE_BUSY, "armed job");
    finish_job(made);
    assert_ok(smlane_resize(gpu, layouts[1]));
}

static void give_full_grid(cudaStream_t stream, task work) {
    assert_cuda(launch_grid(stream, GRID_COOPERATIVE, sizes[0], work.out));
}

static void a_lane_stays_large_enough_for_its_graphs(void **state) {
    (void)state;
    open_first_size();
    const runner grid =
        prepare_runner((runner){lane("a"), AS_GRAPH, give_full_grid, .work.out = device_words(1)});
    assert_resize_refused(layouts[1], SMLANE_UNSUPPORTED, "cannot move into lane \"a\"");
    submit(&grid);
    assert_ok(smlane_resize(gpu, layouts[2]));
    submit(&grid);
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    assert_int_equal(read_device_word(grid.work.out), 2 * sizes[0]);
}

static void only_sizes_may_change(void **state) {
    (void)state;
    open_first_size();
    assert_resize_refused("a=16,c=rest", SMLANE_BAD_LAYOUT, "keeps the lanes");
    assert_resize_refused("a=16,c=8,b=rest", SMLANE_BAD_LAYOUT, "keeps the lanes");
    assert_resize_refused("a=16:priority=high,b=rest", SMLANE_BAD_LAYOUT, "only sizes");
    assert_resize_refused("a=16:floor=0,b=rest:borrow=yes", SMLANE_UNSUPPORTED, "lend");
}

static void give_count(cudaStream_t stream, task work) {
    launch_transform(stream, work.middle, work.middle, 1, work.middle + 1);
}

static size_t free_bytes_after(unsigned changes, const runner counters[FORMS]) {
    size_t free_bytes;
    size_t total;
    for (unsigned change = 1; change <= changes; change++) {
        submit(&counters[change / SIZES % FORMS]);
        assert_ok(smlane_resize(gpu, layouts[change % SIZES]));
        if (change % CHANGES_BETWEEN_WAITS == 0)
            assert_ok(smlane_wait(lane("a"), TIMEOUT));
    }
    assert_cuda(cudaMemGetInfo(&free_bytes, &total));
    return free_bytes;
}

static void many_changes_leave_memory_flat(void **state) {
    (void)state;
    const task work = {.middle = device_words(2)};
    runner counters[FORMS];
    open_first_size();
    for (int form = 0; form < FORMS; form++)
        counters[form] = prepare_runner((runner){lane("a"), form, give_count, .work = work});
    const size_t before = free_bytes_after(CHANGES_BETWEEN_WAITS, counters);
    assert_in_range(free_bytes_after(CHANGES, counters), before - 2 * MIB, SIZE_MAX);
    assert_int_equal(read_device_word(work.middle + 1), CHANGES_BETWEEN_WAITS + CHANGES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FORM_CASES(work_follows_its_lane),
        FORM_CASES(sms_change_hands_only_after_the_work_on_them),
        GPU_CASE(a_lane_that_gave_out_a_handle_stays, MAIN_STREAM),
        GPU_CASE(a_lane_that_gave_out_a_handle_stays, NEXT_STREAM),
        GPU_CASE(a_lane_that_gave_out_a_handle_stays, CAPTURE_STREAM),
        GPU_CASE(a_lane_that_gave_out_a_handle_stays, CONTEXT),
        GPU_CASE(a_lane_that_gave_out_a_handle_stays, CONFINED_CAPTURE),
        GPU_TEST(a_pinned_lane_lets_the_others_change),
        GPU_TEST(an_armed_job_holds_its_lane_until_it_is_destroyed),
        GPU_TEST(a_lane_stays_large_enough_for_its_graphs),
        GPU_TEST(only_sizes_may_change),
        GPU_TEST(many_changes_leave_memory_flat)};
    start_gpu();
    alarm(ALARM_SECONDS);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
