#include "support.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

smlane_device card;
smlane_gpu *gpu;
uint32_t *holds_released;
static cudaStream_t outside;

void start_gpu(void) {
    card = SMLANE_DEVICE();
    const smlane_status status = smlane_device_describe(0, &card);
    if (status != SMLANE_OK) {
        fprintf(stderr, "%s\n", smlane_last_error());
        exit(status == SMLANE_NO_DRIVER || status == SMLANE_NO_DEVICE ? SKIPPED : 1);
    }
    load_test_kernels();
    holds_released = host_words(1);
}

void open_layout(const char *layout) {
    close_layout(nullptr);
    assert_ok(smlane_open(0, layout, &gpu));
}

/* One that a failure left open would fail the next test too. */
static void abandon_outside_capture(void) {
    enum cudaStreamCaptureStatus status;
    cudaGraph_t unwanted;
    if (outside && cudaStreamIsCapturing(outside, &status) == cudaSuccess &&
        status != cudaStreamCaptureStatusNone)
        cudaStreamEndCapture(outside, &unwanted);
}

int close_layout(void **state) {
    (void)state;
    smlane_gpu *closing = gpu;
    gpu = nullptr;
    *holds_released = 1;
    abandon_outside_capture();
    assert_ok(smlane_close(closing));
    assert_cuda(cudaGetLastError());
    return 0;
}

smlane_lane *lane(const char *name) {
    smlane_lane *found = smlane_find(gpu, name);
    assert_non_null(found);
    return found;
}

cudaStream_t next_stream(smlane_lane *in) {
    cudaStream_t stream;
    assert_ok(smlane_next_stream(in, &stream));
    return stream;
}

cudaStream_t outside_stream(void) {
    if (!outside)
        assert_cuda(cudaStreamCreateWithFlags(&outside, cudaStreamNonBlocking));
    return outside;
}

void hold_stream(cudaStream_t stream) {
    *holds_released = 0;
    launch_hold(stream, holds_released);
}

void assert_still_held(cudaStream_t stream, const char *after) {
    const cudaError_t status = cudaStreamQuery(stream);
    if (status != cudaErrorNotReady)
        fail_msg("the held kernel was over (%s) after %s", cudaGetErrorName(status), after);
}

void *driver_call(const char *name, unsigned version) {
    void *address = nullptr;
    assert_cuda(
        cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, nullptr));
    assert_non_null(address);
    return address;
}

uint32_t *host_words(size_t count) {
    void *words;
    assert_cuda(cudaHostAlloc(&words, count * sizeof(uint32_t), cudaHostAllocMapped));
    return memset(words, 0, count * sizeof(uint32_t));
}

uint32_t *device_words(size_t count) {
    void *words;
    assert_cuda(cudaMalloc(&words, count * sizeof(uint32_t)));
    assert_cuda(cudaMemset(words, 0, count * sizeof(uint32_t)));
    assert_cuda(cudaStreamSynchronize(nullptr));
    return words;
}

uint32_t read_device_word(const uint32_t *word) {
    uint32_t value;
    assert_cuda(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

uint32_t random_below(uint32_t limit) {
    static thread_local unsigned short seed[3] = {4, 5, 6};
    return (uint32_t)(erand48(seed) * limit);
}

void spin_for(uint64_t ns) {
    for (const uint64_t start = sml_now(); sml_now() - start < ns;) {
    }
}

int case_of(void **state) {
    return *(const int *)*state;
}

int run_again(const char *argument) {
    char *const arguments[] = {"child", (char *)argument, nullptr};
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, arguments, environ),
                     0);
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        print_error("the child for \"%s\" died of signal %d\n", argument, WTERMSIG(status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void force_lazy_loading(void) {
    setenv("CUDA_MODULE_LOADING", "LAZY", 1);
    setenv("CUDA_MODULE_DATA_LOADING", "LAZY", 1);
}
