/* A job's life: creating, recording and destroying. */
#include "job/job.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/sized.h"
#include "graph/move.h"

constexpr uint64_t DEFAULT_HOLD_UP_NS = 5 * SML_MS;

/* Percentages of the hold-up. A first launch waits for the device twice: for a period and a check,
 * and then, with the keeper locked out, for a life. The keeper may be late by the life less the
 * period before the job is unarmed. */
enum { PERIOD_PERCENT = 35, CHECK_PERCENT = 10, LIFE_PERCENT = 48 };

static smlane_status read_options(const smlane_job_options *given, smlane_job_options *options) {
    *options = SMLANE_JOB_OPTIONS();
    if (given)
        SML_TRY(sml_sized_read(options, sizeof *options, given, "SMLANE_JOB_OPTIONS"));
    if (!options->hold_up_ns)
        options->hold_up_ns = DEFAULT_HOLD_UP_NS;
    if ((unsigned)options->form > SMLANE_JOB_LAUNCHED || (unsigned)options->io > SMLANE_IO_MESSAGES)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a job's form is an SMLANE_JOB_* value and its io an "
                        "SMLANE_IO_* value, not %d and %d",
                        options->form, options->io);
    if (options->request_bytes > SMLANE_MAX_MESSAGE || options->reply_bytes > SMLANE_MAX_MESSAGE)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a request or a reply holds %d bytes at most: pass more "
                        "in a buffer that the work reads or writes",
                        SMLANE_MAX_MESSAGE);
    if (options->hold_up_ns < SML_MS || options->hold_up_ns > SML_SECOND)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "hold_up_ns is %llu: it must be from 1000000 (1 ms) to "
                        "1000000000 (1 s)",
                        (unsigned long long)options->hold_up_ns);
    return SMLANE_OK;
}

static uint32_t words_for(size_t bytes) {
    return bytes ? (uint32_t)(bytes + 3) / 4 : 1;
}

smlane_status sml_job_seat(smlane_job *job) {
    const smlane_lane *lane = job->lane;
    CUstream left = job->own_stream;
    if (job->partition == lane->partition)
        return SMLANE_OK;
    SML_TRY(sml_partition_stream(lane->partition, lane->grant->priority, &job->own_stream));
    if (left)
        (void)sml_cu.StreamDestroy(left);
    job->partition = lane->partition;
    sml_name_job(lane, job->own_stream, job->label);
    return SMLANE_OK;
}

static bool may_need_gates(const smlane_job *job) {
    return job->options.form == SMLANE_JOB_ARMED && !job->lane->lender &&
           (!job->lane->borrower || job->options.keeps_width);
}

static smlane_status equip(smlane_job *job) {
    const uint64_t hold_up = job->options.hold_up_ns;
    if (may_need_gates(job)) /* a failure comes up again, as the reason that it is unarmed */
        (void)sml_device_load(job->lane->gpu->device, SML_GATES);
    SML_TRY(sml_job_memory_take(job->lane->gpu, &job->memory));
    smlane_wire_mailbox *mailbox = &job->memory->page->mailbox;
    job->period_ns = hold_up * PERIOD_PERCENT / 100;
    job->port = (smlane_port){.version = SMLANE_WIRE_VERSION,
                              .request_words = words_for(job->options.request_bytes),
                              .reply_words = words_for(job->options.reply_bytes),
                              .io = job->options.io,
                              .done_base = mailbox->done,
                              .life_ns = (uint32_t)(hold_up * LIFE_PERCENT / 100),
                              .check_ns = (uint32_t)(hold_up * CHECK_PERCENT / 100),
                              .mailbox = mailbox,
                              .state = job->memory->state};
    return sml_job_seat(job);
}

static void dismantle(smlane_job *job) {
    sml_course_destroy(job->course);
    sml_job_unbind(job);
    if (job->own_stream)
        (void)sml_cu.StreamDestroy(job->own_stream);
    if (job->memory)
        sml_job_memory_give_back(job->lane->gpu, job->memory);
    free(job);
}

smlane_status smlane_job_create(smlane_lane *lane, const smlane_job_options *options,
                                smlane_job **job) {
    smlane_job_options chosen;
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(job);
    SML_TRY(read_options(options, &chosen));
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    smlane_job *made = malloc(sizeof *made);
    if (!made)
        return sml_scope_leave(&scope, sml_out_of_memory());
    *made = (smlane_job){.lane = lane,
                         .options = chosen,
                         .launch_lock = PTHREAD_MUTEX_INITIALIZER,
                         .why_unarmed = "it has no work yet"};
    sml_lane_stay(lane);
    const smlane_status status = equip(made);
    if (status) {
        dismantle(made);
        return sml_scope_leave(&scope, sml_lane_let_go(lane, status));
    }
    pthread_mutex_lock(&lane->lock);
    made->next = lane->jobs;
    *job = lane->jobs = made;
    return sml_lane_let_go(lane, sml_lane_leave(lane, &scope, SMLANE_OK));
}

static smlane_status enter_empty(smlane_job *job, sml_scope *scope) {
    if (job->stage != SML_JOB_EMPTY)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        job->stage == SML_JOB_READY
                            ? "the job has its work already: create another job for other work"
                            : "the job is being recorded: call smlane_job_end()");
    return sml_device_enter(job->lane->gpu->device, scope);
}

