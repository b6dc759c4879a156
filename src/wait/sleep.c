#include "wait/sleep.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

constexpr uint64_t SHORT_NAP_NS = 150 * SML_US;
constexpr uint64_t MOST_OVERSLEEP_NS = 100 * SML_US;
enum { OVERSLEEP_STEP_NS = 100 };

static _Atomic uint64_t oversleep = 10 * SML_US;
static _Atomic uint32_t bell;

/* Nine steps up for each one down come to rest at the 90th percentile. */
static void learn_oversleep(uint64_t late) {
    const uint64_t known = oversleep;
    if (late > known && known < MOST_OVERSLEEP_NS)
        oversleep = known + UINT64_C(9) * OVERSLEEP_STEP_NS;
    else if (known > OVERSLEEP_STEP_NS)
        oversleep = known - OVERSLEEP_STEP_NS;
}

void sml_nap(uint64_t now, uint64_t ns) {
    const struct timespec end = sml_timespec(now + ns);
    const int slack = prctl(PR_GET_TIMERSLACK);
    if (slack > 1)
        (void)prctl(PR_SET_TIMERSLACK, 1UL);
    const int interrupted = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr);
    if (slack > 1)
        (void)prctl(PR_SET_TIMERSLACK, (unsigned long)slack);
    if (!interrupted && ns <= SHORT_NAP_NS)
        learn_oversleep(sml_now() - now - ns);
}

uint64_t sml_oversleep(void) {
    return oversleep;
}

uint32_t sml_bell_rings(void) {
    return bell;
}

void sml_bell_ring(void) {
    bell++;
    (void)syscall(SYS_futex, &bell, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void sml_bell_await(uint32_t rings, uint64_t ns) {
    const struct timespec length = sml_timespec(ns);
    (void)syscall(SYS_futex, &bell, FUTEX_WAIT_PRIVATE, rings, &length);
}
