/* Long work gives the same bits while its width keeps changing. Each kernel reads one slot of a
 * ring and writes the next, so one that runs out of turn carries a stale value to the end. */
#include "runners.h"

enum { ROUNDS = 10, SLOTS_IN_ROUND = 6, STEPS_IN_ROUND = 7, CLEARED_SLOT = 4, RUNS = 24 };
enum { SLOTS = ROUNDS * SLOTS_IN_ROUND, SLOT_BYTES = WORDS * sizeof(uint32_t), FEWEST_SMS = 72 };

static cudaStream_t branch;
static cudaEvent_t meeting;

/* `middle` holds a scratch slot, and then the ring. */
static uint32_t *slot(task work, unsigned index) {
    return work.middle + (1 + index % SLOTS) * WORDS;
}

static task link_at(task work, unsigned index) {
    return from_to(work, slot(work, index), slot(work, index + 1));
}

static void follow(cudaStream_t later, cudaStream_t earlier) {
    assert_cuda(cudaEventRecord(meeting, earlier));
    assert_cuda(cudaStreamWaitEvent(later, meeting, 0));
}

static void give_halves(cudaStream_t stream, task work) {
    work.words /= 2;
    follow(branch, stream);
    assert_cuda(launch_step(stream, work));
    launch_delay(branch, 40 * SML_US); /* so that a lost join shows */
    launch_transform(branch, work.in + work.words, work.out + work.words, work.words, nullptr);
    follow(stream, branch);
}

static void give_round(cudaStream_t stream, task work, unsigned round) {
    const unsigned first = round * SLOTS_IN_ROUND;
    give_halves(stream, link_at(work, first));
    assert_cuda(launch_cooperative_steps(stream, link_at(work, first + 1)));
    assert_cuda(launch_step(stream, link_at(work, first + 2)));
    assert_cuda(launch_dependent_step(stream, link_at(work, first + 3)));
    assert_cuda(launch_dependent_step(stream, link_at(work, first + 4)));
    assert_cuda(cudaMemsetAsync(slot(work, first + CLEARED_SLOT), 0, SLOT_BYTES, stream));
    assert_cuda(launch_cluster_step(stream, link_at(work, first + 5)));
}

static void give_ring(cudaStream_t stream, task work) {
    for (unsigned round = 0; round < ROUNDS; round++)
        give_round(stream, work, round);
}

static task make_ring(void) {
    task work = make_task(WORDS);
    work.middle = device_words((1 + SLOTS) * WORDS);
    assert_cuda(cudaMemcpy(slot(work, 0), work.in, SLOT_BYTES, cudaMemcpyDefault));
    return work;
}

static void assert_ring_ran(task work, unsigned runs) {
    assert_cuda(cudaMemcpy(work.out, slot(work, 0), SLOT_BYTES, cudaMemcpyDefault));
    assert_output(work, runs * ROUNDS * STEPS_IN_ROUND);
    for (unsigned round = 0; round < ROUNDS; round++)
        assert_int_equal(read_device_word(slot(work, round * SLOTS_IN_ROUND + CLEARED_SLOT)), 0);
}

static runner open_ring(const char *layout, int form) {
    if (card.major < 9 || card.sms < FEWEST_SMS)
        skip();
    open_layout(layout);
    return prepare_runner((runner){lane("b"), form, give_ring, .work = make_ring()});
}

static void submit_ring(const runner *ring) {
    if (ring->form != AS_STEP)
        submit(ring);
    for (unsigned round = 0; ring->form == AS_STEP && round < ROUNDS; round++) {
        cudaStream_t stream;
        assert_ok(smlane_step_begin(ring->lane, 0, &stream));
        give_round(stream, ring->work, round);
        assert_ok(smlane_step_end(ring->lane));
    }
}

