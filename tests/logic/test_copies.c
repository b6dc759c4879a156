/* Copies by a lane's SMs. */
#include <string.h>

#include "workload.h"

/* LARGE goes round the ring of staging slots, and ends inside one. */
enum { WORD = 16, SMALL = 1000, LARGE = (3 << 20) + 77, UNTOUCHED = 0xEE };
enum kind { DEVICE, PINNED, PAGEABLE, KINDS };

static smlane_gpu *gpu;
static smlane_lane *lane;

static void open_lane(void) {
    gpu = open_layout("a=2,b=rest");
    lane = smlane_find(gpu, "a");
}

static uint8_t *memory_of(enum kind kind, size_t bytes) {
    static uint8_t pageable[4 * (LARGE + SMALL)];
    static _Atomic size_t used;
    if (kind == PAGEABLE)
        return pageable + atomic_fetch_add(&used, bytes);
    return kind == DEVICE ? device_memory(bytes) : pinned_memory(bytes);
}

/* No piece or word of it is like another. */
static uint8_t *write_pattern(uint8_t *memory, size_t bytes, uint32_t seed) {
    for (size_t i = 0; i < bytes; i++)
        memory[i] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
    return memory;
}

static void assert_copies(uint8_t *to, const uint8_t *from, size_t bytes) {
    assert_ok(smlane_copy(lane, nullptr, to, from, bytes, PATIENCE));
    assert_ok(smlane_wait(lane, PATIENCE));
    assert_int_equal(memcmp(to, from, bytes), 0);
}

static void assert_copies_exactly(uint8_t *to, uint8_t *from, size_t bytes) {
    memset(to - 1, UNTOUCHED, bytes + 2);
    assert_copies(to, write_pattern(from, bytes, (uint32_t)bytes), bytes);
    assert_true(to[-1] == UNTOUCHED && to[bytes] == UNTOUCHED);
}

static void any_alignment_and_size_arrives(void **state) {
    const size_t sizes[] = {512 << 10, (512 << 10) + 1, 2 << 20, LARGE};
    open_lane();
    uint8_t *to = memory_of((uintptr_t)*state / KINDS, LARGE + SMALL) + WORD;
    uint8_t *from = memory_of((uintptr_t)*state % KINDS, LARGE + SMALL);
    for (size_t i = 0; i < (size_t)WORD * WORD; i++)
        assert_copies_exactly(to + i / WORD, from + i % WORD, 1 + i % 41);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_copies_exactly(to + WORD - 1, from + WORD - 1 - i, sizes[i]);
    assert_true(fake_kernel_starts("sml_copy") > (size_t)WORD * WORD);
    assert_ok(smlane_close(gpu));
}

static void a_copy_keeps_its_place_in_the_stream(void **state) {
    (void)state;
    uint8_t sent = 5, received = 0;
    open_lane();
    CUstream stream = next_stream(lane);
    uint8_t *memory = device_memory(3);
    workload stuck = {.held = true}, earlier = {.held = true};
    workload add = {.input = memory + 1, .output = memory + 2, .bytes = 1};
    launch(smlane_stream(lane), &stuck);
    launch(stream, &earlier);
    assert_ok(smlane_copy(lane, stream, memory, &sent, 1, 0));
    sent = 0;
    assert_ok(smlane_copy(lane, stream, memory + 1, memory, 1, 0));
    launch(stream, &add);
    release_soon(&earlier);
    assert_ok(smlane_copy(lane, stream, &received, memory + 2, 1, SMLANE_FOREVER));
    assert_int_equal(received, 6);
    stuck.held = false;
    assert_ok(smlane_close(gpu));
}

static void only_a_direct_copy_can_be_captured(void **state) {
    (void)state;
    smlane_graph *graph = nullptr;
    open_lane();
    uint8_t *to = device_memory(1), *from = pinned_memory(1);
    CUstream stream = capturing(foreign_stream());
    assert_ok(smlane_copy(lane, stream, to, from, 1, 0));
    assert_refused(smlane_copy(lane, capturing(smlane_stream(lane)), to, "", 1, 0),
                   "end the capture");
    end_capture(smlane_stream(lane));
    assert_refused(smlane_copy(lane, stream, to, "", 1, 0), "pin the memory");
    assert_ok(smlane_graph_bind(lane, end_capture(stream), &graph));
    *from = 9;
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_close(gpu));
    assert_int_equal(*to, 9);
    assert_int_equal(fake_kernel_starts("sml_copy"), 1);
}

static void what_would_fault_or_leave_the_lane_is_refused(void **state) {
    (void)state;
    open_lane();
    uint8_t *memory = device_memory(SMALL), *pinned = pinned_memory(LARGE);
    uint8_t *pageable = memory_of(PAGEABLE, LARGE);
    CUstream others = smlane_stream(smlane_find(gpu, "b"));
    assert_refused(smlane_copy(lane, nullptr, memory + 1, pinned, SMALL, 0),
                   "`to` has room for 999");
    assert_refused(smlane_copy(lane, nullptr, pageable, memory, SMALL + 1, 0),
                   "`from` has room for 1000");
    assert_refused(smlane_copy(lane, nullptr, memory, memory + 9, 10, 0), "overlap");
    assert_refused(smlane_copy(lane, nullptr, memory + 9, memory, 10, 0), "overlap");
    assert_refused(smlane_copy(lane, nullptr, memory, pinned, SIZE_MAX, 0), "check the size");
    assert_refused(smlane_copy(lane, nullptr, pageable, pageable + 1, 1, 0), "memcpy()");
    assert_refused(smlane_copy(lane, others, memory, pinned, 1, 0), "not one of lane \"a\"");
    assert_refused(smlane_copy(lane, foreign_stream(), memory, pageable, 1, 0), "not one of lane");
    assert_ok(smlane_copy(lane, nullptr, nullptr, nullptr, 0, 0));
    assert_ok(smlane_close(gpu));
    assert_int_equal(fake_kernel_starts("sml_copy"), 0);
}

