/* What ran beside each task, and what ended when. */
#include <stdlib.h>

#include "fit.h"
#include "need.h"

enum { LOOK_BACK = 64 };

static int by_end(const void *left, const void *right) {
    const task *a = *(task *const *)left, *b = *(task *const *)right;
    if (a->work->end != b->work->end)
        return a->work->end < b->work->end ? -1 : 1;
    return (a > b) - (a < b);
}

typedef struct sms_state {
    size_t running;
    trace_ns at;
    double load;
    double thinned; /* the integral of 1 / load, since they were last idle */
} sms_state;

static void advance(sms_state *sms, trace_ns to) {
    if (sms->running)
        sms->thinned += (double)(to - sms->at) / sms->load;
    else
        *sms = (sms_state){0};
    sms->at = to;
}

static float load_of(const scene *at, const task *each) {
    const launch_fit on = fit_of(at, each, context_of(at, each)->sms);
    return on.blocks && on.blocks < on.fit.resident_blocks
               ? (float)on.blocks / (float)on.fit.resident_blocks
               : 1;
}

static bool takes_sms(const task *each) {
    return is_kernel(each) && run_time(each) > 0;
}

void scene_weigh(scene *at) {
    sms_state *states = cli_allocate(at->trace->lanes.count + 1, sizeof *states);
    double *at_start = cli_allocate(at->task_count, sizeof *at_start);
    for (size_t i = 0; i < at->task_count; i++)
        at->by_end[i] = &at->tasks[i];
    qsort(at->by_end, at->task_count, sizeof(task *), by_end);
    for (size_t started = 0, ended = 0; ended < at->task_count;) {
        const bool starts = started < at->task_count &&
                            at->tasks[started].work->start < at->by_end[ended]->work->end;
        task *each = starts ? &at->tasks[started++] : at->by_end[ended++];
        if (!takes_sms(each))
            continue;
        sms_state *sms = &states[sms_id(at, each)];
        advance(sms, starts ? each->work->start : each->work->end);
        if (starts) {
            each->load = load_of(at, each);
            at_start[each - at->tasks] = sms->thinned;
        } else {
            each->crowd =
                (float)((double)run_time(each) / (sms->thinned - at_start[each - at->tasks]));
        }
        sms->running += starts ? 1 : -1;
        sms->load += starts ? each->load : -each->load;
    }
    free(at_start);
    free(states);
}

task *scene_last_to_end(const scene *at, trace_ns launched_by, trace_ns after, trace_ns by) {
    size_t low = 0;
    for (size_t high = at->task_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (at->by_end[middle]->work->end <= by)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t back = 1; back <= low && back <= LOOK_BACK; back++) {
        task *each = at->by_end[low - back];
        if (each->work->end <= after)
            break;
        if ((each->call ? each->call->start : each->work->start) <= launched_by)
            return each;
    }
    return nullptr;
}

/* The GPU's clock may be a little ahead. */
task *scene_awaited(const scene *at, const trace_call *call) {
    return scene_last_to_end(at, call->start, call->start + LATENCY_NS, call->end + LATENCY_NS);
}
