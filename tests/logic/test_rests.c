/* What each mode does between two looks, as seen in its calls to the C library. */
#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "subject.h"

static thread_local struct rests {
    uint64_t yields, naps;
    int slack; /* during the last nap */
} seen;

int sched_yield(void) {
    seen.yields++;
    return (int)syscall(SYS_sched_yield);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved */
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *end, struct timespec *left) {
    seen.naps++;
    seen.slack = prctl(PR_GET_TIMERSLACK);
    return syscall(SYS_clock_nanosleep, clock, flags, end, left) ? errno : 0;
}

static void time_out(const smlane_work *work) {
    assert_fails(smlane_wait_for(work, 5 * MS), SMLANE_TIMEOUT, nullptr);
}

/* A busy machine can take the core away for a whole wait, so what must happen gets more tries. */
static void assert_rests(const smlane_work *work, bool yields, bool naps) {
    seen = (struct rests){0};
    await((time_out(work), (seen.yields || !yields) && (seen.naps || !naps)));
    assert_int_equal(seen.yields > 0, yields);
    assert_int_equal(seen.naps > 0, naps);
}

/* Only a lane or a stream can raise an interrupt. */
static void assert_rests_as(const smlane_work *work, smlane_wait_mode mode) {
    assert_rests(work, mode == SMLANE_WAIT_YIELD,
                 mode == SMLANE_WAIT_ADAPTIVE || mode == SMLANE_WAIT_POLL ||
                     (mode == SMLANE_WAIT_BLOCK && (work->job || work->event)));
}

static void the_lane_gives_the_mode(void **state) {
    subject it;
    open_case(&it, state);
    give_held_work(&it);
    assert_rests_as(&it.awaited, mode_in(state));
    close_subject(&it);
}

static void a_call_may_choose_another(void **state) {
    subject it;
    open_subject(&it, target_in(state), ":wait=yield");
    give_held_work(&it);
    for (it.awaited.mode = SMLANE_WAIT_AUTO; it.awaited.mode; it.awaited.mode--)
        assert_rests_as(&it.awaited, it.awaited.mode);
    assert_rests_as(&it.awaited, SMLANE_WAIT_YIELD);
    close_subject(&it);
}

static uint64_t naps_in_a_wait(const smlane_work *work) {
    seen.naps = 0;
    time_out(work);
    return seen.naps;
}

static void polling_keeps_its_period(void **state) {
    (void)state;
    subject it;
    open_subject(&it, A_LANE, ":wait=poll:poll-every=2ms");
    give_held_work(&it);
    assert_in_range(naps_in_a_wait(&it.awaited), 0, 3);
    it.awaited.poll_ns = 100 * US;
    assert_in_range(naps_in_a_wait(&it.awaited), 0, 50);
    await(naps_in_a_wait(&it.awaited) > 3);
    it.awaited.poll_ns = SMLANE_FOREVER; /* the timeout still holds */
    assert_in_range(naps_in_a_wait(&it.awaited), 0, 1);
    close_subject(&it);
}

static const char *wait_for_lane(void *lane, unsigned index) {
    (void)index;
    return smlane_wait(lane, PATIENCE) ? smlane_last_error() : nullptr;
}

static void auto_yields_while_waiters_outnumber_the_cores(void **state) {
    (void)state;
    subject it;
    use_one_core();
    open_subject(&it, A_LANE, ":wait=auto");
    give_held_work(&it);
    assert_rests(&it.awaited, false, false);
    struct crew *crew = start_crew(1, wait_for_lane, it.lane);
    assert_rests(&it.awaited, true, false);
    it.work.held = false;
    join_crew(crew);
    give_held_work(&it);
    assert_rests(&it.awaited, false, false);
    close_subject(&it);
}

static void timer_slack_is_dropped_only_for_a_nap(void **state) {
    (void)state;
    enum { SLACK_NS = 123456 };
    subject it;
    if (prctl(PR_SET_TIMERSLACK, (unsigned long)SLACK_NS) != 0)
        skip();
    open_subject(&it, AN_ARMED_JOB, "");
    give_held_work(&it);
    assert_rests_as(&it.awaited, SMLANE_WAIT_ADAPTIVE);
    assert_int_equal(seen.slack, 1);
    close_subject(&it);
    assert_int_equal(prctl(PR_GET_TIMERSLACK), SLACK_NS);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        IN_EVERY_CASE(the_lane_gives_the_mode),
        FOR_EVERY_TARGET(a_call_may_choose_another),
        cmocka_unit_test(polling_keeps_its_period),
        cmocka_unit_test(auto_yields_while_waiters_outnumber_the_cores),
        cmocka_unit_test(timer_slack_is_dropped_only_for_a_nap),
    };
    return RUN_TESTS(tests, arguments);
}
