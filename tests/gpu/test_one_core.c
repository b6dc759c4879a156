/* No wait starves the threads that its work needs, when all of them share one core. */
#include <sched.h>
#include <stdio.h>

#include "subjects.h"

/* After about a second, Linux itself takes the core from a real-time thread. */
constexpr uint64_t BEFORE_THROTTLING = 700 * SML_MS;

/* Threads that start meanwhile stay ordinary ones, which a real-time thread can starve. */
static bool use_policy(int policy) {
    const struct sched_param lowest = {.sched_priority = sched_get_priority_min(policy)};
    return sched_setscheduler(0, policy | SCHED_RESET_ON_FORK, &lowest) == 0;
}

static void wait_behind_callbacks(subject *waited, uint64_t timeout_ns) {
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++)
        for (int round = 0; round < 3; round++) {
            const smlane_work work = start_work(waited, AFTER_A_CALLBACK, mode);
            finish_work(waited, &work, timeout_ns);
        }
}

static void every_mode_makes_progress(void **state) {
    subject waited = open_subject(case_of(state), "", 100 * SML_US);
    wait_behind_callbacks(&waited, TIMEOUT);
}

static void every_mode_makes_progress_in_real_time(void **state) {
    subject waited = open_subject(case_of(state), "", 100 * SML_US);
    if (!use_policy(SCHED_FIFO))
        skip();
    wait_behind_callbacks(&waited, BEFORE_THROTTLING);
}

static int leave_real_time_and_close(void **state) {
    use_policy(SCHED_OTHER);
    return close_layout(state);
}

static bool keep_to_this_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

int main(void) {
    struct CMUnitTest tests[] = {SUBJECT_CASES(every_mode_makes_progress),
                                 SUBJECT_CASES(every_mode_makes_progress_in_real_time)};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        tests[i].teardown_func = leave_real_time_and_close;
    if (!keep_to_this_core()) { /* first, so that the driver's threads inherit it */
        perror("sched_setaffinity");
        return SKIPPED;
    }
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
