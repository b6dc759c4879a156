#include "trace/summary.h"

#include <stdlib.h>
#include <string.h>

#include "trace/format.h"

typedef struct tally {
    trace_ns busy_until;
    TRACE_ARRAY(trace_ns) delays;
    trace_table names; /* numbers the totals */
    TRACE_ARRAY(trace_kernel_total) totals;
} tally;

/* Where each stream has got to. */
typedef struct progress {
    trace_ns free_at;
    trace_id last_call; /* plus one */
} progress;

static bool only_waits(const char *name) {
    static const char gate[] = "sml_gate_";
    return strncmp(name, gate, strlen(gate)) == 0;
}

static trace_ns later(trace_ns a, trace_ns b) {
    return a > b ? a : b;
}

static void count_kernel(tally *counts, const char *name, trace_ns length) {
    const uintptr_t key = (uintptr_t)name;
    const uint32_t number = TRACE_ENTRY(&counts->names, key)->number;
    if (number == counts->totals.count)
        TRACE_ADD(counts->totals) = (trace_kernel_total){.name = name};
    trace_kernel_total *total = &counts->totals.at[number];
    total->runs++;
    total->total += length;
    total->longest = later(total->longest, length);
}

static void count_delay(const trace *model, const trace_work *work, tally *counts,
                        progress *streams) {
    const trace_call *call = work->call == TRACE_NONE ? nullptr : &model->calls.at[work->call];
    const trace_id given_to = call ? call->stream : work->stream;
    progress *stream = &streams[given_to];
    if (call && stream->last_call != work->call + 1 && !model->streams.at[given_to].of_job)
        TRACE_ADD(counts->delays) = later(work->start - later(call->end, stream->free_at), 0);
    *stream = (progress){later(stream->free_at, work->end), work->call + 1};
}

static void count_work(const trace *model, const trace_work *work, tally *counts,
                       trace_lane_summary *lane) {
    const char *name = trace_work_name(model, work);
    if (only_waits(name))
        return;
    lane->busy += later(work->end - later(work->start, counts->busy_until), 0);
    counts->busy_until = later(counts->busy_until, work->end);
    lane->kernels += work->kind == TRACE_KERNEL;
    lane->copies += work->kind != TRACE_KERNEL;
    if (work->kind == TRACE_KERNEL)
        count_kernel(counts, name, work->end - work->start);
}

static int by_length(const void *a, const void *b) {
    return TRACE_COMPARE(*(const trace_ns *)a, *(const trace_ns *)b);
}

static int longest_first(const void *a, const void *b) {
    const trace_kernel_total *first = a, *second = b;
    const int order = TRACE_COMPARE(second->longest, first->longest);
    return order ? order : strcmp(first->name, second->name);
}

static trace_ns percentile(const tally *counts, size_t percent) {
    return counts->delays.at[cli_rank(counts->delays.count, 10 * percent)];
}

static void finish(const trace *model, tally *counts, trace_lane_summary *lane) {
    if (lane->busy)
        lane->busy_share = (double)lane->busy / (double)(model->end - model->start);
    if ((lane->delays = counts->delays.count)) {
        qsort(counts->delays.at, lane->delays, sizeof(trace_ns), by_length);
        lane->delay_p50 = percentile(counts, 50);
        lane->delay_p99 = percentile(counts, 99);
        lane->delay_max = percentile(counts, 100);
    }
    if (counts->totals.count) {
        qsort(counts->totals.at, counts->totals.count, sizeof *counts->totals.at, longest_first);
        lane->slowest_count =
            counts->totals.count < TRACE_SLOWEST ? counts->totals.count : TRACE_SLOWEST;
        memcpy(lane->slowest, counts->totals.at, lane->slowest_count * sizeof *lane->slowest);
    }
    free(counts->delays.at);
    free(counts->totals.at);
    table_free(&counts->names);
}

int trace_summarize(const trace *model, trace_lane_summary **lanes) {
    tally *tallies = cli_allocate(model->lanes.count, sizeof *tallies);
    progress *streams = cli_allocate(model->streams.count, sizeof *streams);
    *lanes = cli_allocate(model->lanes.count, sizeof **lanes);
    for (size_t i = 0; i < model->work.count; i++) {
        const trace_work *work = &model->work.at[i];
        count_work(model, work, &tallies[work->lane], &(*lanes)[work->lane]);
        count_delay(model, work, &tallies[work->lane], streams);
    }
    for (size_t i = 0; i < model->lanes.count; i++)
        finish(model, &tallies[i], &(*lanes)[i]);
    free(streams);
    free(tallies);
    return CLI_DONE;
}
