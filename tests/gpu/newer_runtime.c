/* Lane streams with the execution contexts of the CUDA 13.1 runtime. It links that runtime, so it
 * shares no code with the other GPU tests. */
#include <stdio.h>

#include "support.h"

#if CUDART_VERSION >= 13010

static void lanes_work_with_execution_contexts(void **state) {
    smlane_gpu *divided = *state;
    cudaExecutionContext_t primary;
    cudaStream_t outside;
    cudaDevResource resource = {0};
    cudaEvent_t event;
    uint8_t *bytes;
    cudaStream_t stream = smlane_stream(smlane_find(divided, "a"));
    assert_cuda(cudaStreamGetDevResource(stream, &resource, cudaDevResourceTypeSm));
    assert_int_equal(resource.sm.smCount, 2);

    assert_cuda(cudaHostAlloc((void **)&bytes, 3, cudaHostAllocMapped));
    assert_cuda(cudaEventCreate(&event));
    assert_cuda(cudaDeviceGetExecutionCtx(&primary, 0));
    assert_cuda(cudaExecutionCtxStreamCreate(&outside, primary, cudaStreamNonBlocking, 0));
    assert_cuda(cudaMemsetAsync(&bytes[0], 7, 1, outside));
    assert_cuda(cudaExecutionCtxRecordEvent(primary, event));
    assert_cuda(cudaStreamWaitEvent(stream, event, 0));
    assert_cuda(cudaMemcpyAsync(&bytes[1], &bytes[0], 1, cudaMemcpyDefault, stream));
    assert_ok(smlane_stream_after_lane(outside, smlane_find(divided, "a")));
    assert_cuda(cudaMemcpyAsync(&bytes[2], &bytes[1], 1, cudaMemcpyDefault, outside));
    assert_cuda(cudaExecutionCtxSynchronize(primary));
    assert_int_equal(bytes[2], 7);
    assert_ok(smlane_close(divided));
}

int main(void) {
    smlane_device device = SMLANE_DEVICE();
    smlane_gpu *divided;
    if (smlane_device_describe(0, &device) != SMLANE_OK || device.driver < 13010) {
        puts("needs a GPU with a driver for CUDA 13.1");
        return SKIPPED;
    }
    assert_ok(smlane_open(0, "a=2,b=rest", &divided));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(lanes_work_with_execution_contexts, divided)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#else

int main(void) {
    puts("needs the CUDA 13.1 runtime: set SMLANE_NEWER_HEADERS");
    return SKIPPED;
}

#endif
