/* The work runs once for each fire, and never without one. close_rig() checks the count. */
#include <stdlib.h>

#include "workload.h"

enum { THREADS = 8, CALLS_PER_THREAD = 300, BACKLOG = 200 };

#define SHORT_SHIFTS .hold_up_ns = MS

static void stop_the_keeper(void) {
    fake_fail((fake_failure){"cuGraphLaunch", FAKE_OTHER_THREADS, .times = FAKE_ALWAYS});
}

/* Kernels of the three armed forms that wait for a fire. */
static uint64_t polls_started(void) {
    return fake_kernel_starts("sml_gate_inline") + fake_kernel_starts("sml_gate_launch") +
           fake_kernel_starts("serve");
}

static void shifts_come_and_go_without_running_the_work(void **state) {
    struct rig rig = {0};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES, SHORT_SHIFTS));
    await(polls_started() >= 10);
    assert_int_equal(rig.work.starts, 0);
    assert_call(rig.job, 1);
    await(polls_started() >= 30);
    close_rig(&rig);
}

/* With so long a hold-up it may ask whether the device was reset, which is one call. */
static void an_armed_fire_gives_the_driver_no_work(void **state) {
    struct rig rig = {0};
    uint64_t armed_fires;
    open_rig(&rig, form_in(state),
             SMLANE_JOB_OPTIONS(WORD_MESSAGES, .io = SMLANE_IO_HOST, .hold_up_ns = 1000 * MS));
    await(polls_started());
    unsigned without_work = 0;
    for (uint64_t request = 0; request < 20; request++) {
        const uint64_t calls = fake_thread_calls();
        const smlane_ticket ticket = fire(rig.job, request);
        without_work += fake_thread_calls() <= calls + 1;
        assert_reply(rig.job, ticket, request);
    }
    smlane_job_counts(rig.job, nullptr, &armed_fires);
    assert_in_range(armed_fires, 10, 20);
    assert_int_equal(without_work, armed_fires);
    close_rig(&rig);
}

static void an_expired_job_launches_for_itself(void **state) {
    struct rig rig = {0};
    uint64_t armed_fires;
    stop_the_keeper();
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES, SHORT_SHIFTS));
    for (uint64_t request = 0; request < 5; request++) {
        await(fake_busy_streams() == 0);
        assert_call(rig.job, request);
    }
    smlane_job_counts(rig.job, nullptr, &armed_fires);
    assert_int_equal(armed_fires, 0);
    close_rig(&rig);
}

/* The gaps sweep across the end of a shift. */
static void fire_around_expiry(enum form form) {
    struct rig rig = {0};
    open_rig(&rig, form, SMLANE_JOB_OPTIONS(WORD_MESSAGES, SHORT_SHIFTS, .io = SMLANE_IO_HOST));
    for (uint64_t request = 0; request < 500; request++) {
        nap(request * 37 % 800 * US);
        assert_call(rig.job, request);
        assert_int_equal(rig.work.starts, request + 1);
    }
    close_rig(&rig);
}

static void fires_race_with_hand_overs(void **state) {
    fire_around_expiry(form_in(state));
}

/* With no later shift to find it, a fire that was missed would never run. */
static void fires_race_with_expiry(void **state) {
    stop_the_keeper();
    fire_around_expiry(form_in(state));
}

static const char *call_often(void *job, unsigned index) {
    const char *complaint = nullptr;
    for (uint64_t i = 0; i < CALLS_PER_THREAD && !complaint; i++)
        complaint = try_call(job, i << 8 | index);
    return complaint;
}

static void threads_each_get_their_own_replies(void **state) {
    const smlane_job_io kinds[] = {SMLANE_IO_LANE, SMLANE_IO_MESSAGES};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct rig rig = {0};
        open_rig(&rig, form_in(state),
                 SMLANE_JOB_OPTIONS(WORD_MESSAGES, SHORT_SHIFTS, .io = kinds[i]));
        join_crew(start_crew(THREADS, call_often, rig.job));
        close_rig(&rig);
        assert_int_equal(rig.work.runs, THREADS * CALLS_PER_THREAD);
    }
}

