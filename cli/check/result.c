#include "result.h"

#include <stdarg.h>

const char *const check_request_names[CHECK_REQUESTS] = {"kernel", "upload"};

const check_neighbour check_neighbours[CHECK_KINDS] = {
    [CHECK_COMPUTE] = {"compute", CHECK_KERNEL, false},
    [CHECK_MEMORY] = {"memory", CHECK_KERNEL, true},
    [CHECK_QUEUES] = {"queues", CHECK_KERNEL, false},
    [CHECK_COPIES] = {"copies", CHECK_UPLOAD, false},
    [CHECK_ALLOCATION] = {"allocation", CHECK_KERNEL, false},
    [CHECK_GRAPH] = {"graph", CHECK_KERNEL, true},
    [CHECK_OUTSIDE] = {"outside", CHECK_KERNEL, true}};

/* Each step finds a thing once, so there is room for all. */
static check_finding *add(check_findings *findings, const char *id) {
    findings->count += findings->count < CHECK_MOST_FINDINGS;
    check_finding *finding = &findings->list[findings->count - 1];
    finding->id = id;
    return finding;
}

void check_fail(check_result *result, const char *id, const char *cure, const char *cause, ...) {
    check_finding *failure = add(&result->failures, id);
    va_list arguments;
    va_start(arguments, cause);
    (void)vsnprintf(failure->cause, sizeof failure->cause, cause, arguments);
    va_end(arguments);
    (void)snprintf(failure->cure, sizeof failure->cure, "%s", cure);
    cli_say("check failed: %s", failure->cause);
}

void check_note(check_result *result, const char *id, const char *text) {
    (void)snprintf(add(&result->notes, id)->cause, CHECK_TEXT_BYTES, "%s", text);
}

void check_sms_add(check_sms *sms, unsigned id) {
    sms->count += !sms->has[id];
    sms->has[id] = true;
}

const char *check_sms_text(const check_sms *sms) {
    static char text[CLI_MOST_SMS * sizeof "1023,"];
    char *end = text;
    *end = '\0';
    for (unsigned id = 0; id < CLI_MOST_SMS; id++) {
        if (!sms->has[id])
            continue;
        if (id == 0 || !sms->has[id - 1])
            end += sprintf(end, "%s%u", end == text ? "" : ",", id);
        else if (id + 1 == CLI_MOST_SMS || !sms->has[id + 1])
            end += sprintf(end, "-%u", id);
    }
    return text;
}

size_t check_late_lanes(const check_result *result) {
    size_t late = 0;
    for (size_t i = 0; i < result->lane_count; i++)
        late += result->lanes[i].late;
    return late;
}

bool check_slowdown(const check_lane *lane, check_kind kind, double *p50, double *p99) {
    const check_cell *beside = &lane->beside[kind];
    const check_cell *alone = &lane->alone[check_neighbours[kind].request];
    if (!beside->samples || beside->starved || !alone->samples)
        return false;
    *p50 = (double)beside->p50_ns / (double)alone->p50_ns;
    *p99 = (double)beside->p99_ns / (double)alone->p99_ns;
    return true;
}

const char *check_why_shared(check_kind kind) {
    switch (kind) {
    case CHECK_MEMORY:
        return "all lanes share the memory's bandwidth and the L2 cache";
    case CHECK_COPIES:
        return "all lanes share the bus, so smlane_copy() is slowed but not starved";
    case CHECK_OUTSIDE:
        return "work outside any lane runs on every lane's SMs: give it a lane";
    default:
        return nullptr;
    }
}
