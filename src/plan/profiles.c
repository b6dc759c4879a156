/* Cards recorded with `smlane info --json`, so that plans can be made without them. */
#include "base/sized.h"
#include "plan/layout.h"

static const struct {
    const char *name;
    smlane_device device;
} profiles[] = {
#include "profile_rows.inc"
};

enum { PROFILE_COUNT = sizeof profiles / sizeof *profiles };

const char *smlane_profile_name(unsigned index) {
    return index < PROFILE_COUNT ? profiles[index].name : nullptr;
}

static smlane_status refuse_name(sml_span name) {
    const char *names[PROFILE_COUNT + 1];
    for (unsigned i = 0; i <= PROFILE_COUNT; i++)
        names[i] = smlane_profile_name(i);
    sml_writer choices = SML_WRITER(512);
    sml_write_choices(&choices, names);
    return sml_fail(SMLANE_NO_DEVICE, "there is no built-in profile `%s`: use %s", SML_SHOWN(name),
                    choices.text);
}

smlane_status smlane_profile(const char *name, smlane_device *device) {
    SML_NEED(name);
    SML_NEED(device);
    for (unsigned i = 0; i < PROFILE_COUNT; i++)
        if (sml_span_is(sml_span_of(name), profiles[i].name))
            return sml_sized_write(device, &profiles[i].device, sizeof *device, "SMLANE_DEVICE");
    return refuse_name(sml_span_of(name));
}
