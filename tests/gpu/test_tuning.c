/* A short tuning gives a whole curve, and the best point of it or the reason for none. */
#include "runners.h"

enum { BULK_KERNELS = 8 };
constexpr uint64_t PERIOD_NS = SML_MS;

typedef struct watcher {
    unsigned calls, most_calls;
    double done;
    bool went_wrong;
} watcher;

static uint32_t *words; /* on the device: the request's value, its runs, and marks */
static cudaGraph_t critical, bulk;

static bool watch(double done, const char *layout, void *argument) {
    watcher *self = argument;
    self->went_wrong |= done < self->done || done > 1 || !strstr(layout, "critical=");
    self->done = done;
    return ++self->calls != self->most_calls;
}

static smlane_tuning tuning_for(uint64_t p99_ns, watcher *watching) {
    return SMLANE_TUNING(.critical = critical, .bulk = bulk, .period_ns = PERIOD_NS,
                         .p99_ns = p99_ns, .budget_ns = 600 * SML_MS, .progress = watch,
                         .argument = watching);
}

/* Returns the samples of all points. */
static uint64_t check_curve(const smlane_curve *curve, uint64_t p99_ns) {
    unsigned shared = 0;
    unsigned lending = 0;
    unsigned fixed = 0;
    uint64_t samples = 0;
    const smlane_point *at;
    for (size_t i = 0; (at = smlane_curve_point(curve, i)); i++) {
        print_message("  %s: p99 %.0f us, bulk %.3f\n", at->layout, (double)at->p99_ns / SML_US,
                      at->bulk_share);
        assert_true(at->samples > 0 && at->bulk_share > 0);
        assert_in_range(at->p50_ns, 1, at->p99_ns);
        assert_true(!at->meets || at->p99_ns <= p99_ns);
        assert_int_equal(at->lends, strstr(at->layout, "borrow=yes") != nullptr);
        shared += !at->critical_sms;
        lending += at->lends;
        fixed += at->critical_sms && !at->lends;
        samples += at->samples;
    }
    assert_true(shared && lending && fixed);
    return samples;
}

static void the_best_point_meets_the_target_and_opens(void **state) {
    (void)state;
    watcher watching = {0};
    const smlane_tuning tuning = tuning_for(PERIOD_NS, &watching);
    smlane_curve *curve;
    assert_ok(smlane_tune(&tuning, &curve));
    assert_in_range(check_curve(curve, PERIOD_NS), 1, read_device_word(words + 1));
    assert_true(watching.calls > 2 && !watching.went_wrong);
    const smlane_point *best = smlane_curve_best(curve);
    const smlane_point *at;
    if (!best) {
        fail_msg("%s", smlane_last_error());
        return;
    }
    assert_true(best->meets);
    for (size_t i = 0; (at = smlane_curve_point(curve, i)); i++)
        assert_true(!at->meets || at->bulk_share < best->bulk_share + 0.01);
    open_layout(best->layout);
    assert_ptr_not_equal(lane("critical"), lane("bulk"));
    smlane_curve_destroy(curve);
}

static void an_impossible_target_is_said_to_be(void **state) {
    (void)state;
    smlane_tuning tuning = tuning_for(1, &(watcher){0});
    smlane_curve *curve;
    tuning.unannounced = true;
    assert_ok(smlane_tune(&tuning, &curve));
    check_curve(curve, 1);
    assert_null(smlane_curve_best(curve));
    assert_non_null(strstr(smlane_last_error(), "the nearest is critical="));
    smlane_curve_destroy(curve);
}

static void it_can_be_stopped_and_needs_the_device_to_itself(void **state) {
    (void)state;
    watcher watching = {.most_calls = 2};
    const smlane_tuning tuning = tuning_for(PERIOD_NS, &watching);
    smlane_curve *curve = nullptr;
    assert_refused(smlane_tune(&tuning, &curve), SMLANE_TIMEOUT, "stopped");
    assert_int_equal(watching.calls, 2);
    open_layout("a=8,b=rest");
    assert_int_equal(smlane_tune(&tuning, &curve), SMLANE_BUSY);
    assert_null(curve);
}

static void capture_loads(void) {
    words = device_words(2 + SM_IDS);
    launch_transform(begin_capture(outside_stream()), words, words, 1, words + 1);
    critical = end_capture(outside_stream());
    begin_capture(outside_stream());
    for (int i = 0; i < BULK_KERNELS; i++)
        launch_mark_sms(outside_stream(), words + 2);
    bulk = end_capture(outside_stream());
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(the_best_point_meets_the_target_and_opens),
                                       GPU_TEST(an_impossible_target_is_said_to_be),
                                       GPU_TEST(it_can_be_stopped_and_needs_the_device_to_itself)};
    start_gpu();
    alarm(ALARM_SECONDS);
    capture_loads();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
