/* A rule charges time to a trap, and puts the costliest charge into words. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "occupancy/words.h"
#include "scene.h"
#include "trace/advice.h"

/* One repeat of a trap. */
typedef struct charge {
    const scene *scene;
    const char *key;             /* a rule's charges with the same pointer make one finding */
    const task *victim, *holder; /* these three may be NULL */
    const trace_call *call;
    trace_ns start, end, cost;
} charge;

typedef TRACE_ARRAY(charge) ledger;

/* What a cost must be a fair share of, to be worth a word. */
typedef enum yardstick { OF_STREAM, OF_LANE, OF_DEVICE } yardstick;

typedef struct rule {
    const char *name, *title;
    void (*find)(const scene *at, ledger *to);
    /* Sets the subject, the evidence and the cure. */
    void (*describe)(const charge *worst, advice_finding *finding);
    bool spans; /* its costs are stretches of time, which count once where they overlap */
    yardstick busy_time;
    double least_share;   /* of that; 5% if left out */
    trace_ns least_cost;  /* 0.5 ms if left out */
    unsigned least_count; /* of repeats */
} rule;

/* In the order in which they may claim a loss: those that are surest of its cause come first. */
#define ADVICE_RULES(X)                                                                            \
    X(lazy_load)                                                                                   \
    X(free)                                                                                        \
    X(default_stream)                                                                              \
    X(device_sync)                                                                                 \
    X(outside_lane)                                                                                \
    X(small_copy)                                                                                  \
    X(pageable_copy)                                                                               \
    X(work_queues)                                                                                 \
    X(priority)                                                                                    \
    X(launch_bound)                                                                                \
    X(lane_grid)                                                                                   \
    X(low_occupancy)                                                                               \
    X(block_size)                                                                                  \
    X(last_wave)                                                                                   \
    X(spinning)

#define ADVICE_DECLARE_RULE(name) extern const rule rule_##name;
ADVICE_RULES(ADVICE_DECLARE_RULE)

/* A charge that costs nothing is left out. */
void ledger_add(ledger *to, charge added);
/* Charges the victim's wait from `start` to `end`, if that is more than a launch takes. */
bool ledger_add_wait(ledger *to, const scene *at, task *victim, const task *holder,
                     const trace_call *call, trace_ns start, trace_ns end);
/* Merges the charges into findings, adds those that are worth it, and empties the ledger. */
void ledger_settle(ledger *charges, const rule *by, advice *found);

/* Text for a finding, which owns it. Names keep all but their control characters. */
[[gnu::format(printf, 1, 2)]] char *say_text(const char *format, ...);

/* Text that lasts until the end of the enclosing statement. */
typedef struct phrase {
    char text[200];
} phrase;

phrase say_time(trace_ns ns);
phrase say_bytes(uint64_t bytes);
/* A kernel's name without its type and arguments, or what a copy does. */
phrase say_name(const scene *at, const task *of);
/* With its stream, and its lane if that has a name. */
phrase say_task(const scene *at, const task *of);
#define TIME(ns) (say_time(ns).text)
#define BYTES(bytes) (say_bytes(bytes).text)
#define NAME(at, of) (say_name(at, of).text)
#define TASK(at, of) (say_task(at, of).text)
/* The whole name, for a finding's subject. */
char *subject_of(const scene *at, const task *of);

#endif
