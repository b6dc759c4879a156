/* A lane's own memory, and its cap. */
#include "workload.h"

enum { KIB = 1024 };

static void *allocated(smlane_lane *lane, size_t bytes) {
    void *memory = nullptr;
    assert_ok(smlane_alloc(lane, nullptr, bytes, &memory));
    return memory;
}

static size_t used_by(smlane_lane *lane) {
    size_t used = SIZE_MAX;
    assert_ok(smlane_memory_use(lane, &used, nullptr));
    return used;
}

static void a_cap_is_exact_and_binds_its_lane_alone(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:memory-cap=4KiB,b=rest");
    smlane_lane *capped = smlane_find(gpu, "a"), *other = smlane_find(gpu, "b");
    void *refused = nullptr, *first = allocated(capped, 3 * KIB);
    assert_fails(smlane_alloc(capped, nullptr, KIB + 1, &refused), SMLANE_NO_RESOURCES,
                 "lane \"a\" uses 3072 bytes, and 1025 more would pass its cap of 4096");
    assert_fails(smlane_alloc(capped, nullptr, SIZE_MAX, &refused), SMLANE_NO_RESOURCES,
                 "memory-cap");
    assert_null(refused);
    assert_non_null(allocated(capped, KIB));
    assert_non_null(allocated(other, 64 * KIB));
    assert_int_equal(used_by(capped), 4 * KIB);
    assert_ok(smlane_free(other, nullptr, first));
    assert_int_equal(used_by(other), 64 * KIB);
    assert_non_null(allocated(capped, 3 * KIB));
    assert_lanes_apart(gpu);
    assert_ok(smlane_close(gpu));
}

static void a_full_device_is_an_error_that_passes(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    void *memory = nullptr;
    assert_fails(smlane_alloc(lane, nullptr, SIZE_MAX / 2, &memory), SMLANE_NO_RESOURCES,
                 "lane \"a\" cannot get");
    assert_non_null(allocated(lane, 1));
    assert_ok(smlane_close(gpu));
}

static void memory_comes_and_goes_in_stream_order(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUstream stream = next_stream(lane);
    workload stuck = {.held = true};
    uint8_t *result = pinned_memory(1);
    void *memory = nullptr;
    launch(stream, &stuck);
    assert_ok(smlane_alloc(lane, stream, 1, &memory));
    fill(stream, memory, 7, 1);
    assert_ok(smlane_copy(lane, stream, result, memory, 1, 0));
    assert_ok(smlane_free(lane, stream, memory));
    assert_int_equal(fake_live(FAKE_DEVICE_MEMORY), 1);
    stuck.held = false;
    assert_ok(smlane_close(gpu));
    assert_int_equal(*result, 7);
    assert_int_equal(fake_live(FAKE_DEVICE_MEMORY), 0);
}

static void a_pool_keeps_its_memory_and_waits_for_no_other_lane(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    size_t used = 1, held = 1;
    CUmemoryPool pool = nullptr;
    int may_wait;
    assert_ok(smlane_memory_use(lane, &used, &held));
    assert_int_equal(used + held + fake_live(FAKE_POOL), 0);
    assert_ok(smlane_free(lane, nullptr, allocated(lane, KIB)));
    assert_ok(smlane_wait(lane, PATIENCE));
    assert_ok(smlane_memory_use(lane, &used, &held));
    assert_true(used == 0 && held >= KIB);
    assert_ok(smlane_pool(lane, &pool));
    assert_cu(
        cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &may_wait));
    assert_false(may_wait);
    assert_ok(smlane_close(gpu));
}

static void the_cap_holds_for_cudas_own_calls_too(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:memory-cap=4KiB,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    CUmemoryPool pool = nullptr;
    CUdeviceptr address;
    void *memory;
    assert_ok(smlane_pool(lane, &pool));
    enter_driver();
    assert_int_equal(cuMemAllocFromPoolAsync(&address, 33 << 20, pool, smlane_stream(lane)),
                     CUDA_ERROR_OUT_OF_MEMORY);
    assert_cu(cuMemAllocFromPoolAsync(&address, 8 * KIB, pool, smlane_stream(lane)));
    leave_driver();
    assert_fails(smlane_alloc(lane, nullptr, 1, &memory), SMLANE_NO_RESOURCES, "uses 8192 bytes");
    assert_ok(smlane_close(gpu));
}

