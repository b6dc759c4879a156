/* The search for a layout. Only its bookkeeping is checked, since the stand-in has no speed. */
#include "trail.h"

static trail requests, steps;

typedef struct watcher {
    unsigned calls, stop_at;
    double done;
    CUgraph told;
} watcher;

static bool watch(double done, const char *layout, void *argument) {
    watcher *seen = argument;
    assert_true(done >= seen->done && done < 1);
    assert_contains(layout, "critical=");
    seen->done = done;
    return ++seen->calls != seen->stop_at;
}

static CUgraph bulk_for(unsigned sms, void *argument) {
    return sms == 130 ? ((watcher *)argument)->told : nullptr;
}

static smlane_tuning small_tuning(watcher *seen) {
    return SMLANE_TUNING(.critical = chain(&requests, 0, 1, 0), .bulk = chain(&steps, 0, 2, LONG),
                         .period_ns = MS, .budget_ns = 400 * MS, .progress = watch,
                         .argument = seen);
}

static void the_best_point_keeps_most_and_its_layout_opens(void **state) {
    (void)state;
    watcher seen = {.told = chain(&steps, 0, 2, LONG)};
    smlane_tuning tuning = small_tuning(&seen);
    smlane_curve *curve = nullptr;
    unsigned shared = 0, lending = 0, told = 0, count = 0;
    tuning.bulk_p99_ns = PATIENCE;
    tuning.bulk_for = bulk_for;
    tuning.period_ns = 20 * MS / 8;
    tuning.budget_ns = 960 * MS;
    const size_t graphs = fake_live(FAKE_GRAPH);
    assert_ok(smlane_tune(&tuning, &curve));
    const smlane_point *best = smlane_curve_best(curve);
    assert_true(best && best->meets);
    for (const smlane_point *point; (point = smlane_curve_point(curve, count)); count++) {
        const bool measured_as_long = point->samples * 2 > best->samples;
        assert_true(point->samples && point->p50_ns <= point->p99_ns && point->bulk_share > 0);
        if (point->meets && measured_as_long)
            assert_true(point->bulk_share < best->bulk_share + 0.01);
        shared += !point->critical_sms;
        lending += point->lends;
        told += point->bulk_told_sms != 0;
    }
    assert_true(shared == 1 && lending > 1 && told <= 1 && seen.calls > count);
    assert_int_equal(fake_live(FAKE_GRAPH), graphs);
    assert_int_equal(fake_live(FAKE_EXECUTABLE), 0);
    assert_ok(smlane_close(open_layout(best->layout)));
    smlane_curve_destroy(curve);
}

static void with_no_layout_good_enough_the_nearest_is_named(void **state) {
    (void)state;
    watcher seen = {0};
    smlane_tuning tuning = small_tuning(&seen);
    smlane_curve *curve = nullptr;
    tuning.p99_ns = 1;
    tuning.unannounced = true;
    assert_ok(smlane_tune(&tuning, &curve));
    assert_null(smlane_curve_best(curve));
    assert_contains(smlane_last_error(), "the nearest is critical=");
    assert_false(smlane_curve_point(curve, 0)->meets);
    smlane_curve_destroy(curve);
}

static void stopping_or_failing_leaves_the_device_free(void **state) {
    (void)state;
    watcher seen = {.stop_at = 4};
    smlane_tuning tuning = small_tuning(&seen);
    smlane_curve *curve = nullptr;
    tuning.p99_ns = PATIENCE;
    assert_fails(smlane_tune(&tuning, &curve), SMLANE_TIMEOUT, "stopped");
    assert_int_equal(seen.calls, 4);
    tuning.progress = nullptr;
    for (fake_threads threads = FAKE_THIS_THREAD; threads <= FAKE_OTHER_THREADS; threads++) {
        fake_fail((fake_failure){"cuGraphLaunch", threads, .skip = 5, .times = 1});
        assert_fails(smlane_tune(&tuning, &curve), SMLANE_DRIVER_ERROR, "cuGraphLaunch");
    }
    assert_null(curve);
    assert_ok(smlane_close(open_layout("a=2")));
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    watcher seen = {0};
    smlane_tuning tuning = small_tuning(&seen);
    smlane_curve *curve = nullptr;
    assert_refused(smlane_tune(nullptr, &curve), "`tuning`");
    assert_refused(smlane_tune(&tuning, nullptr), "`curve`");
    assert_refused(smlane_tune(&(smlane_tuning){0}, &curve), "SMLANE_TUNING");
    assert_refused(smlane_tune(&SMLANE_TUNING(.bulk = tuning.bulk), &curve), "critical");
    assert_refused(smlane_tune(&SMLANE_TUNING(.critical = tuning.bulk), &curve), "bulk");
    assert_refused(smlane_tune(&tuning, &curve), "needs a target");
    tuning.p99_ns = MS;
    smlane_gpu *gpu = open_layout("a=2");
    assert_fails(smlane_tune(&tuning, &curve), SMLANE_BUSY, nullptr);
    assert_ok(smlane_close(gpu));
    tuning.device = 5;
    assert_fails(smlane_tune(&tuning, &curve), SMLANE_NO_DEVICE, nullptr);
    tuning.period_ns = 0;
    assert_refused(smlane_tune(&tuning, &curve), "`period_ns`");
    tuning.period_ns = tuning.budget_ns;
    assert_refused(smlane_tune(&tuning, &curve), "`budget_ns`");
    assert_true(!curve && !smlane_curve_best(nullptr) && !smlane_curve_point(nullptr, 0));
    smlane_curve_destroy(nullptr);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_point_keeps_most_and_its_layout_opens),
        cmocka_unit_test(with_no_layout_good_enough_the_nearest_is_named),
        cmocka_unit_test(stopping_or_failing_leaves_the_device_free),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return RUN_TESTS(tests, arguments);
}
