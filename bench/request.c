#include "request.h"

#include <poll.h>

#include "kernels.h"

smlane_job *request_job(smlane_lane *lane, smlane_job_form form, smlane_job_io io,
                        bool may_launch) {
    const smlane_job_options options =
        SMLANE_JOB_OPTIONS(.form = form, .io = io, .request_bytes = sizeof(uint32_t),
                           .reply_bytes = sizeof(uint32_t));
    smlane_job *job;
    cudaStream_t stream;
    must_smlane(smlane_job_create(lane, &options, &job));
    must_smlane(smlane_job_begin(job, &stream));
    if (form == SMLANE_JOB_RESIDENT)
        launch_resident_reply(stream, smlane_job_port(job));
    else
        launch_reply_from_memory(stream, smlane_job_request(job), smlane_job_reply(job));
    must_smlane(smlane_job_end(job));
    if (!may_launch && smlane_job_why_unarmed(job))
        bench_die("the job is not armed, because %s", smlane_job_why_unarmed(job));
    return job;
}

static void prepare_next(requester *from) {
    from->request = (uint32_t)bench_random_between(from->run, 0, 1U << 30);
    CALL_IF_SET(from->task->prepare, from);
}

void requester_open(requester *from) {
    MUST(cudaHostAlloc((void **)&from->mailbox, sizeof *from->mailbox, cudaHostAllocMapped));
    MUST(cudaEventCreate(&from->before));
    MUST(cudaEventCreate(&from->after));
    if (from->way == BY_ARMED_JOB || from->way == BY_RESIDENT_JOB)
        from->job = request_job(from->seats->lane,
                                from->way == BY_ARMED_JOB ? SMLANE_JOB_ARMED : SMLANE_JOB_RESIDENT,
                                from->io, false);
    CALL_IF_SET(from->task->open, from);
    prepare_next(from);
}

static void poll_flag(const volatile uint32_t *reply, uint64_t start) {
    for (unsigned spin = 1; !*reply; spin++)
        if (spin % (1U << 20) == 0 && sml_now() - start > BENCH_TIMEOUT_NS)
            bench_die("no reply came");
}

static void poll_descriptor(requester *from) {
    struct pollfd watched = {.events = POLLIN};
    bool done;
    must_smlane(smlane_mark_create(&SMLANE_WORK(.lane = from->seats->lane), &from->mark));
    must_smlane(smlane_mark_descriptor(from->mark, &watched.fd));
    const int ready = poll(&watched, 1, BENCH_TIMEOUT_NS / SML_MS);
    must_smlane(smlane_mark_test(from->mark, &done));
    if (ready != 1 || !done)
        bench_die("poll() returned %d, and the mark is %s", ready, done ? "done" : "not done");
}

static void wait_in_lane(const requester *from) {
    smlane_lane *lane = from->seats->lane;
    must_smlane(from->wait ? smlane_wait_for(&SMLANE_WORK(.lane = lane, .mode = from->wait),
                                             BENCH_TIMEOUT_NS)
                           : smlane_wait(lane, BENCH_TIMEOUT_NS));
}

static void issue_and_wait(requester *from) {
    cudaStream_t stream = from->seats->critical;
    if (from->way == BY_EVENTS)
        MUST(cudaEventRecord(from->before, stream));
    from->task->issue(from);
    if (from->way == BY_EVENTS)
        MUST(cudaEventRecord(from->after, stream));
    if (from->way == BY_FLAG)
        poll_flag(&from->mailbox->reply, from->started);
    else if (from->way == BY_DESCRIPTOR)
        poll_descriptor(from);
    else if (from->way == BY_LANE_WAIT)
        wait_in_lane(from);
    else
        MUST(cudaStreamSynchronize(stream));
    from->reply = *(volatile uint32_t *)&from->mailbox->reply;
}

static uint64_t time_taken(const requester *from) {
    float ms;
    if (from->way != BY_EVENTS)
        return from->ended - from->started;
    MUST(cudaEventElapsedTime(&ms, from->before, from->after));
    return (uint64_t)((double)ms * SML_MS);
}

uint64_t requester_send(requester *from) {
    from->reply = from->mailbox->reply = 0;
    from->started = sml_now();
    if (from->job)
        must_smlane(
            smlane_job_call(from->job, &from->request, &from->reply, BENCH_TIMEOUT_NS, nullptr));
    else
        issue_and_wait(from);
    from->ended = sml_now();
    MUST(cudaGetLastError());
    from->task->check(from);
    smlane_mark_destroy(from->mark);
    from->mark = nullptr;
    prepare_next(from);
    return time_taken(from);
}

void requester_close(requester *from) {
    must_smlane(smlane_job_destroy(from->job));
    CALL_IF_SET(from->task->close, from);
    MUST(cudaEventDestroy(from->before));
    MUST(cudaEventDestroy(from->after));
    MUST(cudaFreeHost(from->mailbox));
}

void requester_expect(const requester *from, uint32_t reply) {
    bench_expect_reply(from->request, from->reply, reply);
}

void requester_check_reply(const requester *from) {
    requester_expect(from, reply_to(from->request));
}

void requester_expect_no_fault(const requester *from, cudaStream_t stream, const char *result) {
    MUST(cudaGetLastError());
    MUST(cudaStreamSynchronize(stream));
    if (from->mailbox->reply)
        bench_die("request %u left %s wrong at word %u", from->request, result,
                  from->mailbox->reply - 1);
}

static void issue_reply(const requester *from) {
    launch_reply(from->seats->critical, from->request, &from->mailbox->reply);
}

const task reply_task = {.issue = issue_reply, .check = requester_check_reply};
