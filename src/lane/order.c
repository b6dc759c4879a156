/* Ordering between a lane and other work, on the GPU. */
#include "lane/lane.h"

smlane_status sml_lane_follow(smlane_lane *lane, CUstream stream) {
    CUevent event = lane->channels[0]->event;
    lane->follows_others = true;
    SML_TRY_CU(EventRecord, event, stream);
    for (unsigned i = 0; i < lane->channel_count; i++)
        if (lane->channels[i]->stream != stream)
            SML_TRY(sml_channel_await(lane->channels[i], event));
    return SMLANE_OK;
}

smlane_status sml_lane_precede(smlane_lane *lane, CUstream stream) {
    for (unsigned i = 0; i < lane->channel_count; i++)
        if (lane->channels[i]->stream != stream)
            SML_TRY(sml_channel_precede(lane->channels[i], stream));
    return SMLANE_OK;
}

smlane_status sml_lane_precede_channel(smlane_lane *lane, sml_channel *later) {
    for (unsigned i = 0; i < lane->channel_count; i++)
        if (lane->channels[i] != later)
            SML_TRY(sml_channel_follow(later, lane->channels[i]));
    return SMLANE_OK;
}

static smlane_status precede_any(smlane_lane *lane, CUstream stream) {
    const smlane_gpu *gpu = lane->gpu;
    sml_channel *channel = nullptr;
    for (size_t i = 0; stream != lane->default_proxy && !channel && i <= gpu->plan->count; i++)
        channel = sml_lane_channel_of(&gpu->lanes[i], stream);
    return channel ? sml_lane_precede_channel(lane, channel) : sml_lane_precede(lane, stream);
}

/* A blocking stream of the primary context is ordered with the default stream's work, and with
 * nothing else. Had the default stream itself waited for one lane, the next lane to follow it would
 * wait for that one too. */
static CUstream or_proxy(const smlane_lane *lane, CUstream stream) {
    return stream && stream != CU_STREAM_LEGACY ? stream : lane->default_proxy;
}

/* Any doubt counts as work. A query would spoil a capture. */
static bool has_no_work(CUstream stream) {
    bool capturing;
    return sml_is_capturing(stream, &capturing) == SMLANE_OK && !capturing &&
           sml_cu.StreamQuery(stream) == CUDA_SUCCESS;
}

smlane_status smlane_lane_after_stream(smlane_lane *lane, CUstream earlier) {
    sml_scope scope;
    SML_NEED(lane);
    SML_TRY(sml_lane_enter(lane, &scope));
    if (has_no_work(earlier)) /* the lane stays idle, and so its jobs stay armed */
        return sml_lane_leave(lane, &scope, SMLANE_OK);
    return sml_lane_leave(lane, &scope, sml_lane_follow(lane, or_proxy(lane, earlier)));
}

smlane_status smlane_stream_after_lane(CUstream stream, smlane_lane *earlier) {
    sml_scope scope;
    SML_NEED(earlier);
    SML_TRY(sml_lane_enter(earlier, &scope));
    CUstream later = or_proxy(earlier, stream);
    const smlane_status status = precede_any(earlier, later);
    if (later == earlier->default_proxy)
        earlier->proxy_waits++;
    return sml_lane_leave(earlier, &scope, status);
}

smlane_status sml_lane_proxy_is_idle(smlane_lane *lane, bool *idle) {
    const uint64_t waits = lane->proxy_waits;
    if ((*idle = waits == lane->proxy_waits_done))
        return SMLANE_OK;
    SML_TRY(SML_CU_ASK(idle, StreamQuery, lane->default_proxy));
    if (*idle)
        lane->proxy_waits_done = waits;
    return SMLANE_OK;
}

static smlane_status follow_lane(smlane_lane *lane, smlane_lane *earlier) {
    lane->follows_others = true;
    for (unsigned i = 0; i < lane->channel_count; i++)
        SML_TRY(sml_lane_precede_channel(earlier, lane->channels[i]));
    return SMLANE_OK;
}

smlane_status smlane_lane_after_lane(smlane_lane *lane, smlane_lane *earlier) {
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(earlier);
    /* Locked by address, so that two lanes may follow each other from two threads. */
    smlane_lane *first = (uintptr_t)lane < (uintptr_t)earlier ? lane : earlier;
    smlane_lane *second = first == lane ? earlier : lane;
    SML_TRY(sml_lane_enter(first, &scope));
    if (second != first)
        pthread_mutex_lock(&second->lock);
    const smlane_status status = follow_lane(lane, earlier);
    if (second != first)
        pthread_mutex_unlock(&second->lock);
    return sml_lane_leave(first, &scope, status);
}
