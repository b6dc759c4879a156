/* Resets, forks, and a device with no memory left. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trail.h"

static trail steps;

typedef struct held {
    smlane_gpu *gpu;
    smlane_lane *lane;
    smlane_job *job;
    smlane_graph *graph;
    smlane_mark *mark;
} held;

static held open_all(const char *layout) {
    held all = {.gpu = open_layout(layout)};
    CUgraph work = chain(&steps, 0, 1, 0);
    all.lane = smlane_find(all.gpu, "a");
    assert_ok(smlane_job_create(all.lane, &SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST), &all.job));
    assert_ok(smlane_job_set_graph(all.job, work));
    assert_ok(smlane_graph_bind(all.lane, work, &all.graph));
    assert_ok(smlane_job_call(all.job, nullptr, nullptr, PATIENCE, nullptr));
    assert_ok(smlane_mark_create(&SMLANE_WORK(.job = all.job), &all.mark));
    return all;
}

static bool refuses(smlane_status status, const char *cause) {
    return status == SMLANE_BAD_ARGUMENT && strstr(smlane_last_error(), cause);
}

static bool all_refuse(const held *all, const char *cause) {
    bool done;
    CUstream stream;
    return refuses(smlane_job_fire(all->job, nullptr, nullptr), cause) &&
           refuses(smlane_job_wait(all->job, 1, nullptr, PATIENCE), cause) &&
           refuses(smlane_wait(all->lane, PATIENCE), cause) &&
           refuses(smlane_wait_for(&SMLANE_WORK(.job = all->job), PATIENCE), cause) &&
           refuses(smlane_mark_test(all->mark, &done), cause) &&
           refuses(smlane_mark_wait(all->mark, PATIENCE), cause) &&
           refuses(smlane_graph_launch(all->graph, nullptr), cause) &&
           refuses(smlane_next_stream(all->lane, &stream), cause);
}

static bool closes(const held *all) {
    smlane_mark_destroy(all->mark);
    smlane_graph_destroy(all->graph);
    return smlane_job_destroy(all->job) == SMLANE_OK && smlane_close(all->gpu) == SMLANE_OK;
}

static void a_forked_child_is_refused_and_its_parent_goes_on(void **state) {
    (void)state;
    const held all = open_all("a=2,b=rest");
    smlane_gpu *other;
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(!(all_refuse(&all, "fork") && refuses(smlane_open(0, "a=2", &other), "fork") &&
                closes(&all)));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(smlane_job_call(all.job, nullptr, nullptr, PATIENCE, nullptr));
    assert_true(closes(&all));
}

static void reset(void) {
    CUcontext primary;
    assert_int_equal(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
    assert_int_equal(cuDevicePrimaryCtxRetain(&primary, 0), CUDA_SUCCESS);
    steps = (trail){0};
}

static void no_open_layout_can_be_reset(void **state) {
    (void)state;
    const char *layouts[] = {"a=shared,b=shared", "a=2,b=rest"};
    for (size_t i = 0; i < 2; i++) {
        const held all = open_all(layouts[i]);
        assert_int_equal(cuDevicePrimaryCtxReset(0), CUDA_ERROR_NOT_PERMITTED);
        assert_int_equal(smlane_release(0), SMLANE_BUSY);
        assert_non_null(strstr(smlane_last_error(), "close it first"));
        assert_ok(smlane_job_call(all.job, nullptr, nullptr, PATIENCE, nullptr));
        assert_true(closes(&all));
    }
}

static void a_released_device_opens_again_with_or_without_a_reset(void **state) {
    (void)state;
    for (int round = 0; round < 4; round++) {
        const held all = open_all("a=2,b=rest");
        assert_ok(smlane_close(all.gpu));
        assert_ok(smlane_release(0));
        assert_ok(smlane_release(0));
        assert_int_equal(fake_live(FAKE_GREEN_CONTEXT), 0);
        if (round % 2)
            reset();
        smlane_mark_destroy(all.mark);
    }
    assert_int_equal(smlane_release(FAKE_MAX_DEVICES), SMLANE_NO_DEVICE);
}

static void no_context_is_made_without_room_for_it(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    assert_ok(smlane_close(gpu));
    const size_t contexts = fake_live(FAKE_GREEN_CONTEXT);
    fake_set_free_memory(3 << 20);
    assert_int_equal(smlane_open(0, "a=16,b=rest", &gpu), SMLANE_NO_RESOURCES);
    assert_non_null(strstr(smlane_last_error(), "3 MiB of memory free"));
    assert_int_equal(fake_live(FAKE_GREEN_CONTEXT), contexts);
    assert_ok(smlane_close(open_layout("a=2,b=rest")));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forked_child_is_refused_and_its_parent_goes_on),
        cmocka_unit_test(no_open_layout_can_be_reset),
        cmocka_unit_test(a_released_device_opens_again_with_or_without_a_reset),
        cmocka_unit_test(no_context_is_made_without_room_for_it),
    };
    return RUN_TESTS(tests, arguments);
}
