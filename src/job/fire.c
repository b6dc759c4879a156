/* Firing a job and waiting for it. An armed job that needs no order with its lane takes no lock and
 * gives the driver no work. */
#include <string.h>

#include "base/clock.h"
#include "job/job.h"

typedef struct firing {
    const void *request;
    uint64_t time;
    bool awaited; /* its thread waits for it at once, which keeps later lane work behind it */
    smlane_ticket ticket; /* 0 until the fire can no longer be taken back */
} firing;

static sml_ticket reply_word(const smlane_job *job, smlane_ticket ticket, unsigned word) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the tag is a word's second half");
    const uint64_t *slot = job->port.mailbox->slots[ticket % SMLANE_MAX_PENDING].reply;
    return (sml_ticket){(const uint32_t *)&slot[word] + 1, (uint32_t)ticket};
}

sml_ticket sml_job_ticket(const smlane_job *job, smlane_ticket fire) {
    const uint64_t fired = job->fired; /* an older fire's number could have wrapped */
    const uint64_t recent = fired - sml_earlier(fired - fire, SMLANE_MAX_PENDING);
    return (sml_ticket){&job->port.mailbox->done, job->port.done_base + (uint32_t)recent};
}

sml_ticket sml_job_latest(const smlane_job *job) {
    return sml_job_ticket(job, job->fired);
}

smlane_status sml_job_await_last_words(smlane_job *job) {
    const sml_ticket latest = sml_job_latest(job);
    sml_wait wait = sml_wait_from_now(SMLANE_FOREVER);
    for (unsigned i = 0; job->fired && i < job->port.reply_words; i++) {
        const sml_ticket word = reply_word(job, job->fired, i);
        SML_TRY(sml_await_ticket(job->lane, &word, &wait));
    }
    return sml_await_ticket(job->lane, &latest, &wait);
}

smlane_status sml_job_check_ticket(const smlane_job *job, smlane_ticket fire) {
    if (fire == 0 || fire > job->fired)
        return sml_fail(SMLANE_BAD_ARGUMENT, "the job has no fire %llu: it was fired %llu times",
                        (unsigned long long)fire, (unsigned long long)job->fired);
    return SMLANE_OK;
}

sml_stopwatch *sml_job_stopwatch(const smlane_job *job, smlane_ticket fire) {
    const bool recent = fire && job->fired - fire < SMLANE_MAX_PENDING;
    return recent ? &job->memory->stopwatches[fire % SMLANE_MAX_PENDING] : nullptr;
}

static atomic_bool *collecting(smlane_job *job, smlane_ticket ticket) {
    return &job->collecting[ticket % SMLANE_MAX_PENDING];
}

/* The ticket's slot must be free of the fire that had it before. */
static smlane_status check_room(smlane_job *job, smlane_ticket ticket) {
    const uint64_t finished = atomic_load_explicit(&job->known_finished, memory_order_acquire);
    const sml_ticket previous = reply_word(job, ticket - SMLANE_MAX_PENDING, 0);
    if (ticket > finished + SMLANE_MAX_PENDING && !sml_ticket_reached(&previous))
        return sml_fail(SMLANE_BUSY,
                        "a job in lane \"%s\" has %d fires pending: wait for one first",
                        job->lane->grant->name, SMLANE_MAX_PENDING);
    /* Its caller has the reply within reach, and only lacks a core. */
    while (*collecting(job, ticket) && job->fired < ticket)
        sml_sleep(10 * SML_US);
    return SMLANE_OK;
}

static void ring(smlane_job *job, smlane_ticket ticket, uint32_t first_shift, const firing *fire) {
    uint64_t *slot = job->port.mailbox->slots[ticket % SMLANE_MAX_PENDING].request;
    const uint64_t tag = ticket << 48 | (uint64_t)(uint16_t)first_shift << 32;
    uint32_t data[SMLANE_WIRE_WORDS] = {0};
    if (job->options.request_bytes)
        memcpy(data, fire->request, job->options.request_bytes);
    atomic_store_explicit(collecting(job, ticket), fire->awaited, memory_order_relaxed);
    atomic_store_explicit(&job->memory->stopwatches[ticket % SMLANE_MAX_PENDING],
                          sml_stopwatch_from(fire->time), memory_order_relaxed);
    for (unsigned i = 0; i < job->port.request_words; i++)
        __atomic_store_n(&slot[i], tag | data[i], __ATOMIC_RELEASE);
}

