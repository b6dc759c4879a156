/* Finding the layout that keeps most bulk throughput: a quick sweep, then the best again at length.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sized.h"
#include "tune/trial.h"

constexpr uint64_t USUAL_BUDGET_NS = 24 * SML_SECOND;
#define WORTH_A_CHANGE 0.005 /* of the bulk rate */
#define NEXT_TO_ALL 0.95

/* The time is dealt out in so many shares, of which a point of the sweep gets one. */
enum {
    SHARES = 48,
    FINAL_SHARES = 3,
    MOST_FINALS = 5,
    MOST_SIZES = 6,
    SIZE_STEP = 8,
    MOST_POINTS = 64,
    TEXT_BYTES = 160
};

struct smlane_curve {
    size_t count;
    smlane_point points[MOST_POINTS];
    char layouts[MOST_POINTS][TEXT_BYTES];
    bool confirmed[MOST_POINTS];
    const smlane_point *best;
    char why_none[SML_ERROR_BYTES / 2];
};

typedef struct tuner {
    smlane_tuning tuning;
    smlane_device device;
    smlane_curve *curve;
    unsigned shares_spent;
    double rate_alone;
} tuner;

/* Most finely where a step costs the bulk work least. */
static const unsigned sizes[] = {2, 6, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160};
enum { SIZES = sizeof sizes / sizeof *sizes };

/* Layouts that this card or this work cannot have are simply not on the curve. */
static bool is_no_choice(smlane_status status) {
    return status == SMLANE_BAD_LAYOUT || status == SMLANE_UNSUPPORTED;
}

static smlane_status report(tuner *self, const char *layout, unsigned shares) {
    const smlane_tuning *tuning = &self->tuning;
    const double done = (double)sml_earlier(self->shares_spent, SHARES - 1) / SHARES;
    self->shares_spent += shares;
    if (tuning->progress && !tuning->progress(done, layout, tuning->argument))
        return sml_fail(SMLANE_TIMEOUT, "tuning was stopped by its progress function");
    return SMLANE_OK;
}

static smlane_status measure(tuner *self, smlane_point *point, unsigned shares) {
    const smlane_tuning *tuning = &self->tuning;
    sml_trial trial = {tuning, point->layout, tuning->bulk, false,
                       tuning->budget_ns / SHARES * shares};
    SML_TRY(report(self, point->layout, shares));
    if (point->bulk_told_sms &&
        !(trial.bulk = tuning->bulk_for(point->bulk_told_sms, tuning->argument)))
        return sml_fail(SMLANE_UNSUPPORTED, "`bulk_for` gave no graph for %u SMs",
                        point->bulk_told_sms);
    SML_TRY(sml_trial_run(&trial, point));
    point->bulk_share /= self->rate_alone;
    point->meets = point->missed * 100 <= point->samples &&
                   (!tuning->p99_ns || point->p99_ns <= tuning->p99_ns) &&
                   (!tuning->bulk_p99_ns || point->bulk_p99_ns <= tuning->bulk_p99_ns);
    return SMLANE_OK;
}

/* `bulk_sms` of 0 is the rest. */
static void write_split(const tuner *self, char *text, unsigned sms, unsigned bulk_sms,
                        bool lends) {
    const smlane_tuning *tuning = &self->tuning;
    smlane_spec lanes[] = {
        SMLANE_SPEC(.name = "critical", .sms = sms, .shared = !sms,
                    .priority = SMLANE_PRIORITY_HIGH, .lends = lends,
                    .period_ns = lends && !tuning->unannounced ? tuning->period_ns : 0),
        SMLANE_SPEC(.name = "bulk", .sms = bulk_sms, .rest = sms && !bulk_sms, .shared = !sms,
                    .borrows = lends)};
    char composed[SMLANE_MAX_LAYOUT + 1] = "";
    (void)smlane_compose(lanes, 2, composed);
    (void)snprintf(text, TEXT_BYTES, "%.*s", TEXT_BYTES - 1, composed);
}

static smlane_status try_split(tuner *self, unsigned sms, unsigned bulk_sms, bool lends,
                               unsigned told_sms) {
    smlane_curve *curve = self->curve;
    smlane_point *point = &curve->points[curve->count];
    if (curve->count == MOST_POINTS)
        return SMLANE_OK;
    write_split(self, curve->layouts[curve->count], sms, bulk_sms, lends);
    *point = (smlane_point){.layout = curve->layouts[curve->count],
                            .critical_sms = sms,
                            .lends = lends,
                            .bulk_told_sms = told_sms};
    const smlane_status status = measure(self, point, 1);
    curve->count += !status;
    return is_no_choice(status) ? SMLANE_OK : status;
}

