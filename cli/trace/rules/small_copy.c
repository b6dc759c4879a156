/* Copies in one direction take turns on a copy engine, whatever their lanes and priorities. */
#include "rule.h"

enum { LARGER = 8 };

static bool is_on_host(trace_memory memory) {
    return memory == TRACE_MEMORY_PINNED || memory == TRACE_MEMORY_PAGEABLE;
}

static void find(const scene *at, ledger *to) {
    task *largest[2][2] = {0}; /* of those under way lately, by direction */
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        const trace_work *work = each->work;
        if (work->kind != TRACE_COPY)
            continue;
        task **large = &largest[is_on_host(work->from)][is_on_host(work->to)];
        const trace_work *before = *large ? (*large)->work : nullptr;
        if (!before || before->end < each->ready || before->bytes / LARGER < work->bytes)
            *large = each;
        else if ((*large)->stream != each->stream && !each->ordered && waited(each) &&
                 work->start - before->end < LARGER * LATENCY_NS)
            ledger_add_wait(to, at, each, *large, nullptr, each->ready, before->end);
    }
}

static void describe(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    finding->subject = subject_of(at, worst->victim);
    finding->evidence = say_text("Moving %s took %s, but %s first waited %s behind %s of %s.",
                                 BYTES(worst->victim->work->bytes), TIME(run_time(worst->victim)),
                                 TASK(at, worst->victim), TIME(worst->cost),
                                 TASK(at, worst->holder), BYTES(worst->holder->work->bytes));
    finding->cure = say_text("Make the small copy with smlane_copy, which uses its lane's SMs in "
                             "place of the shared copy engine.");
}

const rule rule_small_copy = {.name = "small-copy",
                              .title = "A small copy was stuck behind a large one",
                              .find = find,
                              .describe = describe,
                              .spans = true};
