/* All that a check finds. The steps fill it, and the renderers only read it. */
#ifndef CHECK_RESULT_H
#define CHECK_RESULT_H

#include "base/clock.h"
#include "common.h"

constexpr uint64_t CHECK_STARVED_NS = 100 * SML_MS;

enum { CHECK_MOST_FINDINGS = 16, CHECK_TEXT_BYTES = 1024, CHECK_UPLOAD_BYTES = 256 << 10 };

typedef enum check_request { CHECK_KERNEL, CHECK_UPLOAD, CHECK_REQUESTS } check_request;

typedef enum check_kind {
    CHECK_COMPUTE,
    CHECK_MEMORY,
    CHECK_QUEUES,
    CHECK_COPIES,
    CHECK_ALLOCATION,
    CHECK_GRAPH,
    CHECK_OUTSIDE,
    CHECK_KINDS
} check_kind;

typedef struct check_neighbour {
    const char *name;
    check_request request; /* what is timed beside it */
    bool may_starve;       /* without failing the check */
} check_neighbour;

extern const char *const check_request_names[CHECK_REQUESTS];
extern const check_neighbour check_neighbours[CHECK_KINDS];

/* With no samples, and not starved, it was not measured. */
typedef struct check_cell {
    unsigned samples;
    bool starved;
    uint64_t p50_ns, p99_ns;
} check_cell;

typedef struct check_sms {
    unsigned count;
    bool has[CLI_MOST_SMS];
} check_sms;

typedef struct check_lane {
    char name[SMLANE_MAX_NAME + 1];
    unsigned granted;
    check_sms reached;
    bool late;                          /* it did not start while the others ran */
    const struct check_lane *neighbour; /* NULL if it is the only lane */
    check_cell alone[CHECK_REQUESTS], beside[CHECK_KINDS];
} check_lane;

typedef struct check_finding {
    const char *id;
    char cause[CHECK_TEXT_BYTES];
    char cure[CHECK_TEXT_BYTES]; /* a note has none */
} check_finding;

typedef struct check_findings {
    size_t count;
    check_finding list[CHECK_MOST_FINDINGS];
} check_findings;

typedef struct check_result {
    const char *layout;
    bool planned, probed, met, timed; /* the steps that came to an end */
    smlane_device device;
    bool queues_apart, under_mps, loaded;
    size_t lane_count;
    check_lane lanes[SMLANE_MAX_LANES];
    check_sms shared;
    check_findings failures, notes;
    uint64_t took_ns;
} check_result;

/* Says the cause at once, since a later step may fail or take long. */
[[gnu::format(printf, 4, 5)]] void check_fail(check_result *result, const char *id,
                                              const char *cure, const char *cause, ...);
void check_note(check_result *result, const char *id, const char *text);

void check_sms_add(check_sms *sms, unsigned id);
/* "0-3,8", valid until the next call. */
const char *check_sms_text(const check_sms *sms);

size_t check_late_lanes(const check_result *result);
/* False if the cell, or the one that it is compared with, has no figure. */
bool check_slowdown(const check_lane *lane, check_kind kind, double *p50, double *p99);
/* Why lanes do not isolate this kind, or NULL if they do. */
const char *check_why_shared(check_kind kind);

void check_print_text(const check_result *result);
json_t *check_json(const check_result *result);

#endif
