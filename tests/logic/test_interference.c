/* Waits, recordings and closes that meet other work at a bad moment. */
#include "workload.h"

static atomic_bool is_over;

static const char *keep_a_backlog(void *job, unsigned index) {
    (void)index;
    for (smlane_ticket ticket; !is_over;)
        if (smlane_job_fire(job, nullptr, &ticket) ||
            (ticket > 200 && smlane_job_wait(job, ticket - 200, nullptr, PATIENCE)))
            return smlane_last_error();
    return nullptr;
}

static void a_wait_ends_while_a_plain_job_keeps_firing(void **state) {
    (void)state;
    struct rig rig = {.work.is_slow = true};
    open_rig(&rig, PLAIN, SMLANE_JOB_OPTIONS());
    struct crew *crew = start_crew(1, keep_a_backlog, rig.job);
    await(rig.work.runs > 10);
    const smlane_status status = smlane_wait(rig.lane, PATIENCE);
    is_over = true;
    join_crew(crew);
    assert_status(status, SMLANE_OK, nullptr);
    close_rig(&rig);
}

static void closing_during_a_capture_spoils_no_later_layout(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    assert_cu(cuStreamBeginCapture(smlane_stream(smlane_find(gpu, "a")), 0));
    assert_status(smlane_close(gpu), SMLANE_BAD_ARGUMENT, "captured");
    gpu = open_layout("a=2,b=rest");
    assert_ok(smlane_wait(smlane_find(gpu, "a"), PATIENCE));
    assert_ok(smlane_close(gpu));
}

static void recording_again_after_a_failed_end(void **state) {
    (void)state;
    struct rig rig = {0};
    workload busy = {.held = true};
    CUstream stream;
    const smlane_job_options options =
        options_for(INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES, .io = SMLANE_IO_HOST), &rig.work);
    rig.gpu = open_layout("a=2,b=rest");
    rig.lane = smlane_find(rig.gpu, "a");
    launch(smlane_stream(rig.lane), &busy);
    assert_ok(smlane_job_create(rig.lane, &options, &rig.job));
    for (int attempt = 0; attempt < 2; attempt++) {
        fake_fail((fake_failure){"cuGraphInstantiateWithFlags", .times = attempt ? 0 : 3});
        assert_ok(smlane_job_begin(rig.job, &stream));
        record_work(stream, INLINE, &rig.work, rig.job);
        assert_int_equal(smlane_job_end(rig.job) == SMLANE_OK, attempt);
    }
    assert_call(rig.job, 1);
    fake_fail((fake_failure){"cuGraphLaunch", FAKE_OTHER_THREADS, .times = FAKE_ALWAYS});
    await(fake_busy_streams() == 1);
    busy.held = false;
    await(fake_busy_streams() == 0);
    fake_fail((fake_failure){0});
    assert_call(rig.job, 2);
    close_rig(&rig);
}

static const char *wait_long(void *argument, unsigned index) {
    (void)index;
    return smlane_job_wait(argument, 1, nullptr, SMLANE_FOREVER) ? smlane_last_error() : nullptr;
}

static void a_waiter_spoils_no_capture(void **state) {
    (void)state;
    struct rig rig = {.work.held = true};
    CUgraph graph;
    CUresult result = 0;
    open_rig(&rig, INLINE, SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST));
    assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
    struct crew *crew = start_crew(4, wait_long, rig.job);
    for (const uint64_t end = now() + 300 * MS; now() < end && !result;) {
        assert_cu(cuStreamBeginCapture(smlane_stream(rig.lane), 1));
        if (!(result = cuStreamEndCapture(smlane_stream(rig.lane), &graph)))
            assert_cu(cuGraphDestroy(graph));
    }
    rig.work.held = false;
    join_crew(crew);
    assert_cu(result);
    close_rig(&rig);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_ends_while_a_plain_job_keeps_firing),
        cmocka_unit_test(closing_during_a_capture_spoils_no_later_layout),
        cmocka_unit_test(recording_again_after_a_failed_end),
        cmocka_unit_test(a_waiter_spoils_no_capture),
    };
    return RUN_TESTS(tests, arguments);
}
