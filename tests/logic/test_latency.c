/* What a lane counts of its requests. */
#include "subject.h"

static smlane_latency latency_of(smlane_lane *lane, bool reset) {
    smlane_latency latency = SMLANE_LATENCY();
    assert_ok(smlane_lane_latency(lane, reset, &latency));
    return latency;
}

#define assert_counts(lane, requests, misses)                                                      \
    do {                                                                                           \
        assert_int_equal(latency_of(lane, false).count, requests);                                 \
        assert_int_equal(latency_of(lane, false).missed, misses);                                  \
    } while (0)

static void a_wait_counts_in_its_own_lane(void **state) {
    subject it;
    bool done;
    open_subject(&it, target_in(state), ":deadline=3600s");
    const uint64_t start = now();
    give_held_work(&it);
    assert_fails(smlane_wait_for(&it.awaited, 0), SMLANE_TIMEOUT, nullptr);
    release_soon(&it.work);
    await(smlane_test(&it.awaited, &done) == SMLANE_OK && done);
    assert_counts(it.lane, 0, 0);
    assert_ok(smlane_wait_for(&it.awaited, PATIENCE));
    assert_counts(it.lane, 1, 0);
    assert_counts(smlane_find(it.gpu, "b"), 0, 0);
    /* A job's request came with its fire. */
    assert_in_range(latency_of(it.lane, false).max_ns, it.awaited.job ? 2 * MS : 0, now() - start);
    close_subject(&it);
}

static void a_mark_counts_once_however_it_is_awaited(void **state) {
    subject it;
    bool done;
    open_subject(&it, target_in(state), ":deadline=1ms");
    give_held_work(&it);
    smlane_mark *mark = mark_work(&it.awaited);
    for (int i = 0; i < 3; i++) {
        assert_fails(smlane_mark_wait(mark, 2 * MS), SMLANE_TIMEOUT, nullptr);
        assert_counts(it.lane, 0, 1);
    }
    it.work.held = false;
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    assert_ok(smlane_mark_test(mark, &done));
    assert_ok(smlane_mark_wait(mark, 0));
    assert_counts(it.lane, 1, 1);
    assert_true(latency_of(it.lane, false).max_ns >= 6 * MS);
    smlane_mark_destroy(mark);
    close_subject(&it);
}

static void a_fire_counts_once_whichever_call_awaits_it(void **state) {
    subject it;
    smlane_ticket ticket = 0;
    open_subject(&it, target_in(state), ":deadline=1ms");
    smlane_job *job = it.awaited.job;
    it.work.held = true;
    it.given++;
    assert_fails(smlane_job_call(job, nullptr, nullptr, 2 * MS, &ticket), SMLANE_TIMEOUT, nullptr);
    assert_fails(smlane_wait_for(&it.awaited, 0), SMLANE_TIMEOUT, nullptr);
    assert_fails(smlane_job_wait(job, ticket, nullptr, 0), SMLANE_TIMEOUT, nullptr);
    assert_counts(it.lane, 0, 1);
    smlane_mark *mark = mark_work(&it.awaited);
    it.work.held = false;
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    assert_ok(smlane_job_wait(job, ticket, nullptr, PATIENCE));
    assert_ok(smlane_wait_for(&it.awaited, PATIENCE));
    assert_counts(it.lane, 1, 1);
    smlane_mark_destroy(mark);
    close_subject(&it);
}

static void a_fire_counts_though_its_mark_was_given_up(void **state) {
    subject it;
    open_subject(&it, target_in(state), "");
    give_held_work(&it);
    smlane_mark_destroy(mark_work(&it.awaited));
    it.work.held = false;
    assert_ok(smlane_job_wait(it.awaited.job, 1, nullptr, PATIENCE));
    assert_counts(it.lane, 1, 0);
    close_subject(&it);
}

static void housekeeping_counts_nothing(void **state) {
    subject it;
    open_subject(&it, target_in(state), ":deadline=1us");
    give_held_work(&it);
    it.awaited.uncounted = true;
    smlane_mark *mark = mark_work(&it.awaited);
    assert_fails(smlane_wait_for(&it.awaited, MS), SMLANE_TIMEOUT, nullptr);
    it.work.held = false;
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    assert_counts(it.lane, 0, 0);
    it.awaited.uncounted = false;
    assert_ok(smlane_wait_for(&it.awaited, PATIENCE));
    assert_int_equal(latency_of(it.lane, false).count, !it.awaited.job); /* a fire is written off */
    smlane_mark_destroy(mark);
    close_subject(&it);
}