static smlane_status measure_alone(tuner *self) {
    char layout[TEXT_BYTES];
    smlane_point point;
    write_split(self, layout, 0, 0, false);
    SML_TRY(report(self, layout, 2));
    /* Twice, since the first also brings the card to its working clocks. */
    for (int i = 0; i < 2; i++)
        SML_TRY(sml_trial_run(&(sml_trial){&self->tuning, layout, self->tuning.bulk, true,
                                           self->tuning.budget_ns / SHARES},
                              &point));
    self->rate_alone = point.bulk_share;
    return SMLANE_OK;
}

/* The first size at which the critical work meets its target without a neighbour. If none does, the
 * curve shows the sizes where it comes near its best. */
static smlane_status find_first_size(tuner *self, size_t *first) {
    const uint64_t target = self->tuning.p99_ns ? self->tuning.p99_ns : self->tuning.period_ns;
    uint64_t times[SIZES] = {0};
    uint64_t least = UINT64_MAX;
    for (*first = 0; *first < SIZES && sizes[*first] < self->device.sms; ++*first) {
        char layout[TEXT_BYTES];
        smlane_point point;
        write_split(self, layout, sizes[*first], 0, false);
        SML_TRY(report(self, layout, 0));
        const smlane_status status =
            sml_trial_run(&(sml_trial){.tuning = &self->tuning, .layout = layout}, &point);
        if (is_no_choice(status))
            continue;
        SML_TRY(status);
        if (point.p50_ns <= target)
            return SMLANE_OK;
        least = sml_earlier(least, times[*first] = point.p50_ns);
    }
    for (*first = 0; *first + 1 < SIZES && (!times[*first] || times[*first] > least + least / 2);)
        ++*first;
    return SMLANE_OK;
}

static smlane_status sweep_splits(tuner *self, size_t first) {
    const unsigned all = self->device.sms;
    SML_TRY(try_split(self, 0, 0, false, 0));
    for (size_t i = first; i < first + MOST_SIZES && i < SIZES && sizes[i] < all; i++) {
        SML_TRY(try_split(self, sizes[i], 0, false, 0));
        SML_TRY(try_split(self, sizes[i], 0, true, 0));
        if (self->tuning.bulk_for)
            SML_TRY(try_split(self, sizes[i], 0, false, all - sizes[i]));
    }
    return SMLANE_OK;
}

/* A load that memory holds back loses little on fewer SMs, and then disturbs less. The sweep goes
 * down from `knee`, and leaves it at the fewest SMs that cost the load next to nothing. */
static smlane_status sweep_idle_sms(tuner *self, unsigned sms, size_t *knee) {
    const smlane_curve *curve = self->curve;
    const unsigned left = self->device.sms - (unsigned)sml_earlier(sms, self->device.sms);
    for (size_t i = *knee; i != SIZE_MAX && sizes[i] >= SIZE_STEP; i--) {
        const smlane_point *point = &curve->points[curve->count];
        if (sizes[i] * 4 > left * 3)
            continue;
        SML_TRY(try_split(self, sms, sizes[i], false, 0));
        if (point == &curve->points[curve->count])
            continue;
        if (point->bulk_share >= NEXT_TO_ALL)
            *knee = i;
        if (point->meets)
            return i + 1 < SIZES && sizes[i] + SIZE_STEP < sizes[i + 1]
                       ? try_split(self, sms, sizes[i] + SIZE_STEP, false, 0)
                       : SMLANE_OK;
        if (point->bulk_share < (double)sizes[i] / self->device.sms + 0.1 ||
            point->bulk_share < 0.5)
            break;
    }
    return SMLANE_OK;
}

static bool is_candidate(const smlane_curve *curve, const smlane_point *point, bool confirmed) {
    return point->meets && (!confirmed || curve->confirmed[point - curve->points]);
}

/* Of two that keep about as much, the one with the shorter tail. */
static smlane_point *find_best(smlane_curve *curve, bool confirmed) {
    smlane_point *most = nullptr;
    for (smlane_point *at = curve->points; at < curve->points + curve->count; at++)
        if (is_candidate(curve, at, confirmed) && (!most || at->bulk_share > most->bulk_share))
            most = at;
    smlane_point *best = most;
    for (smlane_point *at = curve->points; most && at < curve->points + curve->count; at++)
        if (is_candidate(curve, at, confirmed) &&
            at->bulk_share > most->bulk_share - WORTH_A_CHANGE && at->p99_ns < best->p99_ns)
            best = at;
    return best;
}

