/* Waiting and testing in one call. */
#include "subject.h"

static bool is_done(const smlane_work *work) {
    bool done = false;
    assert_ok(smlane_test(work, &done));
    return done;
}

static void a_wait_ends_with_the_work_or_names_the_lane(void **state) {
    subject it;
    open_case(&it, state);
    assert_ok(smlane_wait_for(&it.awaited, 0));
    const size_t events = fake_live(FAKE_EVENT);
    for (int round = 0; round < 3; round++) {
        give_held_work(&it);
        assert_fails(smlane_wait_for(&it.awaited, 0), SMLANE_TIMEOUT, "lane \"a\"");
        const uint64_t start = smlane_now();
        assert_fails(smlane_wait_for(&it.awaited, MS), SMLANE_TIMEOUT, "1000 us");
        assert_true(now() - start >= MS);
        release_soon(&it.work);
        assert_ok(smlane_wait_for(&it.awaited, round ? PATIENCE : SMLANE_FOREVER));
        assert_int_equal(it.work.runs, it.given);
    }
    assert_int_equal(fake_live(FAKE_EVENT), events);
    close_subject(&it);
}

static void a_fault_ends_a_wait(void **state) {
    subject it;
    bool done;
    open_case(&it, state);
    it.work.traps = true;
    give_held_work(&it);
    release_soon(&it.work);
    assert_fails(smlane_wait_for(&it.awaited, SMLANE_FOREVER), SMLANE_FAULT, nullptr);
    assert_fails(smlane_wait_for(&it.awaited, 0), SMLANE_FAULT, nullptr);
    assert_fails(smlane_test(&it.awaited, &done), SMLANE_FAULT, nullptr);
    assert_fails(smlane_close(it.gpu), SMLANE_FAULT, nullptr);
}

static void a_test_queues_nothing(void **state) {
    subject it;
    open_case(&it, state);
    assert_true(is_done(&it.awaited));
    give_held_work(&it);
    const size_t queued = fake_queued_work(), events = fake_created(FAKE_EVENT);
    for (int i = 0; i < 100; i++)
        assert_false(is_done(&it.awaited));
    assert_in_range(fake_queued_work(), 1, queued + 8); /* the keeper may queue a few shifts */
    assert_int_equal(fake_created(FAKE_EVENT), events);
    it.work.held = false;
    await(is_done(&it.awaited));
    assert_int_equal(it.work.runs, 1);
    close_subject(&it);
}

static void waits_that_time_out_do_not_fill_the_queue(void **state) {
    subject it;
    open_case(&it, state);
    give_held_work(&it);
    for (int i = 0; i < 500; i++)
        assert_fails(smlane_wait_for(&it.awaited, 0), SMLANE_TIMEOUT, nullptr);
    assert_in_range(fake_queued_work(), 1, 64);
    release_soon(&it.work);
    assert_ok(smlane_wait_for(&it.awaited, PATIENCE));
    assert_int_equal(it.work.runs, 1);
    close_subject(&it);
}

static void a_wait_for_a_stream_leaves_out_the_rest_of_the_lane(void **state) {
    (void)state;
    subject it;
    workload other = {.held = true};
    open_subject(&it, A_LANE, "");
    give_held_work(&it);
    launch(smlane_stream(it.lane), &other);
    release_soon(&other);
    assert_ok(
        smlane_wait_for(&SMLANE_WORK(.lane = it.lane, .stream = smlane_stream(it.lane)), PATIENCE));
    assert_int_equal(other.runs, 1);
    assert_false(is_done(&it.awaited));
    close_subject(&it);
}

static void the_default_stream_takes_in_the_lanes_that_it_follows(void **state) {
    (void)state;
    subject it;
    open_subject(&it, A_LANE, "");
    const smlane_work work =
        SMLANE_WORK(.lane = smlane_find(it.gpu, "b"), .stream = CU_STREAM_LEGACY);
    give_held_work(&it);
    assert_true(is_done(&work));
    assert_ok(smlane_stream_after_lane(nullptr, it.lane));
    assert_false(is_done(&work));
    release_soon(&it.work);
    assert_ok(smlane_wait_for(&work, PATIENCE));
    assert_int_equal(it.work.runs, 1);
    close_subject(&it);
}

