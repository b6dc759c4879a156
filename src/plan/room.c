/* What a planned lane is sure to hold, wherever the driver finds its SMs. */
#include "base/sized.h"
#include "plan/fit.h"

/* The older split gives a piece one group of 16, however large it is. */
static unsigned grouped_sms(const sml_piece *piece) {
    return piece->cluster == SML_WIDE_GROUP ? SML_WIDE_GROUP : piece->sms;
}

/* A pair may come out of any cluster, and a group of 8 out of any cluster of 16. */
static unsigned clusters_broken(const sml_piece *piece, unsigned size) {
    const unsigned unit = piece->cluster == SML_PAIR ? SML_PAIR
                          : size < SML_GROUP         ? size
                                                     : SML_GROUP;
    const unsigned loose = piece->sms - grouped_sms(piece);
    return (piece->sms - loose + unit - 1) / unit + loose / SML_PAIR;
}

static unsigned sure_clusters(const smlane_plan *plan, size_t lane, unsigned order) {
    const smlane_grant *grant = &plan->lanes[lane];
    const unsigned size = 2U << order;
    unsigned left = plan->device.clusters[order];
    unsigned own = 1;
    if (!left || size > grant->max_cluster)
        return 0;
    if (size == SML_PAIR)
        return grant->sms / SML_PAIR;
    if (grant->sms == plan->device.sms)
        return left;
    for (const sml_piece *piece = plan->pieces; piece < plan->pieces + plan->count && piece->sms;
         piece++) {
        if (piece->lane == lane) { /* later pieces take nothing from it */
            own = !piece->cluster ? left : piece->cluster >= size ? grouped_sms(piece) / size : 1;
            break;
        }
        const unsigned broken = clusters_broken(piece, size);
        left -= broken < left ? broken : left;
    }
    own = own < left ? own : left;
    return own ? own : 1;
}

smlane_status smlane_plan_place(const smlane_plan *plan, size_t index, smlane_kernel *kernel) {
    smlane_kernel placed;
    SML_NEED(plan);
    SML_NEED(kernel);
    if (index >= plan->count)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "there is no lane %zu: the layout has %zu, counted from 0", index,
                        plan->count);
    SML_TRY(sml_sized_read(&placed, sizeof placed, kernel, "SMLANE_KERNEL"));
    placed.major = plan->device.major;
    placed.minor = plan->device.minor;
    placed.sms = plan->lanes[index].sms;
    placed.device_sms = plan->device.sms;
    placed.lane = nullptr;
    for (unsigned order = 0; order < 4; order++)
        placed.clusters[order] = sure_clusters(plan, index, order);
    return sml_sized_write(kernel, &placed, sizeof placed, "SMLANE_KERNEL");
}