static void wait_since(smlane_lane *lane, uint64_t ago_ns, uint64_t deadline_ns) {
    assert_ok(smlane_wait_for(
        &SMLANE_WORK(.lane = lane, .since_ns = smlane_now() - ago_ns, .deadline_ns = deadline_ns),
        PATIENCE));
}

static void a_call_may_give_its_own_start_and_deadline(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:deadline=1ms,b=rest");
    smlane_lane *strict = smlane_find(gpu, "a"), *lax = smlane_find(gpu, "b");
    wait_since(strict, 50 * MS, SMLANE_FOREVER);
    wait_since(strict, 50 * MS, 10 * PATIENCE);
    assert_counts(strict, 2, 0);
    wait_since(strict, 50 * MS, 0);
    assert_counts(strict, 3, 1);
    assert_true(latency_of(strict, false).p50_ns >= 49 * MS);
    wait_since(lax, 50 * MS, 0);
    assert_counts(lax, 1, 0);
    wait_since(lax, 50 * MS, MS);
    assert_counts(lax, 2, 1);
    assert_ok(smlane_close(gpu));
}

static void a_wait_for_any_counts_only_the_mark_that_it_gives(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *a = smlane_find(gpu, "a"), *b = smlane_find(gpu, "b");
    smlane_mark *marks[] = {mark_work(&SMLANE_WORK(.lane = a)), mark_work(&SMLANE_WORK(.lane = b))};
    size_t index;
    assert_ok(smlane_mark_wait_any(marks, 2, 0, &index));
    assert_counts(a, 1, 0);
    assert_counts(b, 0, 0);
    smlane_mark_destroy(marks[0]);
    smlane_mark_destroy(marks[1]);
    assert_ok(smlane_close(gpu));
}

static void counts_start_again_after_a_reset_or_a_close(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:deadline=1ms,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    wait_since(lane, 50 * MS, 0);
    assert_refused(smlane_lane_latency(lane, true, &(smlane_latency){0}), "SMLANE_LATENCY()");
    assert_int_equal(latency_of(lane, true).missed, 1);
    const smlane_latency after = latency_of(lane, false);
    assert_memory_equal(&after, &SMLANE_LATENCY(), sizeof after);
    wait_since(lane, 50 * MS, 0);
    assert_ok(smlane_close(gpu));
    gpu = open_layout("a=2:deadline=1ms,b=rest");
    assert_counts(smlane_find(gpu, "a"), 0, 0);
    assert_ok(smlane_close(gpu));
}

static const char *await_mark(void *mark, unsigned index) {
    (void)index;
    return smlane_mark_wait(mark, PATIENCE) ? smlane_last_error() : nullptr;
}

static void threads_that_share_a_mark_count_it_once(void **state) {
    (void)state;
    subject it;
    open_subject(&it, A_LANE, ":deadline=1us");
    for (uint64_t round = 1; round <= 10; round++) {
        give_held_work(&it);
        smlane_mark *mark = mark_work(&it.awaited);
        struct crew *crew = start_crew(3, await_mark, mark);
        release_soon(&it.work);
        join_crew(crew);
        smlane_mark_destroy(mark);
        assert_counts(it.lane, round, round);
    }
    close_subject(&it);
}

#define FOR_BOTH_JOBS(test)                                                                        \
    TEST_WITH(test, "armed", AN_ARMED_JOB), TEST_WITH(test, "plain", A_PLAIN_JOB)

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        FOR_EVERY_TARGET(a_wait_counts_in_its_own_lane),
        FOR_EVERY_TARGET(a_mark_counts_once_however_it_is_awaited),
        FOR_BOTH_JOBS(a_fire_counts_once_whichever_call_awaits_it),
        FOR_BOTH_JOBS(a_fire_counts_though_its_mark_was_given_up),
        FOR_EVERY_TARGET(housekeeping_counts_nothing),
        cmocka_unit_test(a_call_may_give_its_own_start_and_deadline),
        cmocka_unit_test(a_wait_for_any_counts_only_the_mark_that_it_gives),
        cmocka_unit_test(counts_start_again_after_a_reset_or_a_close),
        cmocka_unit_test(threads_that_share_a_mark_count_it_once),
    };
    return RUN_TESTS(tests, arguments);
}
