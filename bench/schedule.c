#include "schedule.h"

enum { WARM_UP = 20, MOST_STARVED = 5 };
constexpr uint64_t LONGEST_WARM_UP_NS = 50 * SML_MS;

typedef struct schedule {
    const latency_setup *setup;
    requester *from;
    load *bulk;
    tally *sums;
    uint64_t patience_ns;
    size_t last_sample, last_starved; /* either ends the turn */
} schedule;

static uint64_t random_gap(const schedule *on) {
    return bench_random_between(on->from->run, on->setup->shortest_gap_ns,
                                on->setup->longest_gap_ns);
}

static bool is_starved(const schedule *on, uint64_t taken) {
    return on->patience_ns && taken >= on->patience_ns;
}

static uint64_t send_patiently(const schedule *on) {
    if (on->patience_ns)
        load_pause_at(on->bulk, sml_now() + on->patience_ns);
    const uint64_t taken = requester_send(on->from);
    if (on->patience_ns && is_starved(on, sml_now() - on->from->started))
        load_refill(on->bulk); /* or the next request would have it easy */
    return taken;
}

static void warm_up(const schedule *on) {
    const uint64_t end = sml_now() + LONGEST_WARM_UP_NS;
    for (int i = 0; i < WARM_UP && sml_now() < end; i++)
        send_patiently(on);
}

static bool is_over(const schedule *on) {
    return on->sums->row->count == on->last_sample || on->sums->starved == on->last_starved;
}

static void send_requests(const schedule *on) {
    tally *sums = on->sums;
    uint64_t due = sml_now() + random_gap(on);
    while (!is_over(on) && !(on->bulk && load_is_spent(on->bulk))) {
        if (on->setup->sleeps)
            sleep_until(due);
        spin_until(due);
        const uint64_t taken = send_patiently(on);
        row_add_sample(sums->row, taken);
        sums->starved += is_starved(on, taken);
        /* Waking late or checking a result does not miss a request: only a running one does. */
        const uint64_t ready = sml_now();
        for (due += random_gap(on); due < ready; due += random_gap(on))
            sums->missed += due >= on->from->started && due < on->from->ended;
    }
}

static uint64_t cpu_without_load(const schedule *on) {
    return cpu_time(CLOCK_PROCESS_CPUTIME_ID) - (on->bulk ? load_cpu_time(on->bulk) : 0);
}

static void time_requests(const schedule *on) {
    tally *sums = on->sums;
    uint64_t fires[2];
    uint64_t armed[2];
    smlane_job_counts(on->from->job, &fires[0], &armed[0]);
    const uint64_t cpu = cpu_without_load(on);
    const uint64_t start = sml_now();
    send_requests(on);
    sums->wall_ns += sml_now() - start;
    sums->cpu_ns += cpu_without_load(on) - cpu;
    smlane_job_counts(on->from->job, &fires[1], &armed[1]);
    sums->fires += fires[1] - fires[0];
    sums->armed_fires += armed[1] - armed[0];
}

void tally_bulk(tally *sums, load_mark first, load_mark last) {
    sums->launches += last.launches - first.launches;
    sums->launch_ns += last.time - first.time;
}

static double launches_per_second(const tally *sums) {
    return (double)sums->launches * SML_SECOND / (double)sums->launch_ns;
}

void tally_fill_figures(const tally *sums, const tally *bulk_alone) {
    double *figures = sums->row->figures;
    figures[FIGURE_missed] = (double)sums->missed;
    if (!bulk_alone)
        return;
    figures[FIGURE_bulk_per_s] = launches_per_second(sums);
    figures[FIGURE_bulk_share] = launches_per_second(sums) / launches_per_second(bulk_alone);
}

static void time_beside_load(const schedule *on) {
    const row *line = on->sums->row;
    const size_t count_before = line->count;
    load_start(on->bulk, on->from->seats, on->from->variant == TUNED);
    warm_up(on);
    const load_mark first = load_next_mark(on->bulk);
    time_requests(on);
    tally_bulk(on->sums, first, load_next_mark(on->bulk));
    load_stop(on->bulk);
    if (line->count == count_before)
        bench_die("%s, %s: the neighbour ran out of work during the warm-up", line->scenario,
                  line->mode);
}

void schedule_requests(const latency_setup *setup, requester *from, load *bulk, size_t samples,
                       tally *sums) {
    const schedule on = {.setup = setup,
                         .from = from,
                         .bulk = bulk,
                         .sums = sums,
                         .patience_ns = bulk ? setup->patience_ns : 0,
                         .last_sample = sums->row->count + samples,
                         .last_starved = sums->starved + MOST_STARVED};
    requester_send(from); /* a first launch would wait for the load */
    if (!bulk) {
        warm_up(&on);
        time_requests(&on);
    }
    while (bulk && !is_over(&on))
        time_beside_load(&on);
}
