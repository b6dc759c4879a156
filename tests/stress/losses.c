/* A process is forked, or resets the device, under an open layout. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "endings.h"

enum { FORKED_SECONDS = 5 };

typedef struct handles {
    smlane_lane *lane;
    smlane_mark *mark;
    uint32_t *words;
} handles;

static handles take_handles(void) {
    handles taken = {.lane = lane("b"), .words = device_words(2)};
    assert_ok(smlane_mark_create(&SMLANE_WORK(.lane = taken.lane), &taken.mark));
    return taken;
}

static void expect_every_call_fails(handles old, smlane_status status, const char *words) {
    const message request = make_request(0);
    cudaStream_t stream;
    smlane_mark *mark;
    smlane_job *job;
    void *memory;
    unsigned id;
    size_t count;
    for (size_t i = 0; i < ARMED_JOBS; i++) {
        expect_error(call_job(armed_jobs[i].job, TIMEOUT), status, words);
        expect_error(smlane_job_fire(armed_jobs[i].job, &request, nullptr), status, words);
        expect_error(smlane_job_wait(armed_jobs[i].job, 1, nullptr, TIMEOUT), status, words);
    }
    expect_error(smlane_wait(lane("a"), TIMEOUT), status, words);
    expect_error(smlane_wait(old.lane, TIMEOUT), status, words);
    expect_error(smlane_mark_wait(old.mark, TIMEOUT), status, words);
    expect_error(smlane_mark_create(&SMLANE_WORK(.lane = old.lane), &mark), status, words);
    expect_error(smlane_job_create(old.lane, nullptr, &job), status, words);
    expect_error(smlane_next_stream(old.lane, &stream), status, words);
    expect_error(smlane_alloc(old.lane, nullptr, KIB, &memory), status, words);
    expect_error(smlane_copy(old.lane, nullptr, old.words, old.words + 1, 4, TIMEOUT), status,
                 words);
    expect_error(smlane_probe(old.lane, &id, 1, &count, TIMEOUT), status, words);
    expect_error(smlane_lane_after_lane(old.lane, lane("a")), status, words);
    expect_error(smlane_resize(gpu, "a=8:streams=3,b=64"), status, words);
    expect_error(smlane_step_begin(old.lane, 0, &stream), status, words);
}

static void let_go(handles old) {
    smlane_mark_destroy(old.mark);
    printf("  smlane_job_destroy: %s\n", smlane_status_name(smlane_job_destroy(armed_jobs[0].job)));
    printf("  smlane_close: %s\n", smlane_status_name(smlane_close(gpu)));
    gpu = nullptr;
}

static void live_as_the_child(handles old) {
    alarm(FORKED_SECONDS);
    expect_every_call_fails(old, SMLANE_BAD_ARGUMENT, "fork");
    let_go(old);
    expect_error(smlane_open(0, "a=16,b=rest", &gpu), SMLANE_BAD_ARGUMENT, "fork");
    exit(failures != 0);
}

void fork_a_child(void) {
    const handles old = take_handles();
    int status;
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        live_as_the_child(old);
    while (waitpid(child, &status, WNOHANG) == 0)
        expect_answers();
    expect(status == 0, "the forked child ended with wait status %#x", status);
    expect_ok(smlane_mark_wait(old.mark, TIMEOUT));
    smlane_mark_destroy(old.mark);
    finish_jobs();
    puts("  the parent went on");
}

static void start_afresh(const char *after) {
    start_gpu();
    arm_jobs();
    finish_jobs();
    printf("  a new layout works after %s\n", after);
}

static void expect_reset_refused(void) {
    const cudaError_t reset = cudaDeviceReset();
    printf("  cudaDeviceReset: %s\n", cudaGetErrorName(reset));
    assert_int_equal(reset, cudaErrorNotPermitted);
    (void)cudaGetLastError();
}

void reset_the_device(void) {
    expect_reset_refused();
    expect_error(smlane_release(0), SMLANE_BUSY, "close");
    finish_jobs();
    start_afresh("a refused reset");
    expect_ok(smlane_release(0));
    start_afresh("a release");
    expect_ok(smlane_release(0));
    assert_cuda(cudaDeviceReset());
    start_gpu();
    open_layout("a=shared,b=shared");
    expect_reset_refused();
    close_layout(nullptr);
    expect_ok(smlane_release(0));
    assert_cuda(cudaDeviceReset());
    start_afresh("a release and a reset");
}
