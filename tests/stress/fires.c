/* Fires that are aimed at the moments when shifts change lose and repeat no run. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "counting_kernels.h"
#include "footprint.h"
#include "smlane_device.h"

enum { JOBS = 30, GRACE_SECONDS = 60 };
static const char layout[] = "a=16:streams=31:wait=yield,b=rest:streams=1";
static const char usage[] = "stress_fires [FIRES [SECONDS]]";

/* For a hold-up of 1 ms. Successors are queued on a beat: the clock's multiples of HAND_OVER. */
enum { HAND_OVER = 350 * SML_US, EXPIRY = 480 * SML_US, WAKE_EARLY = 60 * SML_US };

enum { INLINE_FORM, NESTED_FORM, RESIDENT_FORM, JOB_FORMS };
static const char *const form_names[] = {"inline", "nested", "resident"};

typedef struct shooter {
    unsigned short seed[3];
    int form;
    smlane_job *job;
    uint32_t *runs;    /* on the device */
    uint32_t expected; /* in the latest reply */
    pthread_t thread;
} shooter;

static uint64_t wanted, seconds;
static shooter shooters[JOBS];
static atomic_bool stopping, freeing;
static atomic_uint shooting;
static atomic_ulong claimed, answered, near_hand_over, near_expiry, beside_free;

static void arm(shooter *self, unsigned index) {
    const smlane_job_options options =
        SMLANE_JOB_OPTIONS(.form = index % JOB_FORMS == RESIDENT_FORM ? SMLANE_JOB_RESIDENT
                                                                      : SMLANE_JOB_ARMED,
                           .io = index % 2 ? SMLANE_IO_HOST : SMLANE_IO_MESSAGES,
                           .request_bytes = sizeof(uint32_t), .reply_bytes = sizeof(counted_reply),
                           .hold_up_ns = SML_MS);
    cudaStream_t stream;
    self->seed[1] = index;
    self->seed[2] = index * 40503U;
    self->form = (int)(index % JOB_FORMS);
    assert_ok(smlane_job_create(lane("a"), &options, &self->job));
    assert_ok(smlane_job_begin(self->job, &stream));
    if (self->form == NESTED_FORM) /* only kernels go inline */
        assert_cuda(cudaMemsetAsync(self->runs + 1, 0, sizeof *self->runs, stream));
    (self->form == RESIDENT_FORM ? launch_resident_count : launch_count)(stream, self->job,
                                                                         self->runs);
    assert_ok(smlane_job_end(self->job));
    const char *why = smlane_job_why_unarmed(self->job);
    expect(!why, "job %u is not armed: %s", index, why ? why : "");
}

/* How long after `time` it next is so long after a beat. */
static uint64_t until_offset(uint64_t time, uint64_t offset) {
    return (offset % HAND_OVER + HAND_OVER - time % HAND_OVER) % HAND_OVER;
}

static bool is_near(uint64_t time, uint64_t offset) {
    return until_offset(time, offset + offset / 10) <= offset / 5;
}

static uint64_t draw_gap(shooter *self, uint64_t now) {
    const unsigned percent = 85 + draw_below(self->seed, 31);
    switch (draw_below(self->seed, 5)) {
    case 0:
        return until_offset(now, HAND_OVER * percent / 100);
    case 1:
        return until_offset(now, EXPIRY * percent / 100);
    case 2: /* a shift often starts straight after a reply */
        return EXPIRY * percent / 100;
    default:
        return draw_below(self->seed, 20 * SML_US);
    }
}

/* There are more threads than cores, so none may spin for long. */
static void pause_for(uint64_t gap, uint64_t from) {
    if (gap > WAKE_EARLY)
        sml_sleep(gap - WAKE_EARLY);
    while (sml_now() < from + gap)
        sched_yield();
}

static bool fire(shooter *self) {
    const uint32_t request = draw_below(self->seed, UINT32_MAX);
    const uint64_t now = sml_now();
    counted_reply reply;
    near_hand_over += is_near(now, HAND_OVER);
    near_expiry += is_near(now, EXPIRY);
    beside_free += freeing;
    if (!expect_ok(smlane_job_call(self->job, &request, &reply, PATIENCE, nullptr)))
        return expect(false, "a job (%s) stops after %u runs", form_names[self->form],
                      self->expected);
    expect(reply.request == request && reply.runs == self->expected + 1,
           "a job (%s) replied %#x in run %u, not %#x in run %u", form_names[self->form],
           reply.request, reply.runs, request, self->expected + 1);
    self->expected = reply.runs;
    answered++;
    return true;
}