/* Fires as many as may be pending, each with its ticket as the request. */
static void fire_batch(smlane_job *job, smlane_ticket first) {
    for (smlane_ticket ticket = first; ticket < first + SMLANE_MAX_PENDING; ticket++)
        assert_int_equal(fire(job, ticket), ticket);
}

static void collect_batch(smlane_job *job, smlane_ticket first) {
    for (smlane_ticket ticket = first + SMLANE_MAX_PENDING; ticket-- > first;)
        assert_reply(job, ticket, ticket);
}

static void tickets_go_past_their_16_bit_tags(void **state) {
    struct rig rig = {0};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES, .io = SMLANE_IO_MESSAGES));
    for (smlane_ticket first = 1; first < 66000 / one_case_in(); first += SMLANE_MAX_PENDING) {
        fire_batch(rig.job, first);
        collect_batch(rig.job, first);
    }
    close_rig(&rig);
}

static void one_fire_too_many_is_refused(void **state) {
    for (smlane_job_io io = SMLANE_IO_LANE; io <= SMLANE_IO_HOST; io++) {
        struct rig rig = {.work.held = true};
        smlane_ticket ticket = 0;
        open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES, SHORT_SHIFTS, .io = io));
        fire_batch(rig.job, 1);
        assert_fails(smlane_job_fire(rig.job, &ticket, &ticket), SMLANE_BUSY, "256 fires pending");
        assert_int_equal(ticket, 0);
        rig.work.held = false;
        collect_batch(rig.job, 1);
        assert_int_equal(fire(rig.job, 0), SMLANE_MAX_PENDING + 1);
        close_rig(&rig);
    }
}

static void an_old_reply_is_gone_but_its_fire_is_done(void **state) {
    struct rig rig = {0};
    uint64_t reply = 0;
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES, .io = SMLANE_IO_HOST));
    fire_batch(rig.job, 1);
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    assert_call(rig.job, 0);
    assert_call(rig.job, 0);
    for (smlane_ticket ticket = 1; ticket <= 2; ticket++) {
        assert_fails(smlane_job_wait(rig.job, ticket, &reply, 0), SMLANE_BAD_ARGUMENT, "is gone");
        assert_ok(smlane_job_wait(rig.job, ticket, nullptr, 0));
    }
    assert_int_equal(reply, 0);
    assert_reply(rig.job, 3, 3);
    close_rig(&rig);
}

static void a_call_that_timed_out_still_runs_and_answers_no_other(void **state) {
    struct rig rig = {.work.held = true};
    uint64_t request = 1, reply = 0;
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_fails(smlane_job_call(rig.job, &request, &reply, MS, nullptr), SMLANE_TIMEOUT,
                 "lane \"a\"");
    assert_fails(smlane_job_wait(rig.job, 1, &reply, 0), SMLANE_TIMEOUT, nullptr);
    assert_int_equal(reply, 0);
    rig.work.held = false;
    assert_call(rig.job, 2);
    assert_reply(rig.job, 1, request);
    close_rig(&rig);
}

static void a_call_gives_its_ticket_once_it_has_fired(void **state) {
    struct rig rig = {.work.held = true};
    const uint64_t request = 7;
    smlane_ticket ticket = 99;
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_fails(smlane_job_call(rig.job, nullptr, nullptr, 0, &ticket), SMLANE_BAD_ARGUMENT,
                 nullptr);
    assert_int_equal(ticket, 99);
    assert_fails(smlane_job_call(rig.job, &request, nullptr, MS, &ticket), SMLANE_TIMEOUT, nullptr);
    assert_int_equal(ticket, 1);
    rig.work.held = false;
    assert_reply(rig.job, ticket, request);
    assert_ok(smlane_job_call(rig.job, &request, nullptr, PATIENCE, &ticket));
    assert_int_equal(ticket, 2);
    close_rig(&rig);
}

