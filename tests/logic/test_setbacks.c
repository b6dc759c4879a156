/* A call at an awkward moment, or a failure halfway, leaves everything right and usable. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "workload.h"

#define LENDING "owner=64:floor=0,guest=rest:borrow=yes"

static smlane_gpu *gpu;
static workload work, other_work;

static smlane_lane *open_lane(const char *layout, const char *name) {
    gpu = open_layout(layout);
    return smlane_find(gpu, name);
}

static int close_cleanly(void **state) {
    return smlane_close(gpu) != SMLANE_OK || expect_no_violation(state);
}

static CUgraph graph_of(workload *its) {
    CUstream stream = capturing(foreign_stream());
    launch(stream, its);
    return end_capture(stream);
}

static void a_borrowers_job_stays_in_step_after_a_failed_stamp(void **state) {
    (void)state;
    smlane_lane *guest = open_lane(LENDING, "guest");
    smlane_job *job = make_job(guest, PLAIN, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &work);
    assert_call(job, 2);
    /* One of these is the stamp after the last part, however the work was cut. */
    for (unsigned skip = 0; skip < 4; skip++) {
        const uint64_t request = 1;
        assert_ok(smlane_wait(guest, PATIENCE));
        fake_fail((fake_failure){.call = "cuLaunchKernel", .skip = skip, .times = 1});
        const smlane_status status = smlane_job_fire(job, &request, nullptr);
        assert_int_equal(status, fake_failed_call() ? SMLANE_DRIVER_ERROR : SMLANE_OK);
        fake_fail((fake_failure){0});
        assert_call(job, 3);
        assert_call(job, 4);
    }
}

static void a_half_updated_graph_stays_at_home(void **state) {
    (void)state;
    smlane_lane *guest = open_lane(LENDING, "guest");
    CUgraph other = graph_of(&other_work);
    smlane_graph *graph;
    assert_ok(smlane_graph_bind(guest, graph_of(&work), &graph));
    assert_ok(smlane_graph_launch(graph, nullptr));
    fake_fail((fake_failure){.call = "cuGraphExecUpdate", .skip = 2, .times = 1});
    assert_fails(smlane_graph_update(graph, other), SMLANE_DRIVER_ERROR, "borrows no more");
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_wait(guest, PATIENCE));
    assert_int_equal(work.runs, 1);
    assert_int_equal(other_work.runs, 1);
    assert_int_equal(other_work.sms, smlane_lane_grant(guest)->sms);
}

static void a_borrowers_pause_is_no_part_of_the_bound(void **state) {
    (void)state;
    gpu = open_layout(LENDING);
    smlane_lane *guest = smlane_find(gpu, "guest");
    smlane_lending lending = SMLANE_LENDING();
    uint64_t at_work_ns = 0;
    for (int i = 0; i < 3; i++) {
        CUstream stream;
        const uint64_t start = now();
        assert_ok(smlane_step_begin(guest, 0, &stream));
        launch(stream, &work);
        assert_ok(smlane_step_end(guest));
        assert_ok(smlane_wait(guest, PATIENCE));
        at_work_ns += now() - start;
        nap(5 * A_WHILE);
    }
    assert_ok(smlane_lane_lending(smlane_find(gpu, "owner"), &lending));
    assert_in_range(lending.reclaim_bound_ns, 1, at_work_ns);
}

static void a_new_stream_never_joins_a_capture(void **state) {
    (void)state;
    gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUstream stream;
    assert_ok(smlane_lane_after_lane(lane, smlane_find(gpu, "b")));
    launch(capturing(smlane_stream(lane)), &work);
    assert_refused(smlane_next_stream(lane, &stream), "end the capture");
    assert_non_null(end_capture(smlane_stream(lane)));
    assert_ok(smlane_next_stream(lane, &stream));
}

static void destroying_a_job_leaves_other_work_and_captures_alone(void **state) {
    smlane_lane *lane = open_lane("a=2,b=rest", "a");
    smlane_job *job = make_job(lane, form_in(state), SMLANE_JOB_OPTIONS(), &work);
    assert_ok(smlane_job_fire(job, nullptr, nullptr));
    other_work.held = true;
    launch(smlane_stream(lane), &other_work);
    launch(capturing(smlane_stream(lane)), &other_work);
    assert_ok(smlane_job_destroy(job));
    assert_int_equal(work.runs, 1);
    assert_non_null(end_capture(smlane_stream(lane)));
    other_work.held = false;
}

static const char *end_elsewhere(void *job, unsigned index) {
    (void)index;
    return smlane_job_end(job) == SMLANE_BAD_ARGUMENT ? nullptr : "it was not refused";
}

static void only_the_recording_thread_ends_a_recording(void **state) {
    (void)state;
    smlane_job *job;
    CUstream stream;
    assert_ok(smlane_job_create(open_lane("a=2,b=rest", "a"), nullptr, &job));
    assert_int_equal(smlane_job_begin(job, &stream), SMLANE_OK);
    launch(stream, &work);
    join_crew(start_crew(1, end_elsewhere, job));
    assert_int_equal(smlane_job_end(job), SMLANE_OK);
    assert_ok(smlane_job_call(job, nullptr, nullptr, PATIENCE, nullptr));
    assert_ok(smlane_job_destroy(job));
}

