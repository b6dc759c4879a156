/* Each lane's pool, and its cap. */
#include <stdio.h>

#include "tasks.h"

static void *allocate(const char *name, size_t bytes) {
    void *memory = nullptr;
    assert_ok(smlane_alloc(lane(name), nullptr, bytes, &memory));
    return memory;
}

static void free_and_wait(const char *name, void *memory) {
    assert_ok(smlane_free(lane(name), nullptr, memory));
    assert_ok(smlane_wait(lane(name), TIMEOUT));
}

static size_t used_by(const char *name) {
    size_t used = 0;
    size_t held = 0;
    assert_ok(smlane_memory_use(lane(name), &used, &held));
    assert_in_range(used, 0, held);
    return used;
}

static void assert_over_the_cap(size_t bytes) {
    void *memory = nullptr;
    assert_refused(smlane_alloc(lane("a"), nullptr, bytes, &memory), SMLANE_NO_RESOURCES,
                   "lane \"a\"");
    assert_null(memory);
}

/* Its kernels were loaded at the start, so it may run beside a held one. */
static void use_new_memory(const char *name, task work, size_t bytes) {
    uint32_t *memory = allocate(name, bytes);
    uint32_t *last_words = memory + bytes / sizeof *memory - work.words;
    launch_transform(smlane_stream(lane(name)), work.in, last_words, work.words, nullptr);
    launch_transform(smlane_stream(lane(name)), last_words, work.out, work.words, nullptr);
    free_and_wait(name, memory);
    assert_output(work, 2);
}

static void the_cap_is_exact(void **state) {
    const size_t cap = case_of(state);
    char layout[64];
    sprintf(layout, "a=2:memory-cap=%zuB,b=rest", cap);
    open_layout(layout);
    for (int round = 0; round < 3; round++) {
        assert_over_the_cap(cap + 1);
        void *memory = allocate("a", cap);
        assert_int_equal(used_by("a"), cap);
        assert_over_the_cap(1);
        free_and_wait("a", memory);
        assert_int_equal(used_by("a"), 0);
    }
}

static void the_cap_binds_its_own_lane_alone(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    open_layout("a=2:memory-cap=3MiB,b=rest");
    void *first = allocate("a", 2 * MIB);
    void *second = allocate("a", MIB);
    assert_over_the_cap(1);
    assert_int_equal(used_by("b"), 0);
    use_new_memory("b", work, 64 * MIB);
    free_and_wait("a", second);
    assert_over_the_cap(MIB + 1);
    use_new_memory("a", work, MIB);
    free_and_wait("a", first);
}

static void another_lane_may_free(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    open_layout("a=2:memory-cap=1MiB,b=rest");
    for (int round = 0; round < 3; round++) {
        uint32_t *memory = allocate("a", MIB);
        launch_transform(smlane_stream(lane("a")), work.in, memory, WORDS, nullptr);
        assert_ok(smlane_lane_after_lane(lane("b"), lane("a")));
        assert_cuda(launch_step(smlane_stream(lane("b")), from_to(work, memory, work.out)));
        assert_ok(smlane_free(lane("b"), nullptr, memory));
        assert_runs_in(lane("b"), work, 2);
        assert_int_equal(used_by("a"), 0);
        assert_int_equal(used_by("b"), 0);
    }
}

static void a_pool_starts_and_grows_beside_a_held_lane(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    hold_stream(smlane_stream(lane("b")));
    for (size_t bytes = MIB; bytes <= 256 * MIB; bytes *= 16) {
        use_new_memory("a", work, bytes);
        assert_still_held(smlane_stream(lane("b")), "allocating and freeing");
    }
}

static void memory_that_a_held_lane_frees_is_not_waited_for(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    void *memory = allocate("a", 32 * MIB);
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    hold_stream(smlane_stream(lane("b")));
    assert_ok(smlane_free(lane("b"), nullptr, memory));
    use_new_memory("a", work, 32 * MIB);
    assert_still_held(smlane_stream(lane("b")), "allocating and freeing");
}

static void memory_outlasts_the_layout(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    uint32_t *memory = allocate("a", MIB);
    launch_transform(smlane_stream(lane("a")), work.in, memory, WORDS, nullptr);
    close_layout(nullptr);
    launch_transform(nullptr, memory, work.out, WORDS, nullptr);
    assert_cuda(cudaStreamSynchronize(nullptr));
    assert_output(work, 2);
    assert_cuda(cudaFree(memory));
}

static size_t free_bytes_after_reopening(int times) {
    size_t free_bytes;
    size_t total;
    for (int round = 0; round < times; round++) {
        open_layout("a=2:memory-cap=8MiB,b=rest");
        void *kept = allocate("a", MIB);
        assert_ok(smlane_free(lane("b"), nullptr, allocate("b", 8 * MIB)));
        close_layout(nullptr);
        assert_cuda(cudaFree(kept));
    }
    assert_cuda(cudaDeviceSynchronize());
    assert_cuda(cudaMemGetInfo(&free_bytes, &total));
    return free_bytes;
}

static void reopening_leaves_memory_flat(void **state) {
    (void)state;
    const size_t before = free_bytes_after_reopening(3);
    assert_in_range(free_bytes_after_reopening(30), before, SIZE_MAX);
}

static void a_second_free_is_refused(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    open_layout("a=2,b=rest");
    void *memory = allocate("a", MIB);
    free_and_wait("a", memory);
    assert_refused(smlane_free(lane("a"), nullptr, memory), SMLANE_BAD_ARGUMENT, "freed already");
    assert_refused(smlane_free(lane("b"), nullptr, memory), SMLANE_BAD_ARGUMENT, "freed already");
    use_new_memory("a", work, MIB);
}

static void a_cap_beyond_the_device_does_no_harm(void **state) {
    open_layout(*(int *)*state ? "a=2:memory-cap=1024TiB" : "a=2:memory-cap=1023GiB");
    use_new_memory("a", make_task(WORDS), MIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_CASE(a_cap_beyond_the_device_does_no_harm, 0),
                                       GPU_CASE(a_cap_beyond_the_device_does_no_harm, 1),
                                       GPU_CASE(the_cap_is_exact, 1000001),
                                       GPU_CASE(the_cap_is_exact, 33 * MIB),
                                       GPU_CASE(the_cap_is_exact, 64 * MIB),
                                       GPU_TEST(the_cap_binds_its_own_lane_alone),
                                       GPU_TEST(another_lane_may_free),
                                       GPU_TEST(a_pool_starts_and_grows_beside_a_held_lane),
                                       GPU_TEST(memory_that_a_held_lane_frees_is_not_waited_for),
                                       GPU_TEST(memory_outlasts_the_layout),
                                       GPU_TEST(reopening_leaves_memory_flat),
                                       GPU_TEST(a_second_free_is_refused)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
