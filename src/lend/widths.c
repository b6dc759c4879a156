/* A borrower's widths. CUDA cannot join the SMs of two splits. So the lanes are cut in a line, with
 * borrowers beside lenders, and a width is the same cut again with a stretch of the line left
 * whole. Nothing promises that the driver then picks the same SMs, so they are probed. */
#include <stdlib.h>
#include <string.h>

#include "lane/division.h"
#include "lane/nvtx.h"
#include "lend/lend.h"
#include "plan/occupancy.h"

/* Pieces first to last, without the first one's floor. */
typedef struct stretch {
    size_t first, last;
    unsigned floor;
} stretch;

static smlane_lane *lane_at(smlane_gpu *gpu, size_t place) {
    return &gpu->lanes[gpu->plan->pieces[place].lane];
}

static smlane_status cut_stretch(smlane_gpu *gpu, stretch span, sml_partition **partition) {
    const sml_piece *line = gpu->plan->pieces;
    sml_piece pieces[SMLANE_MAX_LANES];
    sml_piece whole = {.cluster = line[span.first].cluster};
    size_t count = span.first;
    memcpy(pieces, line, count * sizeof *pieces);
    if (span.floor)
        pieces[count++] = (sml_piece){.sms = span.floor, .cluster = line[span.first].cluster};
    for (size_t i = span.first; i <= span.last; i++) {
        whole.sms += line[i].sms;
        whole.cluster = (unsigned)sml_earlier(whole.cluster, line[i].cluster);
    }
    whole.sms -= span.floor;
    unsigned taken = whole.sms;
    for (size_t i = 0; i < count; i++)
        taken += pieces[i].sms;
    if (taken == gpu->device->description.sms)
        whole.cluster = 0;
    pieces[count++] = whole;
    /* A stretch that ends with the joined pieces is what the others of them leave. */
    for (size_t i = 0; i <= span.first; i++)
        pieces[i].joined = line[i].joined && i + line[i].joined == span.last + 1 && count - i > 1
                               ? (unsigned)(count - i)
                               : 0;
    return sml_divide_for_last(gpu->device, pieces, count, partition);
}

static bool leaves_floor(const sml_partition *wide, const smlane_lane *lender) {
    sml_sm_set both = wide->where;
    sml_sms_add(&both, &lender->partition->where);
    return sml_sms_count(&both) - sml_sms_count(&wide->where) >= lender->grant->floor;
}

static smlane_status check_sms(smlane_lane *lane, const sml_width *width, bool *right) {
    const sml_partition *own = lane->partition;
    sml_sm_set allowed = {0};
    bool keeps_floors = true;
    SML_TRY(sml_partition_measure_clusters(width->partition, width->channel->stream));
    SML_TRY(sml_partition_locate(width->partition, width->channel));
    for (size_t i = 0; i < lane->gpu->plan->count; i++) {
        smlane_lane *member = &lane->gpu->lanes[i];
        if (member != lane && !(width->lenders >> i & 1))
            continue;
        SML_TRY(sml_partition_locate(member->partition, member->channels[0]));
        sml_sms_add(&allowed, &member->partition->where);
        keeps_floors &= member == lane || leaves_floor(width->partition, member);
    }
    *right = keeps_floors && sml_sms_hold(&allowed, &width->partition->where) &&
             sml_sms_hold(&width->partition->where, &own->where) &&
             width->partition->max_cluster >= sml_earlier(own->max_cluster, SML_PORTABLE_CLUSTER);
    return SMLANE_OK;
}

static smlane_status add_width(sml_borrower *borrower, stretch span) {
    smlane_lane *lane = borrower->lane;
    sml_width width = {0};
    bool right = false;
    for (size_t i = span.first; i <= span.last; i++)
        if (lane_at(lane->gpu, i) != lane)
            width.lenders |= UINT64_C(1) << lane->gpu->plan->pieces[i].lane;
    if (!width.lenders || span.floor >= lane->gpu->plan->pieces[span.first].sms ||
        borrower->width_count == SML_MOST_WIDTHS)
        return SMLANE_OK;
    const smlane_status cut = cut_stretch(lane->gpu, span, &width.partition);
    if (cut)
        return cut == SMLANE_UNSUPPORTED || cut == SMLANE_BAD_LAYOUT ? SMLANE_OK : cut;
    SML_TRY(sml_channel_take(width.partition, lane->grant->priority, &width.channel));
    sml_name_stream(lane, width.channel->stream, "borrowed");
    const smlane_status status = check_sms(lane, &width, &right);
    if (right)
        borrower->widths[borrower->width_count++] = width;
    else
        sml_channel_give_back(width.partition, width.channel);
    return status;
}

