/* A tiny kernel beside another process's load. Clients of MPS live for one turn only, so that the
 * baselines' daemon and that of `smlane run` never serve at the same time. */
#include "pair.h"
#include "scenarios.h"
#include "schedule.h"
#include "turns.h"

/* A turn ends after its first few samples if they show a row of milliseconds. */
enum { SAMPLES = 10000, FIRST_SAMPLES = 75 };
constexpr uint64_t SLOW_MEAN_NS = 300 * SML_US;
constexpr uint64_t LOAD_ALONE_NS = 300 * SML_MS;

typedef struct pair_mode {
    const char *name;
    pair_sharing sharing;
    const char *against;
    bool alone;
} pair_mode;

static const pair_mode modes[] = {{"alone", BY_TIME_SLICES, .alone = true},
                                  {"processes", BY_TIME_SLICES, .against = nullptr},
                                  {"mps", BY_MPS, .against = "processes"},
                                  {"mps-percent", BY_MPS_PERCENT, .against = "mps"},
                                  {"lanes", BY_LANES, .against = "mps-percent"},
                                  {0}};

typedef struct stage {
    bench *run;
    pair plain; /* without MPS, and idle during the others' turns */
    mps_daemon mps;
    turns turns;
    const pair_mode *modes[MOST_MODES];
    tally tallies[MOST_MODES], load_alone;
} stage;

static load_mark tell_load(pair *both, load_order order) {
    load_mark mark;
    child_send(&both->workers[PAIR_LOAD], &order, sizeof order);
    child_receive(&both->workers[PAIR_LOAD], &mark, sizeof mark);
    return mark;
}

static void time_load_alone(stage *on) {
    const load_mark first = tell_load(&on->plain, LOAD_START);
    sleep_until(first.time + LOAD_ALONE_NS);
    tally_bulk(&on->load_alone, first, tell_load(&on->plain, LOAD_STOP));
}

static uint64_t time_batch(pair *both, size_t samples, tally *sums) {
    uint64_t total = 0;
    child_send(&both->workers[PAIR_REQUESTS], &samples, sizeof samples);
    const batch *times = receive_batch(&both->workers[PAIR_REQUESTS], sums->row);
    sums->missed += times->missed;
    for (size_t i = 0; i < samples; i++)
        total += times->ns[i];
    return total;
}

static void send_requests(const bench *run, pair *both, size_t samples, tally *sums) {
    const size_t first = sml_earlier(samples, FIRST_SAMPLES);
    if (time_batch(both, first, sums) > first * SLOW_MEAN_NS && !run->samples)
        return;
    for (size_t taken = first; taken < samples; taken += BATCH_SAMPLES)
        time_batch(both, sml_earlier(BATCH_SAMPLES, samples - taken), sums);
}

static void time_beside_load(const bench *run, pair *both, size_t samples, tally *sums) {
    const load_mark first = tell_load(both, LOAD_START);
    send_requests(run, both, samples, sums);
    tally_bulk(sums, first, tell_load(both, LOAD_STOP));
    sums->row->figures[FIGURE_bulk_sms] = both->load_sms;
}

static void take_turn(stage *on, const pair_mode *mode, size_t samples, tally *sums) {
    if (mode->alone) {
        send_requests(on->run, &on->plain, samples, sums);
    } else if (mode->sharing == BY_TIME_SLICES) {
        time_beside_load(on->run, &on->plain, samples, sums);
    } else {
        pair both = pair_start(on->run, mode->name, mode->sharing, &on->mps);
        time_beside_load(on->run, &both, samples, sums);
        children_end(both.workers, PAIR_SIZE);
    }
}

static const char *why_not(const bench *run, const pair_mode *mode) {
    if (bench_attribute(run, cudaDevAttrMpsEnabled))
        return "an MPS daemon already serves this GPU, and the scenario starts its own";
    if (mode->sharing != BY_TIME_SLICES && !mps_is_installed())
        return MPS_CONTROL " is not on the PATH";
    return nullptr;
}

static void choose_modes(stage *on, const char *scenario_name) {
    for (const pair_mode *mode = modes; mode->name; mode++) {
        if (!bench_wants_mode(on->run, mode->name))
            continue;
        const char *why = why_not(on->run, mode);
        const size_t index = on->turns.modes;
        if (why) {
            cli_say("%s: `%s` is left out, since %s", scenario_name, mode->name, why);
            on->run->left_out = true;
            continue;
        }
        on->modes[index] = mode;
        on->tallies[index].row =
            turns_add(&on->turns, on->run, scenario_name, mode->name, mode->against, SAMPLES);
    }
}

void run_pair_run(bench *run, const scenario *self) {
    stage on = {.run = run};
    choose_modes(&on, self->name);
    if (!on.turns.modes)
        return;
    on.plain = pair_start(run, "processes", BY_TIME_SLICES, &on.mps);
    for (turn now; turns_next(&on.turns, &now);) {
        if (now.mode == 0)
            time_load_alone(&on);
        take_turn(&on, on.modes[now.mode], now.samples, &on.tallies[now.mode]);
    }
    mps_stop(&on.mps);
    children_end(on.plain.workers, PAIR_SIZE);
    for (size_t i = 0; i < on.turns.modes; i++)
        tally_fill_figures(&on.tallies[i], on.modes[i]->alone ? nullptr : &on.load_alone);
}
