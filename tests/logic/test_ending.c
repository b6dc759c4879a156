/* Closing, exiting and faulting. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

static const char *let_go_later(void *argument, unsigned index) {
    workload *work = (workload *)argument + index;
    nap(A_WHILE * (index + 1));
    work->held = false;
    return nullptr;
}

static void closing_waits_for_every_stream(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    const CUstream streams[] = {smlane_stream(smlane_find(gpu, "a")),
                                next_stream(smlane_find(gpu, "b")),
                                smlane_stream(smlane_whole(gpu))};
    workload work[] = {{.held = true}, {.held = true}, {.held = true}};
    for (size_t i = 0; i < COUNT_OF(work); i++)
        launch(streams[i], &work[i]);
    struct crew *crew = start_crew(COUNT_OF(work), let_go_later, work);
    assert_ok(smlane_close(gpu));
    for (size_t i = 0; i < COUNT_OF(work); i++)
        assert_int_equal(work[i].runs, 1);
    join_crew(crew);
}

static void destroying_a_job_waits_for_its_fires(void **state) {
    struct rig rig = {.work.held = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST));
    for (int i = 0; i < 10; i++)
        assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
    struct crew *crew = start_crew(1, let_go_later, &rig.work);
    assert_ok(smlane_job_destroy(rig.job));
    assert_int_equal(rig.work.runs, 10);
    assert_int_equal(fake_busy_streams(), 0);
    join_crew(crew);
    assert_ok(smlane_close(rig.gpu));
}

static bool is_keeper(const char *thread) {
    char path[300], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", thread);
    FILE *file = fopen(path, "r");
    const bool matches = file && fgets(name, sizeof name, file) && strstr(name, "smlane");
    if (file)
        fclose(file);
    return matches;
}

static unsigned count_keepers(void) {
    unsigned count = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        fail_with("cannot list the threads");
    for (const struct dirent *entry; (entry = readdir(threads));)
        count += is_keeper(entry->d_name);
    closedir(threads);
    return count;
}

static smlane_gpu *open_with_every_form(smlane_job **jobs, workload *work) {
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    for (enum form form = 0; form < FORMS; form++) {
        jobs[form] = make_job(smlane_lane_at(gpu, form % 2), form,
                              SMLANE_JOB_OPTIONS(WORD_MESSAGES), &work[form]);
        assert_call(jobs[form], form);
    }
    return gpu;
}

static void nothing_polls_after_close(void **state) {
    (void)state;
    smlane_job *jobs[FORMS];
    workload work[FORMS] = {0};
    smlane_gpu *gpu = open_with_every_form(jobs, work);
    await(count_keepers() == 1);
    assert_ok(smlane_close(gpu));
    assert_int_equal(fake_busy_streams(), 0);
    assert_int_equal(fake_live(FAKE_GRAPH) + fake_live(FAKE_EXECUTABLE), 0);
    await(count_keepers() == 0);
    assert_int_equal(fake_busy_streams(), 0);
}

static void jobs_that_come_and_go_leave_nothing(void **state) {
    (void)state;
    smlane_job *jobs[FORMS];
    workload work[FORMS] = {0};
    assert_ok(smlane_close(open_with_every_form(jobs, work)));
    const census live = take_census(fake_live);
    for (int round = 0; round < 10; round++)
        assert_ok(smlane_close(open_with_every_form(jobs, work)));
    assert_same_census(take_census(fake_live), live);
}

/* Static, since exit handlers use them. */
static smlane_gpu *abandoned;
static smlane_job *abandoned_jobs[FORMS];
static workload abandoned_work[FORMS];

static void insist_at_exit(bool holds, const char *complaint) {
    if (holds && !fake_take_violation())
        return;
    print_error("at exit: %s\n", complaint);
    _exit(EXIT_FAILURE);
}

/* Where the driver's own exit handler would run: after the library's. */
static void expect_silence(void) {
    fake_fail((fake_failure){.threads = FAKE_OTHER_THREADS, .times = FAKE_ALWAYS});
    for (const uint64_t end = now() + PATIENCE; fake_busy_streams() && now() < end;)
        nap(MS);
    nap(A_WHILE);
    insist_at_exit(!fake_busy_streams(), "a job still polls");
    insist_at_exit(!fake_failed_call(), "a thread still calls the driver");
}

