/* Where a lane may move to, and what keeps it from moving. */
#include <stdlib.h>

#include "lane/lane.h"
#include "lane/nvtx.h"

constexpr uint64_t RETRY_NS = 20 * SML_US;

thread_local unsigned sml_thread_stays;

smlane_status sml_lane_seat(smlane_lane *lane, sml_partition *partition, sml_seat **seat) {
    sml_seat *found = lane->other_seats;
    while (found && found->partition != partition)
        found = found->next;
    if (!found) {
        if (!(found = malloc(sizeof *found)))
            return sml_out_of_memory();
        *found = (sml_seat){lane->other_seats, partition, nullptr};
        const smlane_status status =
            sml_channel_take(partition, lane->grant->priority, &found->channel);
        if (status) {
            free(found);
            return status;
        }
        lane->other_seats = found;
    }
    *seat = found;
    return sml_partition_measure_clusters(partition, found->channel->stream);
}

void sml_lane_move(smlane_lane *lane, sml_seat *seat) {
    const sml_seat left = {seat->next, lane->partition, lane->channels[0]};
    lane->partition = seat->partition;
    lane->channels[0] = seat->channel;
    lane->follows_others = true;
    sml_name_home(lane, lane->partition, sml_main_stream(lane), "main");
    *seat = left;
}

/* A call inside a step or another call goes ahead, since the resize waits for the outer one. */
void sml_yield_to_resize(const atomic_bool *holds_back) {
    while (*holds_back && !sml_thread_stays && !sml_is_forked)
        sml_sleep(RETRY_NS);
}

void sml_lane_stay(smlane_lane *lane) {
    sml_yield_to_resize(&lane->holds_calls_back);
    sml_thread_stays++;
    pthread_rwlock_rdlock(&lane->staying);
}

smlane_status sml_lane_let_go(smlane_lane *lane, smlane_status status) {
    pthread_rwlock_unlock(&lane->staying);
    sml_thread_stays--;
    return status;
}

void sml_lane_pin(const smlane_lane *lane, const char *reason) {
    smlane_lane *pinned = (smlane_lane *)lane; /* the caller sees no change */
    if (lane->pinned_by)
        return;
    sml_lane_stay(pinned);
    pinned->pinned_by = reason;
    (void)sml_lane_let_go(pinned, SMLANE_OK);
}
