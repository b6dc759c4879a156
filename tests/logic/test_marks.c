/* Waits that are taken up again. */
#include "subject.h"

static smlane_mark *mark_of(smlane_lane *lane) {
    return mark_work(&SMLANE_WORK(.lane = lane));
}

static void assert_reached_only_after(smlane_mark *mark, workload *work) {
    assert_fails(smlane_mark_wait(mark, 0), SMLANE_TIMEOUT, "lane \"a\"");
    assert_fails(smlane_mark_wait(mark, A_WHILE), SMLANE_TIMEOUT, "20000 us");
    work->held = false;
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    assert_int_equal(work->runs, 1);
    assert_ok(smlane_mark_wait(mark, 0));
    smlane_mark_destroy(mark);
}

static void a_mark_covers_every_stream(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    const CUstream streams[] = {smlane_stream(lane), next_stream(lane)};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        workload work = {.held = true};
        launch(streams[i], &work);
        assert_reached_only_after(mark_of(lane), &work);
    }
    assert_ok(smlane_close(gpu));
}

static void a_mark_covers_fires(void **state) {
    struct rig rig = {.work.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.io = SMLANE_IO_MESSAGES));
    assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
    assert_reached_only_after(mark_of(rig.lane), &rig.work);
    close_rig(&rig);
}

static void a_mark_leaves_out_later_work_and_other_lanes(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload earlier = {.held = true}, stuck = {.held = true};
    launch(smlane_stream(smlane_find(gpu, "b")), &stuck);
    smlane_mark *idle = mark_of(lane);
    launch(smlane_stream(lane), &earlier);
    smlane_mark *busy = mark_of(lane);
    launch(smlane_stream(lane), &stuck);
    assert_ok(smlane_mark_wait(idle, 0));
    assert_reached_only_after(busy, &earlier);
    stuck.held = false;
    assert_ok(smlane_close(gpu));
    smlane_mark_destroy(idle);
}

static void a_mark_is_exact_after_many_waits_timed_out(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload stuck = {.held = true}, last = {.held = true};
    launch(smlane_stream(lane), &stuck);
    for (int i = 0; i < 100; i++)
        assert_fails(smlane_wait(lane, 0), SMLANE_TIMEOUT, nullptr);
    launch(smlane_stream(lane), &last);
    smlane_mark *mark = mark_of(lane);
    const size_t queued = fake_queued_work();
    for (int i = 0; i < 100; i++)
        assert_fails(smlane_mark_wait(mark, 0), SMLANE_TIMEOUT, nullptr);
    assert_int_equal(fake_queued_work(), queued);
    stuck.held = false;
    assert_reached_only_after(mark, &last);
    assert_ok(smlane_close(gpu));
}

static void a_mark_outlives_a_job(void **state) {
    struct rig rig = {0};
    workload next = {0};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    fire(rig.job, 1);
    smlane_mark *mark = mark_of(rig.lane);
    assert_ok(smlane_job_destroy(rig.job));
    make_job(rig.lane, form_in(state), SMLANE_JOB_OPTIONS(), &next);
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    smlane_mark_destroy(mark);
    assert_ok(smlane_close(rig.gpu));
}

static void a_fault_ends_the_wait_for_a_mark(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    workload work = {.held = true, .traps = true};
    launch(smlane_stream(smlane_find(gpu, "a")), &work);
    smlane_mark *mark = mark_of(smlane_find(gpu, "a"));
    work.held = false;
    assert_fails(smlane_mark_wait(mark, PATIENCE), SMLANE_FAULT, nullptr);
    smlane_mark_destroy(mark);
    assert_fails(smlane_close(gpu), SMLANE_FAULT, nullptr);
}

static void a_mark_is_tested_and_awaited(void **state) {
    subject it;
    bool done = true;
    open_case(&it, state);
    give_held_work(&it);
    smlane_mark *mark = mark_work(&it.awaited);
    assert_ok(smlane_mark_test(mark, &done));
    assert_false(done);
    assert_fails(smlane_mark_wait(mark, MS), SMLANE_TIMEOUT, "lane \"a\"");
    release_soon(&it.work);
    assert_ok(smlane_mark_wait(mark, PATIENCE));
    assert_int_equal(it.work.runs, 1);
    assert_ok(smlane_mark_test(mark, &done));
    assert_true(done);
    smlane_mark_destroy(mark);
    close_subject(&it);
}

static size_t first_done(smlane_mark *const *marks, size_t count) {
    size_t index = SIZE_MAX;
    assert_ok(smlane_mark_wait_any(marks, count, PATIENCE, &index));
    return index;
}

static void a_wait_for_any_gives_the_lowest_that_is_done(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:wait=block,b=2:wait=poll,c=rest");
    workload work[] = {{.held = true}, {.held = true}, {.held = true}};
    smlane_mark *marks[COUNT_OF(work)];
    size_t index = 7;
    for (size_t i = 0; i < COUNT_OF(work); i++) {
        launch(smlane_stream(smlane_lane_at(gpu, i)), &work[i]);
        marks[i] = mark_of(smlane_lane_at(gpu, i));
    }
    assert_fails(smlane_mark_wait_any(marks, COUNT_OF(marks), MS, &index), SMLANE_TIMEOUT,
                 "lane \"a\" and that of the other marks");
    assert_int_equal(index, 7);
    for (size_t i = COUNT_OF(work); i--;) {
        release_soon(&work[i]);
        assert_int_equal(first_done(marks, i + 1), i);
        assert_int_equal(work[i].runs, 1);
        assert_int_equal(first_done(marks, COUNT_OF(marks)), i);
    }
    assert_ok(smlane_close(gpu));
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        smlane_mark_destroy(marks[i]);
}

static void a_wait_for_any_sees_a_fault_on_a_second_device(void **state) {
    (void)state;
    smlane_gpu *second = nullptr;
    workload stuck = {.held = true}, faulty = {.held = true, .traps = true};
    size_t index;
    use_two_devices();
    smlane_gpu *first = open_layout("a=2");
    assert_ok(smlane_open(1, "b=2", &second));
    launch(smlane_stream(smlane_find(first, "a")), &stuck);
    launch(smlane_stream(smlane_find(second, "b")), &faulty);
    smlane_mark *marks[] = {mark_of(smlane_find(first, "a")), mark_of(smlane_find(second, "b"))};
    release_soon(&faulty);
    assert_fails(smlane_mark_wait_any(marks, 2, PATIENCE, &index), SMLANE_FAULT, nullptr);
    stuck.held = false;
    assert_ok(smlane_close(first));
    assert_fails(smlane_close(second), SMLANE_FAULT, nullptr);
    smlane_mark_destroy(marks[0]);
    smlane_mark_destroy(marks[1]);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mark_covers_every_stream),
        IN_EVERY_FORM(a_mark_covers_fires),
        cmocka_unit_test(a_mark_leaves_out_later_work_and_other_lanes),
        cmocka_unit_test(a_mark_is_exact_after_many_waits_timed_out),
        IN_ARMED_FORMS(a_mark_outlives_a_job),
        cmocka_unit_test(a_fault_ends_the_wait_for_a_mark),
        IN_EVERY_CASE(a_mark_is_tested_and_awaited),
        cmocka_unit_test(a_wait_for_any_gives_the_lowest_that_is_done),
        cmocka_unit_test(a_wait_for_any_sees_a_fault_on_a_second_device),
    };
    return RUN_TESTS(tests, arguments);
}
