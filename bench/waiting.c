/* Each way to wait, for kernels of a known length in one lane's stream. */
#include <math.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "kernels.h"
#include "request.h"
#include "scenarios.h"
#include "turns.h"

/* A learner's warm-up replaces all that the other modes' waits have taught the lane. */
enum { WARM_UP = 3, LEARNERS_WARM_UP = 16 };
constexpr uint64_t SHORTEST_GAP_NS = 20 * SML_US;
constexpr uint64_t LONGEST_GAP_NS = 80 * SML_US;
constexpr uint64_t COARSEST_TICK_NS = 2 * SML_US;

typedef struct wait_mode {
    const char *name, *against;
    request_way way;
    unsigned schedule; /* the device's flags */
    smlane_wait_mode wait;
    bool headline;
} wait_mode;

static const wait_mode modes[] = {
    {"cuda-spin", nullptr, BY_SYNCHRONIZE, cudaDeviceScheduleSpin, .headline = true},
    {"cuda-yield", "cuda-spin", BY_SYNCHRONIZE, cudaDeviceScheduleYield, .headline = true},
    {"cuda-block", "cuda-spin", BY_SYNCHRONIZE, cudaDeviceScheduleBlockingSync, .headline = true},
    {"adaptive", "cuda-spin", BY_LANE_WAIT, .headline = true},
    {"spin", "cuda-spin", BY_LANE_WAIT, .wait = SMLANE_WAIT_SPIN},
    {"yield", "cuda-yield", BY_LANE_WAIT, .wait = SMLANE_WAIT_YIELD},
    {"block", "cuda-block", BY_LANE_WAIT, .wait = SMLANE_WAIT_BLOCK},
    {"poll", "cuda-block", BY_LANE_WAIT, .wait = SMLANE_WAIT_POLL},
    {"auto", "cuda-spin", BY_LANE_WAIT, .wait = SMLANE_WAIT_AUTO},
    {"descriptor", "cuda-block", .way = BY_DESCRIPTOR},
    {0}};

typedef struct waiter {
    const wait_mode *mode;
    row *row;
    row *excess;               /* each sample less its work's length */
    unsigned short lengths[3]; /* every mode draws the same ones */
    uint64_t cpu_ns, wall_ns;
} waiter;

static void issue_timed(const requester *from) {
    launch_timed_reply(from->seats->critical, from->request, *(const uint32_t *)from->own,
                       &from->mailbox->reply, &from->mailbox->extra);
}

static const task timed_task = {.issue = issue_timed, .check = requester_check_reply};

static uint64_t send_work(requester *from, uint32_t ns) {
    from->own = &ns;
    const uint64_t taken = requester_send(from);
    from->own = nullptr;
    return taken;
}

static uint32_t draw_length(const waiting_setup *setup, unsigned short random[3]) {
    const double ratio = (double)setup->longest_ns / (double)setup->shortest_ns;
    return (uint32_t)((double)setup->shortest_ns * pow(ratio, erand48(random)));
}

/* The shortest work lasts one tick, and any other is off by less than that. */
static void check_timer(requester *from) {
    uint64_t tick = UINT64_MAX;
    for (int i = 0; i < WARM_UP; i++) {
        send_work(from, 1);
        tick = sml_earlier(tick, from->mailbox->extra);
    }
    if (tick > COARSEST_TICK_NS)
        cli_say("the GPU's timer ticks every %u ns, and lateness is no more exact", (unsigned)tick);
}

static void set_schedule(unsigned schedule) {
    unsigned flags;
    MUST(cudaSetDeviceFlags(schedule));
    MUST(cudaGetDeviceFlags(&flags));
    if ((flags & cudaDeviceScheduleMask) != schedule)
        bench_die("the device's flags are %#x after asking for %#x", flags, schedule);
}

/* Only this thread's spinning in the gaps is left out of the CPU time. Other threads count
 * throughout, since they run for the requests alone, and may be charged only once they sleep. */
