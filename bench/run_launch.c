/* What `smlane run` adds to a launch. That is less than processes and cores differ by, so the two
 * sides share a core, take very short turns, and are new processes in each round. */
#include <sched.h>

#include "kernels.h"
#include "scenarios.h"
#include "turns.h"
#include "worker.h"

enum { SAMPLES = 10000, ROUNDS = 8, TURN_SAMPLES = 125, WARM_UP = 20, SIDES = 2 };
constexpr uint64_t SHORTEST_GAP_NS = 20 * SML_US;
constexpr uint64_t LONGEST_GAP_NS = 60 * SML_US;

typedef struct launch_order {
    bool own_stream, until_done;
    size_t samples;
} launch_order;

typedef struct launch_mode {
    const char *name, *against; /* those with an `against` are in the lane */
    launch_order order;
} launch_mode;

static const launch_mode modes[] = {{"alone", nullptr, {0}},
                                    {"lanes", "alone", {0}},
                                    {"alone-stream", nullptr, {.own_stream = true}},
                                    {"lanes-stream", "alone-stream", {.own_stream = true}},
                                    {"alone-done", nullptr, {.until_done = true}},
                                    {"lanes-done", "alone-done", {.until_done = true}}};
enum { MODES = sizeof modes / sizeof *modes };

/* Only this thread: the driver's have been started by now, and stay free. */
static void pin_to_last_core(void) {
    cpu_set_t cores;
    int last = CPU_SETSIZE - 1;
    if (sched_getaffinity(0, sizeof cores, &cores))
        bench_die("cannot read which cores the worker may use");
    while (!CPU_ISSET(last, &cores))
        last--;
    CPU_ZERO(&cores);
    CPU_SET(last, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores))
        bench_die("cannot pin the worker to core %d", last);
}

static uint64_t time_launch(bench *run, cudaStream_t stream, bool until_done, uint32_t *reply) {
    const uint32_t request = (uint32_t)bench_random_between(run, 0, 1U << 30);
    *reply = 0;
    spin_until(sml_now() + bench_random_between(run, SHORTEST_GAP_NS, LONGEST_GAP_NS));
    const uint64_t start = sml_now();
    launch_reply(stream, request, reply);
    const uint64_t launched = sml_now();
    MUST(cudaStreamSynchronize(stream));
    const uint64_t done = sml_now();
    MUST(cudaGetLastError());
    bench_expect_reply(request, *reply, reply_to(request));
    return (until_done ? done : launched) - start;
}

/* The stream is a blocking one, whose order with the default stream a lane must keep. */
static void time_batch(bench *run, const launch_order *order, uint32_t *reply, batch *times) {
    cudaStream_t stream = nullptr;
    if (order->own_stream)
        MUST(cudaStreamCreate(&stream));
    for (int i = 0; i < WARM_UP; i++)
        time_launch(run, stream, order->until_done, reply);
    for (times->count = 0; times->count < order->samples; times->count++)
        times->ns[times->count] = time_launch(run, stream, order->until_done, reply);
    if (stream)
        MUST(cudaStreamDestroy(stream));
}

int launch_worker(bench *run) {
    const view seen = worker_view(run);
    batch times = {0};
    uint32_t *reply;
    MUST(cudaHostAlloc((void **)&reply, sizeof *reply, cudaHostAllocMapped));
    time_launch(run, nullptr, true, reply);
    pin_to_last_core();
    worker_answer(&seen, sizeof seen);
    for (launch_order order; worker_next_order(&order, sizeof order);) {
        time_batch(run, &order, reply, &times);
        worker_answer(&times, sizeof times);
    }
    return CLI_DONE;
}

static void start_sides(const bench *run, row *const *rows, child *sides) {
    for (size_t i = 0; i < MODES; i++) {
        const bool in_lane = modes[i].against;
        if (rows[i] && !sides[in_lane].pid)
            sides[in_lane] =
                worker_start(&(worker_setup){"launch", modes[i].name, run->device,
                                             .run_options = in_lane ? usual_lane(run) : nullptr});
    }
    for (size_t in_lane = 0; in_lane < SIDES; in_lane++) {
        view seen;
        if (!sides[in_lane].pid)
            continue;
        child_receive(&sides[in_lane], &seen, sizeof seen);
        if (in_lane)
            expect_lane(run, &sides[in_lane], seen);
    }
}

static void take_turns(row *const *rows, child *sides, size_t samples) {
    for (size_t i = 0; i < MODES; i++) {
        child *side = &sides[modes[i].against != nullptr];
        launch_order order = modes[i].order;
        order.samples = samples;
        if (!rows[i])
            continue;
        child_send(side, &order, sizeof order);
        receive_batch(side, rows[i]);
    }
}

static void play_round(const bench *run, row *const *rows, size_t samples) {
    child sides[SIDES] = {0};
    start_sides(run, rows, sides);
    for (size_t taken = 0; taken < samples; taken += TURN_SAMPLES)
        take_turns(rows, sides, sml_earlier(TURN_SAMPLES, samples - taken));
    children_end(sides, SIDES);
}

void run_launch_run(bench *run, const scenario *self) {
    turns chosen = {0};
    row *rows[MODES];
    for (size_t i = 0; i < MODES; i++)
        rows[i] = turns_add(&chosen, run, self->name, modes[i].name, modes[i].against, SAMPLES);
    for (size_t round = 0; chosen.modes && round < ROUNDS; round++) {
        const row *first = chosen.rows[0];
        bench_progress(self->name, "", round, ROUNDS);
        play_round(run, rows, (first->capacity - first->count) / (ROUNDS - round));
    }
    for (size_t i = 0; i < chosen.modes; i++)
        chosen.rows[i]->figures[FIGURE_added_us] = row_added_us(&run->results, chosen.rows[i]);
}
