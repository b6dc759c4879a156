#include "lane/division.h"

#include <stdlib.h>
#include <string.h>

#include "lane/queues.h"

enum { CONTEXT_ROOM_MIB = 16 };

typedef struct cut {
    unsigned sms, cluster, joined; /* as in sml_piece */
    unsigned queues; /* balanced ones; with 0 the budget of streams alone keeps them apart */
} cut;

typedef struct sml_division {
    struct sml_division *next;
    sml_device *device;
    CUgreenCtx within;
    size_t count;
    cut cuts[SMLANE_MAX_LANES];
    sml_partition *partitions[SMLANE_MAX_LANES];
    CUgreenCtx contexts[2 * SMLANE_MAX_LANES + 2]; /* also those that only serve the cutting */
    size_t context_count;
} sml_division;

/* Driver 595 crashes when memory runs out while it makes a context. */
static smlane_status check_room_for_context(const sml_device *device) {
    size_t free_bytes;
    size_t total_bytes;
    SML_TRY_CU(MemGetInfo, &free_bytes, &total_bytes);
    if (free_bytes >> 20 < CONTEXT_ROOM_MIB)
        return sml_fail(SMLANE_NO_RESOURCES,
                        "device %d has %zu MiB of memory free, and a new lane needs %d: free some, "
                        "or open the layout before allocating",
                        device->index, free_bytes >> 20, CONTEXT_ROOM_MIB);
    return SMLANE_OK;
}

static smlane_status create_context(sml_division *division, const CUdevResource *sms,
                                    unsigned queues, CUgreenCtx *green) {
    CUdevResource resources[2] = {*sms};
    CUdevResourceDesc descriptor;
    SML_TRY(check_room_for_context(division->device));
    if (queues)
        SML_TRY(sml_queues_request(division->device, queues, &resources[1]));
    SML_TRY_CU(DevResourceGenerateDesc, &descriptor, resources, queues ? 2 : 1);
    SML_TRY_CU(GreenCtxCreate, green, descriptor, division->device->handle,
               CU_GREEN_CTX_DEFAULT_STREAM);
    division->contexts[division->context_count++] = *green;
    return SMLANE_OK;
}

static smlane_status split_structured(const cut *cuts, size_t count, CUdevResource *left,
                                      CUdevResource *parts) {
    sml_group_params groups[SMLANE_MAX_LANES] = {0};
    const CUdevResource all = *left;
    for (size_t i = 0; i < count; i++) {
        groups[i].sms = cuts[i].sms;
        groups[i].coscheduled = cuts[i].cluster;
        groups[i].flags = cuts[i].cluster > 2 ? SML_GROUP_BACKFILL : 0;
    }
    return SML_CU(DevSmResourceSplit, parts, (unsigned)count, &all, left, 0, groups);
}

static unsigned split_flags(const cut *piece) {
    if (piece->cluster > 8)
        return CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE;
    return piece->cluster > 2 ? 0 : CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING;
}

static smlane_status make_splittable(sml_division *division, CUdevResource *part) {
    CUgreenCtx stone;
    SML_TRY(create_context(division, part, 0, &stone));
    return SML_CU(GreenCtxGetDevResource, stone, part, CU_DEV_RESOURCE_TYPE_SM);
}

/* The older call makes equal parts only, and splits a remainder only once it has been through a
 * context. Equal parts without co-scheduling come from one call, which saves those contexts. */
static smlane_status split_by_count(sml_division *division, const cut *cuts, size_t count,
                                    CUdevResource *left, CUdevResource *parts) {
    for (size_t at = 0; at < count;) {
        const cut *piece = &cuts[at];
        unsigned alike = 1;
        while (piece->cluster == 2 && at + alike < count && piece[alike].sms == piece->sms &&
               piece[alike].cluster == 2)
            alike++;
        CUdevResource input = *left;
        if (at > 0)
            SML_TRY(make_splittable(division, &input));
        SML_TRY_CU(DevSmResourceSplitByCount, &parts[at], &alike, &input, left, split_flags(piece),
                   piece->sms);
        if (alike == 0)
            return sml_fail(SMLANE_BAD_LAYOUT,
                            "the driver found no %u SMs for clusters of %u in "
                            "the %u that were left: try cluster=2",
                            piece->sms, piece->cluster, input.sm.smCount);
        at += alike;
    }
    return SMLANE_OK;
}

static smlane_status split(sml_division *division, const cut *cuts, size_t count,
                           CUdevResource left, CUdevResource *parts) {
    const size_t sized = count - (cuts[count - 1].cluster == 0);
    if (sized)
        SML_TRY(sml_cu.DevSmResourceSplit ? split_structured(cuts, sized, &left, parts)
                                          : split_by_count(division, cuts, sized, &left, parts));
    if (sized < count)
        parts[sized] = left;
    return SMLANE_OK;
}

static smlane_status split_nested(sml_division *division, CUdevResource all, CUdevResource *parts) {
    const size_t count = division->count;
    cut cuts[SMLANE_MAX_LANES];
    size_t first = 0;
    memcpy(cuts, division->cuts, sizeof cuts);
    while (first < count && !cuts[first].joined)
        first++;
    if (first == count)
        return split(division, cuts, count, all, parts);
    const size_t joined = cuts[first].joined;
    const size_t later = count - first - joined;
    for (size_t i = 1; i < joined; i++)
        cuts[first].sms += cuts[first + i].sms;
    memmove(&cuts[first + 1], &cuts[first + joined], later * sizeof *cuts);
    SML_TRY(split(division, cuts, first + 1 + later, all, parts));
    memmove(&parts[first + joined], &parts[first + 1], later * sizeof *parts);
    memcpy(cuts, &division->cuts[first], joined * sizeof *cuts);
    cuts[joined - 1].cluster = 0;
    SML_TRY(make_splittable(division, &parts[first]));
    return split(division, cuts, joined, parts[first], &parts[first]);
}