static void *keep_firing(void *argument) {
    prctl(PR_SET_TIMERSLACK, 1UL);
    while (!stopping && claimed++ < wanted && fire(argument)) {
        const uint64_t now = sml_now();
        pause_for(draw_gap(argument, now), now);
    }
    shooting--;
    return nullptr;
}

/* A shift expires only if it gets no successor, and cudaFree keeps those from being queued. */
static void force_expiries_until(uint64_t fires, uint64_t end) {
    while (shooting && answered < fires && sml_now() < end) {
        void *memory = nullptr;
        sml_sleep(random_below(10 * SML_MS));
        expect_cuda(cudaMalloc(&memory, 4 * MIB));
        freeing = true;
        expect_cuda(cudaFree(memory));
        freeing = false;
    }
}

static void print_counts(void) {
    uint64_t found_armed = 0;
    for (size_t i = 0; i < JOBS; i++) {
        uint64_t armed;
        smlane_job_counts(shooters[i].job, nullptr, &armed);
        found_armed += armed;
    }
    printf("%lu fires; %lu found the job armed; within 10%% of %d us after a beat %lu, of %d us "
           "%lu; %lu during cudaFree\n",
           answered, (unsigned long)found_armed, HAND_OVER / 1000, near_hand_over, EXPIRY / 1000,
           near_expiry, beside_free);
}

/* After a fault, this tells whether a gate gave up. */
static void print_refusals(void) {
    for (size_t i = 0; i < JOBS; i++) {
        const uint32_t error = smlane_job_port(shooters[i].job)->mailbox->refusal;
        if (error)
            printf("CUDA refused call %u of job %zu's gate (%s) %u times, with error %u\n",
                   error >> 16 & 15, i, form_names[shooters[i].form], error >> 20,
                   error & UINT16_MAX);
    }
}

static void expect_one_run_for_each_fire(void) {
    uint64_t fires[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        smlane_job_counts(shooters[i].job, &fires[i], nullptr);
    close_layout(nullptr);
    for (size_t i = 0; i < JOBS; i++) {
        const uint32_t runs = read_device_word(shooters[i].runs);
        expect(runs == fires[i], "job %zu ran %u times for %u fires", i, runs, (unsigned)fires[i]);
    }
}

static void stress_fires(void) {
    start_footprints();
    open_layout(layout);
    for (unsigned i = 0; i < JOBS; i++)
        shooters[i].runs = device_words(2);
    for (unsigned i = 0; i < JOBS; i++)
        arm(&shooters[i], i);
    const uint64_t start = sml_now();
    report_progress(print_counts);
    shooting = JOBS;
    for (size_t i = 0; i < JOBS; i++)
        assert_int_equal(pthread_create(&shooters[i].thread, nullptr, keep_firing, &shooters[i]),
                         0);
    force_expiries_until(wanted / 10, start + seconds * SML_SECOND / 10);
    const footprint warm = take_footprint("after the warm-up");
    force_expiries_until(wanted, start + seconds * SML_SECOND);
    stopping = true;
    for (size_t i = 0; i < JOBS; i++)
        pthread_join(shooters[i].thread, nullptr);
    end_progress();
    printf("driver %u, %.1f s, %s: ", card.driver, (double)(sml_now() - start) / SML_SECOND,
           answered < wanted ? "STOPPED EARLY" : "complete");
    print_counts();
    print_refusals();
    expect(answered > 0, "nothing was fired");
    expect_no_growth(warm, take_footprint("at the end"));
    expect_one_run_for_each_fire();
}

int main(int argc, char **argv) {
    wanted = number_argument(argc, argv, 1, 10000000, usage);
    seconds = number_argument(argc, argv, 2, 300, usage);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
    return run_stress(stress_fires, seconds + GRACE_SECONDS);
}
