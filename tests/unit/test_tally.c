/* The latency histogram, on a clock that stands still. */
#include <stdlib.h>

#include "lane/lane.h"
#include "support.h"

#define NOW_NS (UINT64_C(1) << 62 | 1)

static smlane_lane lane;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    *time = sml_timespec(NOW_NS);
    return 0;
}

/* Times are even, since a stopwatch keeps a flag in its lowest bit. */
static void count(uint64_t ns, uint64_t deadline_ns) {
    sml_stopwatch stopwatch = NOW_NS - ns;
    const sml_timing timing = sml_timing_of(&stopwatch, deadline_ns);
    sml_tally_add(&lane.tally, &timing, SMLANE_OK);
}

static smlane_latency take_counts(void) {
    smlane_latency latency = SMLANE_LATENCY();
    assert_int_equal(smlane_lane_latency(&lane, true, &latency), SMLANE_OK);
    return latency;
}

static void assert_falls_in(uint64_t ns, size_t bucket) {
    count(ns, 0);
    const smlane_latency latency = take_counts();
    assert_true(latency.count == 1 && latency.buckets[bucket] == 1);
    assert_true(latency.p50_ns == ns && latency.p999_ns == ns && latency.max_ns == ns);
}

TEST(buckets_leave_no_gap_and_are_a_sixteenth_wide_at_most) {
    uint64_t start = 0;
    for (size_t bucket = 0; bucket < SMLANE_BUCKETS - 1; bucket++) {
        const uint64_t end = smlane_bucket_end_ns(bucket);
        assert_in_range(start, end - end / 16, end);
        if (start % 2 == 0) {
            assert_falls_in(start, bucket);
            assert_falls_in(end - end % 2, bucket);
        }
        start = end + 1;
    }
    assert_true(start > 3600 * SML_SECOND);
    assert_falls_in(start, SMLANE_BUCKETS - 1);
    assert_falls_in(NOW_NS - 1, SMLANE_BUCKETS - 1);
    assert_int_equal(smlane_bucket_end_ns(SMLANE_BUCKETS - 1), UINT64_MAX);
    assert_int_equal(smlane_bucket_end_ns(SIZE_MAX), UINT64_MAX);
}

static int ascending(const void *one, const void *other) {
    const uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

static void assert_percentile(uint64_t reported, const uint64_t *sorted, size_t samples,
                              size_t per_mille) {
    size_t rank = 1;
    while (rank * 1000 < samples * per_mille)
        rank++;
    assert_in_range(reported, sorted[rank - 1], sorted[rank - 1] + sorted[rank - 1] / 16);
}

TEST(percentiles_are_never_below_the_exact_ones) {
    static uint64_t times[3000];
    for (int round = 0; round < 200; round++) {
        const size_t samples = 1 + random_below(round % 2 ? 10 : COUNT_OF(times));
        for (size_t i = 0; i < samples; i++)
            count(times[i] = (uint64_t)random_below(1000) << (1 + random_below(30)), 0);
        qsort(times, samples, sizeof *times, ascending);
        const smlane_latency latency = take_counts();
        assert_int_equal(latency.count, samples);
        assert_int_equal(latency.max_ns, times[samples - 1]);
        assert_percentile(latency.p50_ns, times, samples, 500);
        assert_percentile(latency.p99_ns, times, samples, 990);
        assert_percentile(latency.p999_ns, times, samples, 999);
    }
}

TEST(only_a_late_request_has_missed_its_deadline) {
    count(1000, 1001);
    count(1000, 0);
    count(1000, SMLANE_FOREVER);
    assert_int_equal(take_counts().missed, 0);
    count(1000, 999);
    assert_int_equal(take_counts().missed, 1);
}

TEST(a_request_counts_once_and_a_failure_not_at_all) {
    static const smlane_status ends[] = {SMLANE_FAULT, SMLANE_TIMEOUT, SMLANE_TIMEOUT,
                                         SMLANE_OK,    SMLANE_OK,      SMLANE_TIMEOUT};
    static const uint64_t missed[COUNT_OF(ends)] = {[1] = 1}, counted[COUNT_OF(ends)] = {[3] = 1};
    sml_stopwatch stopwatch = sml_stopwatch_from(NOW_NS - 2000);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const sml_timing timing = sml_timing_of(&stopwatch, 1000);
        assert_int_equal(sml_tally_add(&lane.tally, &timing, ends[i]), ends[i]);
        const smlane_latency latency = take_counts();
        assert_int_equal(latency.missed, missed[i]);
        assert_int_equal(latency.count, counted[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_leave_no_gap_and_are_a_sixteenth_wide_at_most),
        cmocka_unit_test(percentiles_are_never_below_the_exact_ones),
        cmocka_unit_test(only_a_late_request_has_missed_its_deadline),
        cmocka_unit_test(a_request_counts_once_and_a_failure_not_at_all),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
