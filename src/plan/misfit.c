/* Why a layout does not fit its device. */
#include "plan/fit.h"

static const char *place_of(const sml_layout *layout, sml_misfit misfit) {
    const sml_request *lane = &layout->lanes[misfit.lane];
    if (misfit.kind == SML_NO_SUCH_CLUSTER)
        return lane->settings[SML_KEY_CLUSTER].place;
    if (misfit.kind == SML_FLOOR_TOO_HIGH)
        return lane->settings[SML_KEY_FLOOR].place;
    return lane->size_place;
}

static void write_no_such_cluster(sml_writer *out, const smlane_device *device) {
    if (sml_largest_cluster(device) == 1)
        sml_write(out, "this device (compute capability %u.%u) runs no clusters", device->major,
                  device->minor);
    else
        sml_write(out, "this device runs clusters of %u at most", sml_largest_cluster(device));
}

/* Sizes that add up as typed can overflow once rounded, which would puzzle without this. */
static void write_growth(sml_writer *out, const smlane_device *device, const sml_layout *layout) {
    const sml_request *grown = nullptr, *rest = nullptr;
    for (const sml_request *lane = layout->lanes; lane < layout->lanes + layout->count; lane++)
        if (lane->rest)
            rest = lane;
        else if (!grown && lane->sms && sml_size(device, lane) > lane->sms)
            grown = lane;
    if (grown)
        sml_write(out, "; `%s` rounds up from %u to %u", grown->name, grown->sms,
                  sml_size(device, grown));
    if (rest)
        sml_write(out, "; `%s` needs at least %u", rest->name, sml_size(device, rest));
}

static void write_cause(sml_writer *out, const smlane_device *device, const sml_layout *layout,
                        sml_misfit misfit) {
    switch (misfit.kind) {
    case SML_NO_SUCH_CLUSTER:
        write_no_such_cluster(out, device);
        break;
    case SML_ROUNDS_TO_NOTHING:
        sml_write(out, "this share of %u SMs rounds down to none, as a lane has at least %d",
                  device->sms, SML_PAIR);
        break;
    case SML_LARGER_THAN_DEVICE:
        sml_write(out, "the lane is larger than the device, which has %u SMs", device->sms);
        break;
    case SML_OUT_OF_SMS:
        sml_write(out, "the lanes need %u SMs, and the device has %u", misfit.amount, device->sms);
        write_growth(out, device, layout);
        break;
    case SML_OUT_OF_GROUPS:
        sml_write(out,
                  "clusters of %u need a group of %u co-scheduled SMs, and the other lanes may "
                  "take or break all %u that the device has",
                  misfit.amount, misfit.amount,
                  device->clusters[misfit.amount == SML_GROUP ? 2 : 3]);
        break;
    case SML_FLOOR_TOO_HIGH:
        sml_write(out, "the floor is above the lane's size of %u SMs", misfit.amount);
        break;
    case SML_FITS:
        break;
    }
}

void sml_describe_misfit(const smlane_device *device, const sml_layout *layout, sml_misfit misfit) {
    sml_writer cause = SML_WRITER(SML_ERROR_BYTES);
    write_cause(&cause, device, layout, misfit);
    sml_describe_at(layout, &layout->lanes[misfit.lane], place_of(layout, misfit), "%s",
                    cause.text);
}