static void a_job_from_before_a_resize_is_armed_where_its_lane_is_now(void **state) {
    (void)state;
    gpu = open_layout("a=8,b=16,c=rest");
    smlane_job *job;
    CUgraph graph = graph_of(&work);
    assert_ok(smlane_job_create(smlane_find(gpu, "a"), nullptr, &job));
    assert_ok(smlane_resize(gpu, "a=16,b=8,c=rest"));
    const size_t streams = fake_created(FAKE_STREAM);
    assert_ok(smlane_job_set_graph(job, graph));
    assert_null(smlane_job_why_unarmed(job));
    assert_int_equal(fake_created(FAKE_STREAM), streams + 1);
    assert_ok(smlane_job_call(job, nullptr, nullptr, PATIENCE, nullptr));
    assert_int_equal(work.sms, 16);
}

static void a_job_without_gates_is_launched(void **state) {
    (void)state;
    smlane_lane *lane = open_lane("a=2,b=rest", "a");
    CUgraph graph = graph_of(&work);
    smlane_job *job;
    fake_fail((fake_failure){.call = "cuLibraryLoadData", .times = FAKE_ALWAYS});
    assert_ok(smlane_job_create(lane, nullptr, &job));
    assert_ok(smlane_job_set_graph(job, graph));
    assert_contains(smlane_job_why_unarmed(job), "cuLibraryLoadData");
    assert_ok(smlane_job_call(job, nullptr, nullptr, PATIENCE, nullptr));
}

static void a_stuck_copy_holds_up_no_other_shared_lane(void **state) {
    (void)state;
    static char pageable[64];
    gpu = open_layout("a=shared,b=shared");
    smlane_lane *stuck = smlane_find(gpu, "b");
    char *memory = device_memory(2 * sizeof pageable);
    work.held = true;
    launch(smlane_stream(stuck), &work);
    while (smlane_copy(stuck, nullptr, memory, pageable, sizeof pageable, 0) == SMLANE_OK) {
    }
    assert_ok(smlane_copy(smlane_find(gpu, "a"), nullptr, pageable, memory + sizeof pageable,
                          sizeof pageable, PATIENCE));
    work.held = false;
}

static void assert_queues_counted(unsigned count) {
    smlane_device card = SMLANE_DEVICE();
    fake_set_queues(count);
    assert_ok(smlane_device_describe(0, &card));
    assert_int_equal(card.connections, count);
}

static void queues_that_were_asked_for_too_late_are_not_counted(void **state) {
    (void)state;
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", true);
    assert_queues_counted(12);
}

static void queues_are_counted_under_mps(void **state) {
    (void)state;
    char folder[] = "/tmp/smlane-mps-XXXXXX";
    char control[sizeof folder + sizeof "/control"];
    assert_non_null(mkdtemp(folder));
    snprintf(control, sizeof control, "%s/control", folder);
    assert_int_equal(mkfifo(control, S_IRWXU), 0);
    setenv("CUDA_MPS_PIPE_DIRECTORY", folder, true);
    assert_queues_counted(2);
    assert_int_equal(remove(control) | remove(folder), 0);
}

static void equal_lanes_keep_their_own_clusters(void **state) {
    (void)state;
    smlane_lane *lane = open_lane("a=8:cluster=2,b=8:floor=0,c=rest:borrow=yes", "b");
    assert_int_equal(smlane_lane_grant(lane)->max_cluster, 8);
}

static void a_release_gives_balanced_queues_back_and_keeps_no_pinned_memory(void **state) {
    (void)state;
    fake_set_driver(13020);
    for (int i = 0; i < 2; i++) {
        smlane_gpu *two = open_layout("a=2,b=rest");
        assert_true(fake_balanced_queues(smlane_green_context(smlane_find(two, "a"))) > 0);
        assert_ok(smlane_close(two));
        assert_ok(smlane_close(open_layout(LENDING)));
        assert_ok(smlane_release(0));
        assert_int_equal(fake_live(FAKE_HOST_MEMORY), 0);
    }
}

static void a_device_updatable_node_is_refused(void **state) {
    (void)state;
    smlane_lane *lane = open_lane("a=2,b=rest", "a");
    CUgraph graph = graph_of(&work);
    const CUkernelNodeAttrValue value = {.deviceUpdatableKernelNode.deviceUpdatable = 1};
    CUgraphNode node;
    smlane_graph *bound;
    enter_driver();
    assert_cu(cuGraphGetNodes(graph, &node, &(size_t){1}));
    assert_cu(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                            &value));
    leave_driver();
    assert_fails(smlane_graph_bind(lane, graph, &bound), SMLANE_UNSUPPORTED, "device-updatable");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_borrowers_job_stays_in_step_after_a_failed_stamp),
        cmocka_unit_test(a_half_updated_graph_stays_at_home),
        cmocka_unit_test(a_borrowers_pause_is_no_part_of_the_bound),
        cmocka_unit_test(a_new_stream_never_joins_a_capture),
        TEST_WITH(destroying_a_job_leaves_other_work_and_captures_alone, "plain", PLAIN),
        TEST_WITH(destroying_a_job_leaves_other_work_and_captures_alone, "resident",
                  PLAIN_RESIDENT),
        cmocka_unit_test(only_the_recording_thread_ends_a_recording),
        cmocka_unit_test(a_job_from_before_a_resize_is_armed_where_its_lane_is_now),
        cmocka_unit_test(a_job_without_gates_is_launched),
        cmocka_unit_test(a_stuck_copy_holds_up_no_other_shared_lane),
        cmocka_unit_test(queues_that_were_asked_for_too_late_are_not_counted),
        cmocka_unit_test(queues_are_counted_under_mps),
        cmocka_unit_test(equal_lanes_keep_their_own_clusters),
        cmocka_unit_test(a_release_gives_balanced_queues_back_and_keeps_no_pinned_memory),
        cmocka_unit_test(a_device_updatable_node_is_refused),
    };
    return run_isolated(tests, COUNT_OF(tests), close_cleanly, arguments);
}
