/* A graph that is launched in a lane runs where it was captured. And a kernel that is given to no
 * lane may take the SMs of all. */
#include "rule.h"

static const char escaped[] = "escaped", stray[] = "stray";

static bool has_escaped(const scene *at, const task *each) {
    return at->trace->lanes.at[each->work->lane].green &&
           each->work->context != stream_of(at, each)->context &&
           context_of(at, each)->lane != each->work->lane;
}

static bool is_stray(const scene *at, const task *each) {
    const trace_lane *lane = &at->trace->lanes.at[each->work->lane];
    return !lane->green && !lane->named && !context_of(at, each)->green;
}

/* For as long as the lane's kernel waited or ran beside it. */
static void charge_stray(const scene *at, ledger *to, task *outside, task *inside) {
    if (!outside || !inside)
        return;
    const trace_ns from = inside->ordered || !waited(inside) ? inside->work->start : inside->ready;
    const trace_ns start = later(from, outside->work->start);
    const trace_ns end = earlier(inside->work->end, outside->work->end);
    ledger_add(to, (charge){at, stray, inside, outside, nullptr, start, end, end - start});
    inside->wait_explained |= start < earlier(end, inside->work->start);
}

static void find(const scene *at, ledger *to) {
    task *outside = nullptr, *inside = nullptr;
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        const trace_work *work = each->work;
        if (!is_kernel(each))
            continue;
        if (has_escaped(at, each)) {
            each->unexplained = 0;
            ledger_add(to, (charge){at, escaped, each, nullptr, nullptr, work->start, work->end,
                                    run_time(each)});
        } else if (is_stray(at, each)) {
            charge_stray(at, to, each, inside);
            outside = last_to_end(outside, each);
        } else if (context_of(at, each)->green) {
            charge_stray(at, to, outside, each);
            inside = last_to_end(inside, each);
        }
    }
}

static void describe_escape(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    const trace_context *context = context_of(at, worst->victim);
    finding->subject = subject_of(at, worst->victim);
    finding->evidence = say_text(
        "%s was launched in a graph on %u SMs, but ran for %s on the %u of %s, where the graph was "
        "made. The cost is its time outside.",
        TASK(at, worst->victim), at->trace->lanes.at[worst->victim->work->lane].sms,
        TIME(worst->cost), context->sms, context->green ? "another lane" : "the whole device");
    finding->cure = say_text("Move the graph into the lane with smlane_graph_bind, or capture it "
                             "in a stream from smlane_capture_stream.");
}

static void describe_stray(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    finding->subject = subject_of(at, worst->holder);
    finding->evidence =
        say_text("%s is in no lane, so it had all %u SMs. %s waited or ran beside it for %s.",
                 TASK(at, worst->holder), context_of(at, worst->holder)->sms,
                 TASK(at, worst->victim), TIME(worst->cost));
    finding->cure = say_text("Launch it in a lane's stream, from smlane_stream, and give libraries "
                             "that stream too.");
}

static void describe(const charge *worst, advice_finding *finding) {
    (worst->key == escaped ? describe_escape : describe_stray)(worst, finding);
}

const rule rule_outside_lane = {.name = "outside-lane",
                                .title = "Work ran outside its lane",
                                .find = find,
                                .describe = describe,
                                .spans = true};