static void use_and_close(void) {
    for (enum form form = 0; form < FORMS; form++)
        insist_at_exit(!try_call(abandoned_jobs[form], 1), "a job does not fire");
    insist_at_exit(smlane_close(abandoned) == SMLANE_OK, "closing fails");
}

static void exit_with_jobs_armed(void *handler) {
    assert_int_equal(atexit((void (*)(void))handler), 0);
    abandoned = open_with_every_form(abandoned_jobs, abandoned_work);
}

static void nothing_polls_after_exit(void **state) {
    (void)state;
    assert_true(passes_in_child(exit_with_jobs_armed, expect_silence));
}

static void an_exit_handler_can_still_fire_and_close(void **state) {
    (void)state;
    assert_true(passes_in_child(exit_with_jobs_armed, use_and_close));
}

static const char *expect_fault(smlane_status status) {
    if (status != SMLANE_FAULT)
        return smlane_status_name(status);
    return strstr(smlane_last_error(), "restart the process") ? nullptr : smlane_last_error();
}

static const char *wait_for_stuck_work(void *argument, unsigned index) {
    const struct rig *rig = argument;
    size_t sms;
    if (index == 0)
        return expect_fault(smlane_job_wait(rig->job, 1, nullptr, SMLANE_FOREVER));
    if (index == 1)
        return expect_fault(smlane_wait(rig->lane, SMLANE_FOREVER));
    return expect_fault(smlane_probe(rig->lane, nullptr, 0, &sms, SMLANE_FOREVER));
}

static void a_fault_in_another_lane_reaches_every_waiter(void **state) {
    struct rig rig = {.work.held = true};
    workload faulty = {.traps = true};
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS());
    assert_ok(smlane_job_fire(rig.job, nullptr, nullptr));
    struct crew *waiters = start_crew(3, wait_for_stuck_work, &rig);
    nap(A_WHILE);
    launch(smlane_stream(smlane_find(rig.gpu, "b")), &faulty);
    join_crew(waiters);
    assert_fails(smlane_close(rig.gpu), SMLANE_FAULT, "CUDA_ERROR_LAUNCH_FAILED");
    await(fake_busy_streams() == 0); /* after a fault, closing cannot wait for the streams */
}

static void a_fault_in_a_job_ends_all_later_work(void **state) {
    struct rig rig = {.work.traps = true};
    smlane_job *job = nullptr;
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS(.io = SMLANE_IO_MESSAGES));
    for (int attempt = 0; attempt < 2; attempt++)
        assert_fails(smlane_job_call(rig.job, nullptr, nullptr, SMLANE_FOREVER, nullptr),
                     SMLANE_FAULT, nullptr);
    assert_fails(smlane_wait(smlane_whole(rig.gpu), 0), SMLANE_FAULT, nullptr);
    assert_fails(smlane_job_create(rig.lane, nullptr, &job), SMLANE_FAULT, nullptr);
    assert_fails(smlane_job_destroy(rig.job), SMLANE_FAULT, nullptr);
    assert_fails(smlane_close(rig.gpu), SMLANE_FAULT, nullptr);
    assert_fails(smlane_open(0, "a=8,b=rest", &rig.gpu), SMLANE_FAULT, nullptr);
    assert_int_equal(rig.work.starts, 1);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_waits_for_every_stream),
        IN_EVERY_FORM(destroying_a_job_waits_for_its_fires),
        cmocka_unit_test(nothing_polls_after_close),
        cmocka_unit_test(jobs_that_come_and_go_leave_nothing),
        cmocka_unit_test(nothing_polls_after_exit),
        cmocka_unit_test(an_exit_handler_can_still_fire_and_close),
        IN_EVERY_FORM(a_fault_in_another_lane_reaches_every_waiter),
        IN_EVERY_FORM(a_fault_in_a_job_ends_all_later_work),
    };
    return RUN_TESTS(tests, arguments);
}