static void memory_outlasts_the_layout_and_is_no_later_lanes_burden(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:memory-cap=1KiB,b=rest");
    void *kept = allocated(smlane_find(gpu, "a"), KIB);
    assert_ok(smlane_close(gpu));
    gpu = open_layout("a=2:memory-cap=1KiB,b=rest");
    assert_non_null(allocated(smlane_find(gpu, "a"), KIB));
    assert_cu(cuMemFree((CUdeviceptr)kept));
    assert_ok(smlane_close(gpu));
}

static void bad_streams_and_pointers_are_refused(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    void *memory = allocated(lane, KIB);
    assert_null(allocated(lane, 0));
    assert_ok(smlane_free(lane, nullptr, nullptr));
    assert_refused(smlane_alloc(lane, foreign_stream(), 1, &memory), "not one of lane \"a\"");
    assert_refused(smlane_free(lane, foreign_stream(), memory), "not one of lane \"a\"");
    capturing(smlane_stream(lane));
    assert_refused(smlane_alloc(lane, nullptr, 1, &memory), "end the capture");
    assert_refused(smlane_free(lane, nullptr, memory), "end the capture");
    end_capture(smlane_stream(lane));
    assert_refused(smlane_free(lane, nullptr, &memory), "not memory from smlane_alloc()");
    assert_ok(smlane_free(lane, nullptr, memory));
    assert_refused(smlane_free(lane, nullptr, memory), "freed already");
    assert_ok(smlane_close(gpu));
}

static const char *fill_the_cap(void *lane, unsigned index) {
    void *memory;
    smlane_status status = SMLANE_OK;
    while (!status)
        status = smlane_alloc(lane, nullptr, KIB << index % 2, &memory);
    return status == SMLANE_NO_RESOURCES ? nullptr : smlane_last_error();
}

static void threads_together_stay_under_the_cap(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:memory-cap=501KiB,b=rest");
    join_crew(start_crew(4, fill_the_cap, smlane_find(gpu, "a")));
    assert_int_equal(used_by(smlane_find(gpu, "a")), 501 * KIB);
    assert_int_equal(fake_created(FAKE_POOL), 1);
    assert_ok(smlane_close(gpu));
}

static void pools_are_reused_and_hold_nothing_between_layouts(void **state) {
    (void)state;
    for (int round = 0; round < 3; round++) {
        size_t held;
        smlane_gpu *gpu = open_layout("a=2,b=rest");
        smlane_lane *lane = smlane_find(gpu, "a");
        assert_ok(smlane_pool(lane, &(CUmemoryPool){0}));
        assert_ok(smlane_memory_use(lane, nullptr, &held));
        assert_int_equal(held, 0);
        assert_ok(smlane_free(lane, nullptr, allocated(lane, KIB)));
        assert_ok(smlane_close(gpu));
    }
    assert_int_equal(fake_created(FAKE_POOL), 1);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pools_are_reused_and_hold_nothing_between_layouts),
        cmocka_unit_test(a_cap_is_exact_and_binds_its_lane_alone),
        cmocka_unit_test(a_full_device_is_an_error_that_passes),
        cmocka_unit_test(memory_comes_and_goes_in_stream_order),
        cmocka_unit_test(a_pool_keeps_its_memory_and_waits_for_no_other_lane),
        cmocka_unit_test(the_cap_holds_for_cudas_own_calls_too),
        cmocka_unit_test(memory_outlasts_the_layout_and_is_no_later_lanes_burden),
        cmocka_unit_test(bad_streams_and_pointers_are_refused),
        cmocka_unit_test(threads_together_stay_under_the_cap),
    };
    return RUN_TESTS(tests, arguments);
}