static void another_devices_memory_is_refused(void **state) {
    (void)state;
    use_two_devices();
    uint8_t *on_first = device_memory(1);
    assert_ok(smlane_open(1, "a=2", &gpu));
    assert_refused(smlane_copy(smlane_find(gpu, "a"), nullptr, on_first, "", 1, 0), "peer access");
    assert_ok(smlane_close(gpu));
}

static void pin(uint8_t *memory, size_t bytes) {
    enter_driver();
    assert_cu(cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
    leave_driver();
}

static void memory_that_is_pinned_only_in_part_is_staged(void **state) {
    (void)state;
    open_lane();
    uint8_t *to = device_memory(SMALL), *from = memory_of(PAGEABLE, SMALL);
    pin(from, SMALL / 2);
    const size_t unstaged = fake_live(FAKE_HOST_MEMORY);
    assert_copies(to, write_pattern(from, SMALL, 1), SMALL / 2);
    assert_int_equal(fake_live(FAKE_HOST_MEMORY), unstaged);
    assert_copies(to, write_pattern(from, SMALL, 2), SMALL);
    assert_int_equal(fake_live(FAKE_HOST_MEMORY), unstaged + 1);
    assert_ok(smlane_close(gpu));
}

static void a_stuck_lane_times_a_pageable_copy_out(void **state) {
    workload stuck = {.held = true};
    open_lane();
    uint8_t *memory = write_pattern(device_memory(LARGE), LARGE, 1);
    uint8_t *pageable = write_pattern(memory_of(PAGEABLE, LARGE), LARGE, 2);
    uint8_t *to = *state ? memory : pageable, *from = *state ? pageable : memory;
    launch(smlane_stream(lane), &stuck);
    for (int i = 0; i < 3; i++)
        assert_fails(smlane_copy(lane, nullptr, to, from, LARGE, MS), SMLANE_TIMEOUT, "lane \"a\"");
    uint8_t *aside = device_memory(1);
    assert_ok(smlane_copy(smlane_find(gpu, "b"), nullptr, aside, "", 1, PATIENCE));
    release_soon(&stuck);
    assert_copies(to, from, LARGE);
    assert_ok(smlane_close(gpu));
}

static void a_stuck_stream_holds_up_no_other_streams_copy(void **state) {
    (void)state;
    workload stuck = {.held = true};
    open_lane();
    CUstream other = next_stream(lane);
    uint8_t *memory = device_memory(LARGE), *aside = device_memory(1);
    uint8_t *pageable = write_pattern(memory_of(PAGEABLE, LARGE), LARGE, 2);
    launch(smlane_stream(lane), &stuck);
    assert_ok(smlane_copy(lane, nullptr, aside, "", 1, PATIENCE));
    for (int i = 0; i < 3; i++)
        assert_ok(smlane_copy(lane, other, memory, pageable, LARGE, PATIENCE));
    stuck.held = false;
    assert_ok(smlane_wait(lane, PATIENCE));
    assert_memory_equal(memory, pageable, LARGE);
    assert_ok(smlane_close(gpu));
}

static const char *go_there_and_back(void *stream, unsigned index) {
    uint8_t *sent = memory_of(PAGEABLE, LARGE), *received = memory_of(PAGEABLE, LARGE);
    uint8_t *memory = device_memory(LARGE);
    CUstream own = index ? stream : nullptr;
    for (uint32_t round = 0; round < 3; round++) {
        write_pattern(sent, LARGE, 2 * round + index);
        if (smlane_copy(lane, own, memory, sent, LARGE, PATIENCE) ||
            smlane_copy(lane, own, received, memory, LARGE, PATIENCE))
            return smlane_last_error();
        if (memcmp(sent, received, LARGE) != 0)
            return "the bytes changed on the way";
    }
    return nullptr;
}

static void threads_share_a_lanes_staging_memory(void **state) {
    (void)state;
    open_lane();
    join_crew(start_crew(2, go_there_and_back, next_stream(lane)));
    assert_ok(smlane_close(gpu));
}

#define BETWEEN(from, to)                                                                          \
    TEST_WITH(any_alignment_and_size_arrives, #from "_to_" #to, KINDS *(to) + (from))

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_stream_holds_up_no_other_streams_copy),
        BETWEEN(DEVICE, DEVICE),
        BETWEEN(DEVICE, PINNED),
        BETWEEN(PINNED, DEVICE),
        BETWEEN(DEVICE, PAGEABLE),
        BETWEEN(PAGEABLE, DEVICE),
        BETWEEN(PINNED, PAGEABLE),
        BETWEEN(PAGEABLE, PINNED),
        cmocka_unit_test(a_copy_keeps_its_place_in_the_stream),
        cmocka_unit_test(only_a_direct_copy_can_be_captured),
        cmocka_unit_test(what_would_fault_or_leave_the_lane_is_refused),
        cmocka_unit_test(another_devices_memory_is_refused),
        cmocka_unit_test(memory_that_is_pinned_only_in_part_is_staged),
        TEST_WITH(a_stuck_lane_times_a_pageable_copy_out, "upload", true),
        TEST_WITH(a_stuck_lane_times_a_pageable_copy_out, "download", false),
        cmocka_unit_test(threads_share_a_lanes_staging_memory),
    };
    return RUN_TESTS(tests, arguments);
}
