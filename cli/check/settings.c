/* What defeats a layout, and shows before any kernel runs. */
#include <stdlib.h>

#include "layout.h"
#include "run/launch.h"
#include "steps.h"

#define BLOCKING "CUDA_LAUNCH_BLOCKING"
#define PERCENTAGE "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"
#define PER_CONTEXT "CUDA_MPS_ENABLE_PER_CTX_DEVICE_MULTIPROCESSOR_PARTITIONING"
#define PARTITION "CUDA_MPS_SM_PARTITION"
enum { HOPPER = 9 };

static bool is_on(const char *name) {
    const char *value = launch_get(name);
    return value && strtol(value, nullptr, 10) != 0;
}

void check_environment(check_result *result) {
    const char *percentage = launch_get(PERCENTAGE);
    if (is_on(BLOCKING))
        check_fail(result, "launch-blocking", "Unset " BLOCKING ".",
                   BLOCKING " makes each launch wait for its kernel, so lanes take turns");
    if (percentage && strtod(percentage, nullptr) < 100)
        check_fail(result, "mps-percentage", "Unset " PERCENTAGE ", or set it to 100.",
                   PERCENTAGE " is below 100, so under MPS a lane's kernels may use all the "
                              "process's SMs");
    if (is_on(PER_CONTEXT))
        check_fail(result, "mps-per-context", "Unset " PER_CONTEXT ".",
                   PER_CONTEXT " lets each context take an MPS thread percentage, which overrides "
                               "a lane's SMs");
    if (launch_get(PARTITION))
        check_note(result, "mps-partition",
                   PARTITION " is set: under MPS, lanes can divide only that partition.");
}

static void read_plan(check_result *result, const smlane_plan *plan) {
    result->planned = true;
    result->lane_count = smlane_plan_count(plan);
    for (size_t i = 0; i < result->lane_count; i++) {
        const smlane_grant *grant = smlane_plan_lane(plan, i);
        (void)snprintf(result->lanes[i].name, sizeof result->lanes[i].name, "%s", grant->name);
        result->lanes[i].granted = grant->sms;
    }
    result->queues_apart = smlane_plan_queues_apart(plan);
    if (!result->queues_apart)
        check_fail(result, "connections", cli_queue_cure(&result->device, plan),
                   "the lanes have %u streams and " SML_CONNECTIONS_VARIABLE
                   " allows %u, so a busy lane can hold up another",
                   cli_count_streams(plan), result->device.connections);
}

int check_plan(check_result *result) {
    smlane_plan *plan;
    CLI_TRY(cli_report(smlane_plan_create(&result->device, result->layout, &plan)));
    read_plan(result, plan);
    smlane_plan_destroy(plan);
    if (result->device.major == HOPPER)
        check_note(result, "dynamic-parallelism",
                   "Once a module with dynamic parallelism is loaded, all lanes on this card may "
                   "share 2 more SMs,\nand the kernels that it launches may run on every SM.\nThis "
                   "check covers your modules only if --load names them.");
    return CLI_DONE;
}
