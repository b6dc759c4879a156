/* Which SMs a borrower reaches, while its lenders are idle and while they are at work. */
#include "jobs.h"
#include "runners.h"

enum {
    TWO_LANES,
    REST_LENDS,
    FLOOR_AND_THIRD_LANE,
    REST_APART,
    SMS_LEFT_OVER,
    TWO_LENDERS,
    TWO_BORROWERS
};

static const char *const layouts[] = {
    [TWO_LANES] = "a=32:floor=0,b=rest:borrow=yes",
    [REST_LENDS] = "a=48:borrow=yes,b=rest:floor=0",
    [FLOOR_AND_THIRD_LANE] = "c=16,a=32:floor=8,b=rest:borrow=yes",
    [REST_APART] = "a=32:floor=0,b=32:borrow=yes,c=rest",
    [SMS_LEFT_OVER] = "a=16:floor=0,b=24:borrow=yes",
    [TWO_LENDERS] = "a=16:floor=0,c=24:floor=0,b=rest:borrow=yes",
    [TWO_BORROWERS] = "a=16:borrow=yes,c=24:floor=0,b=rest:borrow=yes"};

enum { MOST_LANES = 3, FEWEST_SMS = 72 };
enum { BY_RAW_STREAM, BY_OPEN_STEP, BY_ENDED_STEP, BY_JOB, WAYS };
static const char *const way_names[] = {"a raw stream", "an open step", "an ended step", "a job"};

typedef struct member {
    smlane_lane *lane;
    const smlane_grant *grant;
    sm_set own;
    smlane_job *holding_job; /* a lender's */
    runner markers[FORMS];   /* a borrower's */
    sm_set reached;          /* by all its work so far */
} member;

static member members[MOST_LANES];
static size_t member_count;
static unsigned faults; /* counted, so that one does not hide the others */

static void join(member *self, smlane_lane *in) {
    cudaStream_t stream;
    *self = (member){in, smlane_lane_grant(in), .own = probe_sms(in)};
    for (int form = 0; self->grant->borrows && form < FORMS; form++)
        self->markers[form] = make_marker(in, form, false);
    if (!self->grant->lends)
        return;
    self->holding_job = begin_job(in, SMLANE_JOB_ARMED, &stream);
    launch_hold(stream, holds_released);
    assert_ok(smlane_job_end(self->holding_job));
    assert_non_null(smlane_job_why_unarmed(self->holding_job));
}

static void open_members(const char *layout) {
    if (card.sms < FEWEST_SMS)
        skip();
    open_layout(layout);
    faults = 0;
    member_count = smlane_plan_count(smlane_gpu_plan(gpu));
    for (size_t i = 0; i < member_count; i++)
        join(&members[i], smlane_lane_at(gpu, i));
}

static void occupy(const member *lender, int way) {
    cudaStream_t stream;
    *holds_released = 0;
    if (way == BY_RAW_STREAM)
        hold_stream(smlane_stream(lender->lane));
    else if (way == BY_JOB)
        assert_ok(smlane_job_fire(lender->holding_job, nullptr, nullptr));
    else
        assert_ok(smlane_step_begin(lender->lane, 0, &stream));
    if (way == BY_ENDED_STEP) {
        hold_stream(stream);
        assert_ok(smlane_step_end(lender->lane));
    }
}

static void release(const member *lender, int way) {
    *holds_released = 1;
    if (way == BY_OPEN_STEP)
        assert_ok(smlane_step_end(lender->lane));
    assert_ok(smlane_wait(lender->lane, TIMEOUT));
}

/* `busy` has a bit for each lender at work. One of those may cut the borrower off from another. */
static bool is_rightful(const member *borrower, const sm_set *reach, unsigned busy) {
    unsigned accounted = borrower->own.count;
    bool right = is_within(&borrower->own, reach);
    for (size_t i = 0; i < member_count; i++) {
        const member *other = &members[i];
        if (!other->grant->lends || busy >> i & 1)
            continue;
        const unsigned taken = count_common(reach, &other->own);
        right &= taken == other->own.count - other->grant->floor || (busy && !taken);
        accounted += taken;
    }
    return right && reach->count == accounted;
}

static void report(const member *borrower, const sm_set *reach, const char *form, const char *why) {
    print_message("lane \"%s\", %s, lenders kept busy by %s:\n", borrower->grant->name, form, why);
    print_sms("reached", reach);
    for (size_t i = 0; i < member_count; i++)
        print_sms(members[i].grant->name, &members[i].own);
    faults++;
}

