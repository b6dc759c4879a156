/* A row is named CALL/LANES, or CALL/LANES/KERNELS for graphs and jobs. */
#include "calls.h"

#include <stdlib.h>

#include "scenarios.h"

/* A row ends when its time is up, so slow calls get few samples. */
enum { SAMPLES = 100, ROW_NS = 20 * SML_MS, FEW_LANES = 2, MANY_KERNELS = 1000 };

typedef struct size {
    size_t lanes, kernels;
} size;

static const size sizes[] = {{FEW_LANES, 1},
                             {SMLANE_MAX_LANES, 1},
                             {FEW_LANES, MANY_KERNELS},
                             {SMLANE_MAX_LANES, MANY_KERNELS}};

/* Returns false if the user has not chosen it, by this name or by the call's alone. */
static bool name_mode(const bench *run, const timed_call *call, size of, char mode[MODE_BYTES]) {
    if (call->needs == NEEDS_WORK)
        snprintf(mode, MODE_BYTES, "%s/%zu/%zu", call->name, of.lanes, of.kernels);
    else if (of.kernels == 1)
        snprintf(mode, MODE_BYTES, "%s/%zu", call->name, of.lanes);
    else
        return false;
    return bench_wants_mode(run, mode) || bench_wants_mode(run, call->name);
}

static smlane_status measure(bench *run, const char *scenario_name, const char *mode,
                             const timed_call *call, call_stage *stage) {
    const size_t most = bench_samples(run, SAMPLES);
    uint64_t *taken = must_allocate(most, sizeof *taken);
    size_t count = 0;
    smlane_status status = call->sample(stage); /* to warm up */
    const uint64_t end = run->samples ? SMLANE_FOREVER : sml_now() + ROW_NS;
    while (status == SMLANE_OK && count < most && (!count || sml_now() < end)) {
        status = call->sample(stage);
        taken[count++] = stage->taken_ns;
    }
    row *line =
        status == SMLANE_OK ? results_add(&run->results, scenario_name, mode, count) : nullptr;
    for (size_t i = 0; line && i < count; i++)
        row_add_batch(line, taken[i], call->batch);
    free(taken);
    return status;
}

static void leave_out(bench *run, const char *mode, const char *how_many) {
    bench_progress_end();
    cli_say("%s %s left out: %s", mode, how_many, smlane_last_error());
    run->left_out = true;
}

static call_stage *drop_stage(call_stage *stage) {
    if (stage)
        stage_close(stage);
    free(stage);
    return nullptr;
}

static void run_group(bench *run, const char *scenario_name, call_needs needs, size of) {
    call_stage *stage = nullptr;
    for (const timed_call *call = timed_calls; call->name; call++) {
        char mode[MODE_BYTES];
        if (call->needs != needs || !name_mode(run, call, of, mode))
            continue;
        if (!stage) {
            stage = must_allocate(1, sizeof *stage);
            *stage = (call_stage){.device = run->device, .lanes = of.lanes, .kernels = of.kernels};
            if (stage_open(stage, needs) != SMLANE_OK) {
                leave_out(run, mode, "and the calls on its stage are");
                break;
            }
        }
        if (measure(run, scenario_name, mode, call, stage) != SMLANE_OK) {
            leave_out(run, mode, "is");
            stage = drop_stage(stage); /* a step or a capture may be half done */
        }
    }
    drop_stage(stage);
}

void calls_run(bench *run, const scenario *self) {
    const size_t count = sizeof sizes / sizeof *sizes;
    for (size_t i = 0; i < count; i++) {
        bench_progress(self->name, "", i, count);
        for (call_needs needs = NEEDS_DEVICE; needs <= NEEDS_WORK; needs++)
            run_group(run, self->name, needs, sizes[i]);
    }
}
