/* Whether all lanes run at once: a kernel fills each, and stays until the others have started. */
#include "steps.h"

constexpr uint64_t PATIENCE_NS = 100 * SML_MS;
/* A meeting also fails if this thread loses its core, or a first launch waits for the device. */
enum { ATTEMPTS = 3 };

/* Work behind the kernel blocks its queue, as a program's next launch would, so that lanes which
 * share a queue cannot meet. */
static int follow(smlane_lane *lane) {
    const smlane_work work = check_work(lane, nullptr);
    smlane_mark *mark;
    CLI_TRY(cli_report(smlane_mark_create(&work, &mark)));
    smlane_mark_destroy(mark);
    return CLI_DONE;
}

static int hold_meeting(const check_rig *rig, unsigned blocks_per_sm, check_result *result) {
    uint32_t *arrived = &rig->device->arrived;
    uint32_t expected = 0, patience_ns = PATIENCE_NS;
    for (size_t i = 0; i < rig->lane_count; i++)
        expected += result->lanes[i].granted * blocks_per_sm;
    CLI_TRY(CHECK_CU(MemsetD8Async, (CUdeviceptr)arrived, 0, sizeof *arrived,
                     smlane_stream(rig->lanes[0])));
    CLI_TRY(check_drain(rig));
    for (size_t i = 0; i < rig->lane_count; i++) {
        uint32_t *late = &rig->host->lanes[i].late;
        *late = 0;
        CLI_TRY(check_launch(&rig->meet, smlane_stream(rig->lanes[i]),
                             result->lanes[i].granted * blocks_per_sm, CHECK_MEET_THREADS,
                             (void *[]){&arrived, &expected, &patience_ns, &late}));
        CLI_TRY(follow(rig->lanes[i]));
    }
    CLI_TRY(check_drain(rig));
    for (size_t i = 0; i < rig->lane_count; i++)
        result->lanes[i].late = rig->host->lanes[i].late;
    return CLI_DONE;
}

static const char *cure(const check_result *result) {
    if (!result->queues_apart)
        return "Keep their work queues apart.";
    if (result->shared.count)
        return "Keep their SMs apart.";
    return "Run without a profiler or debugger that serialises kernels, and without other MPS "
           "clients.";
}

static void report_late(check_result *result) {
    const check_lane *first = result->lanes;
    while (!first->late)
        first++;
    check_fail(result, "concurrency", cure(result),
               "the lanes do not run at the same time: %zu of %zu, such as `%s`, could not fill "
               "their SMs until others had finished",
               check_late_lanes(result), result->lane_count, first->name);
}

int check_meeting(const check_rig *rig, check_result *result) {
    int blocks_per_sm = 0;
    CLI_TRY(CHECK_CU(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks_per_sm, rig->meet.function,
                     CHECK_MEET_THREADS, 0));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        CLI_TRY(hold_meeting(rig, (unsigned)blocks_per_sm, result));
        if (!check_late_lanes(result))
            break;
    }
    result->met = true;
    if (check_late_lanes(result))
        report_late(result);
    return CLI_DONE;
}
