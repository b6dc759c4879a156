/* A lane's histogram and its count of missed deadlines. */
#include "subjects.h"

constexpr uint64_t LENGTH_NS = 2 * SML_MS;
#define LEAST_NS (LENGTH_NS * 9 / 10) /* the GPU has a clock of its own */

/* Also starts the counts again. */
static smlane_latency take_latency(const char *name) {
    smlane_latency latency = SMLANE_LATENCY();
    assert_ok(smlane_lane_latency(lane(name), true, &latency));
    return latency;
}

static void assert_counts(uint64_t count, uint64_t missed) {
    const smlane_latency latency = take_latency("a");
    if (latency.count != count || latency.missed != missed)
        fail_msg("%lu counted and %lu missed, not %lu and %lu", latency.count, latency.missed,
                 count, missed);
}

static uint64_t count_between(const smlane_latency *latency, uint64_t least, uint64_t most) {
    uint64_t count = 0;
    for (size_t i = 1; i < SMLANE_BUCKETS; i++)
        if (smlane_bucket_end_ns(i) >= least && smlane_bucket_end_ns(i - 1) < most)
            count += latency->buckets[i];
    return count;
}

static void each_wait_is_counted_once(void **state) {
    subject waited = open_subject(case_of(state), "", LENGTH_NS);
    uint64_t longest = 0;
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        bool done;
        const uint64_t start = smlane_now();
        const smlane_work work = start_work(&waited, AT_ONCE, mode);
        finish_work(&waited, &work, TIMEOUT);
        assert_ok(smlane_test(&work, &done));
        const uint64_t took = smlane_now() - start;
        longest = took > longest ? took : longest;
    }
    const smlane_latency latency = take_latency("a");
    assert_int_equal(latency.count, waited.starts);
    assert_int_equal(count_between(&latency, LEAST_NS, longest), waited.starts);
    assert_int_equal(latency.missed, 0);
    assert_in_range(latency.p50_ns, LEAST_NS, latency.p99_ns);
    assert_in_range(latency.p999_ns, latency.p99_ns, latency.max_ns);
    assert_in_range(latency.max_ns, LEAST_NS, longest);
    assert_counts(0, 0);
    assert_int_equal(take_latency("b").count, 0);
}

static void wait_with_deadline(subject *waited, uint64_t deadline_ns) {
    smlane_work work = start_work(waited, AT_ONCE, SMLANE_WAIT_DEFAULT);
    work.deadline_ns = deadline_ns;
    finish_work(waited, &work, TIMEOUT);
}

static void late_work_misses_its_deadline(void **state) {
    subject waited = open_subject(case_of(state), ":deadline=1ms", LENGTH_NS);
    wait_with_deadline(&waited, 0);
    wait_with_deadline(&waited, 0);
    assert_counts(2, 2);
    wait_with_deadline(&waited, SMLANE_FOREVER);
    wait_with_deadline(&waited, 60 * SML_SECOND);
    assert_counts(2, 0);

    waited = open_subject(case_of(state), ":deadline=60s", LENGTH_NS);
    wait_with_deadline(&waited, 0);
    assert_counts(1, 0);
    wait_with_deadline(&waited, SML_MS);
    assert_counts(1, 1);
}

static void stuck_work_misses_its_deadline_once(void **state) {
    subject waited = open_subject(case_of(state), ":deadline=1ms", 0);
    const smlane_work work = start_work(&waited, HELD, SMLANE_WAIT_DEFAULT);
    smlane_mark *mark;
    assert_ok(smlane_mark_create(&work, &mark));
    for (int i = 0; i < 2; i++)
        assert_refused(smlane_mark_wait(mark, 2 * SML_MS), SMLANE_TIMEOUT, "lane \"a\"");
    assert_counts(0, 1);
    *holds_released = 1;
    for (int i = 0; i < 2; i++)
        assert_ok(smlane_mark_wait(mark, TIMEOUT));
    assert_counts(1, 0);
    smlane_mark_destroy(mark);
}

static void a_call_is_counted_from_its_fire(void **state) {
    const subject waited = open_subject(case_of(state), ":deadline=1ms", LENGTH_NS);
    for (int i = 0; i < 3; i++)
        assert_ok(smlane_job_call(waited.work.job, nullptr, nullptr, TIMEOUT, nullptr));
    assert_ok(smlane_wait_for(&waited.work, TIMEOUT));
    assert_counts(3, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {SUBJECT_CASES(each_wait_is_counted_once),
                                       SUBJECT_CASES(late_work_misses_its_deadline),
                                       GPU_CASE(stuck_work_misses_its_deadline_once, LANE),
                                       GPU_CASE(stuck_work_misses_its_deadline_once, ARMED_JOB),
                                       GPU_CASE(a_call_is_counted_from_its_fire, ARMED_JOB),
                                       GPU_CASE(a_call_is_counted_from_its_fire, LAUNCHED_JOB)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