static void a_ticket_names_one_fire(void **state) {
    struct rig rig = {0};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    for (uint64_t request = 0; request < SMLANE_MAX_PENDING + 2; request++)
        assert_call(rig.job, request);
    rig.work.held = true;
    const smlane_ticket latest = fire(rig.job, 7);
    assert_true(is_done(&SMLANE_WORK(.job = rig.job, .ticket = 1)));
    assert_ok(smlane_wait_for(&SMLANE_WORK(.job = rig.job, .ticket = latest - 1), PATIENCE));
    assert_false(is_done(&SMLANE_WORK(.job = rig.job, .ticket = latest)));
    assert_false(is_done(&SMLANE_WORK(.lane = rig.lane)));
    release_soon(&rig.work);
    assert_ok(smlane_wait_for(&SMLANE_WORK(.lane = rig.lane, .job = rig.job), PATIENCE));
    assert_reply(rig.job, latest, 7);
    close_rig(&rig);
}

static void assert_no_call_takes(smlane_work work, const char *words) {
    smlane_mark *mark = nullptr;
    bool done = true;
    assert_refused(smlane_wait_for(&work, 0), words);
    assert_refused(smlane_test(&work, &done), words);
    assert_refused(smlane_mark_create(&work, &mark), words);
    assert_true(done && !mark);
}

static void bad_work_is_explained(void **state) {
    (void)state;
    subject it;
    open_subject(&it, A_PLAIN_JOB, "");
    smlane_lane *lane = it.lane, *other = smlane_find(it.gpu, "b");
    smlane_job *job = it.awaited.job;
    CUstream stream = capturing(foreign_stream());
    assert_no_call_takes((smlane_work){.lane = lane}, "SMLANE_WORK()");
    assert_no_call_takes(SMLANE_WORK(.stream = stream), "set `lane`");
    assert_no_call_takes(SMLANE_WORK(.lane = lane, .ticket = 1), "`ticket`");
    assert_no_call_takes(SMLANE_WORK(.job = job, .stream = stream), "at most one");
    assert_no_call_takes(SMLANE_WORK(.job = job, .lane = other), "of lane \"a\", not \"b\"");
    assert_no_call_takes(SMLANE_WORK(.job = job, .ticket = 1), "no fire 1");
    assert_no_call_takes(SMLANE_WORK(.lane = lane, .mode = SMLANE_WAIT_AUTO + 1), "`mode`");
    assert_no_call_takes(SMLANE_WORK(.lane = lane, .since_ns = now() + PATIENCE), "future");
    assert_no_call_takes(SMLANE_WORK(.lane = lane, .stream = stream), "end the capture");
    end_capture(stream);
    assert_no_call_takes(SMLANE_WORK(.lane = lane, .stream = capturing(smlane_stream(lane))),
                         "end the capture");
    assert_no_call_takes(SMLANE_WORK(.lane = lane), "end the capture");
    end_capture(smlane_stream(lane));
    close_subject(&it);
}

static const char *launch_and_wait(void *lane, unsigned index) {
    const smlane_work work = SMLANE_WORK(.lane = lane, .mode = SMLANE_WAIT_ADAPTIVE + index);
    for (int round = 0; round < 20; round++) {
        workload own = {.is_slow = true};
        launch(smlane_stream(lane), &own);
        if (smlane_wait_for(&work, PATIENCE))
            return smlane_last_error();
        if (!own.runs)
            return "the wait ended before the work";
    }
    return nullptr;
}

static void threads_wait_for_one_lane_in_different_modes(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    join_crew(start_crew(SMLANE_WAIT_AUTO, launch_and_wait, smlane_find(gpu, "a")));
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        IN_EVERY_CASE(a_wait_ends_with_the_work_or_names_the_lane),
        IN_EVERY_CASE(a_fault_ends_a_wait),
        FOR_EVERY_TARGET(a_test_queues_nothing),
        FOR_TARGETS(waits_that_time_out_do_not_fill_the_queue, "", SMLANE_WAIT_BLOCK),
        cmocka_unit_test(a_wait_for_a_stream_leaves_out_the_rest_of_the_lane),
        cmocka_unit_test(the_default_stream_takes_in_the_lanes_that_it_follows),
        IN_EVERY_FORM(a_ticket_names_one_fire),
        cmocka_unit_test(bad_work_is_explained),
        cmocka_unit_test(threads_wait_for_one_lane_in_different_modes),
    };
    return RUN_TESTS(tests, arguments);
}
