/* A watch is one thing to wait for, and the way to wait. Every wait is for one of some watches. */
#ifndef SML_WATCH_H
#define SML_WATCH_H

#include "base/clock.h"
#include "lane/device.h"
#include "wait/pace.h"
#include "wait/ticket.h"

constexpr uint64_t SML_FAULT_CHECK_NS = 2 * SML_MS;

typedef struct sml_watch {
    smlane_lane *lane;
    const sml_ticket *tickets; /* it is done when all are reached, and all events have happened */
    const CUevent *events;
    size_t count, event_count;
    bool rings; /* the bell, when it is done */
    smlane_wait_mode mode;
    uint64_t poll_ns;
    sml_history *history; /* may be NULL */
    uint64_t began;       /* what the history counts from */
} sml_watch;

/* One call's waiting. */
typedef struct sml_wait {
    uint64_t start, timeout_ns;
    uint64_t last_seen_busy; /* 0 if it was done at the first look */
    size_t done;             /* the index of the watch */
} sml_wait;

static inline sml_wait sml_wait_from_now(uint64_t timeout_ns) {
    return (sml_wait){.start = sml_now(), .timeout_ns = timeout_ns};
}

/* In the lane's way, for nothing yet. */
sml_watch sml_watch_in(smlane_lane *lane, uint64_t began);
smlane_status sml_watch_look(const sml_watch *watch, bool *done);
sml_rest sml_watch_rest(const sml_watch *watch, uint64_t now);
/* Call it once, on seeing the watch done. */
void sml_watch_learn(const sml_watch *watch, uint64_t last_seen_busy);
/* A fault writes no ticket, and only the driver knows of it. */
smlane_status sml_watch_check_for_fault(const sml_watch *watch);

smlane_status sml_await(const sml_watch *const *watches, size_t count, sml_wait *wait);
smlane_status sml_await_ticket(smlane_lane *lane, const sml_ticket *ticket, sml_wait *wait);

#endif
