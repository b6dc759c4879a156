/* Prints the share of a core that each kind of long wait takes. */
#include "runtime.h"

constexpr uint64_t LENGTH = 200 * SML_MS;

static cudaEvent_t event;
static uint32_t *word;

static uint64_t cpu_time(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * SML_SECOND + used.tv_nsec;
}

static cudaError_t wait_for_stream(cudaStream_t stream) {
    return cudaStreamSynchronize(stream);
}

static cudaError_t wait_for_event(cudaStream_t stream) {
    CUDA(cudaEventRecord(event, stream));
    return cudaEventSynchronize(event);
}

static cudaError_t wait_for_device(cudaStream_t stream) {
    (void)stream;
    return cudaDeviceSynchronize();
}

static cudaError_t copy_to_pageable(cudaStream_t stream) {
    (void)stream;
    return cudaMemcpy(&(uint32_t){0}, word, sizeof *word, cudaMemcpyDeviceToHost);
}

static void measure(const char *name, cudaError_t (*wait)(cudaStream_t), cudaStream_t stream) {
    CUDA(wait(stream)); /* whatever the first sets up */
    CUDA(hold_in(stream, held, LENGTH));
    const uint64_t start = sml_now(), cpu_start = cpu_time();
    CUDA(wait(stream));
    const double share = (double)(cpu_time() - cpu_start) / (double)(sml_now() - start);
    expect(held->ended, "the wait for the %s ended early", name);
    printf("share %s %.3f\n", name, share);
}

static void long_waits(void) {
    word = device_memory(sizeof *word);
    CUDA(cudaEventCreate(&event));
    measure("default-stream", wait_for_stream, nullptr);
    measure("stream", wait_for_stream, streams[NON_BLOCKING]);
    measure("event", wait_for_event, streams[BLOCKING]);
    measure("device", wait_for_device, streams[NON_BLOCKING]);
    measure("copy", copy_to_pageable, nullptr);
}

void measure_waits(void) {
    RUN(long_waits);
}

void measure_blocking_waits(void) {
    CUDA(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    RUN(long_waits);
}
