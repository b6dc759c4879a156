/* Marks: waiting for any of several, and through descriptors. */
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "subjects.h"

enum { LANES = 3, TIMEOUT_MS = TIMEOUT / SML_MS };
static const size_t release_order[LANES] = {2, 0, 1};

static smlane_mark *make_mark(const smlane_work *work) {
    smlane_mark *mark;
    assert_ok(smlane_mark_create(work, &mark));
    return mark;
}

static bool is_done(smlane_mark *mark) {
    bool done = false;
    assert_ok(smlane_mark_test(mark, &done));
    return done;
}

static int descriptor_of(smlane_mark *mark) {
    int descriptor = -1;
    assert_ok(smlane_mark_descriptor(mark, &descriptor));
    return descriptor;
}

static bool turns_readable(smlane_mark *mark, int timeout_ms) {
    struct pollfd watched = {.fd = descriptor_of(mark), .events = POLLIN};
    return poll(&watched, 1, timeout_ms) == 1 && watched.revents == POLLIN;
}

static void a_mark_is_waited_for(void **state) {
    subject waited = open_subject(case_of(state), "", 200 * SML_US);
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        const smlane_work work = start_work(&waited, HELD, mode);
        smlane_mark *mark = make_mark(&work);
        assert_refused(smlane_mark_wait(mark, SML_MS), SMLANE_TIMEOUT, "lane \"a\"");
        assert_false(is_done(mark));
        *holds_released = 1;
        if (smlane_mark_wait(mark, TIMEOUT) != SMLANE_OK)
            fail_msg("%s: %s", smlane_wait_mode_name(mode), smlane_last_error());
        assert_true(has_result(&waited));
        assert_true(is_done(mark));
        assert_true(turns_readable(mark, 0));
        smlane_mark_destroy(mark);
    }
}

static void a_descriptor_turns_readable_after_the_work(void **state) {
    subject waited = open_subject(case_of(state), "", 200 * SML_US);
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        const smlane_work work = start_work(&waited, HELD, mode);
        smlane_mark *mark = make_mark(&work);
        if (turns_readable(mark, 2))
            fail_msg("%s: readable while the work is held", smlane_wait_mode_name(mode));
        *holds_released = 1;
        if (!turns_readable(mark, TIMEOUT_MS))
            fail_msg("%s: never readable", smlane_wait_mode_name(mode));
        assert_true(has_result(&waited));
        assert_true(is_done(mark));
        smlane_mark_destroy(mark);
    }
}

static void a_mark_takes_in_no_later_work(void **state) {
    subject waited = open_subject(case_of(state), "", SML_MS);
    uint32_t *release = host_words(1);
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        const smlane_work work = start_work(&waited, AT_ONCE, mode);
        smlane_mark *mark = make_mark(&work);
        *release = 0;
        launch_hold(waited.stream, release);
        const smlane_status status = smlane_mark_wait(mark, TIMEOUT);
        *release = 1;
        assert_ok(status);
        assert_true(has_result(&waited));
        smlane_mark_destroy(mark);
        assert_cuda(cudaStreamSynchronize(waited.stream));
    }
}

/* Returns a word for each lane, which releases it. */
static uint32_t *mark_held_lanes(smlane_wait_mode mode, smlane_mark *marks[LANES]) {
    uint32_t *releases = host_words(LANES);
    open_layout("a=2,b=8,c=rest");
    for (size_t i = 0; i < LANES; i++) {
        smlane_lane *in = smlane_lane_at(gpu, i);
        launch_hold(smlane_stream(in), &releases[i]);
        marks[i] = make_mark(&SMLANE_WORK(.lane = in, .mode = mode));
    }
    return releases;
}

static void assert_first_done(smlane_mark *const *marks, size_t count, size_t expected,
                              smlane_wait_mode mode) {
    size_t index = SIZE_MAX;
    const smlane_status status = smlane_mark_wait_any(marks, count, TIMEOUT, &index);
    if (status != SMLANE_OK || index != expected)
        fail_msg("%s: %s with mark %zu, not %zu", smlane_wait_mode_name(mode),
                 smlane_status_name(status), index, expected);
}

static void a_wait_for_any_gives_the_lowest_that_is_done(void **state) {
    (void)state;
    for (smlane_wait_mode mode = FIRST_MODE; mode <= LAST_MODE; mode++) {
        smlane_mark *marks[LANES];
        size_t index;
        uint32_t *releases = mark_held_lanes(mode, marks);
        assert_refused(smlane_mark_wait_any(marks, LANES, 2 * SML_MS, &index), SMLANE_TIMEOUT,
                       "lane \"a\"");
        for (size_t last = LANES; last-- > 0;) {
            releases[last] = 1;
            assert_first_done(marks, last + 1, last, mode);
            assert_first_done(marks, LANES, last, mode);
        }
        for (size_t i = 0; i < LANES; i++)
            smlane_mark_destroy(marks[i]);
    }
}

static void epoll_tells_each_lane_as_it_ends(void **state) {
    (void)state;
    smlane_mark *marks[LANES];
    struct epoll_event events[LANES];
    uint32_t *releases = mark_held_lanes(SMLANE_WAIT_DEFAULT, marks);
    const int epoll = epoll_create1(EPOLL_CLOEXEC);
    for (size_t i = 0; i < LANES; i++) {
        struct epoll_event wanted = {.events = EPOLLIN, .data.u64 = i};
        assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor_of(marks[i]), &wanted), 0);
    }
    for (size_t i = 0; i < LANES; i++) {
        const size_t next = release_order[i];
        assert_int_equal(epoll_wait(epoll, events, LANES, 2), 0);
        releases[next] = 1;
        assert_int_equal(epoll_wait(epoll, events, LANES, TIMEOUT_MS), 1);
        assert_int_equal(events[0].data.u64, next);
        assert_true(is_done(marks[next]));
        smlane_mark_destroy(marks[next]); /* its descriptor closes, and so leaves the set */
    }
    close(epoll);
}

int main(void) {
    const struct CMUnitTest tests[] = {SUBJECT_CASES(a_mark_is_waited_for),
                                       SUBJECT_CASES(a_descriptor_turns_readable_after_the_work),
                                       GPU_CASE(a_mark_takes_in_no_later_work, LANE),
                                       GPU_CASE(a_mark_takes_in_no_later_work, LANE_STREAM),
                                       GPU_TEST(a_wait_for_any_gives_the_lowest_that_is_done),
                                       GPU_TEST(epoll_tells_each_lane_as_it_ends)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
