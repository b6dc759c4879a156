/* The stream that stands for the legacy one could be captured, which the real one cannot. */
#include "lanes.h"
#include "streams.h"

static atomic_int open_captures;

static CUresult begin(const call *self) {
    open_captures++;
    const CUresult result = forward(self);
    open_captures -= result != CUDA_SUCCESS;
    return result;
}

/* Locked, so that no other thread records an event of ours into the capture. */
CUresult on_capture_begin(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    if (!to.order)
        return begin(self);
    if (!to.blocking)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    pthread_mutex_lock(&to.order->lock);
    order_join_now(to.blocking);
    const CUresult result = begin(self);
    route_end(&to);
    pthread_mutex_unlock(&to.order->lock);
    return result;
}

CUresult on_capture_end(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    const bool was_open = is_capturing(to.stream);
    const CUresult result = forward(self);
    open_captures -= was_open && !is_capturing(to.stream);
    return result;
}

/* CUDA overlooks the captures of green streams when it is asked to wait for the device. */
CUresult refuse_during_captures(CUcontext context) {
    run_lane *lane = open_captures ? lane_of_context(context) : nullptr;
    return lane ? order_refuse_captures(&lane->order) : CUDA_SUCCESS;
}

CUresult on_capture_query(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    RUN_TRY(route_check_captures(&to));
    return forward(self);
}

static bool is_captured(CUevent event) {
    return RUN_RELAXED(sml_cu.EventQuery(event)) == CUDA_ERROR_CAPTURED_EVENT;
}

/* A stream that waits for a captured event joins the capture. */
CUresult on_event_follow(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    if (open_captures && to.blocking) {
        pthread_mutex_lock(&to.order->lock);
        order_join_now(to.blocking);
        pthread_mutex_unlock(&to.order->lock);
    } else if (open_captures && to.order && is_captured(self->at[1].pointer)) {
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    }
    return submit(self, &to);
}
