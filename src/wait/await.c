/* The one loop in which threads wait. */
#include <sched.h>

#include "lane/lane.h"
#include "wait/sleep.h"

constexpr uint64_t SLEEPING_FAULT_CHECK_NS = 20 * SML_MS;
constexpr uint64_t STARVING_NS = 20 * SML_MS;
constexpr uint64_t BREATHER_NS = 100 * SML_US;

static atomic_int busy_waiters; /* those of spin, yield and auto */

typedef struct loop {
    const sml_watch *const *watches;
    size_t count;
    sml_wait *wait;
    uint64_t checked_at;
    bool counted; /* among the busy waiters */
} loop;

/* The most eager of the watches' rests. */
typedef struct choice {
    sml_rest rest;
    bool yields, listens;
} choice;

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int usable_cores(void) {
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : CPU_SETSIZE;
}

static smlane_status look(const loop *self, bool *done) {
    *done = false;
    for (size_t i = 0; i < self->count && !*done; i++) {
        SML_TRY(sml_watch_look(self->watches[i], done));
        self->wait->done = i;
    }
    return SMLANE_OK;
}

static bool yields(loop *self, smlane_wait_mode mode) {
    if (mode != SMLANE_WAIT_SPIN && mode != SMLANE_WAIT_YIELD && mode != SMLANE_WAIT_AUTO)
        return false;
    if (!self->counted)
        busy_waiters++;
    self->counted = true;
    if (mode != SMLANE_WAIT_AUTO)
        return mode == SMLANE_WAIT_YIELD;
    return busy_waiters > 1 && busy_waiters > usable_cores();
}

static choice choose(loop *self, uint64_t now) {
    choice best = {.rest = {true, UINT64_MAX}};
    for (size_t i = 0; i < self->count; i++) {
        const sml_watch *watch = self->watches[i];
        const sml_rest rest = sml_watch_rest(watch, now);
        if (rest.sleeps == best.rest.sleeps ? rest.ns < best.rest.ns : !rest.sleeps)
            best.rest = rest;
        best.yields |= yields(self, watch->mode);
        best.listens |= watch->rings;
    }
    return best;
}

/* A real-time thread keeps its core even when it yields, and the work may need another thread,
 * such as the driver's for host callbacks. */
static void let_others_run(uint64_t now, uint64_t waited) {
    static thread_local uint64_t last; /* across calls, which may each be short */
    if (now - last < SML_FAULT_CHECK_NS)
        return;
    last = now;
    const int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    if ((policy == SCHED_FIFO || policy == SCHED_RR) &&
        (waited > STARVING_NS || usable_cores() == 1))
        sml_nap(now, BREATHER_NS);
}

static smlane_status check_for_faults(const loop *self) {
    for (size_t i = 0; i < self->count; i++)
        if (i == 0 || self->watches[i]->lane->gpu != self->watches[i - 1]->lane->gpu)
            SML_TRY(sml_watch_check_for_fault(self->watches[i]));
    return SMLANE_OK;
}

static smlane_status time_out(const loop *self) {
    bool done;
    if (self->wait->timeout_ns)
        let_others_run(sml_now(), self->wait->timeout_ns);
    SML_TRY(check_for_faults(self));
    SML_TRY(look(self, &done));
    if (done)
        return SMLANE_OK;
    return sml_fail(SMLANE_TIMEOUT, "the work in lane \"%s\"%s did not finish within %llu us",
                    self->watches[0]->lane->grant->name,
                    self->count > 1 ? " and that of the other marks" : "",
                    (unsigned long long)(self->wait->timeout_ns / SML_US));
}

static smlane_status rest(loop *self, uint64_t now, uint32_t rings) {
    const sml_wait *wait = self->wait;
    const choice next = choose(self, now);
    const uint64_t check_ns = next.rest.sleeps ? SLEEPING_FAULT_CHECK_NS : SML_FAULT_CHECK_NS;
    if (now - self->checked_at >= check_ns && (next.rest.sleeps || next.rest.ns > SML_MS)) {
        self->checked_at = now;
        if (!next.rest.sleeps)
            let_others_run(now, now - wait->start);
        return check_for_faults(self);
    }
    const uint64_t left = wait->timeout_ns - (now - wait->start);
    const uint64_t ns = sml_earlier(sml_earlier(next.rest.ns, left), SLEEPING_FAULT_CHECK_NS);
    if (next.rest.sleeps && next.listens)
        sml_bell_await(rings, ns);
    else if (next.rest.sleeps)
        sml_nap(now, ns);
    else if (next.yields)
        (void)sched_yield();
    else
        relax();
    return SMLANE_OK;
}

static smlane_status run(loop *self) {
    for (;;) {
        const uint32_t rings = sml_bell_rings();
        bool done;
        SML_TRY(look(self, &done));
        if (done)
            return SMLANE_OK;
        const uint64_t now = self->wait->last_seen_busy = sml_now();
        if (now - self->wait->start >= self->wait->timeout_ns)
            return time_out(self);
        SML_TRY(rest(self, now, rings));
    }
}

smlane_status sml_await(const sml_watch *const *watches, size_t count, sml_wait *wait) {
    SML_TRY(sml_refuse_fork());
    loop self = {watches, count, wait, wait->start, false};
    const smlane_status status = run(&self);
    if (self.counted)
        busy_waiters--;
    return status;
}

smlane_status sml_await_ticket(smlane_lane *lane, const sml_ticket *ticket, sml_wait *wait) {
    sml_watch watch = sml_watch_in(lane, sml_now());
    watch.tickets = ticket;
    watch.count = 1;
    return sml_await(&(const sml_watch *){&watch}, 1, wait);
}
