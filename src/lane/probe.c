/* Where a lane's kernels really run. */
#include "lane/lane.h"

/* Enough threads to fill an SM, for long enough that any SM within reach gets some. */
enum { BLOCK_THREADS = 256, BLOCKS_PER_SM = 8, STAY_NS = 10000, MOST_TRIES = 8 };

static smlane_status fill(sml_channel *channel, const sml_device *device, unsigned sms) {
    return sml_channel_probe(channel, device, sms * BLOCKS_PER_SM, BLOCK_THREADS, STAY_NS);
}

/* Other work can keep a probe off some SMs. */
smlane_status sml_partition_locate(sml_partition *partition, sml_channel *channel) {
    for (int tries = 0; tries < MOST_TRIES && sml_sms_count(&partition->where) < partition->sms;
         tries++) {
        SML_TRY(fill(channel, partition->device,
                     tries ? partition->device->description.sms : 2 * partition->sms));
        SML_TRY_CU(StreamSynchronize, channel->stream);
        for (unsigned id = 0; id < SML_PROBE_IDS; id++)
            partition->where.words[id / 64] |=
                (uint64_t)(channel->page->probe_marks[id] == channel->probes) << id % 64;
    }
    if (sml_sms_count(&partition->where) < partition->sms)
        return sml_fail(SMLANE_BUSY, "other work holds some of the SMs, so they cannot be told "
                                     "apart: try again once it is done");
    return SMLANE_OK;
}

static smlane_status launch(smlane_lane *lane, unsigned sms, const uint32_t **marks, uint32_t *mark,
                            sml_ticket *ticket) {
    const sml_device *device = lane->gpu->device;
    sml_channel *channel = lane->channels[0];
    SML_TRY(sml_channel_check_live(channel, lane->grant->name));
    SML_TRY(fill(channel, device, sms));
    *marks = channel->page->probe_marks;
    *mark = channel->probes;
    return sml_channel_ticket(channel, ticket);
}

smlane_status sml_lane_probe(smlane_lane *lane, unsigned sms, unsigned *ids, size_t capacity,
                             size_t *count, uint64_t timeout_ns) {
    sml_scope scope;
    sml_ticket ticket = {0};
    const uint32_t *marks = nullptr;
    uint32_t mark = 0;
    sml_wait wait = sml_wait_from_now(timeout_ns);
    SML_TRY(sml_lane_enter(lane, &scope));
    SML_TRY(sml_lane_leave(lane, &scope, launch(lane, sms, &marks, &mark, &ticket)));
    SML_TRY(sml_await_ticket(lane, &ticket, &wait));
    *count = 0;
    for (unsigned id = 0; id < SML_PROBE_IDS; id++) {
        /* Another thread's later probe may have raised a mark already. */
        if (__atomic_load_n(&marks[id], __ATOMIC_RELAXED) < mark)
            continue;
        if (*count < capacity)
            ids[*count] = id;
        ++*count;
    }
    return SMLANE_OK;
}

/* It takes no size on trust, so it would fill the whole device. */
smlane_status smlane_probe(smlane_lane *lane, unsigned *ids, size_t capacity, size_t *count,
                           uint64_t timeout_ns) {
    SML_NEED(lane);
    SML_NEED(count);
    if (capacity)
        SML_NEED(ids);
    return sml_lane_probe(lane, lane->gpu->device->description.sms, ids, capacity, count,
                          timeout_ns);
}