static void a_new_job_sees_nothing_of_the_last_in_its_memory(void **state) {
    struct rig rig = {0};
    workload earlier = {0};
    const smlane_job_options options = SMLANE_JOB_OPTIONS(WORD_MESSAGES, .io = SMLANE_IO_HOST);
    rig.gpu = open_layout("a=2,b=rest");
    rig.lane = smlane_find(rig.gpu, "a");
    rig.job = make_job(rig.lane, form_in(state), options, &earlier);
    fire_batch(rig.job, 1);
    assert_ok(smlane_job_destroy(rig.job));
    rig.work.held = true;
    rig.job = make_job(rig.lane, form_in(state), options, &rig.work);
    assert_int_equal(fake_created(FAKE_DEVICE_MEMORY), 1);
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    assert_fails(smlane_job_wait(rig.job, fire(rig.job, 9), nullptr, MS), SMLANE_TIMEOUT, nullptr);
    assert_fails(smlane_wait(rig.lane, MS), SMLANE_TIMEOUT, nullptr);
    rig.work.held = false;
    assert_reply(rig.job, 1, 9);
    close_rig(&rig);
}

struct storm {
    smlane_job *jobs[8];
    workload work[8];
    atomic_bool is_over;
};

/* Keeps fires pending all the time, so that no shift ever finds a quiet moment. */
static const char *fire_without_pause(void *argument, unsigned index) {
    struct storm *storm = argument;
    smlane_job *job = storm->jobs[index];
    for (smlane_ticket ticket; !storm->is_over;)
        if (smlane_job_fire(job, nullptr, &ticket) ||
            (ticket > BACKLOG && smlane_job_wait(job, ticket - BACKLOG, nullptr, PATIENCE)))
            return smlane_last_error();
    return nullptr;
}

static void freeing_memory_gets_through_eight_busy_jobs(void **state) {
    (void)state;
    struct storm storm = {0};
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", true);
    smlane_gpu *gpu = open_layout("a=8:wait=poll,b=rest");
    for (unsigned i = 0; i < COUNT_OF(storm.jobs); i++) {
        storm.work[i].is_slow = true;
        storm.jobs[i] = make_job(smlane_find(gpu, "a"), (enum form)(i % PLAIN),
                                 SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST), &storm.work[i]);
    }
    struct crew *crew = start_crew(COUNT_OF(storm.jobs), fire_without_pause, &storm);
    for (unsigned i = 0; i < COUNT_OF(storm.jobs); i++) {
        await(storm.work[i].runs);
        assert_cu(cuMemFree((CUdeviceptr)device_memory(64)));
    }
    storm.is_over = true;
    join_crew(crew);
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        IN_ARMED_FORMS(shifts_come_and_go_without_running_the_work),
        IN_ARMED_FORMS(an_armed_fire_gives_the_driver_no_work),
        IN_ARMED_FORMS(an_expired_job_launches_for_itself),
        IN_ARMED_FORMS(fires_race_with_hand_overs),
        IN_ARMED_FORMS(fires_race_with_expiry),
        IN_EVERY_FORM(threads_each_get_their_own_replies),
        IN_EVERY_FORM(tickets_go_past_their_16_bit_tags),
        IN_EVERY_FORM(one_fire_too_many_is_refused),
        IN_EVERY_FORM(an_old_reply_is_gone_but_its_fire_is_done),
        IN_EVERY_FORM(a_call_that_timed_out_still_runs_and_answers_no_other),
        IN_EVERY_FORM(a_call_gives_its_ticket_once_it_has_fired),
        IN_EVERY_FORM(a_new_job_sees_nothing_of_the_last_in_its_memory),
        cmocka_unit_test(freeing_memory_gets_through_eight_busy_jobs),
    };
    return RUN_TESTS(tests, arguments);
}
