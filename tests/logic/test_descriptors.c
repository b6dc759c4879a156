/* Marks in an event loop. */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "subject.h"

static int descriptor_of(smlane_mark *mark) {
    int descriptor = -1;
    assert_ok(smlane_mark_descriptor(mark, &descriptor));
    return descriptor;
}

static bool turns_readable(smlane_mark *mark, uint64_t within_ns) {
    struct pollfd watched = {.fd = descriptor_of(mark), .events = POLLIN};
    return poll(&watched, 1, (int)(within_ns / MS)) == 1 && watched.revents == POLLIN;
}

static size_t open_descriptors(void) {
    return take_census(fake_live).descriptors;
}

static void a_descriptor_turns_readable_with_the_work(void **state) {
    subject it;
    bool done = false;
    open_case(&it, state);
    const size_t before = open_descriptors();
    give_held_work(&it);
    smlane_mark *mark = mark_work(&it.awaited);
    assert_int_equal(open_descriptors(), before);
    assert_false(turns_readable(mark, 3 * MS));
    release_soon(&it.work);
    assert_true(turns_readable(mark, PATIENCE));
    assert_int_equal(it.work.runs, 1);
    assert_ok(smlane_mark_test(mark, &done));
    assert_true(done && turns_readable(mark, 0));
    assert_int_equal(open_descriptors(), before + 1);
    smlane_mark_destroy(mark);
    assert_int_equal(open_descriptors(), before);
    close_subject(&it);
}

static void finished_work_is_readable_at_once(void **state) {
    subject it;
    open_case(&it, state);
    smlane_mark *mark = mark_work(&it.awaited);
    assert_true(turns_readable(mark, 0));
    assert_int_equal(fcntl(descriptor_of(mark), F_GETFD), FD_CLOEXEC);
    smlane_mark_destroy(mark);
    close_subject(&it);
}

static void a_fault_makes_it_readable(void **state) {
    subject it;
    bool done;
    open_case(&it, state);
    it.work.traps = true;
    give_held_work(&it);
    smlane_mark *mark = mark_work(&it.awaited);
    assert_false(turns_readable(mark, 0));
    it.work.held = false;
    assert_true(turns_readable(mark, PATIENCE));
    assert_fails(smlane_mark_test(mark, &done), SMLANE_FAULT, nullptr);
    smlane_mark_destroy(mark);
    assert_fails(smlane_close(it.gpu), SMLANE_FAULT, nullptr);
}

static void epoll_reports_each_lane_as_it_ends(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:wait=block,b=2:wait=spin,c=rest");
    workload work[] = {{.held = true}, {.held = true}, {.held = true}};
    smlane_mark *marks[COUNT_OF(work)];
    struct epoll_event events[COUNT_OF(work)];
    const int loop = epoll_create1(0);
    for (uint32_t i = 0; i < COUNT_OF(work); i++) {
        launch(smlane_stream(smlane_lane_at(gpu, i)), &work[i]);
        marks[i] = mark_work(&SMLANE_WORK(.lane = smlane_lane_at(gpu, i)));
        events[i] = (struct epoll_event){EPOLLIN, {.u32 = i}};
        assert_int_equal(epoll_ctl(loop, EPOLL_CTL_ADD, descriptor_of(marks[i]), &events[i]), 0);
    }
    for (size_t i = COUNT_OF(work); i--;) {
        assert_int_equal(epoll_wait(loop, events, COUNT_OF(events), 2), 0);
        release_soon(&work[i]);
        assert_int_equal(epoll_wait(loop, events, COUNT_OF(events), PATIENCE / MS), 1);
        assert_int_equal(events[0].data.u32, i);
        smlane_mark_destroy(marks[i]);
    }
    close(loop);
    assert_ok(smlane_close(gpu));
}

static void a_destroyed_mark_signals_no_later_one(void **state) {
    (void)state;
    subject it;
    workload earlier = {.held = true};
    open_subject(&it, A_LANE, "");
    launch(it.stream, &earlier);
    smlane_mark *mark = mark_work(&it.awaited);
    const int reused = descriptor_of(mark);
    smlane_mark_destroy(mark);
    give_held_work(&it);
    mark = mark_work(&it.awaited);
    assert_int_equal(descriptor_of(mark), reused);
    earlier.held = false;
    await(it.work.starts);
    assert_false(turns_readable(mark, A_WHILE));
    smlane_mark_destroy(mark);
    close_subject(&it);
}

