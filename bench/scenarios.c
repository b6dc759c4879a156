#include "scenarios.h"

#include "kernels.h"
#include "latency.h"

#define ALONE {"alone", SEAT_STREAMS, BY_SYNCHRONIZE, .alone = true}
#define LANES {"lanes", SEAT_LANES, BY_LANE_WAIT, .against = "green"}
#define JOB(name, way, io, ...) {name, SEAT_LANES, way, io, .against = "green", __VA_ARGS__}

static const latency_mode all_ways[] = {
    ALONE,
    {"streams", SEAT_STREAMS, BY_SYNCHRONIZE, .slow = true},
    {"priority", SEAT_PRIORITY, BY_SYNCHRONIZE, .against = "streams"},
    {"green", SEAT_GREEN, BY_SYNCHRONIZE, .against = "priority", .headline = true},
    {"green-flag", SEAT_GREEN, BY_FLAG, .against = "green"},
    LANES,
    JOB("lanes-armed", BY_ARMED_JOB, SMLANE_IO_MESSAGES, .headline = true),
    JOB("lanes-armed-io-host", BY_ARMED_JOB, SMLANE_IO_HOST),
    JOB("lanes-armed-io-lane", BY_ARMED_JOB, SMLANE_IO_LANE),
    JOB("lanes-resident", BY_RESIDENT_JOB, SMLANE_IO_MESSAGES),
    JOB("lanes-resident-io-host", BY_RESIDENT_JOB, SMLANE_IO_HOST),
    {0}};

static const latency_mode by_events[] = {
    {"streams", SEAT_STREAMS, BY_EVENTS, .slow = true},
    {"priority", SEAT_PRIORITY, BY_EVENTS, .against = "streams"},
    {"green", SEAT_GREEN, BY_EVENTS, .against = "priority"},
    {"lanes", SEAT_LANES, BY_EVENTS, .against = "priority"},
    {0}};

static const latency_mode many_streams[] = {
    ALONE,
    {"priority", SEAT_PRIORITY, BY_SYNCHRONIZE, .slow = true},
    {"green", SEAT_GREEN, BY_SYNCHRONIZE, .slow = true},
    {"green-balanced", SEAT_GREEN_BALANCED, BY_SYNCHRONIZE, .against = "green"},
    LANES,
    JOB("lanes-armed", BY_ARMED_JOB, SMLANE_IO_MESSAGES),
    {0}};

#define STALLED_GREEN {"green", SEAT_GREEN, BY_SYNCHRONIZE, .slow = true}
#define TUNED_GREEN                                                                                \
    {"green-tuned", SEAT_GREEN, BY_SYNCHRONIZE, .variant = TUNED, .against = "green"}
#define LANES_BESIDE_TUNED {"lanes", SEAT_LANES, BY_LANE_WAIT, .against = "green-tuned"}
#define LANES_WITH(name, how) {name, SEAT_LANES, BY_LANE_WAIT, .variant = (how), .against = "lanes"}

static const latency_mode stalls[] = {ALONE, STALLED_GREEN, TUNED_GREEN, LANES_BESIDE_TUNED, {0}};
static const latency_mode transfers[] = {
    ALONE, STALLED_GREEN, TUNED_GREEN, LANES_BESIDE_TUNED, LANES_WITH("lanes-pageable", PAGEABLE),
    {0}};

#define GREEN {"green", SEAT_GREEN, .way = BY_SYNCHRONIZE}
#define TUNED_LANES {"tuned", SEAT_TUNED, BY_LANE_WAIT, .against = "green"}

static const latency_mode tunings[] = {ALONE, GREEN, TUNED_LANES, {0}};
static const latency_mode graphs[] = {ALONE,
                                      GREEN,
                                      LANES,
                                      LANES_WITH("lanes-domain", OWN_SYNC_DOMAIN),
                                      LANES_WITH("lanes-l2", KEPT_IN_L2),
                                      TUNED_LANES,
                                      {0}};

static const latency_mode overlaps[] = {
    {"alone", SEAT_STREAMS, BY_SYNCHRONIZE, .variant = ONLY_PRODUCTS},
    {"alone-copy", SEAT_STREAMS, BY_SYNCHRONIZE, .variant = ONLY_COPY},
    {"serial", SEAT_STREAMS, BY_SYNCHRONIZE, .variant = SERIAL},
    {"streams", SEAT_STREAMS, BY_SYNCHRONIZE, .against = "serial"},
    {"priority", SEAT_PRIORITY, BY_SYNCHRONIZE, .against = "streams"},
    {"priority-tuned", SEAT_PRIORITY, BY_SYNCHRONIZE, .variant = TUNED, .against = "priority"},
    {"green", SEAT_GREEN, BY_SYNCHRONIZE, .against = "priority"},
    {"green-tuned", SEAT_GREEN, BY_SYNCHRONIZE, .variant = TUNED, .against = "priority-tuned"},
    LANES,
    {"lanes-tuned", SEAT_LANES, BY_LANE_WAIT, .variant = TUNED, .against = "green-tuned"},
    {0}};

