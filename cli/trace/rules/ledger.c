#include <stdlib.h>

#include "rule.h"
#include "trace/format.h"

#define LEAST_COST (MS / 2)
#define LEAST_SHARE 0.05
#define LEAST_SHARE_OF_TRACE 0.001

void ledger_add(ledger *to, charge added) {
    if (added.cost > 0)
        TRACE_ADD(*to) = added;
}

bool ledger_add_wait(ledger *to, const scene *at, task *victim, const task *holder,
                     const trace_call *call, trace_ns start, trace_ns end) {
    end = earlier(end, victim->work->start);
    if (victim->wait_explained || end - start <= LATENCY_NS)
        return false;
    victim->wait_explained = true;
    ledger_add(to, (charge){at, nullptr, victim, holder, call, start, end, end - start});
    return true;
}

static int by_key_and_start(const void *left, const void *right) {
    const charge *a = left, *b = right;
    if (a->key != b->key)
        return (uintptr_t)a->key < (uintptr_t)b->key ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->victim > b->victim) - (a->victim < b->victim);
}

static trace_ns busy_time(const charge *worst, yardstick of) {
    const survey *all = worst->scene->survey;
    if (of == OF_DEVICE)
        return worst->scene->busy;
    return of == OF_LANE ? all->lane_busy[worst->victim->work->lane]
                         : all->stream_busy[worst->victim->stream];
}

static bool is_worth_it(const rule *by, const charge *worst, trace_ns cost, size_t count) {
    const struct trace *model = worst->scene->trace;
    const double share = by->least_share ? by->least_share : LEAST_SHARE;
    return count >= by->least_count && cost >= (by->least_cost ? by->least_cost : LEAST_COST) &&
           (double)cost >= share * (double)busy_time(worst, by->busy_time) &&
           (double)cost >= LEAST_SHARE_OF_TRACE * (double)(model->end - model->start);
}

static trace_id lane_of(const charge *worst) {
    if (worst->victim)
        return worst->victim->work->lane;
    const trace_id stream = worst->call->stream;
    return stream == TRACE_NONE ? ADVICE_NO_LANE : worst->scene->trace->streams.at[stream].lane;
}

static void merge(const charge *repeats, size_t count, const rule *by, advice *found) {
    const charge *worst = repeats;
    trace_ns cost = 0, counted_until = 0;
    for (const charge *each = repeats; each < repeats + count; each++) {
        const trace_ns more =
            by->spans ? later(0, each->end - later(each->start, counted_until)) : each->cost;
        cost += earlier(more, INT64_MAX - cost);
        counted_until = later(counted_until, each->end);
        worst = each->cost > worst->cost ? each : worst;
    }
    if (!is_worth_it(by, worst, cost, count))
        return;
    const trace_id lane = lane_of(worst);
    found->findings =
        cli_need(reallocarray(found->findings, found->count + 1, sizeof *found->findings));
    advice_finding *added = &found->findings[found->count++];
    *added = (advice_finding){.rule = by->name,
                              .title = by->title,
                              .cost_ns = cost,
                              .count = count,
                              .start_ns = worst->start,
                              .end_ns = worst->end,
                              .lane = lane};
    if (lane != ADVICE_NO_LANE)
        added->lane_name = say_text("%s", worst->scene->trace->lanes.at[lane].name);
    by->describe(worst, added);
}

void ledger_settle(ledger *charges, const rule *by, advice *found) {
    if (charges->count)
        qsort(charges->at, charges->count, sizeof *charges->at, by_key_and_start);
    for (size_t first = 0, end = 0; first < charges->count; first = end) {
        while (end < charges->count && charges->at[end].key == charges->at[first].key)
            end++;
        merge(&charges->at[first], end - first, by, found);
    }
    free(charges->at);
    *charges = (ledger){0};
}
