/* A lane's copies among its other work, and those that it refuses. */
#include "buffers.h"
#include "jobs.h"
#include "tasks.h"

enum { BYTES = WORDS * sizeof(uint32_t) };

static void copy(cudaStream_t stream, void *to, const void *from) {
    assert_ok(smlane_copy(lane("a"), stream, to, from, BYTES, TIMEOUT));
}

/* Two steps, and a copy of each direction. Whatever ran out of order would find old words. */
static void give_steps_and_copies(cudaStream_t stream, task work, const void *in, void *out) {
    uint32_t *second = work.middle + WORDS;
    copy(stream, work.middle, in);
    assert_cuda(launch_step(stream, from_to(work, work.middle, work.middle)));
    copy(stream, second, work.middle);
    assert_cuda(launch_step(stream, from_to(work, second, second)));
    copy(stream, out, second);
}

static void copies_keep_their_streams_order(void **state) {
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    const buffer in = make_buffer(case_of(state), BYTES);
    const buffer out = make_buffer(case_of(state), BYTES);
    for (int round = 0; round < 8; round++) {
        cudaStream_t stream = round ? next_stream(lane("a")) : smlane_stream(lane("a"));
        write_buffer(in, work.in, BYTES);
        launch_delay(stream, SML_MS);
        launch_transform(stream, work.out, work.middle, WORDS,
                         nullptr); /* spoils an early upload */
        give_steps_and_copies(stream, work, in.start, out.start);
        assert_ok(smlane_wait(lane("a"), TIMEOUT));
        read_buffer(work.out, out, BYTES);
        assert_runs_in(lane("a"), work, 2);
    }
}

static void pageable_memory_is_done_with_on_return(void **state) {
    (void)state;
    static uint32_t pageable[WORDS];
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    for (int round = 0; round < 8; round++) {
        memcpy(pageable, work.in, BYTES);
        launch_delay(smlane_stream(lane("a")), 2 * SML_MS);
        copy(nullptr, work.middle, pageable);
        memset(pageable, 0, BYTES);
        copy(nullptr, pageable, work.middle);
        memcpy(work.out, pageable, BYTES);
        assert_output(work, 0);
    }
}

static void a_held_lane_holds_up_only_pageable_copies(void **state) {
    (void)state;
    static uint32_t pageable[WORDS];
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    hold_stream(smlane_stream(lane("a")));
    copy(nullptr, work.middle, work.in);
    assert_refused(smlane_copy(lane("a"), nullptr, pageable, work.middle, BYTES, 5 * SML_MS),
                   SMLANE_TIMEOUT, "lane \"a\"");
    assert_still_held(smlane_stream(lane("a")), "the copies");
    *holds_released = 1;
    copy(nullptr, pageable, work.middle);
    memcpy(work.out, pageable, BYTES);
    assert_output(work, 0);
}

static void copies_are_recorded_in_a_job(void **state) {
    static uint32_t pageable;
    const task work = make_task(WORDS);
    cudaStream_t stream;
    open_layout("a=8,b=rest");
    smlane_job *job = begin_job(lane("a"), case_of(state), &stream);
    assert_int_equal(smlane_copy(lane("a"), stream, work.middle, &pageable, 4, TIMEOUT),
                     SMLANE_BAD_ARGUMENT);
    give_steps_and_copies(stream, work, work.in, work.out);
    assert_ok(smlane_job_end(job));
    if (case_of(state) == SMLANE_JOB_ARMED)
        assert_armed(job);
    for (int round = 0; round < 4; round++) {
        assert_ok(smlane_job_fire(job, nullptr, nullptr));
        assert_runs_in(lane("a"), work, 2);
    }
}

static void bad_copies_are_refused(void **state) {
    (void)state;
    static uint32_t pageable[2];
    uint32_t *words = device_words(4);
    open_layout("a=2,b=rest");
    assert_refused(smlane_copy(lane("a"), nullptr, words, words + 1, 8, TIMEOUT),
                   SMLANE_BAD_ARGUMENT, "overlap");
    assert_refused(smlane_copy(lane("a"), nullptr, pageable, pageable + 1, 4, TIMEOUT),
                   SMLANE_BAD_ARGUMENT, "memcpy()");
    assert_refused(smlane_copy(lane("a"), smlane_stream(lane("b")), words, words + 1, 4, TIMEOUT),
                   SMLANE_BAD_ARGUMENT, "not one of lane \"a\"");
}

/* An odd size, so that padding follows the buffer and not another one. */
static void an_overrun_is_refused(void **state) {
    enum { ROOM = 1000 };
    uint32_t *ample = host_words(ROOM);
    open_layout("a=2,b=rest");
    unsigned char *tight = make_buffer(case_of(state), ROOM).start;
    assert_ok(smlane_copy(lane("a"), nullptr, tight, ample, ROOM, TIMEOUT));
    assert_refused(smlane_copy(lane("a"), nullptr, tight, ample, ROOM + 1, TIMEOUT),
                   SMLANE_BAD_ARGUMENT, "`to` has room for 1000 bytes");
    assert_refused(smlane_copy(lane("a"), nullptr, ample, tight + 1, ROOM, TIMEOUT),
                   SMLANE_BAD_ARGUMENT, "`from` has room for 999 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_CASE(copies_keep_their_streams_order, PINNED),
                                       GPU_CASE(copies_keep_their_streams_order, PAGEABLE),
                                       GPU_TEST(pageable_memory_is_done_with_on_return),
                                       GPU_TEST(a_held_lane_holds_up_only_pageable_copies),
                                       GPU_CASE(copies_are_recorded_in_a_job, SMLANE_JOB_LAUNCHED),
                                       GPU_CASE(copies_are_recorded_in_a_job, SMLANE_JOB_ARMED),
                                       GPU_TEST(bad_copies_are_refused),
                                       GPU_CASE(an_overrun_is_refused, DEVICE),
                                       GPU_CASE(an_overrun_is_refused, POOL),
                                       GPU_CASE(an_overrun_is_refused, MANAGED)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
