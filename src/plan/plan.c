#include "plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/connections.h"
#include "base/sized.h"
#include "plan/fit.h"

static smlane_status read_device(const smlane_device *theirs, smlane_device *device) {
    if (!theirs)
        return sml_fail(SMLANE_BAD_ARGUMENT, "a plan needs a device, and `device` is NULL");
    SML_TRY(sml_sized_read(device, sizeof *device, theirs, "SMLANE_DEVICE"));
    if (device->sms < SML_PAIR || device->sms > SML_MOST_SMS)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a device has %d to %d SMs, not %u: fill it in with smlane_profile() or "
                        "smlane_device_describe()",
                        SML_PAIR, SML_MOST_SMS, device->sms);
    if (device->clusters[2] > device->sms / SML_GROUP ||
        device->clusters[3] > device->clusters[2] / 2)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a device of %u SMs cannot hold %u clusters of 8 and yet %u of 16",
                        device->sms, device->clusters[2], device->clusters[3]);
    if (!device->connections)
        device->connections = SML_USUAL_CONNECTIONS;
    return SMLANE_OK;
}

static unsigned round_floor(const smlane_device *device, const sml_request *lane, unsigned sms) {
    const uint64_t step = sml_step(device, lane, sms);
    const uint64_t rounded = (lane->settings[SML_KEY_FLOOR].value + step - 1) / step * step;
    return rounded < sms ? (unsigned)rounded : sms;
}

static void grant_settings(const smlane_device *device, const sml_request *lane,
                           smlane_grant *grant) {
    const sml_setting *settings = lane->settings;
    grant->priority = (int)settings[SML_KEY_PRIORITY].value + SMLANE_PRIORITY_LOW;
    grant->streams = (unsigned)settings[SML_KEY_STREAMS].value;
    grant->wait = (smlane_wait_mode)(SMLANE_WAIT_ADAPTIVE + settings[SML_KEY_WAIT].value);
    grant->shared = lane->shared;
    grant->lends = settings[SML_KEY_FLOOR].given;
    grant->floor = round_floor(device, lane, grant->sms);
    grant->borrows = settings[SML_KEY_BORROW].value;
    grant->period_ns = settings[SML_KEY_PERIOD].value;
    grant->poll_ns =
        settings[SML_KEY_POLL_EVERY].given ? settings[SML_KEY_POLL_EVERY].value : SML_USUAL_POLL_NS;
    grant->deadline_ns =
        settings[SML_KEY_DEADLINE].given ? settings[SML_KEY_DEADLINE].value : grant->period_ns;
    grant->memory_cap = settings[SML_KEY_MEMORY_CAP].value;
}

/* Completes a draft that has its sizes, as a plan that the caller owns. */
static smlane_status publish(const smlane_device *device, const sml_layout *layout,
                             const smlane_plan *draft, smlane_plan **published) {
    smlane_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return sml_out_of_memory();
    *plan = *draft;
    plan->device = *device;
    for (size_t i = 0; i < layout->count; i++) {
        memcpy(plan->names[i], layout->lanes[i].name, sizeof plan->names[i]);
        plan->lanes[i].name = plan->names[i];
        grant_settings(device, &layout->lanes[i], &plan->lanes[i]);
    }
    sml_share_streams(device->connections, plan);
    *published = plan;
    return SMLANE_OK;
}

static smlane_status plan_shared(const smlane_device *device, const sml_layout *layout,
                                 smlane_plan *draft) {
    draft->count = layout->count;
    for (size_t i = 0; i < layout->count; i++) {
        const sml_request *lane = &layout->lanes[i];
        const sml_setting *cluster = &lane->settings[SML_KEY_CLUSTER];
        if (!lane->shared)
            return sml_refuse(layout, lane, lane->size_place,
                              "a lane that is `shared` has all SMs, so every lane must be: give "
                              "all of them sizes, or none");
        if (lane->settings[SML_KEY_FLOOR].given || lane->settings[SML_KEY_BORROW].value)
            return sml_refuse(layout, lane, lane->size_place,
                              "shared lanes have nothing to lend: leave `floor` and `borrow` out");
        if (cluster->value > sml_largest_cluster(device))
            return sml_refuse(layout, lane, cluster->place,
                              "the device runs clusters of %u at most",
                              sml_largest_cluster(device));
        draft->lanes[i].sms = device->sms;
        draft->lanes[i].max_cluster = sml_largest_cluster(device);
    }
    return SMLANE_OK;
}