static void explain_none(const tuner *self) {
    smlane_curve *curve = self->curve;
    const smlane_point *nearest = curve->points;
    for (const smlane_point *at = curve->points; at < curve->points + curve->count; at++)
        if (self->tuning.p99_ns ? at->p99_ns < nearest->p99_ns
                                : at->bulk_p99_ns < nearest->bulk_p99_ns)
            nearest = at;
    (void)snprintf(curve->why_none, sizeof curve->why_none,
                   "no layout meets the target: the nearest is %s, with a p99 of %" PRIu64
                   " us and %" PRIu64 " requests missed, and %" PRIu64 " us for the bulk work",
                   nearest->layout, nearest->p99_ns / SML_US, nearest->missed,
                   nearest->bulk_p99_ns / SML_US);
}

/* The winner of many short trials is partly the luckiest. */
static smlane_status confirm(tuner *self) {
    smlane_curve *curve = self->curve;
    smlane_point *best;
    for (int i = 0; (best = find_best(curve, false)) && !curve->confirmed[best - curve->points] &&
                    i < MOST_FINALS;
         i++) {
        SML_TRY(measure(self, best, FINAL_SHARES));
        curve->confirmed[best - curve->points] = true;
    }
    /* With the time spent, one that is confirmed beats one that only promises more. */
    const smlane_point *proven = find_best(curve, true);
    curve->best = proven ? proven : best;
    if (!best)
        explain_none(self);
    return SMLANE_OK;
}

static smlane_status search(tuner *self) {
    size_t first;
    SML_TRY(smlane_device_describe(self->tuning.device, &self->device));
    SML_TRY(measure_alone(self));
    SML_TRY(find_first_size(self, &first));
    SML_TRY(sweep_splits(self, first));
    /* Critical work that memory holds back too may need more SMs as well. */
    for (size_t i = first, knee = SIZES - 1; i <= first + 4 && i < SIZES; i += 2) {
        SML_TRY(sweep_idle_sms(self, sizes[i], &knee));
        const smlane_point *best = find_best(self->curve, false);
        if (knee == SIZES - 1 || (best && best->bulk_share >= NEXT_TO_ALL))
            break;
    }
    return confirm(self);
}

static smlane_status read_tuning(const smlane_tuning *given, smlane_tuning *tuning) {
    SML_TRY(sml_sized_read(tuning, sizeof *tuning, given, "SMLANE_TUNING"));
    SML_NEED(tuning->critical);
    SML_NEED(tuning->bulk);
    if (!tuning->budget_ns)
        tuning->budget_ns = USUAL_BUDGET_NS;
    if (!tuning->p99_ns && !tuning->bulk_p99_ns)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "tuning needs a target: set `p99_ns`, `bulk_p99_ns` or both");
    if (!tuning->period_ns || tuning->period_ns > tuning->budget_ns / SHARES / 8)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "`period_ns` is how often requests come, from 1 to %" PRIu64
                        " with this `budget_ns`: raise that for rarer requests",
                        tuning->budget_ns / SHARES / 8);
    return SMLANE_OK;
}

smlane_status smlane_tune(const smlane_tuning *tuning, smlane_curve **curve) {
    tuner self = {.device = SMLANE_DEVICE()};
    SML_NEED(tuning);
    SML_NEED(curve);
    SML_TRY(read_tuning(tuning, &self.tuning));
    if (!(self.curve = calloc(1, sizeof *self.curve)))
        return sml_out_of_memory();
    const smlane_status status = search(&self);
    if (status)
        free(self.curve);
    else
        *curve = self.curve;
    return status;
}

const smlane_point *smlane_curve_best(const smlane_curve *curve) {
    if (!curve || !curve->best)
        sml_describe("%s", curve ? curve->why_none : "smlane_curve_best: `curve` is NULL");
    return curve ? curve->best : nullptr;
}

const smlane_point *smlane_curve_point(const smlane_curve *curve, size_t index) {
    return curve && index < curve->count ? &curve->points[index] : nullptr;
}

void smlane_curve_destroy(smlane_curve *curve) {
    free(curve);
}