static bool lends_some(const smlane_lane *lane) {
    return lane->grant->lends && lane->grant->floor < lane->grant->sms;
}

static bool lends_all(const smlane_lane *lane) {
    return lane->grant->lends && !lane->grant->floor;
}

/* The driver cuts no less than a cluster. */
static unsigned floor_at(smlane_gpu *gpu, size_t place) {
    const unsigned cluster = gpu->plan->pieces[place].cluster;
    return (lane_at(gpu, place)->grant->floor + cluster - 1) / cluster * cluster;
}

/* The widest come first, in case there are more than are kept. */
static smlane_status add_widths(sml_borrower *borrower, size_t place) {
    smlane_gpu *gpu = borrower->lane->gpu;
    size_t first = place;
    size_t last = place;
    while (first > 0 && lends_some(lane_at(gpu, first - 1)) &&
           (first == place || lends_all(lane_at(gpu, first))))
        first--;
    while (last + 1 < gpu->plan->count && lends_all(lane_at(gpu, last + 1)))
        last++;
    for (size_t from = first; from <= place; from++)
        for (size_t to = last + 1; to-- > place;)
            SML_TRY(
                add_width(borrower, (stretch){from, to, from < place ? floor_at(gpu, from) : 0}));
    return SMLANE_OK;
}

static smlane_status ensure_stamps(sml_partition *partition) {
    void *memory;
    if (partition->stamps)
        return SMLANE_OK;
    SML_TRY_CU(MemHostAlloc, &memory, sizeof(sml_stamps), CU_MEMHOSTALLOC_DEVICEMAP);
    partition->stamps = memory;
    return SMLANE_OK;
}

static smlane_status start_borrower(smlane_gpu *gpu, size_t place, size_t index) {
    smlane_lane *lane = lane_at(gpu, place);
    pthread_mutexattr_t checked; /* so that a launch inside a step is an error, and no deadlock */
    if (index == SML_MOST_BORROWERS)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "at most %d lanes may borrow: leave borrow=yes off \"%s\"",
                        SML_MOST_BORROWERS, lane->grant->name);
    SML_TRY(ensure_stamps(lane->partition));
    sml_borrower *borrower = lane->borrower = malloc(sizeof *borrower);
    if (!borrower)
        return sml_out_of_memory();
    *borrower = (sml_borrower){.lane = lane,
                               .index = index,
                               .width_count = 1,
                               .widths = {{lane->partition, lane->channels[0], 0}},
                               .stamps = memset(lane->partition->stamps, 0, sizeof(sml_stamps))};
    (void)pthread_mutexattr_init(&checked);
    (void)pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
    (void)pthread_mutex_init(&borrower->turn, &checked);
    SML_TRY(add_widths(borrower, place));
    if (borrower->width_count == 1)
        return sml_fail(
            SMLANE_UNSUPPORTED,
            "the driver cannot join lane \"%s\" with the SMs that are lent. It can if the "
            "borrower is `rest`, or the lenders have floor=0 and all sizes are multiples of 8",
            lane->grant->name);
    return SMLANE_OK;
}

static smlane_status start_lender(smlane_lane *lane) {
    if (!(lane->lender = malloc(sizeof *lane->lender)))
        return sml_out_of_memory();
    *lane->lender = (sml_lender){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .schedule.period_ns = lane->grant->period_ns};
    return SMLANE_OK;
}

smlane_status sml_lending_start(smlane_gpu *gpu) {
    const size_t count = gpu->plan->count;
    size_t lenders = 0;
    size_t borrowers = 0;
    for (size_t i = 0; i < count; i++) {
        if (gpu->adopted && (gpu->lanes[i].grant->lends || gpu->lanes[i].grant->borrows))
            return sml_fail(SMLANE_UNSUPPORTED,
                            "lane \"%s\" is adopted, and so can neither lend nor borrow: let "
                            "smlane_open() divide the device",
                            gpu->lanes[i].grant->name);
        if (lends_some(&gpu->lanes[i]))
            SML_TRY(start_lender(&gpu->lanes[i]));
        lenders += gpu->lanes[i].lender != nullptr;
    }
    for (size_t place = 0; place < count && lenders; place++) {
        const smlane_lane *lane = lane_at(gpu, place);
        if (lane->grant->borrows && lenders > (lane->lender != nullptr))
            SML_TRY(start_borrower(gpu, place, borrowers++));
    }
    return SMLANE_OK;
}

void sml_lending_stop(smlane_lane *lane) {
    for (size_t i = 1; lane->borrower && i < lane->borrower->width_count; i++)
        (void)sml_lane_retire(lane, lane->borrower->widths[i].partition,
                              lane->borrower->widths[i].channel, SMLANE_OK);
    free(lane->borrower);
    free(lane->lender);
}
