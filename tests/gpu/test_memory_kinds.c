/* Managed, mapped, virtual and shared memory work in lanes, whose kernels stay inside. */
#include <stdio.h>
#include <stdlib.h>

#include "buffers.h"
#include "tasks.h"

enum { BYTES = 2 * MIB, MANY_WORDS = BYTES / sizeof(uint32_t), MAPPINGS = 2 };

static const char *handle_from_parent; /* two hexadecimal digits for each byte */

static void step_in(const char *name, task work) {
    assert_cuda(launch_step(smlane_stream(lane(name)), work));
    assert_ok(smlane_wait(lane(name), TIMEOUT));
    assert_marks_are_lane(work.seen, lane(name));
}

static void pass_between_lanes(task work, uint32_t *memory) {
    step_in("a", from_to(work, work.in, memory));
    step_in("b", from_to(work, memory, work.out));
    assert_output(work, 2);
}

static void the_host_and_lanes_share_memory(void **state) {
    const task work = make_task(MANY_WORDS);
    open_layout("a=8,b=rest");
    const buffer shared = make_buffer(case_of(state), BYTES);
    struct cudaPointerAttributes attributes;
    assert_cuda(cudaPointerGetAttributes(&attributes, shared.start));
    uint32_t *on_device = attributes.devicePointer;
    pass_between_lanes(work, on_device);
    write_buffer(shared, work.in, BYTES);
    step_in("a", from_to(work, on_device, on_device));
    read_buffer(work.out, shared, BYTES);
    assert_output(work, 1);
    free_buffer(shared);
}

/* Maps pieces of at least BYTES side by side, and leaves room for one more after them. */
static char *map_pieces(size_t *piece_bytes) {
    const CUmemLocation location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0};
    const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
    const CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start;
    size_t step;
    assert_driver(cuMemGetAllocationGranularity, 10020, &step, &kind,
                  CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    const size_t bytes = *piece_bytes = (BYTES + step - 1) / step * step;
    assert_driver(cuMemAddressReserve, 10020, &start, (MAPPINGS + 1) * bytes, 0, 0, 0);
    for (size_t i = 0; i < MAPPINGS; i++) {
        CUmemGenericAllocationHandle piece;
        assert_driver(cuMemCreate, 10020, &piece, bytes, &kind, 0);
        assert_driver(cuMemMap, 10020, start + i * bytes, bytes, 0, piece, 0);
    }
    assert_driver(cuMemSetAccess, 10020, start, MAPPINGS * bytes, &access, 1);
    return (char *)start;
}

static void virtual_memory_works_across_two_mappings(void **state) {
    (void)state;
    const task work = make_task(MANY_WORDS);
    size_t piece_bytes;
    char *start = map_pieces(&piece_bytes);
    uint32_t *across = (uint32_t *)(start + piece_bytes - BYTES / 2);
    open_layout("a=8,b=rest");
    pass_between_lanes(work, across);
    assert_ok(smlane_copy(lane("a"), nullptr, across, work.in, BYTES, TIMEOUT));
    assert_cuda(launch_step(smlane_stream(lane("a")), from_to(work, across, across)));
    assert_ok(smlane_copy(lane("a"), nullptr, work.out, across, BYTES, TIMEOUT));
    assert_runs_in(lane("a"), work, 1);
}

/* It comes last, since a copy that was let through would fault. */
static void a_copy_beyond_the_mappings_is_refused(void **state) {
    (void)state;
    uint32_t *words = host_words(2);
    size_t piece_bytes;
    char *start = map_pieces(&piece_bytes);
    char *last_word = start + MAPPINGS * piece_bytes - sizeof *words;
    open_layout("a=8,b=rest");
    assert_ok(smlane_copy(lane("a"), nullptr, last_word, words, sizeof *words, TIMEOUT));
    assert_refused(smlane_copy(lane("a"), nullptr, words, last_word, 2 * sizeof *words, TIMEOUT),
                   SMLANE_BAD_ARGUMENT, "`from` has room for 4 bytes");
}

static void the_child_takes_a_step_in_its_own_lane(void **state) {
    (void)state;
    cudaIpcMemHandle_t handle;
    task work = {.seen = host_words(SM_IDS), .words = WORDS};
    assert_int_equal(strlen(handle_from_parent), 2 * sizeof handle.reserved);
    for (size_t i = 0; i < sizeof handle.reserved; i++) {
        const char digits[] = {handle_from_parent[2 * i], handle_from_parent[2 * i + 1], 0};
        handle.reserved[i] = (char)strtoul(digits, nullptr, 16);
    }
    open_layout("a=8,b=rest");
    assert_cuda(cudaIpcOpenMemHandle((void **)&work.in, handle, cudaIpcMemLazyEnablePeerAccess));
    step_in("a", from_to(work, work.in, work.in));
    /* On to the second half, which shows that a lane can copy such memory too. */
    assert_ok(smlane_copy(lane("a"), nullptr, work.in + WORDS, work.in, WORDS * sizeof *work.in,
                          TIMEOUT));
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    assert_cuda(cudaIpcCloseMemHandle(work.in));
}

static void lanes_of_two_processes_share_memory(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    uint32_t *shared = device_words(MANY_WORDS);
    cudaIpcMemHandle_t handle;
    char digits[2 * sizeof handle.reserved + 1];
    assert_cuda(cudaIpcGetMemHandle(&handle, shared));
    for (size_t i = 0; i < sizeof handle.reserved; i++)
        sprintf(digits + 2 * i, "%02x", (unsigned char)handle.reserved[i]);
    open_layout("a=8,b=rest");
    step_in("a", from_to(work, work.in, shared));
    assert_int_equal(run_again(digits), 0);
    step_in("b", from_to(work, shared + WORDS, work.out));
    assert_output(work, 3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest childs_tests[] = {GPU_TEST(the_child_takes_a_step_in_its_own_lane)};
    const struct CMUnitTest tests[] = {GPU_CASE(the_host_and_lanes_share_memory, PINNED),
                                       GPU_CASE(the_host_and_lanes_share_memory, REGISTERED),
                                       GPU_CASE(the_host_and_lanes_share_memory, MANAGED),
                                       GPU_TEST(lanes_of_two_processes_share_memory),
                                       GPU_TEST(virtual_memory_works_across_two_mappings),
                                       GPU_TEST(a_copy_beyond_the_mappings_is_refused)};
    handle_from_parent = argv[1];
    start_gpu();
    return argc > 1 ? cmocka_run_group_tests(childs_tests, nullptr, nullptr)
                    : cmocka_run_group_tests(tests, nullptr, nullptr);
}
