/* Freeing memory and loading code wait for the whole device. Meanwhile the calling thread launches
 * nothing, and other threads' launches wait too. */
#include "rule.h"

#define SOON_NS (MS / 2)

typedef struct stall {
    const trace_call *call;
    const task *holder;
} stall;

static void judge(const scene *at, ledger *to, task *each, const stall *latest) {
    const trace_call *call = latest->call;
    if (!each->call || each->stream == latest->holder->stream ||
        each->work->start < latest->holder->work->end)
        return;
    /* What a thread launches straight after the call, it could have launched in its place. */
    const bool follows = each->call->thread == call->thread && each->call->start >= call->start &&
                         each->call->start - call->end < SOON_NS;
    const bool was_inside = each->call->end + LATENCY_NS >= latest->holder->work->end;
    if (follows ? !each->ordered : was_inside)
        ledger_add_wait(to, at, each, latest->holder, call,
                        later(call->start, follows ? each->stream_free : each->ready),
                        latest->holder->work->end);
}

static void find_stalls(const scene *at, ledger *to, unsigned kinds) {
    stall latest = {0};
    size_t seen = 0;
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        const trace_ns launched = each->call ? each->call->end : LONG_AGO;
        for (; seen < at->request_count && at->requests[seen]->call->start < launched; seen++) {
            const trace_call *call = at->requests[seen]->call;
            const task *holder = kinds >> call->kind & 1 ? scene_awaited(at, call) : nullptr;
            if (holder && (!latest.call || holder->work->end > latest.holder->work->end))
                latest = (stall){call, holder};
        }
        if (latest.call)
            judge(at, to, each, &latest);
    }
}

static void find_frees(const scene *at, ledger *to) {
    find_stalls(at, to, 1U << TRACE_CALL_FREE);
}

static void describe_free(const charge *worst, advice_finding *finding) {
    finding->subject = say_text("%s", worst->call->name);
    finding->evidence =
        say_text("The call took %s, waiting for %s, and held up %s for %s.",
                 TIME(worst->call->end - worst->call->start), TASK(worst->scene, worst->holder),
                 TASK(worst->scene, worst->victim), TIME(worst->cost));
    finding->cure = say_text("Keep the memory for reuse, or replace cudaMalloc and cudaFree with "
                             "smlane_alloc and smlane_free, which work in stream order.");
}

/* A lazy load may also return at once, and leave the waiting to the kernels that follow it. */
static void find_waits_for_loads(const scene *at, ledger *to) {
    const trace_call *load = nullptr;
    size_t seen = 0;
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        if (!waited(each) || each->ordered)
            continue;
        for (; seen < at->request_count && at->requests[seen]->call->start < each->call->end;
             seen++)
            if (at->requests[seen]->call->kind == TRACE_CALL_LAZY_LOAD)
                load = at->requests[seen]->call;
        if (!load || load->start >= each->call->end)
            continue;
        const trace_ns start = each->work->start;
        const task *holder = scene_last_to_end(at, earlier(load->start, each->call->start - 1),
                                               later(each->ready, start - SOON_NS), start);
        if (holder && holder->stream != each->stream)
            ledger_add_wait(to, at, each, holder, load, each->ready, holder->work->end);
    }
}

static void find_loads(const scene *at, ledger *to) {
    find_stalls(at, to, 1U << TRACE_CALL_LOAD | 1U << TRACE_CALL_LAZY_LOAD);
    find_waits_for_loads(at, to);
}

static void describe_load(const charge *worst, advice_finding *finding) {
    const bool own = worst->victim->call->thread == worst->call->thread;
    finding->subject = own && is_kernel(worst->victim) ? subject_of(worst->scene, worst->victim)
                                                       : say_text("%s", worst->call->name);
    finding->evidence = say_text(
        "%s was held up for %s by a load of code, which waits for all earlier work: here for %s.",
        TASK(worst->scene, worst->victim), TIME(worst->cost), TASK(worst->scene, worst->holder));
    finding->cure =
        say_text("Load kernels before the GPU gets busy: call smlane_preload_file, run "
                 "each library call once beforehand, or set CUDA_MODULE_LOADING=EAGER.");
}

const rule rule_free = {.name = "free",
                        .title = "Freeing memory held up other streams",
                        .find = find_frees,
                        .describe = describe_free,
                        .spans = true};

const rule rule_lazy_load = {.name = "lazy-load",
                             .title = "Loading a kernel waited for other streams",
                             .find = find_loads,
                             .describe = describe_load,
                             .spans = true};