#define SHORT_GAPS .shortest_gap_ns = 100 * SML_US, .longest_gap_ns = 300 * SML_US
#define OFTEN(kind, modes) (&(const latency_setup){&reply_task, &(kind), modes, SHORT_GAPS})
/* Lanes and green contexts get the same SMs, so that only what crosses them differs. */
#define ISOLATION(task, kind, modes)                                                               \
    (&(const latency_setup){&(task), &(kind), modes, SHORT_GAPS, .critical_sms = 8,                \
                            .patience_ns = 50 * SML_MS})
#define WAITING(...) waiting_run, (&(const waiting_setup){__VA_ARGS__})

const scenario scenarios[] = {
    /* First, since a process has one set of balanced queues and the baseline must get it. */
    {"queues", "a tiny kernel beside 64 busy streams", latency_run,
     OFTEN(many_streams_neighbour, many_streams)},
    {"latency-sqrt", "a tiny kernel beside 4M threads in a sqrtf loop", latency_run,
     OFTEN(sqrt_neighbour, all_ways)},
    {"latency-gemm", "the same beside cuBLAS bf16 products", latency_run,
     OFTEN(gemm_neighbour, all_ways)},
    {"latency-hbm", "the same beside a copy that saturates memory", latency_run,
     OFTEN(copy_neighbour, all_ways)},
    {"latency-100hz", "latency-sqrt with 10 ms of sleep between requests (5 minutes)", latency_run,
     &(const latency_setup){&reply_task, &sqrt_neighbour, all_ways, 5 * SML_MS, 15 * SML_MS,
                            .sleeps = true}},
    {"latency-events", "latency-sqrt, timed on the GPU between two events", latency_run,
     OFTEN(sqrt_neighbour, by_events)},

    {"wait-20us", "each way to wait, for a kernel of 20 us",
     WAITING(20 * SML_US, 20 * SML_US, 10000, 10000)},
    {"wait-1ms", "the same for 1 ms", WAITING(SML_MS, SML_MS, 1000, 333)},
    {"wait-10ms", "the same for 10 ms", WAITING(10 * SML_MS, 10 * SML_MS, 300, 100)},
    {"wait-mixed", "the same for random lengths from 20 us to 20 ms",
     WAITING(20 * SML_US, 20 * SML_MS, 1000, 333)},

    {"upload", "a 256 KiB upload beside back-to-back uploads", latency_run,
     ISOLATION(upload_task, upload_neighbour, transfers)},
    {"download", "a 256 KiB download beside back-to-back downloads", latency_run,
     ISOLATION(download_task, download_neighbour, transfers)},
    {"alloc", "a tiny kernel beside a neighbour that allocates and frees", latency_run,
     ISOLATION(reply_task, alloc_neighbour, stalls)},
    {"first-launch", "a tiny kernel beside kernels that were never launched before", latency_run,
     ISOLATION(reply_task, fresh_neighbour, stalls)},
    {"memory", "a graph of 20 tiny kernels beside a copy that saturates memory", latency_run,
     ISOLATION(chain_task, copy_neighbour, graphs)},
    {"tune", "a sum over 8 MiB beside a triad that saturates memory", latency_run,
     &(const latency_setup){&sum_task, &triad_neighbour, tunings, 300 * SML_US, 900 * SML_US,
                            .critical_sms = 8}},
    {"overlap", "a 16-block copy and cuBLAS products, until both are done", latency_run,
     &(const latency_setup){&overlap_task, nullptr, overlaps, 4 * SML_MS, 6 * SML_MS,
                            .critical_sms = COLLECTIVE_BLOCKS, .samples = 200}},

    {"hold-up", "device-wide calls beside eight jobs that fire all the time", hold_up_run, nullptr},
    {"occupancy", "occupancy queries and a checked launch, beside the driver's own", occupancy_run,
     nullptr},
    {"resize", "changing two busy lanes between sizes that they have had before", resize_run,
     nullptr},
    {"open", "opening three lanes in a process that has started CUDA", open_run, nullptr},
    {"calls", "every call, with 2 and 64 lanes, and 1 and 1,000 kernels", calls_run, nullptr},

    {"run-launch", "the host's time for a launch, with and without `smlane run`", run_launch_run,
     nullptr},
    {"run-start", "a program's start, with and without `smlane run`", run_start_run, nullptr},
    {"run-pair", "a tiny kernel beside another process that fills the GPU", run_pair_run, nullptr},
    {0}};
