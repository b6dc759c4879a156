/* The work runs once for each fire, and never without one. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "jobs.h"

enum { THREADS = 8 };

static bool call(smlane_job *job, uint32_t seed) {
    const message request = make_request(seed);
    message reply;
    return smlane_job_call(job, &request, &reply, TIMEOUT, nullptr) == SMLANE_OK &&
           is_reply_to(&reply, seed);
}

static void fires_race_with_expiry(void **state) {
    (void)state;
    open_layout("a=2,b=rest");
    for (shape form = 0; form < ARMED_SHAPES; form++) {
        const test_job made = make_job(
            lane("a"), form, SMLANE_JOB_OPTIONS(.io = SMLANE_IO_MESSAGES, .hold_up_ns = SML_MS),
            nullptr, nullptr);
        spin_for(20 * SML_MS);
        assert_int_equal(read_device_word(made.runs), 0);
        for (uint32_t fire = 0; fire < 2000; fire++) {
            spin_for(random_below(700 * SML_US));
            assert_true(call(made.job, fire));
        }
        finish_job(made);
    }
}

static void back_to_back_fires_wrap_the_tickets(void **state) {
    (void)state;
    open_layout("a=2,b=rest");
    for (shape form = 0; form <= RESIDENT; form += RESIDENT) {
        const test_job made = make_job(
            lane("a"), form, SMLANE_JOB_OPTIONS(.io = SMLANE_IO_MESSAGES), nullptr, nullptr);
        for (uint32_t fire = 0; fire < 70000; fire++)
            assert_true(call(made.job, fire));
        finish_job(made);
    }
}

static atomic_bool stopping;

static void *call_until_stopped(void *job) {
    for (uint32_t seed = (uint32_t)pthread_self(); !stopping; seed++)
        if (!call(job, seed))
            return nullptr;
    return job;
}

static void fire_from_threads_beside_device_syncs(const test_job *jobs, size_t count) {
    pthread_t threads[THREADS];
    stopping = false;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(
            pthread_create(&threads[i], nullptr, call_until_stopped, jobs[i % count].job), 0);
    for (int i = 0; i < 20; i++) {
        assert_cuda(cudaFree(device_words(4 << 20)));
        assert_cuda(cudaDeviceSynchronize());
        spin_for(random_below(3 * SML_MS));
    }
    stopping = true;
    for (size_t i = 0; i < THREADS; i++) {
        void *result;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    for (size_t i = 0; i < count; i++)
        finish_job(jobs[i]);
}

static void threads_share_a_job(void **state) {
    (void)state;
    open_layout("a=2,b=rest");
    for (int kind = 0; kind < 2 * SHAPES; kind++) {
        const test_job made =
            make_job(lane("a"), kind / 2,
                     SMLANE_JOB_OPTIONS(.io = kind % 2 ? SMLANE_IO_MESSAGES : SMLANE_IO_LANE),
                     nullptr, nullptr);
        fire_from_threads_beside_device_syncs(&made, 1);
    }
}

/* More jobs than streams, so some of every shape are launched instead. */
static void eight_jobs_never_deadlock(void **state) {
    (void)state;
    test_job jobs[THREADS];
    open_layout("a=2:streams=4,b=rest");
    for (smlane_job_io io = SMLANE_IO_LANE; io <= SMLANE_IO_MESSAGES; io++) {
        for (size_t i = 0; i < THREADS; i++)
            jobs[i] = make_job(lane("a"), (i + io) % ARMED_SHAPES, SMLANE_JOB_OPTIONS(.io = io),
                               nullptr, nullptr);
        assert_null(smlane_job_why_unarmed(jobs[2].job));
        assert_non_null(strstr(smlane_job_why_unarmed(jobs[3].job), "streams="));
        fire_from_threads_beside_device_syncs(jobs, THREADS);
    }
}

static void a_late_result_does_not_end_the_next_wait(void **state) {
    (void)state;
    const smlane_job_options options =
        SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST, .request_bytes = 4, .reply_bytes = 4);
    uint32_t *release = host_words(1);
    smlane_job *job;
    smlane_ticket ticket = 0;
    cudaStream_t stream;
    uint32_t word = 1;
    open_layout("slow=2,b=rest");
    assert_ok(smlane_job_create(lane("slow"), &options, &job));
    assert_ok(smlane_job_begin(job, &stream));
    launch_hold(stream, release);
    launch_transform(stream, smlane_job_request(job), smlane_job_reply(job), 1, nullptr);
    assert_ok(smlane_job_end(job));
    assert_refused(smlane_job_call(job, &word, &word, 10 * SML_MS, nullptr), SMLANE_TIMEOUT,
                   "\"slow\"");
    assert_refused(smlane_wait(lane("slow"), SML_MS), SMLANE_TIMEOUT, "\"slow\"");
    for (word = 2; word <= SMLANE_MAX_PENDING; word++)
        assert_ok(smlane_job_fire(job, &word, &ticket));
    assert_refused(smlane_job_fire(job, &word, nullptr), SMLANE_BUSY, "pending");
    *release = 1;
    for (; ticket > 0; ticket--) {
        assert_ok(smlane_job_wait(job, ticket, &word, TIMEOUT));
        assert_int_equal(word, transformed((uint32_t)ticket));
    }
}

static void closing_serves_pending_fires(void **state) {
    (void)state;
    const message request = make_request(0);
    for (shape form = 0; form < SHAPES; form++) {
        open_layout("a=2,b=rest");
        const test_job made =
            make_job(lane("a"), form, SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST), nullptr, nullptr);
        for (int fire = 0; fire < 200; fire++)
            assert_ok(smlane_job_fire(made.job, &request, nullptr));
        close_layout(nullptr);
        assert_int_equal(read_device_word(made.runs), 200);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(fires_race_with_expiry),
                                       GPU_TEST(back_to_back_fires_wrap_the_tickets),
                                       GPU_TEST(threads_share_a_job),
                                       GPU_TEST(eight_jobs_never_deadlock),
                                       GPU_TEST(a_late_result_does_not_end_the_next_wait),
                                       GPU_TEST(closing_serves_pending_fires)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
