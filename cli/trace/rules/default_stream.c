/* The legacy default stream waits for all blocking streams, and they all wait for it. */
#include "rule.h"

static bool is_blocking(trace_stream_kind kind) {
    return kind == TRACE_STREAM_BLOCKING || kind == TRACE_STREAM_PER_THREAD;
}

static void find(const scene *at, ledger *to) {
    task *legacy = nullptr;
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        const trace_stream_kind kind = stream_of(at, each)->kind;
        if (kind == TRACE_STREAM_LEGACY)
            legacy = last_to_end(legacy, each);
        /* A green context's streams do not wait for it, and one that did not may run beside it. */
        else if (is_blocking(kind) && legacy && legacy->call && waited(each) &&
                 legacy->call->start < each->call->start &&
                 legacy->work->end <= each->work->start &&
                 (at->process->confined || legacy->work->context == each->work->context))
            ledger_add_wait(to, at, each, legacy, nullptr, each->ready, legacy->work->end);
    }
}

static void describe(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    const task *legacy = worst->holder;
    finding->subject = subject_of(at, legacy);
    finding->evidence = say_text(
        "%s waited %s for %s in the legacy default stream, which ran for %s and itself waits for "
        "every blocking stream.",
        TASK(at, worst->victim), TIME(worst->cost), NAME(at, legacy), TIME(run_time(legacy)));
    finding->cure = say_text(
        "Give that work a stream, and order streams by events where they need it. A lane's streams "
        "(smlane_stream), and those made with cudaStreamNonBlocking, never wait for the default "
        "stream.");
}

const rule rule_default_stream = {.name = "default-stream",
                                  .title = "The legacy default stream held up other streams",
                                  .find = find,
                                  .describe = describe,
                                  .spans = true};