smlane_status smlane_job_begin(smlane_job *job, CUstream *stream) {
    sml_scope scope;
    SML_NEED(job);
    SML_NEED(stream);
    SML_TRY(enter_empty(job, &scope));
    /* Thread-local, so that other threads may go on allocating and synchronising streams. */
    SML_TRY(sml_scope_leave(
        &scope, SML_CU(StreamBeginCapture, job->own_stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)));
    job->stage = SML_JOB_RECORDING;
    job->recorder = pthread_self();
    *stream = job->own_stream;
    return SMLANE_OK;
}

smlane_status smlane_job_end(smlane_job *job) {
    sml_scope scope;
    CUgraph work = nullptr;
    SML_NEED(job);
    if (job->stage != SML_JOB_RECORDING)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the job is not being recorded: call smlane_job_begin()");
    if (!pthread_equal(job->recorder, pthread_self()))
        return sml_fail(SMLANE_BAD_ARGUMENT, "another thread is recording the job: call "
                                             "smlane_job_end() on that thread");
    SML_TRY(sml_device_enter(job->lane->gpu->device, &scope));
    job->stage = SML_JOB_EMPTY;
    const smlane_status status = SML_CU(StreamEndCapture, job->own_stream, &work);
    if (status)
        sml_describe("the recording failed: %s. Between begin and end, give work to "
                     "the job's stream only; allocate, plan and synchronise before",
                     smlane_last_error());
    return sml_scope_leave(&scope, status ? status : sml_job_prepare(job, work));
}

static smlane_status copy_graph(const smlane_job *job, CUgraph graph, CUgraph *copy) {
    SML_TRY(sml_graph_copy_if_possible(graph, copy));
    if (*copy)
        return SMLANE_OK;
    SML_TRY(sml_graph_check(graph, job->lane)); /* it may name a node that would not do even then */
    return sml_fail(SMLANE_UNSUPPORTED, "the graph cannot be copied: record conditional and "
                                        "allocation nodes with smlane_job_begin()");
}

smlane_status smlane_job_set_graph(smlane_job *job, CUgraph graph) {
    sml_scope scope;
    CUgraph work = nullptr;
    SML_NEED(job);
    SML_NEED(graph);
    SML_TRY(enter_empty(job, &scope));
    const smlane_status status = copy_graph(job, graph, &work);
    return sml_scope_leave(&scope, status ? status : sml_job_prepare(job, work));
}

/* Other work in the main stream is not waited for, unless a resident kernel may still be running
 * after its reply. */
static smlane_status await_plain_fires(smlane_job *job) {
    CUstream stream = sml_main_stream(job->lane);
    bool capturing;
    SML_TRY(sml_job_await_last_words(job));
    if (job->options.form != SMLANE_JOB_RESIDENT || !job->fired)
        return SMLANE_OK;
    SML_TRY(sml_is_capturing(stream, &capturing));
    return capturing ? SMLANE_OK : SML_CU(StreamSynchronize, stream);
}

static smlane_status drain(smlane_job *job) {
    if (job->stage == SML_JOB_RECORDING) {
        CUgraph unwanted = nullptr;
        if (sml_cu.StreamEndCapture(job->own_stream, &unwanted) == CUDA_SUCCESS)
            (void)sml_cu.GraphDestroy(unwanted);
    }
    sml_keeper_remove(&job->lane->gpu->device->keeper, &job->chore);
    sml_shift_dismiss(job);
    if (job->uses_main_stream)
        SML_TRY(await_plain_fires(job));
    return SML_CU(StreamSynchronize, job->own_stream);
}

smlane_status smlane_job_destroy(smlane_job *job) {
    if (!job || sml_is_forked)
        return SMLANE_OK;
    smlane_lane *lane = job->lane;
    sml_scope scope;
    const smlane_status entered = sml_device_enter(lane->gpu->device, &scope);
    const smlane_status status = drain(job);
    sml_job_release_room(job);
    sml_lane_stay(lane);
    pthread_mutex_lock(&lane->lock);
    smlane_job **link = &lane->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    pthread_mutex_unlock(&lane->lock);
    (void)sml_lane_let_go(lane, SMLANE_OK);
    dismantle(job);
    return entered ? entered : sml_scope_leave(&scope, status);
}

const void *smlane_job_request(const smlane_job *job) {
    return job ? job->port.state->request : nullptr;
}

void *smlane_job_reply(const smlane_job *job) {
    return job ? job->port.state->reply : nullptr;
}

smlane_port *smlane_job_port(const smlane_job *job) {
    return job ? &job->memory->page->port : nullptr;
}

const char *smlane_job_why_unarmed(const smlane_job *job) {
    if (!job)
        return "the job is NULL";
    return job->armed ? nullptr : job->why_unarmed;
}

void smlane_job_counts(const smlane_job *job, uint64_t *fires, uint64_t *armed_fires) {
    const uint64_t launched = job ? job->launched_fires : 0;
    const uint64_t fired = job ? job->fired : 0;
    if (fires)
        *fires = fired;
    if (armed_fires)
        *armed_fires = job && job->armed ? fired - launched : 0;
}
