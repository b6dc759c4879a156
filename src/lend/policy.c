#include "lend/policy.h"

constexpr uint64_t LONGEST_GRACE_NS = 2 * SML_MS;
constexpr uint64_t EARLY_NS =
    200 * SML_US; /* a request this close to its announcement is that one */
constexpr uint64_t MARGIN_NS = 15 * SML_US; /* for a launch, and the error of the clocks */
constexpr uint64_t LEAD_NS = 100 * SML_US;  /* to wake and submit before the GPU runs dry */
constexpr uint64_t SETTLE_NS = 60 * SML_US; /* after which a lane that is not idle has other work */
constexpr uint64_t WORTH_IDLING_NS = 200 * SML_US;
constexpr uint64_t LOOK_NS = 25 * SML_US;
constexpr uint64_t LONGEST_WAIT_NS = 400 * SML_US;

static uint64_t grace_of(const sml_schedule *schedule) {
    return schedule->period_ns ? sml_earlier(schedule->period_ns / 2, LONGEST_GRACE_NS)
                               : LONGEST_GRACE_NS;
}

static uint64_t periodic_due(const sml_schedule *schedule, uint64_t now) {
    if (!schedule->period_ns || !schedule->last_request)
        return 0;
    const uint64_t lapsed = schedule->last_request + grace_of(schedule);
    const uint64_t skipped = now > lapsed ? (now - lapsed) / schedule->period_ns : 0;
    return schedule->last_request + (skipped + 1) * schedule->period_ns;
}

/* Threads wake late and never early, so a late request moves the phase only a little. */
void sml_schedule_arrive(sml_schedule *schedule, uint64_t time) {
    const uint64_t due = periodic_due(schedule, time);
    if (!schedule->at_work_since)
        schedule->at_work_since = time;
    if (time + EARLY_NS >= schedule->announced)
        schedule->announced = 0;
    if (due && time < schedule->last_request + schedule->period_ns / 2)
        return; /* more of the last one */
    schedule->last_request = due && time > due ? due + (time - due) / 4 : time;
}

/* An end is seen late and never early, so the estimate keeps near the shortest. */
void sml_schedule_rest(sml_schedule *schedule, uint64_t time) {
    if (!schedule->at_work_since || time <= schedule->at_work_since)
        return;
    const uint64_t ns = time - schedule->at_work_since;
    const uint64_t known = schedule->work_ns;
    schedule->work_ns = !known || ns < known ? ns : known + (ns - known) / 8;
    schedule->at_work_since = 0;
}

uint64_t sml_schedule_free_at(const sml_schedule *schedule) {
    return schedule->at_work_since && schedule->work_ns
               ? schedule->at_work_since + schedule->work_ns
               : SML_NEVER;
}

uint64_t sml_schedule_due(const sml_schedule *schedule, uint64_t now) {
    const uint64_t periodic = periodic_due(schedule, now);
    if (!schedule->announced ||
        (now > schedule->announced && now - schedule->announced > grace_of(schedule)))
        return periodic;
    return periodic ? sml_earlier(periodic, schedule->announced) : schedule->announced;
}

void sml_offer_add(sml_offer *offer, uint64_t taken_until, uint64_t due) {
    if (taken_until > offer->taken_until)
        offer->taken_until = taken_until;
    if (due && (!offer->due || due < offer->due))
        offer->due = due;
}

static uint64_t start_of(const sml_situation *situation) {
    return situation->unfinished && situation->last_end > situation->now ? situation->last_end
                                                                         : situation->now;
}

/* No piece is slower for having more SMs. */
static bool is_out_in_time(const sml_situation *situation, const sml_offer *offer) {
    const uint64_t at_home = situation->offers[0].piece_ns;
    const uint64_t ns = !offer->piece_ns ? at_home
                        : at_home        ? sml_earlier(offer->piece_ns, at_home)
                                         : offer->piece_ns;
    return ns && start_of(situation) + ns + ns / 32 + MARGIN_NS <= offer->due;
}

static size_t widest(const sml_situation *situation, bool start_unknown) {
    size_t best = 0;
    for (size_t i = 1; i < situation->offer_count; i++) {
        const sml_offer *offer = &situation->offers[i];
        if (!offer->taken_until && offer->sms > situation->offers[best].sms &&
            (!offer->due || (!start_unknown && is_out_in_time(situation, offer))))
            best = i;
    }
    return best;
}

static sml_decision wait_for(uint64_t ns) {
    return (sml_decision){0, sml_earlier(ns, LONGEST_WAIT_NS)};
}

static uint64_t until(const sml_situation *situation, uint64_t time) {
    return time > situation->now ? time - situation->now : 0;
}

/* A long piece ends sooner by idling for a lender that is nearly done. The idling never lasts
 * longer than it stood to save. */
static bool is_worth_idling(const sml_situation *situation, const sml_offer *open,
                            const sml_offer *taken) {
    if (!taken->taken_until || !taken->piece_ns ||
        open->piece_ns < taken->piece_ns + WORTH_IDLING_NS || situation->start_unknown)
        return false;
    const uint64_t saved_ns = open->piece_ns - taken->piece_ns;
    return taken->taken_until < start_of(situation) + saved_ns - saved_ns / 8 &&
           situation->now < taken->taken_until + saved_ns / 8 &&
           (!taken->due || taken->taken_until + open->piece_ns < taken->due);
}

sml_decision sml_decide(const sml_situation *situation) {
    if (situation->unfinished >= SML_PIECES_AHEAD)
        return wait_for(until(situation, situation->first_end) + LOOK_NS);
    const size_t width = widest(situation, situation->start_unknown);
    const uint64_t queued_ns = situation->unfinished ? until(situation, situation->last_end) : 0;
    /* The lane falls idle as its last piece ends, unless it has other work. */
    if (width != widest(situation, false) && situation->now < situation->last_end + SETTLE_NS)
        return wait_for(queued_ns > 2 * LEAD_NS   ? queued_ns - LEAD_NS
                        : queued_ns > 2 * LOOK_NS ? queued_ns - LOOK_NS
                                                  : 1);
    /* A lender may be done by the time that this piece is needed. */
    for (size_t i = 1; i < situation->offer_count && queued_ns > LEAD_NS + LOOK_NS; i++)
        if (situation->offers[i].sms > situation->offers[width].sms)
            return wait_for(queued_ns - LEAD_NS);
    for (const sml_offer *at = situation->offers; at < situation->offers + situation->offer_count;
         at++)
        if (is_worth_idling(situation, &situation->offers[width], at))
            return wait_for(until(situation, at->taken_until) / 2 + LOOK_NS);
    return (sml_decision){width, 0};
}

/* Too long an estimate costs a little throughput, and too short a one a late request. */
uint64_t sml_estimate(uint64_t known_ns, uint64_t measured_ns) {
    return measured_ns >= known_ns ? measured_ns : known_ns - (known_ns - measured_ns) / 3;
}
