#include "pair.h"

#include "schedule.h"

/* The fewest SMs that a lane can have, and that a percentage can keep the load from. */
enum { CRITICAL_SMS = 2, VARIABLE_BYTES = 96 };
#define LAYOUT "requests=2:priority=high,load=rest"

/* Also the names of their lanes. */
static const char *const roles[PAIR_SIZE] = {"requests", "load"};

static void answer_batch(requester *from, size_t samples) {
    static const latency_setup setup = {&reply_task, .shortest_gap_ns = 100 * SML_US,
                                        .longest_gap_ns = 300 * SML_US};
    results taken = {0};
    tally sums = {.row = results_add(&taken, "run-pair", roles[PAIR_REQUESTS], samples)};
    schedule_requests(&setup, from, nullptr, samples, &sums);
    batch times = {.count = samples, .missed = sums.missed};
    for (size_t i = 0; i < samples; i++)
        times.ns[i] = (uint64_t)(sums.row->samples_us[i] * SML_US);
    results_free(&taken);
    worker_answer(&times, sizeof times);
}

int requests_worker(bench *run) {
    const view seen = worker_view(run);
    seating seats;
    seating_open(&seats, SEAT_PRIORITY, run->device, 0, 0);
    requester from = {.run = run, .seats = &seats, .task = &reply_task, .way = BY_SYNCHRONIZE};
    requester_open(&from);
    requester_send(&from);
    worker_answer(&seen, sizeof seen);
    for (size_t samples; worker_next_order(&samples, sizeof samples);)
        answer_batch(&from, samples);
    requester_close(&from);
    seating_close(&seats);
    return CLI_DONE;
}

int load_worker(bench *run) {
    const view seen = worker_view(run);
    seating seats;
    bool running = false;
    seating_open(&seats, SEAT_STREAMS, run->device, 0, sqrt_neighbour.streams);
    load *bulk = load_create(&sqrt_neighbour, run->device);
    worker_answer(&seen, sizeof seen);
    for (load_order order; worker_next_order(&order, sizeof order);) {
        if (order == LOAD_START)
            load_start(bulk, &seats, false);
        const load_mark mark = load_next_mark(bulk);
        running = order != LOAD_STOP;
        if (!running)
            load_stop(bulk);
        worker_answer(&mark, sizeof mark);
    }
    if (running)
        load_stop(bulk);
    load_destroy(bulk);
    seating_close(&seats);
    return CLI_DONE;
}

static bool uses_own_daemon(pair_sharing sharing) {
    return sharing == BY_MPS || sharing == BY_MPS_PERCENT;
}

/* MPS rounds it down to whole pairs of SMs. */
static unsigned load_percentage(unsigned sms) {
    const unsigned kept = 100 * CRITICAL_SMS / sms;
    return 100 - (kept ? kept : 1);
}

/* MPS at its best: the load has the lower priority, and only the load has a limit, since one on the
 * requests would reserve nothing and could keep them from the SMs that are free. */
static child start_program(const bench *run, const char *mode, pair_sharing sharing, size_t role,
                           const char *visible_devices, const mps_daemon *mps) {
    const char *const in_lane[] = {"--layout", LAYOUT, "--lane", roles[role], nullptr};
    char pipes[VARIABLE_BYTES];
    char limit[VARIABLE_BYTES];
    const char *variables[5] = {visible_devices};
    size_t count = 1;
    snprintf(pipes, sizeof pipes, MPS_PIPE_VARIABLE "=%s", mps->folder);
    snprintf(limit, sizeof limit, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=%u",
             load_percentage(run->card.sms));
    if (uses_own_daemon(sharing))
        variables[count++] = pipes;
    if (uses_own_daemon(sharing) && role == PAIR_LOAD)
        variables[count++] = "CUDA_MPS_CLIENT_PRIORITY=1";
    if (sharing == BY_MPS_PERCENT && role == PAIR_LOAD)
        variables[count++] = limit;
    return worker_start(&(worker_setup){roles[role], mode, .variables = variables,
                                        .run_options = sharing == BY_LANES ? in_lane : nullptr,
                                        .awaits_helpers = sharing == BY_LANES});
}

static view confirm(const bench *run, child *worker, pair_sharing sharing, const mps_daemon *mps) {
    view seen;
    child_receive(worker, &seen, sizeof seen);
    if (sharing == BY_LANES)
        expect_lane(run, worker, seen);
    if (!seen.mps && uses_own_daemon(sharing))
        mps_print_logs(mps->folder);
    if (!seen.mps != (sharing == BY_TIME_SLICES))
        bench_die("%s %s", worker->name,
                  seen.mps ? "runs under MPS, and must not" : "did not attach to MPS");
    return seen;
}

pair pair_start(const bench *run, const char *mode, pair_sharing sharing, mps_daemon *mps) {
    pair started;
    char visible_devices[VARIABLE_BYTES]; /* by UUID, since a daemon renumbers the devices */
    snprintf(visible_devices, sizeof visible_devices, "CUDA_VISIBLE_DEVICES=%s", run->card.uuid);
    if (uses_own_daemon(sharing))
        mps_start(mps, visible_devices);
    else
        mps_stop(mps);
    for (size_t role = 0; role < PAIR_SIZE; role++)
        started.workers[role] = start_program(run, mode, sharing, role, visible_devices, mps);
    confirm(run, &started.workers[PAIR_REQUESTS], sharing, mps);
    started.load_sms = confirm(run, &started.workers[PAIR_LOAD], sharing, mps).sms;
    return started;
}