/* Work in the lender widens a run when it ends, and an announcement narrows one. */
static void disturb(unsigned run) {
    const uint64_t ns = 800 * SML_US + random_below(800 * SML_US);
    assert_ok(smlane_announce(lane("a"), run % 2 ? smlane_now() + ns : 0));
    if (run % 2 == 0)
        launch_delay(smlane_stream(lane("a")), ns);
}

static void run_beside_a_lender(const runner *ring) {
    unsigned at_both_widths = 0;
    for (unsigned run = 0; run < RUNS; run++) {
        const smlane_lending before = lending_of(ring->lane);
        disturb(run);
        submit_ring(ring);
        const smlane_lending after = lending_of(ring->lane);
        at_both_widths +=
            after.home_pieces > before.home_pieces && after.wide_pieces > before.wide_pieces;
    }
    assert_ok(smlane_wait(ring->lane, TIMEOUT));
    assert_in_range(at_both_widths, RUNS / 4, RUNS);
}

static void assert_stayed_out_of_the_third_lane(task work) {
    sm_set allowed = probe_sms(lane("a"));
    const sm_set own = probe_sms(lane("b"));
    add_sms(&allowed, &own);
    assert_same_sms(take_marks(work.seen), allowed, "the ring");
}

#define LENDING "c=16,a=32:floor=0,b=rest:borrow=yes"

static void borrowing_changes_no_bit(void **state) {
    const runner ring = open_ring(LENDING, case_of(state));
    run_beside_a_lender(&ring);
    assert_ring_ran(ring.work, RUNS);
    assert_stayed_out_of_the_third_lane(ring.work);
}

static void update_to(const runner *ring, task work) {
    cudaGraph_t source = capture_recipe(outside_stream(), (recipe){.give = give_ring}, work);
    assert_ok(smlane_graph_update(ring->graph, source));
    assert_cuda(cudaGraphDestroy(source));
}

enum { BEFORE_IT_IS_CUT = 0, WHILE_IT_RUNS = 3 }; /* launches before the update */

static void an_update_reaches_every_piece_and_width(void **state) {
    const runner ring = open_ring(LENDING, AS_GRAPH);
    const task second = make_ring();
    for (int run = 0; run < case_of(state); run++)
        submit(&ring);
    update_to(&ring, second);
    run_beside_a_lender(&ring);
    assert_ring_ran(ring.work, case_of(state));
    assert_ring_ran(second, RUNS);
    assert_stayed_out_of_the_third_lane(second);
}

static void run_while_resizing(const runner *ring) {
    static const char *const sizes[] = {"a=48,b=rest", "a=32,b=rest", "a=16,b=rest"};
    for (unsigned run = 0; run < RUNS; run++) {
        submit_ring(ring);
        assert_ok(smlane_resize(gpu, sizes[run % 3]));
    }
    assert_ok(smlane_wait(ring->lane, TIMEOUT));
}

static void resizing_changes_no_bit(void **state) {
    const runner ring = open_ring("a=16,b=rest", case_of(state));
    run_while_resizing(&ring);
    assert_ring_ran(ring.work, RUNS);
}

static void an_update_reaches_every_size(void **state) {
    (void)state;
    const runner ring = open_ring("a=16,b=rest", AS_GRAPH);
    const task second = make_ring();
    run_while_resizing(&ring);
    update_to(&ring, second);
    run_while_resizing(&ring);
    assert_ring_ran(ring.work, RUNS);
    assert_ring_ran(second, RUNS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FORM_CASES(borrowing_changes_no_bit),
        GPU_CASE(an_update_reaches_every_piece_and_width, BEFORE_IT_IS_CUT),
        GPU_CASE(an_update_reaches_every_piece_and_width, WHILE_IT_RUNS),
        FORM_CASES(resizing_changes_no_bit), GPU_TEST(an_update_reaches_every_size)};
    start_gpu();
    alarm(ALARM_SECONDS);
    assert_cuda(cudaStreamCreateWithFlags(&branch, cudaStreamNonBlocking));
    assert_cuda(cudaEventCreateWithFlags(&meeting, cudaEventDisableTiming));
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
