#include "setting.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "plan/fit.h"
#include "stop.h"
#include "variables.h"

enum { MOST_LEVELS = 16 };

typedef struct nesting {
    const char *layout;
    size_t lane;
    unsigned sms, cluster; /* as asked for, or 0 */
    bool is_sized;         /* by --sms */
} nesting;

static nesting levels[MOST_LEVELS];
static size_t level_count;
static smlane_spec spec;

/* A copy, since programs change their environment and write over it. Another library's constructor
 * may need it before ours has run. */
const char *setting_text(void) {
    static char *_Atomic copy;
    const char *text = copy ? nullptr : getenv(RUN_LANES_VARIABLE);
    if (text)
        copy = strdup(text);
    if (text && !copy)
        run_must(sml_out_of_memory());
    return copy;
}

[[gnu::constructor]] static void keep_text(void) {
    (void)setting_text();
}

static smlane_status refuse(void) {
    return sml_fail(SMLANE_BAD_LAYOUT,
                    RUN_LANES_VARIABLE " is malformed: leave it to `smlane run`");
}

static smlane_status read_wait(const char *word, const sml_request *lane) {
    sml_setting wait = lane->settings[SML_KEY_WAIT];
    if (*word && !sml_key_read(&sml_keys[SML_KEY_WAIT], sml_span_of(word), &wait.value))
        return refuse();
    if (*word || wait.given)
        spec.wait = (smlane_wait_mode)(SMLANE_WAIT_ADAPTIVE + wait.value);
    if (lane->settings[SML_KEY_POLL_EVERY].given)
        spec.poll_ns = lane->settings[SML_KEY_POLL_EVERY].value;
    return SMLANE_OK;
}

static smlane_status read_lane(const sml_layout *layout, const char *wait, nesting *level) {
    while (level->lane < layout->count && strcmp(layout->lanes[level->lane].name, spec.name) != 0)
        level->lane++;
    const sml_request *lane = layout->lanes + level->lane;
    if (level->lane == layout->count || lane->shared)
        return refuse();
    const sml_setting cluster = lane->settings[SML_KEY_CLUSTER];
    level->sms = lane->sms;
    level->cluster = cluster.given ? (unsigned)cluster.value : 0;
    level->is_sized = layout->count == 1 && strcmp(spec.name, RUN_SIZED_LANE) == 0;
    return read_wait(wait, lane);
}

static smlane_status read_level(char *text, nesting *level) {
    sml_layout *layout;
    spec.name = strsep(&text, RUN_FIELD_SEPARATOR);
    const char *wait = strsep(&text, RUN_FIELD_SEPARATOR);
    if (!text)
        return refuse();
    SML_TRY(sml_layout_parse(text, &layout));
    *level = (nesting){.layout = text};
    const smlane_status status = read_lane(layout, wait, level);
    free(layout);
    return status;
}

smlane_status setting_parse(const char *text) {
    static char *fields; /* the levels point into it */
    free(fields);
    if (!(fields = strdup(text)))
        return sml_out_of_memory();
    spec = (smlane_spec){.size = sizeof spec, .priority = SMLANE_PRIORITY_LOW};
    level_count = 0;
    for (char *left = fields; left; level_count++) {
        if (level_count == MOST_LEVELS)
            return sml_fail(SMLANE_BAD_LAYOUT, "runs nest %d deep at most", MOST_LEVELS);
        SML_TRY(read_level(strsep(&left, RUN_LEVEL_SEPARATOR), &levels[level_count]));
    }
    return SMLANE_OK;
}

size_t setting_level_count(void) {
    return level_count;
}

/* In the words of the options, as the user typed no layout. */
static smlane_status refuse_size(const nesting *level, const smlane_device *device,
                                 const char *room) {
    const char *size = strchr(level->layout, '=') + 1;
    if (level->cluster > sml_largest_cluster(device))
        return sml_fail(SMLANE_BAD_LAYOUT, "`--cluster %u` does not fit %s: ask for %u at most",
                        level->cluster, room, sml_largest_cluster(device));
    return sml_fail(SMLANE_BAD_LAYOUT, "`--sms %.*s` does not fit %s: ask for %d to %u SMs",
                    (int)strcspn(size, ":"), size, room, SML_PAIR, device->sms);
}

smlane_status setting_plan(size_t level, const smlane_device *device, smlane_plan **plan,
                           const smlane_grant **grant) {
    const char *room = level ? "the lane that it runs inside" : "the GPU";
    const smlane_status status = smlane_plan_create(device, levels[level].layout, plan);
    if (status == SMLANE_BAD_LAYOUT && levels[level].is_sized)
        return refuse_size(&levels[level], device, room);
    if (status)
        return sml_fail(status, "its lane does not fit %s: %s", room, smlane_last_error());
    *grant = &(*plan)->lanes[levels[level].lane];
    return SMLANE_OK;
}

unsigned setting_sms(size_t level) {
    return levels[level].sms;
}

const smlane_spec *setting_spec(void) {
    return &spec;
}
