#include "wait/watch.h"

#include "lane/lane.h"
#include "wait/sleep.h"

constexpr uint64_t SHORTEST_POLL_NS =
    10 * SML_US; /* a shorter sleep can end before it gives the core up */
constexpr uint64_t SHORTEST_BLOCK_NS = 50 * SML_US;

sml_watch sml_watch_in(smlane_lane *lane, uint64_t began) {
    return (sml_watch){
        .lane = lane, .mode = lane->grant->wait, .poll_ns = lane->grant->poll_ns, .began = began};
}

smlane_status sml_watch_look(const sml_watch *watch, bool *done) {
    sml_scope scope;
    *done = true;
    for (size_t i = 0; i < watch->count && *done; i++)
        *done = sml_ticket_reached(&watch->tickets[i]);
    if (!*done || !watch->event_count)
        return SMLANE_OK;
    SML_TRY(sml_device_enter(watch->lane->gpu->device, &scope));
    smlane_status status = SMLANE_OK;
    for (size_t i = 0; i < watch->event_count && *done; i++)
        status = SML_CU_ASK(done, EventQuery, watch->events[i]);
    return sml_scope_leave(&scope, status);
}

sml_rest sml_watch_rest(const sml_watch *watch, uint64_t now) {
    const uint64_t waited = now > watch->began ? now - watch->began : 0;
    switch (watch->mode) {
    case SMLANE_WAIT_ADAPTIVE:
        return sml_pace(watch->history, waited, sml_oversleep());
    case SMLANE_WAIT_POLL:
        return (sml_rest){true,
                          watch->poll_ns < SHORTEST_POLL_NS ? SHORTEST_POLL_NS : watch->poll_ns};
    case SMLANE_WAIT_BLOCK: /* a job, or an event of the program's, raises no interrupt */
        return (sml_rest){true, watch->rings ? SML_SECOND : SHORTEST_BLOCK_NS + waited / 8};
    default:
        return (sml_rest){false, SML_SECOND};
    }
}

void sml_watch_learn(const sml_watch *watch, uint64_t last_seen_busy) {
    /* It ended some time during the last rest. */
    if (watch->history && last_seen_busy > watch->began)
        sml_history_add(watch->history, (last_seen_busy + sml_now()) / 2 - watch->began);
}

smlane_status sml_watch_check_for_fault(const sml_watch *watch) {
    const sml_device *device = watch->lane->gpu->device;
    sml_scope scope;
    SML_TRY(sml_device_enter(device, &scope));
    return sml_scope_leave(&scope, SML_CU(StreamQuery, device->idle_stream));
}
