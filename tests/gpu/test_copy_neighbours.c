/* A neighbour's back-to-back transfers cannot starve a lane's copies. */
#include <pthread.h>
#include <stdatomic.h>

#include "buffers.h"
#include "tasks.h"

enum { PIECE_BYTES = 32 * MIB, PIECES_QUEUED = 4, BYTES = 256 * KIB };
#define FLOOD_LIMIT_NS (2 * TIMEOUT) /* frees a copy that is stuck inside the driver */

static struct {
    pthread_t thread;
    bool started;
    cudaStream_t stream;
    void *to, *from;
    cudaEvent_t ends[PIECES_QUEUED];
    atomic_uint pieces;
    atomic_bool stop, ended;
    cudaError_t error;
} flood;

static cudaError_t queue_piece(cudaEvent_t end) {
    cudaError_t error = cudaEventSynchronize(end);
    if (!error)
        error = cudaMemcpyAsync(flood.to, flood.from, PIECE_BYTES, cudaMemcpyDefault, flood.stream);
    return error ? error : cudaEventRecord(end, flood.stream);
}

static void *run_flood(void *unused) {
    const uint64_t end = sml_now() + FLOOD_LIMIT_NS;
    for (; !flood.stop && !flood.error && sml_now() < end; flood.pieces++)
        flood.error = queue_piece(flood.ends[flood.pieces % PIECES_QUEUED]);
    flood.ended = true;
    return unused;
}

static void await_pieces(unsigned more) {
    for (const unsigned goal = flood.pieces + more; flood.pieces < goal; sml_sleep(100 * SML_US))
        if (flood.ended)
            fail_msg("the neighbour stopped after %u pieces, with %s", flood.pieces,
                     cudaGetErrorName(flood.error));
}

static void start_flood(enum cudaMemcpyKind direction) {
    const bool uploads = direction == cudaMemcpyHostToDevice;
    memset(&flood, 0, sizeof flood);
    flood.stream = smlane_stream(lane("b"));
    flood.to = make_buffer(uploads ? DEVICE : PINNED, PIECE_BYTES).start;
    flood.from = make_buffer(uploads ? PINNED : DEVICE, PIECE_BYTES).start;
    for (size_t i = 0; i < PIECES_QUEUED; i++)
        assert_cuda(cudaEventCreateWithFlags(&flood.ends[i], cudaEventDisableTiming));
    assert_int_equal(pthread_create(&flood.thread, nullptr, run_flood, nullptr), 0);
    flood.started = true;
    await_pieces(2 * PIECES_QUEUED);
}

static int stop_flood_and_close(void **state) {
    flood.stop = true;
    if (flood.started)
        pthread_join(flood.thread, nullptr);
    flood.started = false;
    return close_layout(state);
}

static void copy_there_and_back(task work, buffer host) {
    write_buffer(host, work.in, BYTES);
    assert_ok(smlane_copy(lane("a"), nullptr, work.middle, host.start, BYTES, TIMEOUT));
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    memset(host.start, 0, BYTES);
    assert_ok(smlane_copy(lane("a"), nullptr, host.start, work.middle, BYTES, TIMEOUT));
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    read_buffer(work.out, host, BYTES);
    assert_output(work, 0);
}

static void copies_finish_beside_endless_transfers(void **state) {
    const task work = make_task(BYTES / sizeof(uint32_t));
    const buffer pinned = make_buffer(PINNED, BYTES);
    const buffer pageable = make_buffer(PAGEABLE, BYTES);
    open_layout("a=8,b=rest");
    start_flood(case_of(state));
    for (int round = 0; round < 100; round++)
        copy_there_and_back(work, round < 50 ? pinned : pageable);
    await_pieces(2);
}

int main(void) {
    struct CMUnitTest tests[] = {
        GPU_CASE(copies_finish_beside_endless_transfers, cudaMemcpyHostToDevice),
        GPU_CASE(copies_finish_beside_endless_transfers, cudaMemcpyDeviceToHost)};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        tests[i].teardown_func = stop_flood_and_close;
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
