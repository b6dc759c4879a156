/* Each lane's real SMs, against its grant and against the other lanes'. */
#include "steps.h"

static int probe(smlane_lane *lane, check_sms *reached) {
    unsigned ids[CLI_MOST_SMS];
    size_t count;
    CLI_TRY(cli_report(smlane_probe(lane, ids, CLI_MOST_SMS, &count, CHECK_TIMEOUT_NS)));
    for (size_t i = 0; i < count && i < CLI_MOST_SMS; i++)
        if (ids[i] < CLI_MOST_SMS)
            check_sms_add(reached, ids[i]);
    return CLI_DONE;
}

static const char *cure(const check_result *result) {
    if (result->loaded)
        return "If the check passes without --load, the file's dynamic parallelism is the cause: "
               "build it without launches from the device, or run it in another process.";
    if (result->under_mps)
        return "Set the MPS daemon's and server's active thread percentage to 100, or leave MPS.";
    return "Run without any tool or preloaded library that loads device code or places kernels.";
}

static void find_shared(check_result *result) {
    const check_lane *first = nullptr, *second = nullptr;
    for (unsigned id = 0; id < CLI_MOST_SMS; id++) {
        const check_lane *owner = nullptr;
        for (const check_lane *lane = result->lanes; lane < result->lanes + result->lane_count;
             lane++) {
            if (!lane->reached.has[id])
                continue;
            if (owner && !first)
                first = owner, second = lane;
            if (owner)
                check_sms_add(&result->shared, id);
            owner = lane;
        }
    }
    if (first)
        check_fail(result, "overlap", cure(result),
                   "lanes overlap, such as `%s` and `%s`: they share SMs %s", first->name,
                   second->name, check_sms_text(&result->shared));
}

static void compare_with_grants(check_result *result) {
    for (size_t i = 0; i < result->lane_count; i++) {
        const check_lane *lane = &result->lanes[i];
        if (lane->reached.count != lane->granted) {
            check_fail(result, "size", cure(result), "lane `%s` was granted %u SMs, and ran on %u",
                       lane->name, lane->granted, lane->reached.count);
            return;
        }
    }
}

int check_placement(const check_rig *rig, check_result *result) {
    for (size_t i = 0; i < rig->lane_count; i++)
        CLI_TRY(probe(rig->lanes[i], &result->lanes[i].reached));
    result->probed = true;
    find_shared(result);
    compare_with_grants(result);
    return CLI_DONE;
}
