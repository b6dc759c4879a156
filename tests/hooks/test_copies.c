/* Copies and fills without a stream stay in the lane, and the host waits where CUDA says. */
#include "program.h"

enum { BYTES = 64 };

static void *pinned(void) {
    void *memory;
    assert_cu(cuMemHostAlloc(&memory, BYTES, 0));
    return memory;
}

static void bytes_arrive(void **state) {
    (void)state;
    char given[BYTES] = "some bytes", taken[BYTES] = "";
    use_device(0);
    const CUdeviceptr first = new_memory(BYTES), second = new_memory(BYTES);
    assert_cu(cuMemcpyHtoD(first, given, BYTES));
    assert_cu(cuMemsetD8(first, 'S', 1));
    assert_cu(cuMemcpyDtoD(second, first, BYTES));
    assert_cu(cuMemsetD8(second + 5, 'B', 1));
    assert_cu(cuMemcpy(first, second, BYTES));
    assert_cu(cuMemcpyDtoH(taken, first, BYTES));
    assert_string_equal(taken, "Some Bytes");
}

static void work_within_the_device_does_not_wait(void **state) {
    (void)state;
    probe busy = {.held = true};
    use_device(0);
    const CUdeviceptr first = new_memory(BYTES), second = new_memory(BYTES);
    launch_probe(nullptr, &busy);
    assert_cu(cuMemsetD8(first, 1, BYTES));
    assert_cu(cuMemcpyDtoD(second, first, BYTES));
    assert_cu(cuMemcpy(first, second, BYTES));
    assert_int_not_equal(*(char *)second, 1);
    busy.held = false;
    assert_cu(cuStreamSynchronize(nullptr));
    assert_int_equal(*(char *)second, 1);
}

#define assert_waits(call)                                                                         \
    do {                                                                                           \
        probe busy = {.held = true};                                                               \
        launch_probe(new_stream(0), &busy);                                                        \
        let_go_soon(&busy);                                                                        \
        assert_cu(call);                                                                           \
        assert_true(busy.runs);                                                                    \
    } while (0)

static void work_with_the_host_waits(void **state) {
    (void)state;
    char pageable[BYTES] = "";
    use_device(0);
    const CUdeviceptr device = new_memory(BYTES), host = (CUdeviceptr)pinned();
    assert_waits(cuMemcpyHtoD(device, pageable, BYTES));
    assert_waits(cuMemcpyDtoH((void *)host, device, BYTES));
    assert_waits(cuMemcpy(device, host, BYTES));
    assert_waits(cuMemcpy((CUdeviceptr)pageable, device, BYTES));
    assert_waits(cuMemcpy((CUdeviceptr)pageable, host, BYTES));
    assert_waits(cuMemsetD8(host, 0, BYTES));
}

/* Libraries that give memory to a network card count on this. */
static void memory_that_is_marked_for_it_waits(void **state) {
    (void)state;
    use_device(0);
    const CUdeviceptr marked = new_memory(BYTES), plain = new_memory(BYTES);
    assert_cu(cuPointerSetAttribute(&(unsigned){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, marked));
    assert_waits(cuMemsetD8(marked, 0, BYTES));
    assert_waits(cuMemcpyDtoD(marked, plain, BYTES));
}

static void a_context_that_is_marked_for_it_waits(void **state) {
    (void)state;
    use_device(0);
    assert_cu(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SYNC_MEMOPS));
    assert_waits(cuMemsetD8(new_memory(BYTES), 0, BYTES));
}

static void a_copy_between_devices_follows_the_work_of_both(void **state) {
    (void)state;
    probe busy = {.held = true};
    use_device(1);
    const CUdeviceptr there = new_memory(BYTES);
    launch_probe(nullptr, &busy);
    assert_cu(cuMemsetD8(there, 9, BYTES));
    use_device(0);
    const CUdeviceptr here = new_memory(BYTES);
    let_go_soon(&busy);
    assert_cu(cuMemcpy(here, there, BYTES));
    assert_cu(cuStreamSynchronize(nullptr));
    assert_int_equal(*(char *)here, 9);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        ALONE_AND_PRELOADED(bytes_arrive),
        ALONE_AND_PRELOADED(work_within_the_device_does_not_wait),
        ALONE_AND_PRELOADED(work_with_the_host_waits),
        HOOK_CASE(work_with_the_host_waits, "block", .lanes = "run@block@run=32"),
        ALONE_AND_PRELOADED(memory_that_is_marked_for_it_waits),
        ALONE_AND_PRELOADED(a_context_that_is_marked_for_it_waits),
        HOOK_TEST(a_copy_between_devices_follows_the_work_of_both, .variables = {TWO_DEVICES}),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
