/* A lane and its streams. */
#include "lane/lane.h"

#include <stdlib.h>

#include "job/job.h"
#include "lane/nvtx.h"
#include "memory/pool.h"

smlane_status sml_lane_start(smlane_lane *lane, smlane_gpu *gpu, const smlane_grant *grant,
                             sml_partition *partition) {
    CUstream proxy;
    sml_channel *first;
    *lane = (smlane_lane){.gpu = gpu,
                          .grant = grant,
                          .partition = partition,
                          .staying = PTHREAD_RWLOCK_INITIALIZER,
                          .pool_lock = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    SML_TRY(sml_channel_take(partition, grant->priority, &first));
    const bool stands_in = partition->green && partition->green == gpu->device->within;
    sml_name_home(lane, partition, first->stream, stands_in ? SML_ROLE_LEGACY : "main");
    lane->channels[0] = first;
    lane->channel_count = 1;
    SML_TRY_CU(StreamCreateWithPriority, &proxy, CU_STREAM_DEFAULT, 0);
    lane->default_proxy = proxy;
    return sml_partition_measure_clusters(partition, lane->channels[0]->stream);
}

/* No later layout may inherit the lane's traits. */
static void give_back(const smlane_lane *lane, sml_partition *partition, sml_channel *channel) {
    if (sml_traits_change(channel->stream, &lane->traits, &(sml_traits){0}) == SMLANE_OK)
        sml_channel_give_back(partition, channel);
    else
        sml_channel_destroy(channel);
}

smlane_status sml_lane_retire(const smlane_lane *lane, sml_partition *partition,
                              sml_channel *channel, smlane_status status) {
    const smlane_status live = sml_channel_check_live(channel, lane->grant->name);
    const smlane_status drained = live ? live : SML_CU(StreamSynchronize, channel->stream);
    if (live == SMLANE_BAD_ARGUMENT) /* nor a capture */
        sml_channel_destroy(channel);
    else
        give_back(lane, partition, channel);
    return drained ? drained : status;
}

smlane_status sml_lane_stop(smlane_lane *lane) {
    smlane_status status = SMLANE_OK;
    while (lane->jobs) {
        const smlane_status destroyed = smlane_job_destroy(lane->jobs);
        status = destroyed ? destroyed : status;
    }
    while (lane->channel_count)
        status =
            sml_lane_retire(lane, lane->partition, lane->channels[--lane->channel_count], status);
    for (sml_channel *channel; (channel = lane->capture_channels);) {
        lane->capture_channels = channel->next;
        status = sml_lane_retire(lane, lane->partition, channel, status);
    }
    for (sml_seat *seat; (seat = lane->other_seats); free(seat)) {
        lane->other_seats = seat->next;
        status = sml_lane_retire(lane, seat->partition, seat->channel, status);
    }
    while (lane->graphs)
        smlane_graph_destroy(lane->graphs);
    sml_pool_give_back(lane);
    if (lane->default_proxy)
        (void)sml_cu.StreamDestroy(lane->default_proxy);
    return status;
}

smlane_status sml_lane_enter(smlane_lane *lane, sml_scope *scope) {
    SML_TRY(sml_device_enter(lane->gpu->device, scope));
    pthread_mutex_lock(&lane->lock);
    return SMLANE_OK;
}

smlane_status sml_lane_leave(smlane_lane *lane, sml_scope *scope, smlane_status status) {
    pthread_mutex_unlock(&lane->lock);
    return sml_scope_leave(scope, status);
}

const smlane_grant *smlane_lane_grant(const smlane_lane *lane) {
    return lane ? lane->grant : nullptr;
}

CUgreenCtx smlane_green_context(const smlane_lane *lane) {
    if (lane)
        sml_lane_pin(lane, "it has given out its green context");
    return lane ? lane->partition->green : nullptr;
}

CUstream smlane_stream(const smlane_lane *lane) {
    if (lane)
        sml_lane_pin(lane, SML_GAVE_A_STREAM);
    return lane ? sml_main_stream(lane) : nullptr;
}

smlane_status sml_lane_take_channel(smlane_lane *lane, sml_channel **channel) {
    SML_TRY(sml_channel_take(lane->partition, lane->grant->priority, channel));
    sml_name_stream(lane, (*channel)->stream, "stream");
    const smlane_status status =
        sml_traits_change((*channel)->stream, &(sml_traits){0}, &lane->traits);
    if (status)
        give_back(lane, lane->partition, *channel);
    return status;
}

static smlane_status add_channel(smlane_lane *lane, CUstream *stream) {
    sml_channel *channel;
    if (lane->follows_others) /* or the new stream would join the capture */
        SML_TRY(sml_channel_check_live(lane->channels[0], lane->grant->name));
    SML_TRY(sml_lane_take_channel(lane, &channel));
    const smlane_status status =
        lane->follows_others ? sml_channel_follow(channel, lane->channels[0]) : SMLANE_OK;
    if (status) {
        give_back(lane, lane->partition, channel);
        return status;
    }
    lane->channels[lane->channel_count] = channel;
    lane->channel_count++;
    *stream = channel->stream;
    return SMLANE_OK;
}

smlane_status smlane_next_stream(smlane_lane *lane, CUstream *stream) {
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(stream);
    sml_lane_pin(lane, SML_GAVE_A_STREAM);
    SML_TRY(sml_lane_enter(lane, &scope));
    if (sml_lane_has_free_stream(lane))
        return sml_lane_leave(lane, &scope, add_channel(lane, stream));
    *stream = lane->channels[lane->next_reused++ % lane->channel_count]->stream;
    return sml_lane_leave(lane, &scope, SMLANE_OK);
}

sml_channel *sml_lane_channel_of(const smlane_lane *lane, CUstream stream) {
    for (unsigned i = 0; i < lane->channel_count; i++)
        if (!stream || lane->channels[i]->stream == stream)
            return lane->channels[i];
    sml_channel *of_step = lane->step_channel;
    return of_step && of_step->stream == stream ? of_step : nullptr;
}

smlane_status sml_lane_find_channel(const smlane_lane *lane, CUstream stream,
                                    sml_channel **channel) {
    if ((*channel = sml_lane_channel_of(lane, stream)))
        return SMLANE_OK;
    return sml_fail(SMLANE_BAD_ARGUMENT,
                    "the stream is not one of lane \"%s\": pass NULL for its "
                    "main stream, or one from smlane_next_stream()",
                    lane->grant->name);
}

smlane_status sml_lane_find_live_channel(const smlane_lane *lane, CUstream stream,
                                         sml_channel **channel) {
    SML_TRY(sml_lane_find_channel(lane, stream, channel));
    return sml_channel_check_live(*channel, lane->grant->name);
}

smlane_status sml_lane_stream_for(const smlane_lane *lane, CUstream *stream, bool *capturing) {
    sml_channel *channel;
    if (!*stream)
        *stream = sml_main_stream(lane);
    SML_TRY(sml_is_capturing(*stream, capturing));
    return *capturing ? SMLANE_OK : sml_lane_find_channel(lane, *stream, &channel);
}

smlane_status sml_lane_check_live(const smlane_lane *lane) {
    for (unsigned i = 0; i < lane->channel_count; i++)
        SML_TRY(sml_channel_check_live(lane->channels[i], lane->grant->name));
    return SMLANE_OK;
}

smlane_status sml_lane_is_idle(const smlane_lane *lane, bool *idle) {
    *idle = true;
    for (unsigned i = 0; i < lane->channel_count && *idle; i++) {
        bool capturing;
        SML_TRY(sml_is_capturing(lane->channels[i]->stream, &capturing));
        *idle = !capturing;
        if (*idle)
            SML_TRY(sml_channel_is_idle(lane->channels[i], idle));
    }
    return SMLANE_OK;
}