static smlane_status ring_shift(smlane_job *job, firing *fire, uint32_t first_shift,
                                bool launched) {
    uint64_t fired = atomic_load_explicit(&job->fired, memory_order_relaxed);
    do
        SML_TRY(check_room(job, fired + 1));
    while (!atomic_compare_exchange_weak(&job->fired, &fired, fired + 1));
    fire->ticket = fired + 1;
    ring(job, fire->ticket, first_shift, fire);
    const smlane_status status = sml_shift_ensure(job, &launched);
    if (launched)
        job->launched_fires++;
    return status;
}

/* A shift that will serve the fires is queued before this, so the streams cannot hold it up. */
static smlane_status hold_lane(smlane_job *job) {
    smlane_lane *lane = job->lane;
    const sml_ticket latest = sml_job_latest(job);
    lane->follows_others = true;
    for (unsigned i = 0; i < lane->channel_count; i++)
        SML_TRY_CU(StreamWaitValue32, lane->channels[i]->stream, (CUdeviceptr)latest.cell,
                   latest.number, CU_STREAM_WAIT_VALUE_GEQ);
    return SMLANE_OK;
}

static smlane_status fire_ordered(smlane_job *job, firing *fire) {
    bool idle;
    uint32_t first_shift = sml_shift_for_fire(job);
    SML_TRY(check_room(job, job->fired + 1));
    SML_TRY(sml_lane_is_idle(job->lane, &idle));
    if (!idle)
        SML_TRY(sml_lane_check_live(job->lane));
    if (!idle)
        SML_TRY(sml_shift_behind_lane(job, &first_shift));
    SML_TRY(ring_shift(job, fire, first_shift, !idle));
    return fire->awaited ? SMLANE_OK : hold_lane(job);
}

static smlane_status fire_plain(smlane_job *job, firing *fire) {
    smlane_lane *lane = job->lane;
    const bool ordered = job->options.io == SMLANE_IO_LANE;
    SML_TRY(check_room(job, job->fired + 1));
    SML_TRY(sml_lane_check_live(lane));
    if (ordered)
        SML_TRY(sml_lane_precede_channel(lane, lane->channels[0]));
    ring(job, job->fired + 1, 0, fire);
    const smlane_status status = sml_channel_launch(lane->channels[0], job->launched.executable);
    if (status) {
        *collecting(job, job->fired + 1) = false;
        return status;
    }
    fire->ticket = ++job->fired;
    lane->follows_others |= ordered;
    if (ordered && lane->channel_count > 1)
        SML_TRY(sml_lane_follow(lane, sml_main_stream(lane)));
    return sml_channel_end_graph(lane->channels[0], sml_main_stream(lane));
}

static smlane_status fire_in_pieces(smlane_job *job, firing *fire) {
    SML_TRY(check_room(job, job->fired + 1));
    ring(job, job->fired + 1, 0, fire);
    bool launched = false;
    const smlane_status status = sml_course_run(job->course, &launched);
    if (launched)
        fire->ticket = ++job->fired;
    else
        *collecting(job, job->fired + 1) = false;
    return status;
}

static smlane_status send_in_pieces(smlane_job *job, firing *fire) {
    SML_TRY(sml_turn_begin(job->lane->borrower));
    return sml_turn_end(job->lane->borrower, fire_in_pieces(job, fire));
}

static smlane_status send(smlane_job *job, firing *fire) {
    sml_scope scope;
    if (job->stage != SML_JOB_READY)
        return sml_fail(SMLANE_BAD_ARGUMENT, "the job has no work yet: record it between "
                                             "smlane_job_begin() and smlane_job_end()");
    if (job->options.request_bytes && !fire->request)
        return sml_fail(SMLANE_BAD_ARGUMENT, "the job takes a request of %zu bytes, not NULL",
                        job->options.request_bytes);
    if (job->armed && job->options.io != SMLANE_IO_LANE) {
        SML_TRY(sml_refuse_fork());
        return ring_shift(job, fire, sml_shift_for_fire(job), false);
    }
    if (job->course) {
        SML_TRY(sml_device_enter(job->lane->gpu->device, &scope));
        return sml_scope_leave(&scope, send_in_pieces(job, fire));
    }
    SML_TRY(sml_lane_enter(job->lane, &scope));
    sml_request_begin(job->lane);
    const smlane_status status = job->armed ? fire_ordered(job, fire) : fire_plain(job, fire);
    sml_request_end(job->lane);
    return sml_lane_leave(job->lane, &scope, status);
}

