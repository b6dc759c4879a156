/* A lane's range in the L2 cache and its sync domain: who gets them, and that closing undoes them.
 */
#include "workload.h"

enum { MIB = 1 << 20 };

static smlane_gpu *gpu;
static smlane_lane *a, *b;
static const char range[1];

static void open_lanes(void) {
    gpu = open_layout("a=2,b=2,c=rest");
    a = smlane_find(gpu, "a");
    b = smlane_find(gpu, "b");
}

static size_t l2_limit(void) {
    size_t limit;
    enter_driver();
    assert_cu(cuCtxGetLimit(&limit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE));
    leave_driver();
    return limit;
}

static void assert_stream_has(CUstream stream, size_t l2_bytes, size_t sync_domain) {
    workload work = {0};
    launch(stream, &work);
    assert_cu(cuStreamSynchronize(stream));
    assert_int_equal(work.l2_bytes, l2_bytes);
    assert_int_equal(work.sync_domain, sync_domain);
}

static void a_lane_has_neither_by_default(void **state) {
    (void)state;
    open_lanes();
    assert_ok(smlane_keep_in_l2(a, nullptr, 0));
    assert_stream_has(smlane_stream(a), 0, 0);
    assert_int_equal(l2_limit(), 0);
    assert_ok(smlane_close(gpu));
}

static void old_and_new_streams_get_them_until_the_close(void **state) {
    (void)state;
    open_lanes();
    CUstream streams[5] = {smlane_stream(a), next_stream(a), capture_stream(a)};
    assert_ok(smlane_keep_in_l2(a, range, MIB));
    assert_ok(smlane_own_sync_domain(a));
    streams[3] = next_stream(a);
    streams[4] = capture_stream(a);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        assert_stream_has(streams[i], MIB, 2);
    assert_stream_has(smlane_stream(b), 0, 0);
    assert_true(fake_has_persisting_lines(0));
    assert_ok(smlane_close(gpu));
    assert_false(fake_has_persisting_lines(0));
    assert_int_equal(l2_limit(), 0);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        assert_stream_has(streams[i], 0, 0);
}

static void later_graphs_and_jobs_get_them(void **state) {
    workload in_graph = {0}, in_job = {0};
    smlane_graph *graph = nullptr;
    open_lanes();
    assert_ok(smlane_own_sync_domain(a));
    assert_ok(smlane_keep_in_l2(a, range, MIB));
    assert_call(make_job(a, form_in(state), SMLANE_JOB_OPTIONS(WORD_MESSAGES), &in_job), 1);
    CUstream stream = capturing(foreign_stream());
    launch(stream, &in_graph);
    assert_ok(smlane_graph_bind(a, end_capture(stream), &graph));
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_close(gpu));
    assert_true(in_job.l2_bytes == MIB && in_job.sync_domain == 2);
    assert_true(in_graph.l2_bytes == MIB && in_graph.sync_domain == 2);
    assert_false(fake_has_persisting_lines(0));
}

static void lanes_share_the_room_in_l2(void **state) {
    (void)state;
    open_lanes();
    assert_ok(smlane_keep_in_l2(a, range, 20 * MIB));
    assert_fails(smlane_keep_in_l2(b, range, 10 * MIB + 1), SMLANE_NO_RESOURCES,
                 "can keep 10485760 bytes for lane \"b\"");
    assert_ok(smlane_keep_in_l2(b, range, 10 * MIB));
    assert_int_equal(l2_limit(), 30 * MIB);
    assert_fails(smlane_keep_in_l2(a, range, SIZE_MAX), SMLANE_NO_RESOURCES, "lane \"a\"");
    assert_stream_has(smlane_stream(a), 20 * MIB, 0);
    assert_ok(smlane_keep_in_l2(a, range, MIB));
    assert_false(fake_has_persisting_lines(0));
    assert_int_equal(l2_limit(), 11 * MIB);
    assert_ok(smlane_keep_in_l2(a, nullptr, 0));
    assert_stream_has(smlane_stream(a), 0, 0);
    assert_ok(smlane_keep_in_l2(b, range, 30 * MIB));
    assert_ok(smlane_close(gpu));
}

static void the_programs_own_limit_is_kept(void **state) {
    (void)state;
    open_lanes();
    enter_driver();
    assert_cu(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 4 * MIB));
    leave_driver();
    assert_ok(smlane_keep_in_l2(a, range, MIB));
    assert_int_equal(l2_limit(), 4 * MIB);
    assert_ok(smlane_keep_in_l2(b, range, 8 * MIB));
    assert_ok(smlane_close(gpu));
    assert_int_equal(l2_limit(), 4 * MIB);
}

static void domains_run_out_and_come_back_at_the_close(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        open_lanes();
        assert_ok(smlane_own_sync_domain(b));
        assert_ok(smlane_own_sync_domain(b));
        assert_ok(smlane_own_sync_domain(a));
        assert_fails(smlane_own_sync_domain(smlane_find(gpu, "c")), SMLANE_UNSUPPORTED,
                     "left for lane \"c\"");
        assert_stream_has(smlane_stream(b), 0, 2);
        assert_stream_has(smlane_stream(a), 0, 3);
        assert_ok(smlane_close(gpu));
    }
}

static void an_older_device_has_no_domain_to_give(void **state) {
    (void)state;
    use_device_without_clusters();
    open_lanes();
    assert_fails(smlane_own_sync_domain(a), SMLANE_UNSUPPORTED, "the device has 1");
    assert_ok(smlane_close(gpu));
}

static void a_change_that_fails_leaves_every_stream_as_it_was(void **state) {
    (void)state;
    open_lanes();
    CUstream second = next_stream(a);
    assert_ok(smlane_keep_in_l2(a, range, MIB));
    fake_fail((fake_failure){"cuStreamSetAttribute", .skip = 1, .times = 1});
    assert_fails(smlane_keep_in_l2(a, range, 2 * MIB), SMLANE_DRIVER_ERROR, "cuStreamSetAttribute");
    assert_stream_has(smlane_stream(a), MIB, 0);
    assert_stream_has(second, MIB, 0);
    assert_ok(smlane_close(gpu));
    assert_int_equal(l2_limit(), 0);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lane_has_neither_by_default),
        cmocka_unit_test(old_and_new_streams_get_them_until_the_close),
        IN_EVERY_FORM(later_graphs_and_jobs_get_them),
        cmocka_unit_test(lanes_share_the_room_in_l2),
        cmocka_unit_test(the_programs_own_limit_is_kept),
        cmocka_unit_test(domains_run_out_and_come_back_at_the_close),
        cmocka_unit_test(an_older_device_has_no_domain_to_give),
        cmocka_unit_test(a_change_that_fails_leaves_every_stream_as_it_was),
    };
    return RUN_TESTS(tests, arguments);
}
