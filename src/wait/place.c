/* Putting a watch on a lane, a stream, an event or a job. */
#include "job/job.h"
#include "wait/mark.h"
#include "wait/sleep.h"

/* Waits that time out leave their tickets queued, and a full queue would block. Events do not
 * pile up in that way. */
enum { MOST_UNREACHED_TICKETS = 16 };

typedef struct placing {
    smlane_mark *mark;
    sml_wait *wait;
    uint64_t asking_ns;
} placing;

void sml_mark_start(smlane_mark *mark, const smlane_work *work, uint64_t now) {
    smlane_lane *lane = work->lane;
    sml_watch *watch = &mark->watch;
    sml_stopwatch *stopwatch =
        work->job ? sml_job_stopwatch(work->job, work->ticket) : &mark->stopwatch;
    atomic_init(&mark->stopwatch, sml_stopwatch_from(now));
    mark->timing =
        sml_timing_of(stopwatch, work->deadline_ns ? work->deadline_ns : lane->grant->deadline_ns);
    *watch = sml_watch_in(lane, mark->timing.stopwatch ? mark->timing.start : now);
    watch->tickets = mark->tickets;
    if (!work->uncounted)
        watch->history = work->job ? &work->job->memory->history : &lane->history;
    watch->mode = work->mode ? work->mode : watch->mode;
    watch->poll_ns = work->poll_ns ? work->poll_ns : watch->poll_ns;
    if (work->since_ns)
        sml_timing_restart(&mark->timing, work->since_ns);
    watch->events = mark->events;
    mark->uncounted = work->uncounted;
    mark->owns_events = !work->event;
}

static void add(smlane_mark *mark, sml_ticket ticket) {
    mark->tickets[mark->watch.count++] = ticket;
}

/* Order with the default stream lies in the lanes' proxies, which a query of it need not see. */
static smlane_status is_idle(smlane_gpu *gpu, CUstream stream, bool *idle) {
    SML_TRY(SML_CU_ASK(idle, StreamQuery, stream));
    for (size_t i = 0; stream == CU_STREAM_LEGACY && *idle && i <= gpu->plan->count; i++)
        SML_TRY(sml_lane_proxy_is_idle(&gpu->lanes[i], idle));
    return SMLANE_OK;
}

static smlane_status ask(const placing *self, CUstream stream, bool *idle) {
    do {
        SML_TRY(is_idle(self->mark->watch.lane->gpu, stream, idle));
        if (*idle)
            return SMLANE_OK;
        self->wait->last_seen_busy = sml_now();
    } while (self->wait->last_seen_busy - self->wait->start < self->asking_ns);
    return SMLANE_OK;
}

static smlane_status add_event(smlane_mark *mark, CUstream stream) {
    CUevent event;
    SML_TRY_CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING);
    mark->events[mark->watch.event_count++] = event;
    return SML_CU(EventRecord, event, stream);
}

static smlane_status add_ticket(smlane_mark *mark, sml_channel *channel) {
    const bool blocks = mark->watch.mode == SMLANE_WAIT_BLOCK;
    sml_ticket ticket = blocks ? (sml_ticket){&channel->bells_rung, channel->bells}
                               : (sml_ticket){&channel->page->reached, channel->issued};
    ticket.number -= MOST_UNREACHED_TICKETS;
    if (!sml_ticket_reached(&ticket)) {
        mark->watch.rings = false;
        return add_event(mark, channel->stream);
    }
    SML_TRY(blocks ? sml_channel_bell(channel, &ticket) : sml_channel_ticket(channel, &ticket));
    add(mark, ticket);
    return SMLANE_OK;
}

static smlane_status watch_channel(smlane_mark *mark, sml_channel *channel) {
    pthread_mutex_lock(&mark->watch.lane->lock);
    const smlane_status status = add_ticket(mark, channel);
    pthread_mutex_unlock(&mark->watch.lane->lock);
    return status;
}

/* Unarmed jobs run in the main stream. */
static smlane_status find_busy_jobs(smlane_lane *lane, sml_ticket *tickets, size_t *count,
                                    unsigned *channels) {
    pthread_mutex_lock(&lane->lock);
    for (const smlane_job *job = lane->jobs; job; job = job->next) {
        const sml_ticket latest = sml_job_latest(job);
        if (job->armed && !sml_ticket_reached(&latest))
            tickets[(*count)++] = latest;
    }
    *channels = lane->channel_count;
    const smlane_status status = sml_lane_check_live(lane);
    pthread_mutex_unlock(&lane->lock);
    return status;
}

/* At most one ticket for each stream of the budget. The lane is not locked while the driver is
 * asked, since that would hold up other threads' fires. */
