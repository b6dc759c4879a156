/* With a wait mode, smlane waits first, and CUDA's own wait then finds the work done. */
#include "lanes.h"
#include "setting.h"
#include "streams.h"

static bool has_mode(void) {
    return setting_spec()->wait != SMLANE_WAIT_DEFAULT;
}

void await_stream(const route *to) {
    const run_lane *lane = has_mode() ? lane_of_stream(to->stream) : nullptr;
    if (lane && to->stream)
        (void)smlane_wait_for(&SMLANE_WORK(.lane = lane->open, .stream = to->stream),
                              SMLANE_FOREVER);
}

CUresult on_stream_wait(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    RUN_TRY(route_settle(&to));
    await_stream(&to);
    return forward(self);
}

CUresult on_event_wait(call *self) {
    CUevent event = self->at[0].pointer;
    const run_lane *lane = has_mode() && event ? lane_of_context(nullptr) : nullptr;
    if (lane)
        (void)smlane_wait_for(&SMLANE_WORK(.lane = lane->open, .event = event), SMLANE_FOREVER);
    return forward(self);
}

CUresult on_context_wait(call *self) {
    RUN_TRY(refuse_during_captures(self->at[0].pointer));
    run_lane *lane = has_mode() ? lane_of_context(self->at[0].pointer) : nullptr;
    if (lane)
        (void)lane_await_device(lane, SMLANE_FOREVER);
    return forward(self);
}

/* A copy to pageable memory waits for its stream inside the driver. */
CUresult on_read_back(call *self) {
    route to;
    RUN_TRY(redirect_at(self, self->hook->detail, &to));
    if (has_mode() && is_pageable(self->at[0].address)) {
        RUN_TRY(route_begin(&to));
        await_stream(&to);
    }
    return submit(self, &to);
}
