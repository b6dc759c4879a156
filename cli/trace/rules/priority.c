/* A priority decides which block starts next. It stops none that is running. */
#include <inttypes.h>
#include <stdlib.h>

#include "fit.h"

enum { LEVELS = 8 };

typedef struct levels {
    task *last_to_end[LEVELS]; /* of the kernels so far, from the lowest priority up */
} levels;

static size_t level_of(const scene *at, const task *each) {
    return (size_t)earlier(later(-(trace_ns)stream_of(at, each)->priority, 0), LEVELS - 1);
}

static void find(const scene *at, ledger *to) {
    levels *all = cli_allocate(at->trace->lanes.count + 1, sizeof *all);
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        if (!is_kernel(each))
            continue;
        task **on_its_sms = all[sms_id(at, each)].last_to_end, *holder = nullptr;
        const size_t level = level_of(at, each);
        for (size_t lower = 0; lower < level; lower++)
            holder = on_its_sms[lower] ? last_to_end(holder, on_its_sms[lower]) : holder;
        const bool has_rival = on_its_sms[level] && on_its_sms[level]->work->end > each->ready;
        /* Blocks that take half the room of each SM may leave too little. */
        if (holder && holder->crowd >= 0.5 && !has_rival && !each->ordered && waited(each))
            ledger_add_wait(to, at, each, holder, nullptr, each->ready, holder->work->end);
        on_its_sms[level] = last_to_end(on_its_sms[level], each);
    }
    free(all);
}

static void describe(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    const launch_fit on = fit_of(at, worst->holder, context_of(at, worst->holder)->sms);
    const uint64_t waves = on.fit.waves ? on.fit.waves : 1;
    finding->subject = subject_of(at, worst->victim);
    finding->evidence = say_text(
        "%s has priority %d and runs for %s, but waited %s for room beside %s, whose %" PRIu64
        " blocks run for about %s each.",
        TASK(at, worst->victim), stream_of(at, worst->victim)->priority,
        TIME(run_time(worst->victim)), TIME(worst->cost), TASK(at, worst->holder), on.blocks,
        TIME((trace_ns)((uint64_t)run_time(worst->holder) / waves)));
    finding->cure = say_text("Give it SMs of its own, with a layout such as "
                             "control=8:priority=high,bulk=rest. Or shorten the other's blocks.");
}

const rule rule_priority = {.name = "priority",
                            .title = "A high-priority kernel waited for running blocks",
                            .find = find,
                            .describe = describe,
                            .spans = true};
