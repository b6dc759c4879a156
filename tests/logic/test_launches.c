/* The checked launch. */
#include "workload.h"

enum { KIB = 1024 };

static smlane_gpu *gpu;
static smlane_lane *a, *b;
static CUkernel handle;
static workload work;
static const smlane_shape one_block = {.size = sizeof one_block, .grid = {1}, .block = {1}};

#define assert_runs(kernel, ...)                                                                   \
    assert_ok(launch_checked(kernel, nullptr, &SMLANE_SHAPE(__VA_ARGS__), &work))
#define assert_cannot_run(kernel, words, ...)                                                      \
    assert_fails(launch_checked(kernel, nullptr, &SMLANE_SHAPE(__VA_ARGS__), &work),               \
                 SMLANE_UNSUPPORTED, words)

static smlane_kernel open_and_read(void) {
    gpu = open_layout("a=16,b=rest");
    a = smlane_find(gpu, "a");
    b = smlane_find(gpu, "b");
    handle = define_kernel((fake_kernel){"launched", .regs = 64});
    return read_kernel(a, handle);
}

static void close_after(uint64_t runs) {
    assert_ok(smlane_close(gpu));
    assert_int_equal(work.runs, runs);
}

static void a_launch_goes_only_to_a_stream_of_the_lane(void **state) {
    (void)state;
    const smlane_kernel kernel = open_and_read();
    assert_refused(launch_checked(&kernel, smlane_stream(b), &one_block, &work), "lane \"a\"");
    assert_refused(launch_checked(&kernel, foreign_stream(), &one_block, &work), "lane \"a\"");
    assert_refused(launch_checked(&kernel, nullptr, &SMLANE_SHAPE(.block = {1}), &work), "`grid`");
    assert_ok(launch_checked(&kernel, nullptr, &one_block, &work));
    assert_ok(launch_checked(&kernel, next_stream(a), &one_block, &work));
    close_after(2);
    assert_int_equal(work.sms, 16);
}

static void what_the_lane_cannot_hold_never_reaches_the_driver(void **state) {
    (void)state;
    const smlane_kernel kernel = open_and_read();
    assert_runs(&kernel, .grid = {16}, .block = {1024}, .cooperative = true);
    assert_runs(&kernel, .grid = {4, 4}, .block = {1024}, .cluster = {2, 4}, .cooperative = true);
    fake_fail((fake_failure){"cuLaunchKernelEx", .times = FAKE_ALWAYS});
    assert_cannot_run(&kernel, "holds 16 at once", .grid = {132}, .block = {1024},
                      .cooperative = true);
    assert_cannot_run(&kernel, "holds 12 at once", .grid = {15}, .block = {1024}, .cluster = {3},
                      .cooperative = true);
    assert_cannot_run(&kernel, "runs 8 at most", .grid = {16}, .block = {1}, .cluster = {16});
    assert_null(fake_failed_call());
    close_after(2);
}

static void a_required_cluster_need_not_be_repeated(void **state) {
    (void)state;
    open_and_read();
    const smlane_kernel kernel =
        read_kernel(a, define_kernel((fake_kernel){"fussy", .cluster = 4}));
    assert_runs(&kernel, .grid = {8}, .block = {1});
    assert_runs(&kernel, .grid = {8}, .block = {1}, .cluster = {4});
    assert_cannot_run(&kernel, "4x1x1 would", .grid = {6}, .block = {1});
    close_after(2);
}

static void an_older_card_runs_no_clusters(void **state) {
    (void)state;
    use_device_without_clusters();
    const smlane_kernel kernel = open_and_read();
    assert_runs(&kernel, .grid = {16}, .block = {1024}, .cooperative = true);
    assert_cannot_run(&kernel, "no lane of this GPU", .grid = {2}, .block = {1}, .cluster = {2});
    close_after(1);
}

static void a_launch_follows_attributes_that_changed_after_the_read(void **state) {
    (void)state;
    const smlane_kernel kernel = open_and_read(), in_b = read_kernel(b, handle);
    assert_cannot_run(&kernel, "can have 49152", .grid = {1}, .block = {1},
                      .dynamic_smem = 60 * KIB);
    set_attribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60 * KIB);
    assert_runs(&kernel, .grid = {1}, .block = {1}, .dynamic_smem = 60 * KIB);
    set_attribute(handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    assert_runs(&in_b, .grid = {16}, .block = {1}, .cluster = {16});
    set_attribute(handle, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 0);
    assert_cannot_run(&kernel, "holds 16 at once", .grid = {32}, .block = {1},
                      .dynamic_smem = 30 * KIB, .cooperative = true);
    close_after(2);
}

static void a_launch_is_recorded_in_a_job(void **state) {
    (void)state;
    const smlane_kernel kernel = open_and_read();
    const smlane_shape together =
        SMLANE_SHAPE(.grid = {16}, .block = {1024}, .cluster = {8}, .cooperative = true);
    smlane_job *job = nullptr;
    CUstream stream = nullptr;
    assert_ok(smlane_job_create(a, nullptr, &job));
    assert_int_equal(smlane_job_begin(job, &stream), SMLANE_OK);
    assert_ok(launch_checked(&kernel, stream, &one_block, &work));
    assert_ok(launch_checked(&kernel, stream, &together, &work));
    assert_int_equal(smlane_job_end(job), SMLANE_OK);
    assert_int_equal(work.starts, 0);
    for (int i = 0; i < 3; i++)
        assert_ok(smlane_job_call(job, nullptr, nullptr, PATIENCE, nullptr));
    close_after(6);
    assert_int_equal(work.sms, 16);
}

static void a_captured_launch_keeps_its_attributes(void **state) {
    (void)state;
    open_and_read();
    const smlane_kernel kernel = read_kernel(b, handle);
    const smlane_shape together = SMLANE_SHAPE(.grid = {17}, .block = {1024}, .cooperative = true);
    smlane_graph *graph = nullptr;
    CUstream stream = capturing(capture_stream(b));
    assert_ok(launch_checked(&kernel, stream, &together, &work));
    assert_fails(smlane_graph_bind(a, end_capture(stream), &graph), SMLANE_UNSUPPORTED,
                 "17 blocks, and the lane holds 16");
    close_after(0);
}

static const char *launch_often(void *kernel, unsigned index) {
    const smlane_shape shape = SMLANE_SHAPE(.grid = {8}, .block = {32}, .cluster = {index % 2 * 8},
                                            .cooperative = index / 2);
    for (int round = 0; round < 50; round++)
        if (launch_checked(kernel, nullptr, &shape, &work))
            return smlane_last_error();
    return nullptr;
}

static void threads_share_a_kernel(void **state) {
    (void)state;
    smlane_kernel kernel = open_and_read();
    join_crew(start_crew(4, launch_often, &kernel));
    close_after(200);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_goes_only_to_a_stream_of_the_lane),
        cmocka_unit_test(what_the_lane_cannot_hold_never_reaches_the_driver),
        cmocka_unit_test(a_required_cluster_need_not_be_repeated),
        cmocka_unit_test(an_older_card_runs_no_clusters),
        cmocka_unit_test(a_launch_follows_attributes_that_changed_after_the_read),
        cmocka_unit_test(a_launch_is_recorded_in_a_job),
        cmocka_unit_test(a_captured_launch_keeps_its_attributes),
        cmocka_unit_test(threads_share_a_kernel),
    };
    return RUN_TESTS(tests, arguments);
}