static smlane_status plan_layout(const smlane_device *theirs, sml_layout *layout,
                                 smlane_plan **plan) {
    smlane_device device;
    SML_TRY(read_device(theirs, &device));
    smlane_plan draft = {0};
    for (size_t i = 0; i < layout->count; i++)
        if (layout->lanes[i].shared) {
            SML_TRY(plan_shared(&device, layout, &draft));
            return publish(&device, layout, &draft, plan);
        }
    const sml_misfit misfit = sml_fit(&device, layout, &draft);
    if (misfit.kind == SML_FITS)
        return publish(&device, layout, &draft, plan);
    sml_describe_misfit(&device, layout, misfit);
    sml_writer advice = SML_WRITER(SML_ERROR_BYTES);
    sml_write_advice(&advice, &device, layout, misfit);
    return sml_fail(SMLANE_BAD_LAYOUT, "%s%s", smlane_last_error(), advice.text);
}

/* The text is checked before the device, so a caller that has none still learns of bad text. */
smlane_status smlane_plan_create(const smlane_device *device, const char *layout,
                                 smlane_plan **plan) {
    SML_NEED(layout);
    SML_NEED(plan);
    sml_layout *parsed;
    SML_TRY(sml_layout_parse(layout, &parsed));
    const smlane_status status = plan_layout(device, parsed, plan);
    free(parsed);
    return status;
}

smlane_status sml_layout_check(const char *layout) {
    SML_NEED(layout);
    sml_layout *parsed;
    SML_TRY(sml_layout_parse(layout, &parsed));
    free(parsed);
    return SMLANE_OK;
}

static smlane_status plan_adopted(const smlane_device *theirs, const sml_layout *layout,
                                  const unsigned *sms, smlane_plan **plan) {
    smlane_device device;
    SML_TRY(read_device(theirs, &device));
    smlane_plan draft = {.count = layout->count};
    for (size_t i = 0; i < layout->count; i++) {
        const sml_setting *cluster = &layout->lanes[i].settings[SML_KEY_CLUSTER];
        draft.lanes[i].sms = sms[i];
        draft.lanes[i].max_cluster = cluster->given ? (unsigned)cluster->value : 1;
    }
    const sml_misfit misfit = sml_check_floors(layout, &draft);
    if (misfit.kind == SML_FITS)
        return publish(&device, layout, &draft, plan);
    sml_describe_misfit(&device, layout, misfit);
    return SMLANE_BAD_LAYOUT;
}

smlane_status sml_plan_adopted(const smlane_device *device, const smlane_spec *specs,
                               const unsigned *sms, size_t count, smlane_plan **plan) {
    SML_NEED(specs);
    SML_NEED(sms);
    SML_NEED(plan);
    sml_layout *layout;
    SML_TRY(sml_layout_of_specs(specs, count, false, &layout));
    const smlane_status status = plan_adopted(device, layout, sms, plan);
    free(layout);
    return status;
}

void smlane_plan_destroy(smlane_plan *plan) {
    free(plan);
}

size_t smlane_plan_count(const smlane_plan *plan) {
    return plan ? plan->count : 0;
}

const smlane_grant *smlane_plan_lane(const smlane_plan *plan, size_t index) {
    return index < smlane_plan_count(plan) ? &plan->lanes[index] : nullptr;
}

bool smlane_plan_queues_apart(const smlane_plan *plan) {
    return plan && plan->queues_apart;
}