static void check_form(member *borrower, int form, unsigned busy, const char *why) {
    const smlane_lending before = lending_of(borrower->lane);
    const sm_set reach = reach_of(&borrower->markers[form]);
    const smlane_lending after = lending_of(borrower->lane);
    const unsigned home = after.home_pieces - before.home_pieces;
    const unsigned wide = after.wide_pieces - before.wide_pieces;
    add_sms(&borrower->reached, &reach);
    if (is_rightful(borrower, &reach, busy) && !(reach.count > borrower->own.count ? home : wide) &&
        (form == AS_STEP ? home + wide == 1 : home + wide > 1))
        return;
    report(borrower, &reach, form_names[form], why);
    print_message("  in %u pieces at home and %u wide\n", home, wide);
}

static void check_borrowers(unsigned busy, const char *why) {
    sml_sleep(SML_MS); /* the driver may call a stream busy for a moment after a wait */
    for (size_t i = 0; i < member_count; i++)
        for (int form = 0; members[i].grant->borrows && form < FORMS; form++)
            check_form(&members[i], form, busy, why);
}

static void check_while_busy(unsigned busy, int way) {
    for (size_t i = 0; i < member_count; i++)
        if (busy >> i & 1)
            occupy(&members[i], way);
    check_borrowers(busy, way_names[way]);
    for (size_t i = 0; i < member_count; i++)
        if (busy >> i & 1)
            release(&members[i], way);
}

/* A floor is the same SMs every time, and a raw stream never borrows. */
static void check_totals(const member *borrower) {
    uint32_t *seen = borrower->markers[AS_STEP].work.seen;
    if (!is_rightful(borrower, &borrower->reached, 0))
        report(borrower, &borrower->reached, "all its work", "anything");
    launch_mark_sms(smlane_stream(borrower->lane), seen);
    assert_ok(smlane_wait(borrower->lane, TIMEOUT));
    assert_same_sms(take_marks(seen), borrower->own, "a raw stream");
    assert_int_equal(lending_of(borrower->lane).widest_sms, borrower->reached.count);
}

static void a_borrower_reaches_what_is_lent_and_no_more(void **state) {
    unsigned lenders = 0;
    open_members(layouts[case_of(state)]);
    for (size_t i = 0; i < member_count; i++)
        lenders |= (unsigned)members[i].grant->lends << i;
    check_borrowers(0, "nothing");
    for (int way = 0; way < WAYS; way++) {
        for (unsigned busy = lenders; busy; busy = (busy - 1) & lenders)
            check_while_busy(busy, way);
        check_borrowers(0, "nothing any more");
    }
    for (size_t i = 0; i < member_count; i++)
        if (members[i].grant->borrows)
            check_totals(&members[i]);
    assert_int_equal(faults, 0);
}

static void declared_work_keeps_its_width(void **state) {
    open_members(layouts[TWO_LANES]);
    const member *borrower = &members[1];
    const runner narrow = make_marker(borrower->lane, case_of(state), true);
    for (int i = 0; i < 3; i++) {
        assert_same_sms(reach_of(&narrow), borrower->own, "work that keeps its width");
        assert_int_equal(reach_of(&borrower->markers[case_of(state)]).count, card.sms);
    }
}

static void a_graph_that_allocates_stays_whole_and_at_home(void **state) {
    (void)state;
    const recipe how = open_for_recipe(ALLOCATION);
    const task work = make_task(WORDS);
    open_layout("a=8:floor=0,b=rest:borrow=yes");
    smlane_graph *graph = bind_graph(lane("b"), capture_recipe(outside_stream(), how, work));
    assert_graph_runs_in(lane("b"), graph, work, how.steps);
}

#define LAYOUT_CASE(layout) GPU_CASE(a_borrower_reaches_what_is_lent_and_no_more, layout)

int main(void) {
    const struct CMUnitTest tests[] = {LAYOUT_CASE(TWO_LANES),
                                       LAYOUT_CASE(REST_LENDS),
                                       LAYOUT_CASE(FLOOR_AND_THIRD_LANE),
                                       LAYOUT_CASE(REST_APART),
                                       LAYOUT_CASE(SMS_LEFT_OVER),
                                       LAYOUT_CASE(TWO_LENDERS),
                                       LAYOUT_CASE(TWO_BORROWERS),
                                       FORM_CASES(declared_work_keeps_its_width),
                                       GPU_TEST(a_graph_that_allocates_stays_whole_and_at_home)};
    start_gpu();
    alarm(ALARM_SECONDS);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
