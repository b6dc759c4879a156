/* How long calls that wait for the whole device are held up by jobs that are kept armed. */
#include <pthread.h>
#include <stdatomic.h>

#include "kernels.h"
#include "request.h"
#include "scenarios.h"

enum { JOBS = 8, SAMPLES = 400, ALLOCATION_BYTES = 16 << 20 };

extern const unsigned char late_fatbin[];

typedef struct firing {
    smlane_job *jobs[JOBS];
    atomic_bool paused, stopping;
} firing;

static void *fire_all_the_time(void *argument) {
    firing *all = argument;
    for (uint32_t request = 0; !all->stopping; request++) {
        uint32_t reply;
        if (all->paused) {
            sleep_until(sml_now() + SML_MS);
            continue;
        }
        must_smlane(smlane_job_call(all->jobs[request % JOBS], &request, &reply, BENCH_TIMEOUT_NS,
                                    nullptr));
        if (reply != reply_to(request))
            bench_die("request %u got the wrong result, %u", request, reply);
    }
    return nullptr;
}

static uint64_t time_free(void) {
    void *memory;
    MUST(cudaMalloc(&memory, ALLOCATION_BYTES));
    const uint64_t start = sml_now();
    MUST(cudaFree(memory));
    return sml_now() - start;
}

static uint64_t time_synchronize(void) {
    const uint64_t start = sml_now();
    MUST(cudaDeviceSynchronize());
    return sml_now() - start;
}

static uint64_t time_first_launch(void) {
    const dim3 one = {1, 1, 1};
    cudaLibrary_t library;
    cudaKernel_t kernel;
    const uint64_t start = sml_now();
    MUST(cudaLibraryLoadData(&library, late_fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0));
    MUST(cudaLibraryGetKernel(&kernel, library, "late_kernel"));
    MUST(cudaLaunchKernel(kernel, one, one, nullptr, 0, nullptr));
    MUST(cudaStreamSynchronize(nullptr));
    const uint64_t taken = sml_now() - start;
    MUST(cudaLibraryUnload(library));
    return taken;
}

/* Idle jobs hold up longest, since no fire ends their shifts early. */
static const struct {
    const char *mode;
    uint64_t (*time)(void);
    bool idle;
} calls[] = {{"free", time_free, false},
             {"synchronize", time_synchronize, false},
             {"first-launch", time_first_launch, false},
             {"free-idle", time_free, true},
             {"synchronize-idle", time_synchronize, true},
             {"first-launch-idle", time_first_launch, true}};

void hold_up_run(bench *run, const scenario *self) {
    const size_t count = sizeof calls / sizeof *calls;
    firing all = {0};
    smlane_gpu *gpu;
    pthread_t thread;
    /* As many are armed as the work queues allow: all eight from 11 connections on. */
    const unsigned spare = run->card.connections > 3 ? run->card.connections - 2 : 1;
    const smlane_spec lanes[] = {
        SMLANE_SPEC(.name = "a", .sms = 2, .priority = SMLANE_PRIORITY_HIGH, .streams = spare),
        SMLANE_SPEC(.name = "b", .rest = true, .streams = 1)};
    must_smlane(smlane_open_specs(run->device, lanes, 2, &gpu));
    for (size_t i = 0; i < JOBS; i++)
        all.jobs[i] =
            request_job(smlane_find(gpu, "a"), i % 2 ? SMLANE_JOB_RESIDENT : SMLANE_JOB_ARMED,
                        SMLANE_IO_HOST, true);
    unsigned armed = 0;
    for (size_t i = 0; i < JOBS; i++)
        armed += !smlane_job_why_unarmed(all.jobs[i]);
    if (pthread_create(&thread, nullptr, fire_all_the_time, &all) != 0)
        bench_die("cannot start the firing thread");
    for (size_t i = 0; i < count; i++) {
        if (!bench_wants_mode(run, calls[i].mode))
            continue;
        row *line =
            results_add(&run->results, self->name, calls[i].mode, bench_samples(run, SAMPLES));
        bench_progress(self->name, line->mode, i, count);
        all.paused = calls[i].idle;
        calls[i].time();
        while (line->count < line->capacity) {
            sleep_until(sml_now() + bench_random_between(run, 0, 4 * SML_MS));
            row_add_sample(line, calls[i].time());
        }
        line->figures[FIGURE_armed_jobs] = armed;
    }
    all.stopping = true;
    pthread_join(thread, nullptr);
    must_smlane(smlane_close(gpu));
}