static void time_waits(const waiting_setup *setup, requester *from, size_t samples, waiter *sums) {
    const uint64_t cpu = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t gaps_cpu = 0;
    for (size_t i = 0; i < samples; i++) {
        const uint64_t gap_cpu = cpu_time(CLOCK_THREAD_CPUTIME_ID);
        const uint32_t length = draw_length(setup, sums->lengths);
        spin_until(sml_now() + bench_random_between(from->run, SHORTEST_GAP_NS, LONGEST_GAP_NS));
        const uint64_t start = sml_now(); /* both times then hold one reading of the CPU's clock */
        gaps_cpu += cpu_time(CLOCK_THREAD_CPUTIME_ID) - gap_cpu;
        const uint64_t taken = send_work(from, length);
        row_add_sample(sums->row, taken);
        row_add_sample(sums->excess, taken - sml_earlier(length, taken));
        sums->wall_ns += sml_now() - start;
    }
    sums->cpu_ns += cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu - gaps_cpu;
}

static void take_turn(const waiting_setup *setup, requester *from, size_t samples, waiter *sums) {
    const wait_mode *mode = sums->mode;
    const bool learns = mode->way != BY_SYNCHRONIZE && !mode->wait;
    from->way = mode->way;
    from->wait = mode->wait;
    set_schedule(mode->schedule);
    for (int i = 0; i < (learns ? LEARNERS_WARM_UP : WARM_UP); i++)
        send_work(from, draw_length(setup, from->run->random));
    time_waits(setup, from, samples, sums);
    set_schedule(cudaDeviceScheduleAuto);
}

static void fill_figures(const waiting_setup *setup, const waiter *sums, const waiter *first) {
    double *figures = sums->row->figures;
    figures[FIGURE_cpu_share] = (double)sums->cpu_ns / (double)sums->wall_ns;
    if (sums->mode->schedule == cudaDeviceScheduleBlockingSync && setup->longest_ns >= SML_MS &&
        2 * sums->cpu_ns > sums->wall_ns)
        cli_say("%s: cuda-block hardly slept, so the flags may not reach a lane's stream",
                sums->row->scenario);
    if (first->mode->schedule != cudaDeviceScheduleSpin)
        return; /* --modes left out what lateness is measured from */
    const double on_time = row_percentile(first->excess, 500);
    figures[FIGURE_late_p50_us] = row_percentile(sums->excess, 500) - on_time;
    figures[FIGURE_late_p99_us] = row_percentile(sums->excess, 990) - on_time;
}

static void take_turns(bench *run, const waiting_setup *setup, turns *all, waiter *waiters) {
    const int slack = prctl(PR_GET_TIMERSLACK);
    seating seats;
    requester from = {.run = run, .seats = &seats, .task = &timed_task};
    prctl(PR_SET_TIMERSLACK, 0UL); /* the default, as an ordinary program has it */
    seating_open(&seats, SEAT_LANES, run->device, 0, 1);
    requester_open(&from);
    check_timer(&from);
    for (turn now; turns_next(all, &now);)
        take_turn(setup, &from, now.samples, &waiters[now.mode]);
    requester_close(&from);
    seating_close(&seats);
    prctl(PR_SET_TIMERSLACK, (unsigned long)slack);
}

void waiting_run(bench *run, const scenario *self) {
    const waiting_setup *setup = self->setup;
    waiter waiters[MOST_MODES] = {0};
    results excesses = {0};
    turns all = {0};
    size_t count = 0;
    /* Rows of fewer random lengths have other percentiles, so only their lateness compares. */
    const bool comparable = setup->shortest_ns == setup->longest_ns;
    for (const wait_mode *mode = modes; mode->name; mode++) {
        row *line =
            turns_add(&all, run, self->name, mode->name, comparable ? mode->against : nullptr,
                      mode->headline ? setup->headline_samples : setup->other_samples);
        if (line)
            waiters[count++] =
                (waiter){mode, line, results_add(&excesses, self->name, mode->name, line->capacity),
                         .lengths = {4, 5, 6}};
    }
    if (count)
        take_turns(run, setup, &all, waiters);
    for (size_t i = 0; i < count; i++)
        fill_figures(setup, &waiters[i], &waiters[0]);
    results_free(&excesses);
}
