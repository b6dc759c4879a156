#include "activities.h"

#include <poll.h>
#include <stdlib.h>

enum { BYTES = WORDS * sizeof(uint32_t), MOST_SKEW = 32, MOST_FIRES = 40, NESTING_KERNELS = 20 };

atomic_ulong job_fires, armed_job_fires;

worker make_worker(unsigned short seed) {
    worker made = {.seed = {1, seed, (unsigned short)(seed * 40503U)},
                   .in = host_words(WORDS),
                   .out = host_words(WORDS),
                   .seen = host_words(SM_IDS),
                   .middle = device_words(WORDS),
                   .runs = device_words(1),
                   .pageable = calloc(1, BYTES)};
    assert_non_null(made.pageable);
    assert_cuda(cudaStreamCreateWithFlags(&made.capturing, cudaStreamNonBlocking));
    return made;
}

static uint32_t draw(worker *self, uint32_t limit) {
    return draw_below(self->seed, limit);
}

static const char *lane_name(const worker *self) {
    return smlane_lane_grant(self->lane)->name;
}

static void renew_input(worker *self) {
    const uint32_t first = draw(self, UINT32_MAX);
    for (uint32_t i = 0; i < WORDS; i++)
        self->in[i] = first + i * 2654435761U;
}

/* The pause lets a lost order show, and makes a borrower's work long enough to be cut. */
static void give_work(worker *self, cudaStream_t stream) {
    launch_transform(stream, self->in, self->middle, WORDS, nullptr);
    launch_delay(stream, draw(self, 8) ? 0 : 400 * SML_US);
    launch_transform(stream, self->middle, self->out, WORDS, nullptr);
    expect_cuda(cudaGetLastError());
}

static void expect_output(const worker *self, unsigned steps, const char *what) {
    unsigned wrong = 0;
    for (unsigned i = 0; i < WORDS; i++)
        wrong += self->out[i] != transformed(steps == 2 ? transformed(self->in[i]) : self->in[i]);
    expect(!wrong, "%s in lane %s left %u words wrong", what, lane_name(self), wrong);
}

static smlane_work work_in_any_mode(worker *self, cudaStream_t stream) {
    return SMLANE_WORK(.lane = self->lane, .stream = stream,
                       .mode = (smlane_wait_mode)draw(self, SMLANE_WAIT_AUTO + 1));
}

static bool finish(worker *self, cudaStream_t stream) {
    const smlane_work work = work_in_any_mode(self, stream);
    return expect_ok(smlane_wait_for(&work, PATIENCE));
}

static bool take_step(worker *self) {
    cudaStream_t stream;
    renew_input(self);
    if (!expect_ok(smlane_step_begin(self->lane, draw(self, 4) ? 0 : SMLANE_KEEP_WIDTH, &stream)))
        return false;
    give_work(self, stream);
    return expect_ok(smlane_step_end(self->lane));
}

static void use_step(worker *self) {
    if (take_step(self) && finish(self, nullptr))
        expect_output(self, 2, "a step");
}

static void use_stream(worker *self) {
    if (self->resized) {
        use_step(self);
        return;
    }
    cudaStream_t stream = smlane_stream(self->lane);
    if (self->takes_streams)
        expect_ok(smlane_next_stream(self->lane, &stream));
    renew_input(self);
    launch_mark_sms(stream, self->seen);
    give_work(self, stream);
    if (!finish(self, stream))
        return;
    const sm_set reached = take_marks(self->seen);
    expect(is_within(&reached, &self->sms), "a stream left lane %s", lane_name(self));
    expect_output(self, 2, "a stream");
}

static void use_pool_and_copies(worker *self) {
    const size_t bytes = 1 + draw(self, BYTES - MOST_SKEW);
    const char *from = (char *)self->in + draw(self, MOST_SKEW);
    void *to = draw(self, 2) ? (void *)self->out : self->pageable;
    void *memory;
    renew_input(self);
    if (!expect_ok(smlane_alloc(self->lane, nullptr, BYTES << draw(self, 5), &memory)))
        return;
    char *between = (char *)memory + draw(self, MOST_SKEW);
    if (draw(self, 2) && to != self->pageable)
        from = memcpy(self->pageable, from, bytes);
    expect_ok(smlane_copy(self->lane, nullptr, between, from, bytes, PATIENCE));
    expect_ok(smlane_copy(self->lane, nullptr, to, between, bytes, PATIENCE));
    expect_ok(smlane_free(self->lane, nullptr, memory));
    if (finish(self, nullptr))
        expect(!memcmp(to, from, bytes), "a copy of %zu bytes in lane %s is wrong", bytes,
               lane_name(self));
}

static void use_graph(worker *self) {
    cudaGraph_t source;
    smlane_graph *graph = nullptr;
    if (!expect_cuda(cudaStreamBeginCapture(self->capturing, cudaStreamCaptureModeRelaxed)))
        return;
    give_work(self, self->capturing);
    if (!expect_cuda(cudaStreamEndCapture(self->capturing, &source)))
        return;
    expect_ok(smlane_graph_bind(self->lane, source, &graph));
    expect_cuda(cudaGraphDestroy(source));
    for (unsigned left = 1 + draw(self, 6); graph && left; left--) {
        renew_input(self);
        if (expect_ok(smlane_graph_launch(graph, nullptr)) && finish(self, nullptr))
            expect_output(self, 2, "a graph");
    }
    smlane_graph_destroy(graph);
}

