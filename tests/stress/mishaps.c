/* The GPU faults, sticks or runs out of memory. */
#include "endings.h"

constexpr uint64_t STUCK_NS = 3 * SML_SECOND;
constexpr uint64_t SHORT_WAIT = 20 * SML_MS;

enum { MOST_BLOCKS = 1 << 16, SMALLEST_BLOCK = 256, MOST_NEW_JOBS = 64 };

void meet_a_fault(void) {
    smlane_gpu *again;
    launch_fault(smlane_stream(lane("b")));
    expect_error(smlane_wait(lane("b"), PATIENCE), SMLANE_FAULT, "restart");
    for (size_t i = 0; i < ARMED_JOBS; i++)
        expect_error(call_job(armed_jobs[i].job, TIMEOUT), SMLANE_FAULT, "restart");
    expect_error(smlane_close(gpu), SMLANE_FAULT, "restart");
    expect_error(smlane_open(0, "a=16,b=rest", &again), SMLANE_FAULT, "restart");
}

/* The process ends while the kernel still runs. */
void meet_a_stuck_kernel(void) {
    const smlane_work work = SMLANE_WORK(.lane = lane("b"), .mode = SMLANE_WAIT_BLOCK);
    const test_job behind =
        make_job(lane("b"), ONE_KERNEL_EACH, SMLANE_JOB_OPTIONS(), nullptr, nullptr);
    smlane_mark *mark;
    unsigned id;
    size_t count;
    launch_delay(smlane_stream(lane("b")), STUCK_NS);
    assert_ok(smlane_mark_create(&work, &mark));
    expect_error(smlane_wait(lane("b"), SHORT_WAIT), SMLANE_TIMEOUT, "\"b\"");
    expect_error(smlane_wait_for(&work, SHORT_WAIT), SMLANE_TIMEOUT, "\"b\"");
    expect_error(smlane_mark_wait(mark, SHORT_WAIT), SMLANE_TIMEOUT, "\"b\"");
    expect_error(call_job(behind.job, SHORT_WAIT), SMLANE_TIMEOUT, "\"b\"");
    expect_error(smlane_probe(lane("b"), &id, 1, &count, SHORT_WAIT), SMLANE_TIMEOUT, "");
    expect_answers();
    assert_still_held(smlane_stream(lane("b")), "the waits");
}

static void *blocks[MOST_BLOCKS];
static size_t block_count;

static void take_all_memory(void) {
    size_t taken = 0;
    for (size_t bytes = (size_t)1 << 37; bytes >= SMALLEST_BLOCK; bytes /= 2)
        for (; block_count < MOST_BLOCKS && !cudaMalloc(&blocks[block_count], bytes); block_count++)
            taken += bytes;
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
    printf("  took %zu KiB, and holds %zu blocks\n", taken / KIB, block_count);
}

/* The driver may have room left for a few. Closing destroys those. */
static smlane_status create_jobs(void) {
    smlane_status status = SMLANE_OK;
    smlane_job *job;
    for (unsigned i = 0; i < MOST_NEW_JOBS && !status; i++)
        status = smlane_job_create(lane("b"), nullptr, &job);
    return status;
}

/* From no room at all, past every step of opening that could be the one to run out. */
static void open_with_little_room(const char *layout) {
    enum { CRUMBS = 512, CRUMB_MIB = 2 };
    void *crumbs[CRUMBS];
    size_t held = 0;
    assert_cuda(cudaFree(blocks[0]));
    blocks[0] = nullptr;
    while (held < CRUMBS)
        assert_cuda(cudaMalloc(&crumbs[held++], CRUMB_MIB * MIB));
    take_all_memory();
    expect_error(smlane_open(0, layout, &gpu), SMLANE_NO_RESOURCES, "memory");
    smlane_status status = SMLANE_NO_RESOURCES;
    while (held && status == SMLANE_NO_RESOURCES) {
        for (size_t count = 1 + (CRUMBS - held) / 16; count && held; count--)
            assert_cuda(cudaFree(crumbs[--held]));
        status = smlane_open(0, layout, &gpu);
    }
    printf("  it opened once %zu MiB had been freed\n", (CRUMBS - held) * CRUMB_MIB);
    assert_ok(status);
    close_layout(nullptr);
    while (held)
        assert_cuda(cudaFree(crumbs[--held]));
}

void run_out_of_memory(void) {
    static const char new_shape[] = "a=16,b=24,c=32,d=rest";
    void *memory = nullptr;
    take_all_memory();
    expect_error(smlane_alloc(lane("b"), nullptr, 64 * MIB, &memory), SMLANE_NO_RESOURCES,
                 "memory");
    expect_error(create_jobs(), SMLANE_NO_RESOURCES, "memory");
    finish_jobs();
    open_with_little_room(new_shape);
    while (block_count)
        assert_cuda(cudaFree(blocks[--block_count]));

    open_layout(new_shape);
    arm_jobs();
    expect_ok(smlane_alloc(lane("b"), nullptr, 64 * MIB, &memory));
    expect_ok(smlane_free(lane("b"), nullptr, memory));
    finish_jobs();
    puts("  all three work again");
}
