/* A result for programs. Every field is always there, and null where it was not measured. */
#include "result.h"

#define FORMAT "smlane-check"
enum { FORMAT_VERSION = 1 };

static json_t *if_known(bool known, json_t *value) {
    if (known)
        return value;
    json_decref(value);
    return json_null();
}

static json_t *ids_json(const check_sms *sms) {
    json_t *ids = json_array();
    for (unsigned id = 0; id < CLI_MOST_SMS; id++)
        if (sms->has[id])
            json_array_append_new(ids, json_integer(id));
    return ids;
}

static json_t *microseconds(const check_cell *cell, uint64_t ns) {
    return if_known(cell->samples && !cell->starved, json_real((double)ns / SML_US));
}

static json_t *cell_json(const check_cell *cell) {
    if (!cell->samples && !cell->starved)
        return json_null();
    return json_pack("{si sb so so}", "samples", (int)cell->samples, "starved", cell->starved,
                     "p50_us", microseconds(cell, cell->p50_ns), "p99_us",
                     microseconds(cell, cell->p99_ns));
}

static json_t *beside_json(const check_lane *lane, check_kind kind) {
    json_t *cell = cell_json(&lane->beside[kind]);
    double p50 = 0, p99 = 0;
    const bool known = check_slowdown(lane, kind, &p50, &p99);
    if (json_is_object(cell)) {
        json_object_set_new(cell, "p50_slowdown", if_known(known, json_real(p50)));
        json_object_set_new(cell, "p99_slowdown", if_known(known, json_real(p99)));
    }
    return cell;
}

static json_t *lane_json(const check_result *result, const check_lane *lane) {
    json_t *alone = json_object(), *beside = json_object();
    for (check_request request = 0; request < CHECK_REQUESTS; request++)
        json_object_set_new(alone, check_request_names[request], cell_json(&lane->alone[request]));
    for (check_kind kind = 0; kind < CHECK_KINDS; kind++)
        json_object_set_new(beside, check_neighbours[kind].name, beside_json(lane, kind));
    return json_pack("{ss si so so ss? so so}", "name", lane->name, "sms", (int)lane->granted,
                     "sm_ids", if_known(result->probed, ids_json(&lane->reached)), "late",
                     if_known(result->met, json_boolean(lane->late)), "neighbour",
                     lane->neighbour ? lane->neighbour->name : nullptr, "alone", alone, "beside",
                     beside);
}

static json_t *lanes_json(const check_result *result) {
    json_t *lanes = json_array();
    for (size_t i = 0; i < result->lane_count; i++)
        json_array_append_new(lanes, lane_json(result, &result->lanes[i]));
    return lanes;
}

static json_t *neighbours_json(void) {
    json_t *kinds = json_array();
    for (check_kind kind = 0; kind < CHECK_KINDS; kind++)
        json_array_append_new(kinds, json_pack("{ss ss ss?}", "name", check_neighbours[kind].name,
                                               "request",
                                               check_request_names[check_neighbours[kind].request],
                                               "why_shared", check_why_shared(kind)));
    return kinds;
}

static json_t *finding_json(const check_finding *finding) {
    if (!finding->cure[0])
        return json_pack("{ss ss}", "id", finding->id, "text", finding->cause);
    return json_pack("{ss ss ss}", "id", finding->id, "cause", finding->cause, "cure",
                     finding->cure);
}

static json_t *findings_json(const check_findings *findings) {
    json_t *list = json_array();
    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(list, finding_json(&findings->list[i]));
    return list;
}

json_t *check_json(const check_result *result) {
    const smlane_device *device = &result->device;
    const struct {
        const char *key;
        bool known;
        json_t *value;
    } fields[] = {{"format", true, json_string(FORMAT)},
                  {"format_version", true, json_integer(FORMAT_VERSION)},
                  {"layout", true, json_string(result->layout)},
                  {"passed", true, json_boolean(!result->failures.count)},
                  {"failures", true, findings_json(&result->failures)},
                  {"notes", true, findings_json(&result->notes)},
                  {"seconds", true, json_real((double)result->took_ns / 1e9)},
                  {"device", result->planned, json_string(device->name)},
                  {"driver", result->planned, json_string(cli_driver_version(device))},
                  {"sms", result->planned, json_integer(device->sms)},
                  {"connections", result->planned, json_integer(device->connections)},
                  {"queues_apart", result->planned, json_boolean(result->queues_apart)},
                  {"disjoint", result->probed, json_boolean(!result->shared.count)},
                  {"shared_sm_ids", result->probed, ids_json(&result->shared)},
                  {"concurrent", result->met, json_boolean(!check_late_lanes(result))},
                  {"neighbours", result->timed, neighbours_json()},
                  {"lanes", result->planned, lanes_json(result)}};
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_object_set_new(object, fields[i].key, if_known(fields[i].known, fields[i].value));
    return object;
}
