/* The rules that hold for lanes however they were given. */
#include "plan/layout.h"

#include <string.h>

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

static smlane_status check_spelling(const sml_layout *layout, sml_span name) {
    if (!sml_span_length(name))
        return sml_refuse(layout, nullptr, name.start, "a lane has no name: write NAME=SIZE");
    for (const char *at = name.start; at < name.end; at++)
        if (!strchr(name_characters, *at))
            return sml_refuse(layout, nullptr, at,
                              "`%s` is not a name: use ASCII letters, digits, `_`, `-` and `.`",
                              SML_SHOWN(name));
    if (sml_span_length(name) > SMLANE_MAX_NAME)
        return sml_refuse(layout, nullptr, name.start, "the name `%s` is longer than %d characters",
                          SML_SHOWN(name), SMLANE_MAX_NAME);
    return SMLANE_OK;
}

static smlane_status check_unreserved(const sml_layout *layout, sml_span name) {
    if (sml_span_is(name, SML_REST))
        return sml_refuse(layout, nullptr, name.start,
                          "`%s` is a size, and cannot name a lane: write NAME=rest",
                          SML_SHOWN(name));
    if (sml_key_find(name) != SML_KEY_COUNT)
        return sml_refuse(layout, nullptr, name.start,
                          "`%s` is a key, and cannot name a lane: a key follows its lane after a "
                          "colon, not a comma",
                          SML_SHOWN(name));
    return SMLANE_OK;
}

static smlane_status check_new(const sml_layout *layout, sml_span name) {
    const size_t length = sml_span_length(name);
    for (const sml_request *lane = layout->lanes; lane < layout->lanes + layout->count; lane++)
        if (strlen(lane->name) == length && memcmp(lane->name, name.start, length) == 0)
            return sml_refuse(layout, nullptr, name.start, "two lanes are named `%s`", lane->name);
    return SMLANE_OK;
}

smlane_status sml_layout_add(sml_layout *layout, sml_span name, sml_request **lane) {
    SML_TRY(check_spelling(layout, name));
    SML_TRY(check_unreserved(layout, name));
    SML_TRY(check_new(layout, name));
    if (layout->count == SMLANE_MAX_LANES)
        return sml_refuse(layout, nullptr, name.start,
                          "`%s` is one lane too many: a layout has at most %d", SML_SHOWN(name),
                          SMLANE_MAX_LANES);
    sml_request *added = &layout->lanes[layout->count++];
    memset(added, 0, sizeof *added);
    memcpy(added->name, name.start, sml_span_length(name));
    for (sml_key_id id = 0; id < SML_KEY_COUNT; id++)
        added->settings[id].value = sml_keys[id].usual;
    *lane = added;
    return SMLANE_OK;
}

smlane_status sml_layout_take_rest(const sml_layout *layout, sml_request *lane) {
    for (size_t i = 0; i < layout->count; i++)
        if (layout->lanes[i].rest)
            return sml_refuse(layout, lane, lane->size_place,
                              "`%s` takes the rest already: give one of them a count of SMs or a "
                              "percentage",
                              layout->lanes[i].name);
    lane->rest = true;
    return SMLANE_OK;
}