static smlane_status place_on_lane(const placing *self) {
    smlane_mark *mark = self->mark;
    smlane_lane *lane = mark->watch.lane;
    unsigned channels;
    SML_TRY(find_busy_jobs(lane, mark->tickets, &mark->watch.count, &channels));
    mark->watch.rings = mark->watch.mode == SMLANE_WAIT_BLOCK && !mark->watch.count;
    for (unsigned i = 0; i < channels; i++) {
        bool idle;
        SML_TRY(ask(self, lane->channels[i]->stream, &idle));
        if (!idle)
            SML_TRY(watch_channel(mark, lane->channels[i]));
    }
    return SMLANE_OK;
}

static smlane_status refuse_capture(CUstream stream) {
    bool capturing;
    SML_TRY(sml_is_capturing(stream, &capturing));
    return capturing ? sml_fail(SMLANE_BAD_ARGUMENT,
                                "the stream is being captured into a graph: end the capture first")
                     : SMLANE_OK;
}

static atomic_int unrung; /* callbacks in streams that are no lane's */

static void ring(void *unused) {
    (void)unused;
    unrung--;
    sml_bell_ring();
}

static smlane_status watch_stream(smlane_mark *mark, CUstream stream) {
    SML_TRY(add_event(mark, stream));
    if (mark->watch.mode != SMLANE_WAIT_BLOCK || unrung >= MOST_UNREACHED_TICKETS)
        return SMLANE_OK;
    SML_TRY_CU(LaunchHostFunc, stream, ring, nullptr);
    unrung++;
    mark->watch.rings = true;
    return SMLANE_OK;
}

static smlane_status place_on_stream(const placing *self, CUstream stream) {
    sml_watch *watch = &self->mark->watch;
    sml_channel *channel = sml_lane_channel_of(watch->lane, stream);
    bool idle;
    SML_TRY(refuse_capture(stream));
    SML_TRY(ask(self, stream, &idle));
    if (idle)
        return SMLANE_OK;
    watch->rings = channel && watch->mode == SMLANE_WAIT_BLOCK;
    return channel ? watch_channel(self->mark, channel) : watch_stream(self->mark, stream);
}

smlane_status sml_mark_place(smlane_mark *mark, const smlane_work *work, uint64_t asking_ns,
                             sml_wait *wait) {
    const placing self = {mark, wait, asking_ns};
    sml_scope scope;
    if (work->event)
        mark->events[mark->watch.event_count++] = work->event;
    if (work->job)
        add(mark, sml_job_ticket(work->job, work->ticket));
    if (work->job || work->event)
        return SMLANE_OK;
    SML_TRY(sml_device_enter(work->lane->gpu->device, &scope));
    return sml_scope_leave(&scope, work->stream ? place_on_stream(&self, work->stream)
                                                : place_on_lane(&self));
}

void sml_mark_clear(smlane_mark *mark) {
    for (size_t i = 0; mark->owns_events && i < mark->watch.event_count; i++)
        (void)sml_cu.EventDestroy(mark->events[i]);
}

smlane_status sml_mark_count(smlane_mark *mark, smlane_status status) {
    return sml_tally_add(mark->uncounted ? nullptr : &mark->watch.lane->tally, &mark->timing,
                         status);
}

static smlane_status lane_is_done(smlane_lane *lane, bool *done) {
    sml_ticket tickets[SMLANE_MAX_STREAMS];
    size_t busy_jobs = 0;
    unsigned channels;
    SML_TRY(find_busy_jobs(lane, tickets, &busy_jobs, &channels));
    *done = true;
    for (unsigned i = 0; i < channels && *done; i++)
        SML_TRY(SML_CU_ASK(done, StreamQuery, lane->channels[i]->stream));
    *done = *done && !busy_jobs;
    return SMLANE_OK;
}

static smlane_status is_done(const smlane_work *work, bool *done) {
    if (work->job) {
        const sml_watch watch = sml_watch_in(work->lane, 0);
        const sml_ticket ticket = sml_job_ticket(work->job, work->ticket);
        *done = sml_ticket_reached(&ticket);
        return *done ? SMLANE_OK : sml_watch_check_for_fault(&watch);
    }
    if (work->event)
        return SML_CU_ASK(done, EventQuery, work->event);
    if (!work->stream)
        return lane_is_done(work->lane, done);
    SML_TRY(refuse_capture(work->stream));
    return is_idle(work->lane->gpu, work->stream, done);
}

smlane_status sml_work_is_done(const smlane_work *work, bool *done) {
    sml_scope scope;
    SML_TRY(sml_device_enter(work->lane->gpu->device, &scope));
    return sml_scope_leave(&scope, is_done(work, done));
}
