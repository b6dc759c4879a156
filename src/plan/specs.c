/* Layouts without text: specs are held to the same rules, and can be written as text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/sized.h"
#include "plan/layout.h"

static smlane_status read_percent(const sml_layout *layout, sml_request *lane, double percent) {
    /* Up to the next billionth, so that 100.0 / 3 of 132 SMs is 44, but not for the mere error in
     * a double such as 0.1. NaN fails the test as it is written. */
    const double billionths = percent * (double)SML_BILLION + 0.999;
    if (!(billionths >= 1 && percent <= 100))
        return sml_refuse(layout, lane, nullptr, "`percent` must be above 0, up to 100");
    lane->percent = (uint64_t)billionths;
    return SMLANE_OK;
}

static smlane_status read_size(const sml_layout *layout, sml_request *lane, const smlane_spec *spec,
                               bool sized) {
    const int sizes = (spec->sms != 0) + (spec->percent != 0) + spec->rest + spec->shared;
    if (!sized && sizes)
        return sml_refuse(
            layout, lane, nullptr,
            "an adopted lane keeps its size: leave `sms`, `percent`, `rest` and `shared` unset");
    if (sized && sizes != 1)
        return sml_refuse(layout, lane, nullptr,
                          "set exactly one of `sms`, `percent`, `rest` and `shared`");
    if (spec->rest)
        return sml_layout_take_rest(layout, lane);
    if (spec->percent != 0)
        return read_percent(layout, lane, spec->percent);
    lane->sms = spec->sms;
    lane->shared = spec->shared;
    return SMLANE_OK;
}

static smlane_status refuse_setting(const sml_layout *layout, const sml_request *lane,
                                    const sml_key *key) {
    sml_writer help = SML_WRITER(160);
    sml_key_explain(&help, key);
    return sml_refuse(layout, lane, nullptr, "a value is out of range: %s", help.text);
}

static smlane_status read_settings(const sml_layout *layout, sml_request *lane,
                                   const smlane_spec *spec) {
    const uint64_t values[SML_KEY_COUNT] = {
        [SML_KEY_PRIORITY] = (uint64_t)((int64_t)spec->priority - SMLANE_PRIORITY_LOW),
        [SML_KEY_CLUSTER] = spec->cluster,
        [SML_KEY_STREAMS] = spec->streams,
        [SML_KEY_WAIT] = spec->wait ? (uint64_t)spec->wait - SMLANE_WAIT_ADAPTIVE : 0,
        [SML_KEY_FLOOR] = spec->floor,
        [SML_KEY_BORROW] = spec->borrows,
        [SML_KEY_PERIOD] = spec->period_ns,
        [SML_KEY_POLL_EVERY] = spec->poll_ns,
        [SML_KEY_DEADLINE] = spec->deadline_ns,
        [SML_KEY_MEMORY_CAP] = spec->memory_cap,
    };
    if (spec->floor && !spec->lends)
        return sml_refuse(layout, lane, nullptr,
                          "`floor` is for a lane that lends: set `lends` too");
    for (sml_key_id id = 0; id < SML_KEY_COUNT; id++) {
        const bool given = id == SML_KEY_FLOOR ? spec->lends : values[id] != sml_keys[id].usual;
        if (given && !sml_key_allows(&sml_keys[id], values[id]))
            return refuse_setting(layout, lane, &sml_keys[id]);
        lane->settings[id] = (sml_setting){given, values[id], nullptr};
    }
    return SMLANE_OK;
}

static smlane_status add_spec(sml_layout *layout, const smlane_spec *spec, bool sized) {
    if (!spec->name || !*spec->name)
        return sml_refuse(layout, nullptr, nullptr, "specs[%zu] has no name", layout->count);
    const sml_span name = {spec->name, spec->name + strnlen(spec->name, SMLANE_MAX_NAME + 1)};
    sml_request *lane;
    SML_TRY(sml_layout_add(layout, name, &lane));
    SML_TRY(read_size(layout, lane, spec, sized));
    return read_settings(layout, lane, spec);
}

static smlane_status add_specs(sml_layout *layout, const smlane_spec *specs, size_t count,
                               bool sized) {
    for (size_t i = 0; i < count; i++) {
        /* The caller's structs may be longer or shorter than ours. */
        const char *theirs = (const char *)specs + i * specs->size;
        if (memcmp(theirs, &specs->size, sizeof specs->size) != 0)
            return sml_fail(SMLANE_BAD_ARGUMENT,
                            "specs[%zu] and specs[0] differ in size: make each with SMLANE_SPEC()",
                            i);
        smlane_spec spec;
        SML_TRY(sml_sized_read(&spec, sizeof spec, theirs, "SMLANE_SPEC"));
        SML_TRY(add_spec(layout, &spec, sized));
    }
    return SMLANE_OK;
}

smlane_status sml_layout_of_specs(const smlane_spec *specs, size_t count, bool sized,
                                  sml_layout **layout) {
    if (count == 0 || count > SMLANE_MAX_LANES)
        return sml_fail(SMLANE_BAD_LAYOUT, "a layout has 1 to %d lanes, not %zu", SMLANE_MAX_LANES,
                        count);
    sml_layout *made = calloc(1, sizeof *made);
    if (!made)
        return sml_out_of_memory();
    const smlane_status status = add_specs(made, specs, count, sized);
    if (status == SMLANE_OK)
        *layout = made;
    else
        free(made);
    return status;
}

static void write_percent(sml_writer *out, uint64_t percent) {
    sml_write(out, "%" PRIu64 "%s", percent / SML_BILLION, percent % SML_BILLION ? "." : "");
    for (uint64_t left = percent % SML_BILLION; left; left = left * 10 % SML_BILLION)
        sml_write(out, "%" PRIu64, left * 10 / SML_BILLION);
    sml_write(out, "%%");
}

static void write_lane(sml_writer *out, const sml_request *lane) {
    sml_write(out, "%s%s=", out->length ? "," : "", lane->name);
    if (lane->rest)
        sml_write(out, SML_REST);
    else if (lane->shared)
        sml_write(out, SML_SHARED);
    else if (lane->percent)
        write_percent(out, lane->percent);
    else
        sml_write(out, "%u", lane->sms);
    for (sml_key_id id = 0; id < SML_KEY_COUNT; id++)
        if (lane->settings[id].given) {
            sml_write(out, ":%s=", sml_keys[id].name);
            sml_key_write(out, &sml_keys[id], lane->settings[id].value);
        }
}

smlane_status smlane_compose(const smlane_spec *specs, size_t count,
                             char text[SMLANE_MAX_LAYOUT + 1]) {
    SML_NEED(specs);
    SML_NEED(text);
    sml_layout *layout;
    SML_TRY(sml_layout_of_specs(specs, count, true, &layout));
    sml_writer out = SML_WRITER(SMLANE_MAX_LAYOUT + 1);
    for (size_t i = 0; i < layout->count; i++)
        write_lane(&out, &layout->lanes[i]);
    free(layout);
    if (out.length > SMLANE_MAX_LAYOUT)
        return sml_fail(SMLANE_BAD_LAYOUT,
                        "the layout comes to %zu bytes, over the limit of %d: shorten its names",
                        out.length, SMLANE_MAX_LAYOUT);
    memcpy(text, out.text, out.length + 1);
    return SMLANE_OK;
}