static smlane_status carve(sml_division *division, unsigned spare_queues) {
    CUgreenCtx unused;
    CUdevResource parts[SMLANE_MAX_LANES] = {0};
    CUdevResource left = {0};

    if (division->within)
        SML_TRY_CU(GreenCtxGetDevResource, division->within, &left, CU_DEV_RESOURCE_TYPE_SM);
    else
        SML_TRY_CU(DeviceGetDevResource, division->device->handle, &left, CU_DEV_RESOURCE_TYPE_SM);
    /* Balanced contexts get their queues in order, and work outside any lane takes the first that
     * is idle. So an unused context goes first, with the spare ones. */
    if (spare_queues)
        SML_TRY(create_context(division, &left, spare_queues, &unused));
    SML_TRY(split_nested(division, left, parts));
    for (size_t i = 0; i < division->count; i++) {
        CUgreenCtx green;
        if (parts[i].sm.smCount != division->cuts[i].sms)
            return sml_fail(SMLANE_UNSUPPORTED,
                            "the driver gave %u SMs for a lane of %u: this "
                            "card does not divide that way, so try multiples of 8",
                            parts[i].sm.smCount, division->cuts[i].sms);
        SML_TRY(create_context(division, &parts[i], division->cuts[i].queues, &green));
        SML_TRY(sml_partition_create(division->device, green, &division->partitions[i]));
        division->partitions[i]->owns_queues = division->cuts[i].queues != 0;
    }
    return SMLANE_OK;
}

static void destroy(sml_division *division) {
    for (size_t i = 0; i < division->count; i++)
        sml_partition_destroy(division->partitions[i]);
    while (division->context_count)
        (void)sml_cu.GreenCtxDestroy(division->contexts[--division->context_count]);
    free(division);
}

/* Leaves `made` alone if the balanced queues that it asked for are not apart. */
static smlane_status create(sml_device *device, const smlane_plan *plan, const cut *cuts,
                            size_t count, sml_division **made) {
    sml_division *division = calloc(1, sizeof *division);
    bool apart = true;
    if (!division)
        return sml_out_of_memory();
    division->device = device;
    division->within = device->within;
    division->count = count;
    memcpy(division->cuts, cuts, count * sizeof *cuts);
    smlane_status status = carve(division, cuts[0].queues ? plan->spare_streams : 0);
    if (!status && cuts[0].queues) {
        status = sml_queues_try(plan, division->partitions, &apart);
        device->queues_given_out = !status;
    }
    if (status || !apart) {
        destroy(division);
        return status;
    }
    division->next = device->divisions;
    *made = device->divisions = division;
    return SMLANE_OK;
}

/* With a plan, its lanes get balanced queues. */
static smlane_status find_or_create(sml_device *device, const sml_piece *pieces, size_t count,
                                    const smlane_plan *balanced, sml_division **found) {
    cut cuts[SMLANE_MAX_LANES] = {0};
    for (size_t i = 0; i < count; i++)
        cuts[i] = (cut){pieces[i].sms, pieces[i].cluster, pieces[i].joined,
                        balanced ? balanced->lanes[pieces[i].lane].streams : 0};
    for (sml_division *kept = device->divisions; kept && !*found; kept = kept->next)
        if (kept->within == device->within && memcmp(kept->cuts, cuts, sizeof cuts) == 0)
            *found = kept;
    return *found || (balanced && device->queues_given_out)
               ? SMLANE_OK
               : create(device, balanced, cuts, count, found);
}

/* A borrower's other widths would have no balanced queues, and so would take another lane's. */
static bool may_balance(const sml_device *device, const smlane_plan *plan) {
    bool borrows = false;
    for (size_t i = 0; i < plan->count; i++)
        borrows |= plan->lanes[i].borrows;
    return device->description.balanced_queues && plan->queues_apart && !borrows;
}

smlane_status sml_divide(sml_device *device, const smlane_plan *plan, sml_partition **partitions) {
    sml_division *division = nullptr;
    if (may_balance(device, plan))
        SML_TRY(find_or_create(device, plan->pieces, plan->count, plan, &division));
    if (!division)
        SML_TRY(find_or_create(device, plan->pieces, plan->count, nullptr, &division));
    for (size_t i = 0; i < plan->count; i++)
        partitions[plan->pieces[i].lane] = division->partitions[i];
    return SMLANE_OK;
}

smlane_status sml_divide_for_last(sml_device *device, const sml_piece *pieces, size_t count,
                                  sml_partition **partition) {
    sml_division *division = nullptr;
    SML_TRY(find_or_create(device, pieces, count, nullptr, &division));
    *partition = division->partitions[count - 1];
    return SMLANE_OK;
}

smlane_status sml_divisions_destroy(sml_device *device) {
    sml_scope scope;
    const smlane_status entered = sml_device_enter(device, &scope);
    for (sml_division *division; (division = device->divisions); destroy(division))
        device->divisions = division->next;
    sml_partition_destroy(device->whole);
    device->whole = nullptr;
    device->queues_given_out = false;
    return entered ? entered : sml_scope_leave(&scope, SMLANE_OK);
}
