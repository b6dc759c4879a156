#include "lane/channel.h"

#include <stdlib.h>
#include <string.h>

#include "wait/sleep.h"

enum { DRIVER_THAT_WAITS_FOR_GRAPHS = 13020 };

static smlane_status equip(sml_channel *channel, const sml_partition *partition) {
    CUevent event;
    void *page;
    SML_TRY(sml_partition_stream(partition, channel->priority, &channel->stream));
    SML_TRY_CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING);
    channel->event = event;
    SML_TRY_CU(MemHostAlloc, &page, sizeof *channel->page, CU_MEMHOSTALLOC_DEVICEMAP);
    channel->page = memset(page, 0, sizeof *channel->page);
    return SMLANE_OK;
}

static sml_channel *take_spare(sml_partition *partition, smlane_priority priority) {
    pthread_mutex_lock(&partition->spare_lock);
    sml_channel **link = &partition->spare_channels;
    while (*link && (*link)->priority != priority)
        link = &(*link)->next;
    sml_channel *channel = *link;
    if (channel)
        *link = channel->next;
    pthread_mutex_unlock(&partition->spare_lock);
    return channel;
}

smlane_status sml_channel_take(sml_partition *partition, smlane_priority priority,
                               sml_channel **channel) {
    sml_channel *taken = take_spare(partition, priority);
    if (!taken) {
        if (!(taken = malloc(sizeof *taken)))
            return sml_out_of_memory();
        *taken = (sml_channel){.priority = priority,
                               .graph_lock = PTHREAD_MUTEX_INITIALIZER,
                               .staging.lock = PTHREAD_MUTEX_INITIALIZER};
        const smlane_status status = equip(taken, partition);
        if (status) {
            sml_channel_destroy(taken);
            return status;
        }
    }
    *channel = taken;
    return SMLANE_OK;
}

void sml_channel_give_back(sml_partition *partition, sml_channel *channel) {
    pthread_mutex_lock(&partition->spare_lock);
    channel->next = partition->spare_channels;
    partition->spare_channels = channel;
    pthread_mutex_unlock(&partition->spare_lock);
}

void sml_channel_destroy(sml_channel *channel) {
    if (channel->staging.slots)
        (void)sml_cu.MemFreeHost(channel->staging.slots);
    if (channel->page)
        (void)sml_cu.MemFreeHost(channel->page);
    if (channel->event)
        (void)sml_cu.EventDestroy(channel->event);
    if (channel->stream)
        (void)sml_cu.StreamDestroy(channel->stream);
    free(channel);
}

smlane_status sml_channel_check_live(const sml_channel *channel, const char *lane) {
    bool capturing;
    SML_TRY(sml_is_capturing(channel->stream, &capturing));
    if (capturing)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a stream of lane \"%s\" is being captured into a "
                        "graph: end the capture first",
                        lane);
    return SMLANE_OK;
}

smlane_status sml_channel_is_idle(const sml_channel *channel, bool *idle) {
    return SML_CU_ASK(idle, StreamQuery, channel->stream);
}

smlane_status sml_channel_ticket(sml_channel *channel, sml_ticket *ticket) {
    uint32_t *cell = &channel->page->reached;
    SML_TRY_CU(StreamWriteValue32, channel->stream, (CUdeviceptr)cell, channel->issued + 1,
               CU_STREAM_WRITE_VALUE_DEFAULT);
    *ticket = (sml_ticket){cell, ++channel->issued};
    return SMLANE_OK;
}

static void ring(void *channel) {
    __atomic_add_fetch(&((sml_channel *)channel)->bells_rung, 1, __ATOMIC_RELEASE);
    sml_bell_ring();
}

smlane_status sml_channel_bell(sml_channel *channel, sml_ticket *ticket) {
    SML_TRY_CU(LaunchHostFunc, channel->stream, ring, channel);
    *ticket = (sml_ticket){&channel->bells_rung, ++channel->bells};
    return SMLANE_OK;
}

smlane_status sml_channel_end_graph(const sml_channel *channel, CUstream stream) {
    if (sml_cu.version >= DRIVER_THAT_WAITS_FOR_GRAPHS)
        return SMLANE_OK;
    return SML_CU(StreamWriteValue32, stream, (CUdeviceptr)&channel->page->unread, 0,
                  CU_STREAM_WRITE_VALUE_DEFAULT);
}

smlane_status sml_channel_probe(sml_channel *channel, const sml_device *device, unsigned blocks,
                                unsigned threads, uint32_t stay_ns) {
    uint32_t *marks = channel->page->probe_marks;
    void *arguments[] = {(void *)&marks, &channel->probes, &stay_ns};
    channel->probes++;
    return SML_CU(LaunchKernel, (CUfunction)device->kernels.probe, blocks, 1, 1, threads, 1, 1, 0,
                  channel->stream, arguments, nullptr);
}

smlane_status sml_channel_precede(const sml_channel *channel, CUstream stream) {
    SML_TRY_CU(EventRecord, channel->event, channel->stream);
    return SML_CU(StreamWaitEvent, stream, channel->event, CU_EVENT_WAIT_DEFAULT);
}

static smlane_status unlock_graphs(sml_channel *channel, smlane_status status) {
    pthread_mutex_unlock(&channel->graph_lock);
    return status;
}

smlane_status sml_channel_await(sml_channel *channel, CUevent event) {
    pthread_mutex_lock(&channel->graph_lock);
    return unlock_graphs(channel,
                         SML_CU(StreamWaitEvent, channel->stream, event, CU_EVENT_WAIT_DEFAULT));
}

smlane_status sml_channel_follow(sml_channel *channel, const sml_channel *earlier) {
    SML_TRY_CU(EventRecord, earlier->event, earlier->stream);
    return sml_channel_await(channel, earlier->event);
}

smlane_status sml_channel_launch(sml_channel *channel, CUgraphExec graph) {
    pthread_mutex_lock(&channel->graph_lock);
    return unlock_graphs(channel, SML_CU(GraphLaunch, graph, channel->stream));
}

smlane_status sml_channel_upload(sml_channel *channel, CUgraphExec graph) {
    pthread_mutex_lock(&channel->graph_lock);
    return unlock_graphs(channel, SML_CU(GraphUpload, graph, channel->stream));
}
