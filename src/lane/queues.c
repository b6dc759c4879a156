#include "lane/queues.h"

#include <string.h>

#include "base/clock.h"
#include "lane/channel.h"

/* The first is enough to submit to every stream, unless this thread or the GPU is taken away. */
constexpr uint64_t FIRST_BLOCK_NS = 2 * SML_MS;
constexpr uint64_t LAST_BLOCK_NS = 32 * SML_MS;

typedef struct blocked {
    sml_partition *partition;
    sml_channel *channel;
    sml_ticket started, ended;
} blocked;

typedef struct trial {
    size_t count, at_once;
    blocked streams[SML_MOST_CONNECTIONS];
} trial;

static smlane_status read_config(const sml_device *device, CUdevResource *resource,
                                 sml_queue_config *config) {
    SML_TRY_CU(DeviceGetDevResource, device->handle, resource,
               (CUdevResourceType)SML_RESOURCE_QUEUE_CONFIG);
    memcpy(config, resource->_oversize, sizeof *config);
    return SMLANE_OK;
}

smlane_status sml_queues_request(const sml_device *device, unsigned queues,
                                 CUdevResource *resource) {
    sml_queue_config config;
    SML_TRY(read_config(device, resource, &config));
    config.concurrency_limit = queues;
    config.sharing_scope = SML_QUEUES_BALANCED;
    memcpy(resource->_oversize, &config, sizeof config);
    return SMLANE_OK;
}

static smlane_status add_streams(trial *self, sml_partition *partition, smlane_priority priority,
                                 unsigned count) {
    for (; count; count--, self->count++) {
        self->streams[self->count].partition = partition;
        SML_TRY(sml_channel_take(partition, priority, &self->streams[self->count].channel));
    }
    return SMLANE_OK;
}

/* The second ticket blocks the stream's queue for as long as the kernel runs. */
static smlane_status block_queue(blocked *one, uint32_t ns) {
    SML_TRY(sml_channel_ticket(one->channel, &one->started));
    SML_TRY(sml_channel_probe(one->channel, one->partition->device, 1, SML_WARP, ns));
    return sml_channel_ticket(one->channel, &one->ended);
}

/* Of the streams that share a queue, only one starts before any has ended. */
static void count_starts(trial *self, uint64_t give_up) {
    for (bool ended = false; !ended && self->at_once < self->count && sml_now() < give_up;) {
        size_t started = 0;
        for (size_t i = 0; i < self->count; i++)
            started += sml_ticket_reached(&self->streams[i].started);
        for (size_t i = 0; i < self->count; i++)
            ended |= sml_ticket_reached(&self->streams[i].ended);
        if (!ended && started > self->at_once)
            self->at_once = started;
    }
}

static smlane_status run(trial *self) {
    for (uint32_t ns = FIRST_BLOCK_NS; ns <= LAST_BLOCK_NS && self->at_once < self->count;
         ns *= 4) {
        for (size_t i = 0; i < self->count; i++)
            SML_TRY(block_queue(&self->streams[i], ns));
        count_starts(self, sml_now() + ns);
        for (size_t i = 0; i < self->count; i++)
            SML_TRY_CU(StreamSynchronize, self->streams[i].channel->stream);
    }
    return SMLANE_OK;
}

static smlane_status run_and_end(trial *self, smlane_status status) {
    status = status ? status : run(self);
    for (const blocked *one = self->streams; one < self->streams + self->count; one++) {
        if (status)
            (void)sml_cu.StreamSynchronize(one->channel->stream);
        sml_channel_give_back(one->partition, one->channel);
    }
    return status;
}

smlane_status sml_queues_try(const smlane_plan *plan, sml_partition *const *partitions,
                             bool *apart) {
    trial self = {0};
    smlane_status status = SMLANE_OK;
    for (size_t i = 0; i < plan->count && !status; i++) {
        const smlane_grant *lane = &plan->lanes[plan->pieces[i].lane];
        status = add_streams(&self, partitions[i], lane->priority, lane->streams);
    }
    SML_TRY(run_and_end(&self, status));
    *apart = self.at_once == self.count;
    return SMLANE_OK;
}

smlane_status sml_queues_stated(const sml_device *device, unsigned *count) {
    CUdevResource resource = {0};
    sml_queue_config config;
    *count = sml_connections_asked(SML_USUAL_CONNECTIONS);
    if (!device->description.balanced_queues)
        return SMLANE_OK;
    SML_TRY(read_config(device, &resource, &config));
    *count = sml_connections_or(config.concurrency_limit, SML_USUAL_CONNECTIONS);
    return SMLANE_OK;
}

static smlane_status measure(sml_device *device, unsigned *count) {
    trial self = {0};
    sml_partition *whole;
    SML_TRY(sml_partition_create(device, nullptr, &whole));
    const smlane_status status =
        run_and_end(&self, add_streams(&self, whole, SMLANE_PRIORITY_NORMAL, *count));
    sml_partition_destroy(whole);
    if (!status)
        *count = (unsigned)self.at_once;
    return status;
}

static smlane_status confirm(sml_device *device) {
    unsigned count = device->description.connections;
    int under_mps;
    sml_scope scope;
    SML_TRY_CU(DeviceGetAttribute, &under_mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device->handle);
    const unsigned certain = under_mps ? 1 : SML_USUAL_CONNECTIONS;
    if (count > certain) {
        SML_TRY(sml_device_enter(device, &scope));
        SML_TRY(sml_scope_leave(&scope, measure(device, &count)));
        device->description.connections = count > certain ? count : certain;
    }
    device->queues_confirmed = true;
    return SMLANE_OK;
}

smlane_status sml_queues_confirm(sml_device *device) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const smlane_status status = device->description.balanced_queues || device->queues_confirmed
                                     ? SMLANE_OK
                                     : confirm(device);
    pthread_mutex_unlock(&lock);
    return status;
}