static bool await_mark(worker *self, smlane_mark *mark) {
    struct pollfd readable = {.events = POLLIN};
    size_t index;
    bool done = false;
    switch (draw(self, 3)) {
    case 0:
        return expect_ok(smlane_mark_wait(mark, PATIENCE));
    case 1:
        return expect_ok(smlane_mark_wait_any(&mark, 1, PATIENCE, &index));
    default:
        return expect_ok(smlane_mark_descriptor(mark, &readable.fd)) &&
               expect(poll(&readable, 1, PATIENCE / SML_MS) == 1, "a descriptor stayed silent") &&
               expect_ok(smlane_mark_test(mark, &done)) &&
               expect(done, "a descriptor turned readable too early");
    }
}

static void use_mark(worker *self) {
    const smlane_work work = work_in_any_mode(self, nullptr);
    smlane_mark *mark;
    if (!take_step(self) || !expect_ok(smlane_mark_create(&work, &mark)))
        return;
    if (await_mark(self, mark))
        expect_output(self, 2, "a marked step");
    smlane_mark_destroy(mark);
}

static void do_nothing(void *unused) {
    (void)unused;
}

static bool record(worker *self, smlane_job *job, const smlane_job_options *options) {
    const uint32_t *in = options->io == SMLANE_IO_MESSAGES ? nullptr : self->in;
    cudaStream_t stream;
    if (!expect_ok(smlane_job_begin(job, &stream)))
        return false;
    expect_cuda(cudaGetLastError());
    if (options->form == SMLANE_JOB_RESIDENT) {
        launch_resident_transform(stream, smlane_job_port(job), 1, BLOCK, in, self->out,
                                  self->runs);
        return expect_ok(smlane_job_end(job));
    }
    launch_transform(stream, smlane_job_request(job), smlane_job_reply(job), MESSAGE_WORDS,
                     self->runs);
    for (unsigned left = draw(self, 3) ? 0 : NESTING_KERNELS; left; left--)
        launch_delay(stream, 20 * SML_US);
    if (!draw(self, 8))
        expect_cuda(cudaLaunchHostFunc(stream, do_nothing, nullptr));
    if (in)
        launch_transform(stream, in, self->out, WORDS, nullptr);
    return expect_ok(smlane_job_end(job));
}

static bool fire(worker *self, smlane_job *job, const smlane_job_options *options) {
    const uint32_t seed = draw(self, UINT32_MAX);
    const message request = make_request(seed);
    smlane_ticket ticket;
    message reply;
    renew_input(self);
    if (draw(self, 2) ? !expect_ok(smlane_job_call(job, &request, &reply, PATIENCE, nullptr))
                      : !expect_ok(smlane_job_fire(job, &request, &ticket)) ||
                            !expect_ok(smlane_job_wait(job, ticket, &reply, PATIENCE)))
        return false;
    if (options->io != SMLANE_IO_MESSAGES)
        expect_output(self, 1, options->form == SMLANE_JOB_RESIDENT ? "a resident job" : "a job");
    return expect(is_reply_to(&reply, seed),
                  "a job of form %d and io %d in lane %s replied wrongly", options->form,
                  options->io, lane_name(self));
}

static uint32_t runs_so_far(worker *self) {
    uint32_t runs = 0;
    expect_ok(smlane_copy(self->lane, nullptr, &runs, self->runs, sizeof runs, PATIENCE));
    return runs;
}

static void use_job(worker *self) {
    smlane_job_options options =
        SMLANE_JOB_OPTIONS(.request_bytes = sizeof(message), .reply_bytes = sizeof(message));
    options.form = self->resized ? SMLANE_JOB_LAUNCHED : draw(self, SMLANE_JOB_LAUNCHED + 1);
    options.io = draw(self, SMLANE_IO_MESSAGES + 1);
    options.keeps_width = !draw(self, 4);
    const uint32_t runs_before = runs_so_far(self);
    uint64_t fires;
    uint64_t armed;
    smlane_job *job;
    if (!expect_ok(smlane_job_create(self->lane, &options, &job)))
        return;
    unsigned left = record(self, job, &options) ? 1 + draw(self, MOST_FIRES) : 0;
    while (left && fire(self, job, &options))
        left--;
    smlane_job_counts(job, &fires, &armed);
    expect_ok(smlane_job_destroy(job));
    const uint32_t runs = runs_so_far(self) - runs_before;
    expect(runs == fires, "a job of form %d and io %d in lane %s ran %u times for %u fires",
           options.form, options.io, lane_name(self), runs, (unsigned)fires);
    job_fires += fires;
    armed_job_fires += armed;
}

const activity activities[ACTIVITIES] = {
    {"streams", use_stream}, {"steps", use_step}, {"copies", use_pool_and_copies},
    {"graphs", use_graph},   {"marks", use_mark}, {"jobs", use_job}};
