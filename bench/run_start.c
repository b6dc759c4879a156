/* What `smlane run` adds to a program's start. CUDA's own start varies by more than that, so each
 * part of it has a row too. The parts add up to the whole. */
#include "kernels.h"
#include "scenarios.h"
#include "worker.h"

enum { USUAL_SAMPLES = 7, MOST_SAMPLES = 50, SIDES = 2 };

/* Moments on the monotonic clock, which all processes share. The last two are those of `true`. */
enum { SPAWNED, IN_MAIN, HAS_DRIVER, HAS_CONTEXT, HAS_RESULT, BARE_SPAWNED, BARE_ENDED, MOMENTS };

static const struct {
    const char *modes[SIDES];
    int from, to;
} spans[] = {{{"alone", "lanes"}, SPAWNED, HAS_RESULT},
             {{"alone-load", "lanes-load"}, SPAWNED, IN_MAIN},
             {{"alone-driver", "lanes-driver"}, IN_MAIN, HAS_DRIVER},
             {{"alone-context", "lanes-context"}, HAS_DRIVER, HAS_CONTEXT},
             {{"alone-kernel", "lanes-kernel"}, HAS_CONTEXT, HAS_RESULT},
             {{"alone-no-cuda", "lanes-no-cuda"}, BARE_SPAWNED, BARE_ENDED}};
enum { SPANS = sizeof spans / sizeof *spans };

typedef struct start {
    uint64_t at[MOMENTS];
    view seen;
} start;

typedef struct side {
    const char *const *run_options;
    row *rows[SPANS];
    bool wants_cuda, wants_bare;
} side;

int start_worker(bench *run) {
    start timed = {.at[IN_MAIN] = sml_now()};
    uint32_t *reply;
    int devices;
    MUST(cudaGetDeviceCount(&devices));
    timed.at[HAS_DRIVER] = sml_now();
    timed.seen = worker_view(run);
    timed.at[HAS_CONTEXT] = sml_now();
    MUST(cudaHostAlloc((void **)&reply, sizeof *reply, cudaHostAllocMapped));
    *reply = 0;
    launch_reply(nullptr, 1, reply);
    MUST(cudaGetLastError());
    MUST(cudaStreamSynchronize(nullptr));
    timed.at[HAS_RESULT] = sml_now();
    bench_expect_reply(1, *reply, reply_to(1));
    worker_answer(&timed, sizeof timed);
    return CLI_DONE;
}

static void time_with_cuda(const bench *run, const side *of, start *timed) {
    const uint64_t spawned = sml_now();
    child worker = worker_start(&(worker_setup){"start", spans[0].modes[of->run_options != nullptr],
                                                run->device, .run_options = of->run_options});
    child_receive(&worker, timed, sizeof *timed);
    timed->at[SPAWNED] = spawned;
    if (of->run_options)
        expect_lane(run, &worker, timed->seen);
    child_end(&worker);
}

static void time_without_cuda(const side *of, start *timed) {
    timed->at[BARE_SPAWNED] = sml_now();
    child bare = program_start("true", of->run_options);
    child_end(&bare);
    timed->at[BARE_ENDED] = sml_now();
}

static void take_sample(const bench *run, const side *of, bool counts) {
    start timed = {0};
    if (of->wants_cuda)
        time_with_cuda(run, of, &timed);
    if (of->wants_bare)
        time_without_cuda(of, &timed);
    for (size_t i = 0; counts && i < SPANS; i++)
        if (of->rows[i])
            row_add_sample(of->rows[i], timed.at[spans[i].to] - timed.at[spans[i].from]);
}

static void choose_modes(bench *run, const scenario *self, side *sides, size_t samples) {
    for (size_t i = 0; i < SPANS * SIDES; i++) {
        const size_t span = i / SIDES;
        const char *mode = spans[span].modes[i % SIDES];
        side *of = &sides[i % SIDES];
        if (!bench_wants_mode(run, mode))
            continue;
        of->rows[span] = results_add(&run->results, self->name, mode, samples);
        of->rows[span]->against = of->run_options ? spans[span].modes[0] : nullptr;
        *(spans[span].to == BARE_ENDED ? &of->wants_bare : &of->wants_cuda) = true;
    }
}

void run_start_run(bench *run, const scenario *self) {
    const size_t samples = sml_earlier(bench_samples(run, USUAL_SAMPLES), MOST_SAMPLES);
    const row *last_before = run->results.last;
    side sides[SIDES] = {{0}, {.run_options = usual_lane(run)}};
    choose_modes(run, self, sides, samples);
    /* Round 0 warms the file cache, and the sides go first by turns. */
    for (size_t round = 0; run->results.last != last_before && round <= samples; round++) {
        bench_progress(self->name, "", round, samples + 1);
        for (size_t i = 0; i < SIDES; i++)
            take_sample(run, &sides[(round + i) % SIDES], round > 0);
    }
    for (row **at = sides[1].rows; at < sides[1].rows + SPANS; at++)
        if (*at)
            (*at)->figures[FIGURE_added_ms] = row_added_us(&run->results, *at) * SML_US / SML_MS;
}
