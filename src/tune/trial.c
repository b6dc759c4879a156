#include "tune/trial.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "wait/sleep.h"

constexpr uint64_t TIMEOUT_NS = 10 * SML_SECOND;
constexpr uint64_t SPUN_NS = SML_MS; /* before a request: a thread that has just slept is slower */
enum { MOST_SAMPLES = 1 << 16, WARM_UP = 3, DEPTH = 3, RUNS_ALONE = 12 };

typedef struct samples {
    size_t count;
    uint64_t ns[MOST_SAMPLES];
} samples;

typedef struct side {
    smlane_lane *lane;
    smlane_graph *graph;
    samples times;
} side;

typedef struct stage {
    const sml_trial *trial;
    side critical, bulk;
    uint64_t missed, runs, runs_ns;
    atomic_bool warm, stopping;
    smlane_status bulk_status;
    char bulk_error[SML_ERROR_BYTES];
} stage;

static void add(samples *all, uint64_t ns) {
    if (all->count < MOST_SAMPLES)
        all->ns[all->count++] = ns;
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t percentile(samples *all, size_t percent) {
    qsort(all->ns, all->count, sizeof *all->ns, ascending);
    return all->count ? all->ns[(all->count * percent + 99) / 100 - 1] : 0;
}

static smlane_status launch(const side *one, smlane_mark **mark) {
    SML_TRY(smlane_graph_launch(one->graph, nullptr));
    return smlane_mark_create(&SMLANE_WORK(.lane = one->lane), mark);
}

/* A borrower's launches are paced, and so must not wait for more than has long ended. */
static smlane_status keep_full(stage *on, smlane_mark *queued[DEPTH]) {
    uint64_t last = 0;
    for (size_t run = 0; !on->stopping || !on->runs; run++) {
        smlane_mark **oldest = &queued[run % DEPTH];
        if (*oldest)
            SML_TRY(smlane_mark_wait(*oldest, TIMEOUT_NS));
        smlane_mark_destroy(*oldest);
        *oldest = nullptr;
        const uint64_t now = sml_now();
        if (on->warm) {
            add(&on->bulk.times, now - last);
            on->runs_ns += now - last;
            on->runs++;
        }
        last = now;
        on->warm = run >= DEPTH + 1;
        SML_TRY(launch(&on->bulk, oldest));
    }
    return SMLANE_OK;
}

static void *feed(void *argument) {
    stage *on = argument;
    smlane_mark *queued[DEPTH] = {0};
    on->bulk_status = keep_full(on, queued);
    (void)snprintf(on->bulk_error, sizeof on->bulk_error, "%s", smlane_last_error());
    for (size_t i = 0; i < DEPTH; i++)
        smlane_mark_destroy(queued[i]);
    on->warm = on->stopping = true;
    return nullptr;
}

static smlane_status serve(const side *critical) {
    SML_TRY(smlane_graph_launch(critical->graph, nullptr));
    return smlane_wait(critical->lane, TIMEOUT_NS);
}

static uint64_t next_gap(const smlane_tuning *tuning, unsigned short random[3]) {
    return tuning->unannounced ? (uint64_t)((0.5 + erand48(random)) * (double)tuning->period_ns)
                               : tuning->period_ns;
}

static smlane_status send_requests(stage *on) {
    const smlane_tuning *tuning = on->trial->tuning;
    unsigned short random[3] = {1, 2, 3};
    const uint64_t end = sml_now() + on->trial->length_ns;
    uint64_t due = sml_now();
    for (size_t sent = 0; (due < end || sent <= WARM_UP) && !on->stopping; sent++) {
        for (uint64_t now; (now = sml_now()) < due;)
            if (due - now > SPUN_NS)
                sml_nap(now, due - now - SPUN_NS);
        const uint64_t start = sml_now();
        SML_TRY(serve(&on->critical));
        const uint64_t done = sml_now();
        if (sent >= WARM_UP)
            add(&on->critical.times, done - start);
        /* A thread that woke late has not missed a request: only a running one can do that. */
        for (due += next_gap(tuning, random); due < done; due += next_gap(tuning, random))
            on->missed += sent >= WARM_UP && due >= start;
    }
    return SMLANE_OK;
}

static smlane_status run_alone(stage *on) {
    for (int i = 0; i < RUNS_ALONE; i++) {
        const uint64_t start = sml_now();
        SML_TRY(serve(&on->critical));
        add(&on->critical.times, sml_now() - start);
    }
    return SMLANE_OK;
}

static smlane_status run_beside(stage *on) {
    pthread_t thread;
    smlane_status status = SMLANE_OK;
    const int error = pthread_create(&thread, nullptr, feed, on);
    if (error)
        return sml_fail(SMLANE_NO_RESOURCES, "cannot start the thread for the bulk work: %s",
                        strerror(error));
    while (!on->warm)
        sml_sleep(SML_MS);
    if (on->trial->without_requests)
        sml_sleep(on->trial->length_ns);
    else
        status = send_requests(on);
    on->stopping = true;
    (void)pthread_join(thread, nullptr);
    return status || !on->bulk_status ? status : sml_fail(on->bulk_status, "%s", on->bulk_error);
}

static smlane_status play(stage *on, smlane_gpu *gpu) {
    on->critical.lane = smlane_lane_at(gpu, 0);
    on->bulk.lane = smlane_lane_at(gpu, 1);
    SML_TRY(smlane_graph_bind(on->critical.lane, on->trial->tuning->critical, &on->critical.graph));
    SML_TRY(serve(&on->critical));
    if (!on->trial->bulk)
        return run_alone(on);
    SML_TRY(smlane_graph_bind(on->bulk.lane, on->trial->bulk, &on->bulk.graph));
    return run_beside(on);
}

smlane_status sml_trial_run(const sml_trial *trial, smlane_point *point) {
    smlane_gpu *gpu;
    stage *on = calloc(1, sizeof *on);
    if (!on)
        return sml_out_of_memory();
    on->trial = trial;
    smlane_status status = smlane_open(trial->tuning->device, trial->layout, &gpu);
    if (!status) {
        status = play(on, gpu);
        /* Closing would wait for work that is stuck. */
        const smlane_status closed = status == SMLANE_TIMEOUT ? status : smlane_close(gpu);
        status = status ? status : closed;
        if (status == SMLANE_TIMEOUT)
            sml_describe("a graph ran for over 10 s in %s. It may be stuck, so that layout stays "
                         "open: tune shorter graphs, in a new process",
                         trial->layout);
    }
    point->samples = on->critical.times.count;
    point->missed = on->missed;
    point->p50_ns = percentile(&on->critical.times, 50);
    point->p99_ns = percentile(&on->critical.times, 99);
    point->bulk_p99_ns = percentile(&on->bulk.times, 99);
    point->bulk_share = on->runs ? (double)on->runs * SML_SECOND / (double)on->runs_ns : 0;
    free(on);
    return status;
}
