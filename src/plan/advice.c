/* What would work instead. Each suggestion has been fitted to the device, with the rest of the
 * layout as it is, so none leads to another error. */
#include <stdlib.h>

#include "plan/fit.h"

typedef struct adviser {
    sml_writer *out;
    const smlane_device *device;
    sml_layout *layout;
    unsigned given;
} adviser;

static bool fits(const smlane_device *device, const sml_layout *layout) {
    smlane_plan plan;
    return sml_fit(device, layout, &plan).kind == SML_FITS;
}

static bool fits_with(const adviser *a, size_t index, const sml_request *changed) {
    const sml_request original = a->layout->lanes[index];
    a->layout->lanes[index] = *changed;
    const bool fitted = fits(a->device, a->layout);
    a->layout->lanes[index] = original;
    return fitted;
}

static sml_writer *next_advice(adviser *a) {
    sml_write(a->out, "%s", a->given++ ? ", or " : "\nThis would work: ");
    return a->out;
}

static void resize(sml_request *lane, unsigned sms) {
    lane->sms = sms;
    lane->percent = 0;
    lane->rest = false;
}

static bool fits_at(const adviser *a, size_t index, unsigned sms) {
    sml_request lane = a->layout->lanes[index];
    resize(&lane, sms);
    return sml_size(a->device, &lane) == sms && fits_with(a, index, &lane);
}

/* The largest size up to the one asked for, or else the smallest above it; 0 for none. */
static unsigned nearest_size(const adviser *a, size_t index) {
    const sml_request *lane = &a->layout->lanes[index];
    const unsigned all = a->device->sms, size = sml_size(a->device, lane);
    const unsigned asked = lane->rest || size > all ? all : size;
    for (unsigned sms = asked; sms > 0; sms--)
        if (fits_at(a, index, sms))
            return sms;
    for (unsigned sms = asked + 1; sms <= all; sms++)
        if (fits_at(a, index, sms))
            return sms;
    return 0;
}

static bool advise_size(adviser *a, size_t index) {
    const unsigned sms = nearest_size(a, index);
    if (sms)
        sml_write(next_advice(a), "`%s=%u`", a->layout->lanes[index].name, sms);
    return sms != 0;
}

static bool advise_setting(adviser *a, size_t index, sml_key_id id, unsigned value) {
    sml_request lane = a->layout->lanes[index];
    lane.settings[id] = (sml_setting){true, value, nullptr};
    const bool fitted = fits_with(a, index, &lane);
    if (fitted)
        sml_write(next_advice(a), "`%s=%u` on `%s`", sml_keys[id].name, value, lane.name);
    return fitted;
}

static void advise_smaller_cluster(adviser *a, size_t index) {
    const uint64_t asked = a->layout->lanes[index].settings[SML_KEY_CLUSTER].value;
    if (asked > SML_GROUP && advise_setting(a, index, SML_KEY_CLUSTER, SML_GROUP))
        return;
    if (!advise_setting(a, index, SML_KEY_CLUSTER, SML_PAIR))
        advise_setting(a, index, SML_KEY_CLUSTER, 1);
}

static void advise_largest_other(adviser *a, size_t culprit) {
    size_t largest = culprit;
    unsigned most = 0;
    for (size_t i = 0; i < a->layout->count; i++) {
        const unsigned sms = sml_size(a->device, &a->layout->lanes[i]);
        if (i != culprit && !a->layout->lanes[i].rest && sms > most) {
            largest = i;
            most = sms;
        }
    }
    if (largest != culprit)
        advise_size(a, largest);
}

/* Shrinks the lanes above `cap`, and says whether that is a size that they can all have. */
static bool cap_lanes(const smlane_device *device, sml_layout *layout, unsigned cap) {
    bool exact = true;
    for (sml_request *lane = layout->lanes; lane < layout->lanes + layout->count; lane++)
        if (!lane->rest && sml_size(device, lane) > cap) {
            resize(lane, cap);
            exact = exact && sml_size(device, lane) == cap;
        }
    return exact;
}

static void advise_cap(adviser *a) {
    sml_layout *capped = malloc(sizeof *capped);
    for (unsigned cap = a->device->sms; capped && cap > 0 && !a->given; cap--) {
        *capped = *a->layout;
        if (cap_lanes(a->device, capped, cap) && fits(a->device, capped))
            sml_write(next_advice(a), "no size above %u", cap);
    }
    free(capped);
}

static void advise_fewer_lanes(adviser *a) {
    const size_t count = a->layout->count;
    while (--a->layout->count > 0 && !fits(a->device, a->layout))
        continue;
    if (a->layout->count > 0)
        sml_write(next_advice(a), "only the lanes up to `%s`",
                  a->layout->lanes[a->layout->count - 1].name);
    a->layout->count = count;
}

void sml_write_advice(sml_writer *out, const smlane_device *device, sml_layout *layout,
                      sml_misfit misfit) {
    adviser a = {out, device, layout, 0};
    if (misfit.kind == SML_FLOOR_TOO_HIGH)
        advise_setting(&a, misfit.lane, SML_KEY_FLOOR, misfit.amount);
    advise_size(&a, misfit.lane);
    advise_smaller_cluster(&a, misfit.lane);
    advise_largest_other(&a, misfit.lane);
    if (!a.given)
        advise_cap(&a);
    if (!a.given && (misfit.kind == SML_OUT_OF_SMS || misfit.kind == SML_OUT_OF_GROUPS))
        advise_fewer_lanes(&a);
}
