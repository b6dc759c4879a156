/* A work queue hands out its kernels in order, so one that waits for its own stream blocks those of
 * other streams behind it. */
#include <stdlib.h>

#include "layout.h"
#include "rule.h"

#define FULL 0.9

static bool is_near(trace_ns a, trace_ns b) {
    return llabs(a - b) <= LATENCY_NS;
}

/* It started as soon as the queue moved on. */
static bool was_behind(const task *each, const task *ahead) {
    return ahead->stream != each->stream && ahead->call && ahead->call->start < each->call->start &&
           (is_near(each->work->start, ahead->work->start) ||
            is_near(each->work->start, ahead->work->end));
}

/* On SMs that are full it would have waited anyway. */
static bool had_room(const scene *at, const task *each, const task *ahead) {
    return (each->crowd < FULL && ahead->crowd < FULL) || sms_id(at, each) != sms_id(at, ahead) ||
           stream_of(at, each)->priority < stream_of(at, ahead)->priority;
}

static void find(const scene *at, ledger *to) {
    const task **latest = cli_allocate(UINT16_MAX + 1, sizeof(task *));
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        if (!is_kernel(each))
            continue;
        const task *ahead = latest[each->work->channel];
        latest[each->work->channel] = each;
        if (ahead && waited(each) && !each->ordered && was_behind(each, ahead) &&
            had_room(at, each, ahead))
            ledger_add_wait(to, at, each, ahead, nullptr, each->ready, each->work->start);
    }
    free(latest);
}

/* With kernels launched and not finished, at any time during the wait. */
static size_t busy_streams(const charge *during) {
    const scene *at = during->scene;
    bool *busy = cli_allocate(at->trace->streams.count, sizeof *busy);
    size_t count = 0;
    for (const task *each = at->tasks; each < at->tasks + at->task_count; each++)
        if (is_kernel(each) && each->call && each->call->start < during->end &&
            each->work->end > during->start && !busy[each->stream]) {
            busy[each->stream] = true;
            count++;
        }
    free(busy);
    return count;
}

static void describe(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    finding->subject = subject_of(at, worst->victim);
    finding->evidence = say_text(
        "%s waited %s behind %s, in a work queue that their streams share. %zu streams were busy, "
        "and the process has %u queues.",
        TASK(at, worst->victim), TIME(worst->cost), TASK(at, worst->holder), busy_streams(worst),
        at->process->connections);
    finding->cure = say_text(
        "Use fewer streams: those from smlane_next_stream keep to a budget that leaves each "
        "a queue. Or raise " SML_CONNECTIONS_VARIABLE ", which goes up to %d.",
        SML_MOST_CONNECTIONS);
}

const rule rule_work_queues = {.name = "work-queues",
                               .title = "Busy streams shared a work queue",
                               .find = find,
                               .describe = describe,
                               .spans = true};