smlane_status smlane_job_fire(smlane_job *job, const void *request, smlane_ticket *ticket) {
    firing fire = {.request = request, .time = sml_now()};
    SML_NEED(job);
    const smlane_status status = SML_IN_RANGE("fire", job->label, send(job, &fire));
    if (ticket && fire.ticket)
        *ticket = fire.ticket;
    return status;
}

static smlane_status reply_is_gone(smlane_ticket ticket) {
    return sml_fail(SMLANE_BAD_ARGUMENT,
                    "fire %llu is done, but its reply is gone: collect a reply "
                    "within %d fires",
                    (unsigned long long)ticket, SMLANE_MAX_PENDING);
}

static smlane_status await_reply(smlane_job *job, smlane_ticket ticket, unsigned words,
                                 sml_wait *wait) {
    smlane_lane *lane = job->lane;
    sml_ticket arrivals[SMLANE_WIRE_WORDS];
    const sml_timing timing =
        sml_timing_of(sml_job_stopwatch(job, ticket), lane->grant->deadline_ns);
    sml_watch watch = sml_watch_in(lane, timing.stopwatch ? timing.start : wait->start);
    for (unsigned i = 0; i < words; i++)
        arrivals[i] = reply_word(job, ticket, i);
    watch.tickets = arrivals;
    watch.count = words;
    watch.history = &job->memory->history;
    SML_TRY(sml_tally_add(&lane->tally, &timing, sml_await(&(const sml_watch *){&watch}, 1, wait)));
    sml_watch_learn(&watch, wait->last_seen_busy);
    return SMLANE_OK;
}

static smlane_status collect(smlane_job *job, smlane_ticket ticket, void *reply, sml_wait *wait) {
    const uint64_t *slot = job->port.mailbox->slots[ticket % SMLANE_MAX_PENDING].reply;
    const unsigned words = reply && job->options.reply_bytes ? job->port.reply_words : 0;
    uint32_t data[SMLANE_WIRE_WORDS];
    if (job->fired - ticket > SMLANE_MAX_PENDING)
        return words ? reply_is_gone(ticket) : SMLANE_OK;
    SML_TRY(await_reply(job, ticket, words ? words : 1, wait));
    for (unsigned i = 0; i < words; i++) {
        const uint64_t word = __atomic_load_n(&slot[i], __ATOMIC_ACQUIRE);
        if (word >> 32 != (uint32_t)ticket)
            return reply_is_gone(ticket);
        data[i] = (uint32_t)word;
    }
    atomic_store_explicit(&job->known_finished, ticket, memory_order_release);
    if (words)
        memcpy(reply, data, job->options.reply_bytes);
    return SMLANE_OK;
}

smlane_status smlane_job_wait(smlane_job *job, smlane_ticket ticket, void *reply,
                              uint64_t timeout_ns) {
    SML_NEED(job);
    SML_TRY(sml_job_check_ticket(job, ticket));
    sml_wait wait = sml_wait_from_now(timeout_ns);
    return SML_IN_RANGE("wait for", job->label, collect(job, ticket, reply, &wait));
}

static smlane_status send_and_collect(smlane_job *job, firing *fire, void *reply, sml_wait *wait) {
    SML_TRY(send(job, fire));
    return collect(job, fire->ticket, reply, wait);
}

smlane_status smlane_job_call(smlane_job *job, const void *request, void *reply,
                              uint64_t timeout_ns, smlane_ticket *ticket) {
    sml_wait wait = sml_wait_from_now(timeout_ns);
    firing fire = {.request = request, .time = wait.start, .awaited = true};
    sml_scope scope;
    SML_NEED(job);
    const smlane_status status =
        SML_IN_RANGE("call", job->label, send_and_collect(job, &fire, reply, &wait));
    if (fire.ticket)
        atomic_store_explicit(collecting(job, fire.ticket), false, memory_order_release);
    if (ticket && fire.ticket)
        *ticket = fire.ticket;
    if (status == SMLANE_TIMEOUT && job->armed && job->options.io == SMLANE_IO_LANE) {
        SML_TRY(sml_lane_enter(job->lane, &scope));
        SML_TRY(sml_lane_leave(job->lane, &scope, hold_lane(job)));
    }
    return status;
}
