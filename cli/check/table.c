/* How much each kind of neighbour slows each lane. A lane's neighbour is the largest other lane, so
 * two rounds cover a kind, and 15 rounds cover any layout. */
#include "load.h"
#include "requests.h"
#include "steps.h"

constexpr uint64_t ROUND_NS = 250 * SML_MS;

static const check_lane *largest_other(const check_result *result, const check_lane *lane) {
    const check_lane *largest = nullptr;
    for (size_t i = 0; i < result->lane_count; i++) {
        const check_lane *other = &result->lanes[i];
        if (other != lane && (!largest || other->granted > largest->granted))
            largest = other;
    }
    return largest;
}

static int time_alone(check_rig *rig, check_result *result, check_request request) {
    check_cell *cells[SMLANE_MAX_LANES] = {0};
    for (size_t i = 0; i < result->lane_count; i++)
        cells[i] = &result->lanes[i].alone[request];
    CLI_TRY(check_time_requests(rig, request, 0, cells)); /* warms each lane up */
    CLI_TRY(check_time_requests(rig, request, ROUND_NS, cells));
    return check_drain(rig);
}

/* Times the lanes whose neighbour is `busy`, or all of them if that is NULL. */
static int time_beside(check_rig *rig, check_result *result, check_kind kind,
                       const check_lane *busy) {
    check_cell *cells[SMLANE_MAX_LANES] = {0};
    bool any = false;
    for (size_t i = 0; i < result->lane_count; i++)
        if (!busy || result->lanes[i].neighbour == busy) {
            cells[i] = &result->lanes[i].beside[kind];
            any = true;
        }
    if (!any)
        return CLI_DONE;
    check_load load = {.rig = rig,
                       .kind = kind,
                       .lane = busy ? rig->lanes[busy - result->lanes] : smlane_whole(rig->gpu)};
    CLI_TRY(check_load_start(&load));
    const int timed = check_time_requests(rig, check_neighbours[kind].request, ROUND_NS, cells);
    CLI_TRY(check_load_stop(&load));
    return timed ? timed : check_drain(rig);
}

static int time_kind(check_rig *rig, check_result *result, check_kind kind) {
    if (kind == CHECK_OUTSIDE)
        return time_beside(rig, result, kind, nullptr);
    for (size_t i = 0; i < result->lane_count; i++)
        CLI_TRY(time_beside(rig, result, kind, &result->lanes[i]));
    return CLI_DONE;
}

/* An error costs only its own column, as long as the lanes still finish their work. */
static int time_kinds(check_rig *rig, check_result *result) {
    int status = CLI_DONE;
    for (check_kind kind = 0; kind < CHECK_KINDS; kind++)
        if (time_kind(rig, result, kind) != CLI_DONE) {
            status = cli_fail(CLI_FAILED, "that was beside the neighbour `%s`",
                              check_neighbours[kind].name);
            CLI_TRY(check_drain(rig));
        }
    return status;
}

static void report_starved(check_result *result) {
    const char *cure = result->queues_apart && !result->shared.count
                           ? "Check again while no other process uses the GPU."
                           : "Keep the lanes' SMs and work queues apart.";
    for (size_t i = 0; i < result->lane_count; i++)
        for (check_kind kind = 0; kind < CHECK_KINDS; kind++)
            if (result->lanes[i].beside[kind].starved && !check_neighbours[kind].may_starve) {
                check_fail(result, "starved", cure,
                           "lane `%s` gave no reply in %d ms beside the neighbour `%s`",
                           result->lanes[i].name, (int)(CHECK_STARVED_NS / SML_MS),
                           check_neighbours[kind].name);
                return;
            }
}

int check_table(check_rig *rig, check_result *result) {
    for (size_t i = 0; i < result->lane_count; i++)
        result->lanes[i].neighbour = largest_other(result, &result->lanes[i]);
    for (check_request request = 0; request < CHECK_REQUESTS; request++)
        CLI_TRY(time_alone(rig, result, request));
    result->timed = true; /* from here on, a part of the table is worth showing */
    const int status = time_kinds(rig, result);
    report_starved(result);
    return status;
}
