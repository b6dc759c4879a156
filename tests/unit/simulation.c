#include "simulation.h"

constexpr uint64_t SHORTEST_NAP_NS = 10 * SML_US; /* for less, the library spins */
enum { HOME_SMS = 36, LENT_SMS = 32 };

static uint64_t random_us(unsigned least, unsigned most) {
    return (least + random_below(most - least + 1)) * SML_US;
}

/* An announcement comes with the request before, which leaves time for two pieces to end. */
static void make_lender(lender *made, uint64_t start) {
    const uint64_t period = random_us(2500, 10000);
    *made = (lender){.habit = random_below(HABITS), .work_ns = random_us(20, 900)};
    made->schedule.period_ns = made->habit == PERIODIC ? period : 0;
    uint64_t time = start + random_us(0, 3000);
    for (size_t i = 0; i < MOST_REQUESTS; i++) {
        made->requests[i] = time + (made->habit == RANDOM ? 0 : random_us(0, 10));
        time += made->habit == PERIODIC    ? period
                : made->habit == ANNOUNCED ? random_us(2500, 10000)
                                           : random_us(50, 12000);
    }
}

bool is_at_work(const lender *one, uint64_t time) {
    for (size_t i = 0; i < MOST_REQUESTS && one->requests[i] <= time; i++)
        if (time < one->requests[i] + one->work_ns)
            return true;
    return false;
}

static void take_requests(lender *one, uint64_t now) {
    while (one->requests[one->arrived] <= now) {
        sml_schedule_arrive(&one->schedule, one->requests[one->arrived++]);
        assert_true(one->arrived < MOST_REQUESTS);
        if (one->habit == ANNOUNCED)
            one->schedule.announced = one->requests[one->arrived];
    }
}

static unsigned sms_of(size_t width) {
    return HOME_SMS + LENT_SMS * (unsigned)__builtin_popcountl(width);
}

/* Every other part gains nothing from more SMs. */
static uint64_t length_of(const simulation *run, size_t part, size_t width) {
    return part % 2 ? run->home_ns[part] : run->home_ns[part] * HOME_SMS / sms_of(width);
}

static void reap(simulation *run) {
    for (; run->finished < run->submitted && run->pieces[run->finished].end <= run->now;
         run->finished++) {
        const piece *done = &run->pieces[run->finished];
        uint64_t *known = &run->known_ns[done->part][done->width];
        *known = sml_estimate(*known, done->end - done->start);
    }
}

static void expect_ends(const simulation *run, sml_situation *seen) {
    uint64_t end = run->finished ? run->pieces[run->finished - 1].end : 0;
    for (size_t i = run->finished; i < run->submitted; i++) {
        const uint64_t launched = run->pieces[i].submitted + LAUNCH_NS;
        end = (end > launched ? end : launched) + run->pieces[i].expected_ns;
        if (i == run->finished)
            seen->first_end = end;
    }
    seen->last_end = end;
}

static void add_lender(lender *one, size_t bit, sml_situation *seen) {
    const uint64_t due = sml_schedule_due(&one->schedule, seen->now);
    const bool busy = one->arrived && seen->now < one->requests[one->arrived - 1] + one->work_ns;
    if (!busy)
        sml_schedule_rest(&one->schedule, seen->now);
    for (size_t width = 0; width < seen->offer_count; width++)
        if (width >> bit & 1)
            sml_offer_add(&seen->offers[width], busy ? sml_schedule_free_at(&one->schedule) : 0,
                          due);
}

/* A launch that finds the last one running cannot tell whether other work lies in between. */
static sml_situation look(simulation *run, size_t part) {
    reap(run);
    sml_situation seen = {.now = run->now,
                          .unfinished = (unsigned)(run->submitted - run->finished),
                          .start_unknown = part == 0 && run->submitted > run->finished,
                          .offer_count = (size_t)1 << run->lender_count};
    expect_ends(run, &seen);
    for (size_t width = 0; width < seen.offer_count; width++)
        seen.offers[width] =
            (sml_offer){.sms = sms_of(width), .piece_ns = run->known_ns[part][width]};
    for (size_t i = 0; i < run->lender_count; i++) {
        take_requests(&run->lenders[i], run->now);
        add_lender(&run->lenders[i], i, &seen);
    }
    return seen;
}

static size_t decide(simulation *run, size_t part, piece *next) {
    for (const uint64_t start = run->now; run->now - start < SML_SECOND;) {
        const sml_situation seen = look(run, part);
        const sml_decision decision = sml_decide(&seen);
        assert_true(decision.width < seen.offer_count);
        if (!decision.wait_ns)
            return decision.width;
        const bool naps = decision.wait_ns >= SHORTEST_NAP_NS;
        run->now += naps ? decision.wait_ns + random_us(0, 20) : SML_US;
        next->naps += naps;
        next->spun_ns += naps ? 0 : SML_US;
    }
    fail_msg("piece %zu was put off for a second", run->submitted);
    return 0;
}

static void submit(simulation *run, size_t part) {
    piece *next = &run->pieces[run->submitted];
    const uint64_t *known = run->known_ns[part];
    const uint64_t free_at = run->submitted ? next[-1].end : 0;
    next->part = part;
    next->width = decide(run, part, next);
    next->submitted = run->now;
    next->expected_ns = known[next->width] ? known[next->width] : known[0];
    run->now += LAUNCH_NS;
    next->start = free_at > run->now ? free_at : run->now;
    next->end = next->start + length_of(run, part, next->width);
    run->submitted++;
}

const simulation *simulate(void) {
    static simulation run;
    memset(&run, 0, sizeof run);
    run.now = SML_SECOND;
    run.lender_count = 1 + random_below(MOST_LENDERS);
    run.part_count = 1 + random_below(MOST_PARTS);
    for (size_t i = 0; i < run.lender_count; i++)
        make_lender(&run.lenders[i], run.now);
    for (size_t i = 0; i < run.part_count; i++)
        run.home_ns[i] = run.known_ns[i][0] = random_us(30, LONGEST_PIECE_NS / SML_US);
    for (size_t part = 0; run.submitted < PIECES; part = part + 1 < run.part_count ? part + 1 : 0)
        submit(&run, part);
    return &run;
}