static void closing_wakes_the_loop_and_marks_go_later(void **state) {
    subject it;
    const size_t before = open_descriptors();
    open_subject(&it, target_in(state), ":wait=poll:poll-every=1s");
    give_held_work(&it);
    smlane_mark *mark = mark_work(&it.awaited);
    struct pollfd watched = {.fd = descriptor_of(mark), .events = POLLIN};
    close_subject(&it);
    assert_int_equal(poll(&watched, 1, 0), 1);
    open_subject(&it, A_LANE, "");
    give_held_work(&it);
    smlane_mark *next = mark_work(&it.awaited);
    assert_false(turns_readable(next, 0));
    smlane_mark_destroy(mark);
    it.work.held = false;
    assert_true(turns_readable(next, PATIENCE));
    close_subject(&it);
    smlane_mark_destroy(next);
    assert_int_equal(open_descriptors(), before);
}

static const char *keep_device_busy(void *closed, unsigned index) {
    CUstream stream = foreign_stream();
    (void)index;
    while (!*(atomic_bool *)closed) {
        workload work = {.until = now() + 2 * MS};
        launch(stream, &work);
        if (cuStreamSynchronize(stream))
            return "the work failed";
    }
    return nullptr;
}

/* Adopted lanes free their tickets at the close, which a busy device draws out. It takes
 * AddressSanitizer to see a late look at one. */
static void closing_adopted_lanes_leaves_no_mark_watched(void **state) {
    (void)state;
    const smlane_spec specs[] = {
        SMLANE_SPEC(.name = "a", .wait = SMLANE_WAIT_POLL, .poll_ns = 20 * MS),
        SMLANE_SPEC(.name = "b")};
    CUgreenCtx greens[2];
    smlane_gpu *gpu = nullptr;
    workload work = {.held = true};
    atomic_bool closed = false;
    make_greens(0, 16, greens, 2);
    assert_ok(smlane_adopt(greens, specs, 2, &gpu));
    for (int i = 0; i < 30; i++)
        capture_stream(smlane_find(gpu, "b"));
    struct crew *crew = start_crew(2, keep_device_busy, &closed);
    launch(smlane_stream(smlane_find(gpu, "a")), &work);
    smlane_mark *mark = mark_work(&SMLANE_WORK(.lane = smlane_find(gpu, "a")));
    struct pollfd watched = {.fd = descriptor_of(mark), .events = POLLIN};
    release_soon(&work);
    assert_ok(smlane_close(gpu));
    closed = true;
    join_crew(crew);
    assert_int_equal(poll(&watched, 1, 0), 1);
    smlane_mark_destroy(mark);
}

static void running_out_of_descriptors_is_an_error_that_passes(void **state) {
    (void)state;
    subject it;
    struct rlimit usual;
    int descriptor = -1;
    open_subject(&it, A_LANE, "");
    smlane_mark *mark = mark_work(&it.awaited);
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
    const smlane_status status = smlane_mark_descriptor(mark, &descriptor);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_status(status, SMLANE_NO_RESOURCES, "cannot open a descriptor");
    assert_int_equal(descriptor, -1);
    assert_true(turns_readable(mark, 0));
    smlane_mark_destroy(mark);
    close_subject(&it);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        IN_EVERY_CASE(a_descriptor_turns_readable_with_the_work),
        FOR_EVERY_TARGET(finished_work_is_readable_at_once),
        FOR_EVERY_TARGET(a_fault_makes_it_readable),
        cmocka_unit_test(epoll_reports_each_lane_as_it_ends),
        cmocka_unit_test(a_destroyed_mark_signals_no_later_one),
        FOR_EVERY_TARGET(closing_wakes_the_loop_and_marks_go_later),
        cmocka_unit_test(closing_adopted_lanes_leaves_no_mark_watched),
        cmocka_unit_test(running_out_of_descriptors_is_an_error_that_passes),
    };
    return RUN_TESTS(tests, arguments);
}
