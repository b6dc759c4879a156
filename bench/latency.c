#include "latency.h"

#include "schedule.h"
#include "tuning.h"
#include "turns.h"

enum { FULL_SAMPLES = 10000, RARE_SAMPLES = 500, SLOW_SAMPLES = 300, CUDAS_SYNC_DOMAINS = 2 };
enum { QUICK_SAMPLES = 3000 };
constexpr uint64_t BULK_ALONE_NS = 400 * SML_MS;

typedef struct stage {
    bench *run;
    const latency_setup *setup;
    load *bulk;
    seating seats[SEATING_KINDS];
    turns turns;
    tally tallies[MOST_MODES], bulk_alone;
    char tuned_layout[SMLANE_MAX_LAYOUT + 1];
} stage;

static seating *seats_for(stage *on, seating_kind kind) {
    const neighbour_kind *bulk = on->setup->neighbour;
    if (on->seats[kind].critical)
        return &on->seats[kind];
    if (kind == SEAT_LANES || kind == SEAT_TUNED) /* the device takes one layout at a time */
        seating_close(&on->seats[kind == SEAT_LANES ? SEAT_TUNED : SEAT_LANES]);
    if (kind == SEAT_TUNED)
        seating_open_tuned(&on->seats[kind], on->run->device, on->tuned_layout);
    else
        seating_open(&on->seats[kind], kind, on->run->device, on->setup->critical_sms,
                     bulk ? bulk->streams : 1);
    return &on->seats[kind];
}

static load *load_beside(const stage *on, const latency_mode *mode) {
    return mode->alone ? nullptr : on->bulk;
}

/* A mode's job exists only during its turn, so that nothing polls beside a baseline. */
static void take_turn(stage *on, size_t samples, tally *sums) {
    const latency_mode *mode = sums->mode;
    seating *seats = seats_for(on, mode->seating);
    requester from = {.run = on->run,
                      .seats = seats,
                      .task = on->setup->task,
                      .variant = mode->variant,
                      .way = mode->way,
                      .io = mode->io};
    requester_open(&from);
    schedule_requests(on->setup, &from, load_beside(on, mode), samples, sums);
    requester_close(&from);
    if (mode->variant == OWN_SYNC_DOMAIN || mode->variant == KEPT_IN_L2)
        seating_close(seats); /* no other mode may inherit them */
}

/* Tuned, so that every mode's share is of the best rate. */
static void time_bulk_alone(stage *on) {
    load_start(on->bulk, seats_for(on, SEAT_STREAMS), true);
    const load_mark first = load_next_mark(on->bulk);
    sleep_until(first.time + BULK_ALONE_NS);
    tally_bulk(&on->bulk_alone, first, load_next_mark(on->bulk));
    load_stop(on->bulk);
}

static uint64_t quick_green_p99_ns(stage *on, const char *scenario_name) {
    static const latency_mode green = {"green", SEAT_GREEN, .way = BY_SYNCHRONIZE};
    results unreported = {0};
    tally sums = {&green,
                  .row = results_add(&unreported, scenario_name, green.name, QUICK_SAMPLES)};
    take_turn(on, QUICK_SAMPLES, &sums);
    const double p99_us = row_percentile(sums.row, 990);
    results_free(&unreported);
    return (uint64_t)(p99_us * SML_US);
}

/* It comes before all turns, so no layout is open. */
static void tune(stage *on, const char *scenario_name) {
    const latency_setup *setup = on->setup;
    time_bulk_alone(on); /* which also brings the card to its working state */
    const uint64_t target_ns = quick_green_p99_ns(on, scenario_name) / 2;
    requester from = {.run = on->run, .seats = seats_for(on, SEAT_STREAMS), .task = setup->task};
    requester_open(&from);
    tuning_choose(scenario_name,
                  SMLANE_TUNING(.device = on->run->device, .critical = from.graph,
                                .bulk = load_capture(on->bulk, from.seats),
                                .period_ns = (setup->shortest_gap_ns + setup->longest_gap_ns) / 2,
                                .unannounced = true, .p99_ns = target_ns),
                  on->tuned_layout);
    requester_close(&from);
}

static void fill_figures(const stage *on, const tally *sums) {
    double *figures = sums->row->figures;
    const bool loaded = load_beside(on, sums->mode);
    tally_fill_figures(sums, loaded ? &on->bulk_alone : nullptr);
    if (loaded && on->setup->patience_ns)
        figures[FIGURE_starved] = (double)sums->starved;
    if (on->setup->sleeps)
        figures[FIGURE_cpu_share] = (double)sums->cpu_ns / (double)sums->wall_ns;
    if (sums->fires)
        figures[FIGURE_armed_share] = (double)sums->armed_fires / (double)sums->fires;
}

static bool card_can_run(const bench *run, const latency_mode *mode) {
    if (mode->variant == OWN_SYNC_DOMAIN)
        return bench_attribute(run, cudaDevAttrMemSyncDomainCount) > CUDAS_SYNC_DOMAINS;
    if (mode->variant == KEPT_IN_L2)
        return bench_attribute(run, cudaDevAttrMaxPersistingL2CacheSize) > 0;
    return mode->seating != SEAT_GREEN_BALANCED || run->card.balanced_queues;
}

static size_t usual_samples(const latency_setup *setup, const latency_mode *mode) {
    if (setup->samples)
        return setup->samples;
    if (mode->slow)
        return SLOW_SAMPLES;
    return setup->sleeps && !mode->headline ? RARE_SAMPLES : FULL_SAMPLES;
}

static void choose_modes(stage *on, const char *scenario_name) {
    for (const latency_mode *mode = on->setup->modes; mode->name; mode++) {
        if (!card_can_run(on->run, mode))
            continue;
        row *line = turns_add(&on->turns, on->run, scenario_name, mode->name, mode->against,
                              usual_samples(on->setup, mode));
        if (line)
            on->tallies[on->turns.modes - 1] = (tally){.mode = mode, .row = line};
    }
}

void latency_run(bench *run, const scenario *self) {
    stage on = {.run = run, .setup = self->setup};
    choose_modes(&on, self->name);
    if (on.turns.modes && on.setup->neighbour)
        on.bulk = load_create(on.setup->neighbour, run->device);
    for (size_t i = 0; i < on.turns.modes; i++)
        if (on.tallies[i].mode->seating == SEAT_TUNED)
            tune(&on, self->name);
    for (turn now; turns_next(&on.turns, &now);) {
        if (on.bulk && now.mode == 0)
            time_bulk_alone(&on);
        take_turn(&on, now.samples, &on.tallies[now.mode]);
    }
    for (size_t i = 0; i < on.turns.modes; i++)
        fill_figures(&on, &on.tallies[i]);
    if (on.bulk)
        load_destroy(on.bulk);
    for (size_t kind = 0; kind < SEATING_KINDS; kind++)
        seating_close(&on.seats[kind]);
}
