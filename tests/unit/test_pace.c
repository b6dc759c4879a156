/* The adaptive wait on a simulated clock. Nothing here is a measurement. */
#include "base/clock.h"
#include "support.h"
#include "wait/pace.h"

constexpr uint64_t OVERSLEEP_NS = 10 * SML_US;
constexpr uint64_t WAKING_NS = 3 * SML_US; /* the CPU time that a nap costs */
enum { LEARNING_ROUNDS = 2 * SML_REMEMBERED, ROUNDS = 100 };

typedef struct outcome {
    uint64_t waited, busy, most_late;
    unsigned caught; /* waits that were spinning when the work ended */
} outcome;

/* Looks, rests and learns as src/wait does. */
static void simulate_wait(sml_history *history, uint64_t length, outcome *total) {
    uint64_t waited = 0, last_seen_busy = 0;
    while (waited < length) {
        const sml_rest rest = sml_pace(history, waited, OVERSLEEP_NS);
        const uint64_t ns = rest.sleeps ? rest.ns + random_below(OVERSLEEP_NS)
                                        : sml_earlier(rest.ns, length - waited);
        assert_true(rest.ns > 0);
        last_seen_busy = rest.sleeps ? waited : waited + ns;
        total->busy += rest.sleeps ? WAKING_NS : ns;
        waited += ns;
    }
    sml_history_add(history, (last_seen_busy + waited) / 2);
    total->waited += waited;
    total->caught += last_seen_busy == length;
    if (waited - length > total->most_late)
        total->most_late = waited - length;
}

static uint64_t jittered(uint64_t ns) {
    return ns + random_below(5 * SML_US);
}

/* As likely in one doubling as in another. */
static uint64_t any_length(uint64_t least, unsigned doublings) {
    const uint64_t start = least << random_below(doublings);
    return start + start * random_below(1000) / 1000;
}

static outcome simulate(sml_history *history, uint64_t even, uint64_t odd, unsigned rounds) {
    outcome total = {0};
    for (unsigned round = 0; round < rounds; round++)
        simulate_wait(history, jittered(round % 2 ? odd : even), &total);
    return total;
}

/* Two lengths take longer to learn: each fills only half the history, and starts as a guess. */
static outcome once_learnt(uint64_t even, uint64_t odd) {
    sml_history history = {0};
    simulate(&history, even, odd, even == odd ? LEARNING_ROUNDS : 16 * LEARNING_ROUNDS);
    return simulate(&history, even, odd, ROUNDS);
}

static unsigned percent_busy(outcome total) {
    return (unsigned)((100 * total.busy + total.waited - 1) / total.waited);
}

static void assert_caught(uint64_t even, uint64_t odd) {
    const outcome total = once_learnt(even, odd);
    if (total.caught < ROUNDS)
        fail_msg("work of %llu and %llu ns by turns was caught %u times in %d",
                 (unsigned long long)even, (unsigned long long)odd, total.caught, ROUNDS);
}

TEST(steady_work_is_caught_while_spinning) {
    for (int i = 0; i < 300; i++) {
        const uint64_t length = any_length(SML_US, 17);
        assert_caught(length, length);
    }
}

TEST(two_lengths_by_turns_are_both_caught) {
    for (int i = 0; i < 300; i++)
        assert_caught(any_length(20 * SML_US, 10), any_length(20 * SML_US, 10));
}

TEST(short_work_is_spun_for_from_the_first_wait) {
    sml_history history = {0};
    const outcome total = simulate(&history, 20 * SML_US, 90 * SML_US, ROUNDS);
    assert_int_equal(total.busy, total.waited);
}

TEST(long_work_is_mostly_slept_through) {
    for (int i = 0; i < 50; i++) {
        const uint64_t ms = any_length(SML_MS, 3), tens = any_length(10 * SML_MS, 3);
        assert_in_range(percent_busy(once_learnt(ms, ms)), 0, 20);
        assert_in_range(percent_busy(once_learnt(tens, tens)), 0, 5);
        assert_in_range(percent_busy(once_learnt(ms, tens)), 0, 10);
        assert_in_range(percent_busy(once_learnt(20 * SML_US, tens)), 0, 10);
    }
}

TEST(work_of_any_length_costs_little) {
    sml_history history = {0};
    outcome total = {0};
    for (int round = 0; round < 50 * ROUNDS; round++)
        simulate_wait(&history, any_length(20 * SML_US, 10), &total);
    assert_in_range(percent_busy(total), 0, 15);
}

TEST(a_change_of_length_is_not_much_late_and_is_learnt) {
    for (int i = 0; i < 300; i++) {
        sml_history history = {0};
        const uint64_t old = any_length(SML_US, 17), next = any_length(SML_US, 17);
        simulate(&history, old, old, LEARNING_ROUNDS);
        const outcome changing = simulate(&history, next, next, LEARNING_ROUNDS);
        assert_in_range(changing.most_late, 0, 150 * SML_US + next / 8);
        assert_int_equal(simulate(&history, next, next, 10).caught, 10);
    }
}

TEST(one_outlier_costs_the_next_wait_nothing) {
    for (int i = 0; i < 100; i++) {
        sml_history history = {0};
        const uint64_t usual = any_length(SML_MS, 4), outlier = any_length(SML_US, 17);
        simulate(&history, usual, usual, LEARNING_ROUNDS);
        simulate(&history, outlier, outlier, 1);
        assert_int_equal(simulate(&history, usual, usual, SML_REMEMBERED).caught, SML_REMEMBERED);
    }
}

/* From nanoseconds to months. */
TEST(a_rest_is_never_zero_or_long) {
    for (int i = 0; i < 200000; i++) {
        sml_history history = {0};
        const uint64_t near = any_length(1, 53);
        for (unsigned known = random_below(2 * SML_REMEMBERED); known; known--)
            sml_history_add(&history, random_below(2) ? jittered(near) : any_length(1, 53) - 1);
        const uint64_t around = near + random_below(SML_MS) - sml_earlier(near, SML_MS / 2);
        const uint64_t waited = random_below(2) ? around : any_length(1, 53) - 1;
        const sml_rest rest = sml_pace(i % 100 ? &history : nullptr, waited, random_below(101000));
        assert_in_range(rest.ns, 1, 2 * SML_MS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_work_is_caught_while_spinning),
        cmocka_unit_test(two_lengths_by_turns_are_both_caught),
        cmocka_unit_test(short_work_is_spun_for_from_the_first_wait),
        cmocka_unit_test(long_work_is_mostly_slept_through),
        cmocka_unit_test(work_of_any_length_costs_little),
        cmocka_unit_test(a_change_of_length_is_not_much_late_and_is_learnt),
        cmocka_unit_test(one_outlier_costs_the_next_wait_nothing),
        cmocka_unit_test(a_rest_is_never_zero_or_long),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
