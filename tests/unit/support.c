#include "support.h"

static sml_writer description(void) {
    static char text[16384];
    return (sml_writer){text, sizeof text, 0};
}

const char *refusal(const smlane_device *device, const char *layout) {
    smlane_plan *plan = nullptr;
    if (smlane_plan_create(device, layout, &plan) != SMLANE_BAD_LAYOUT)
        fail_msg("`%s` was not refused as a bad layout", layout);
    assert_null(plan);
    return smlane_last_error();
}

static const char *describe(const smlane_device *device, const char *layout,
                            void (*write)(sml_writer *, const smlane_grant *)) {
    smlane_plan *plan = must_plan(device, layout);
    sml_writer out = description();
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        sml_write(&out, "%s", i ? " " : "");
        write(&out, smlane_plan_lane(plan, i));
    }
    smlane_plan_destroy(plan);
    return out.text;
}

static void write_size(sml_writer *out, const smlane_grant *lane) {
    sml_write(out, "%u", lane->sms);
}

static void write_streams(sml_writer *out, const smlane_grant *lane) {
    sml_write(out, "%u", lane->streams);
}

static void write_everything(sml_writer *out, const smlane_grant *lane) {
    sml_write(out, "%s=%u,%s,%s", lane->name, lane->sms, smlane_priority_name(lane->priority),
              smlane_wait_mode_name(lane->wait));
    if (lane->lends)
        sml_write(out, ",floor %u", lane->floor);
    if (lane->borrows)
        sml_write(out, ",borrows");
    if (lane->period_ns)
        sml_write(out, ",%llu ns", (unsigned long long)lane->period_ns);
}

const char *sizes_of(const smlane_device *device, const char *layout) {
    return describe(device, layout, write_size);
}

const char *streams_of(const smlane_device *device, const char *layout) {
    return describe(device, layout, write_streams);
}

const char *everything_in(const char *layout) {
    return describe(&h100, layout, write_everything);
}

const char *many_lanes(unsigned count, const char *size, const char *more) {
    static char text[8192];
    sml_writer out = {text, sizeof text, 0};
    for (unsigned i = 0; i < count; i++)
        sml_write(&out, "l%u=%s,", i, size);
    sml_write(&out, "%s", more);
    return text;
}
