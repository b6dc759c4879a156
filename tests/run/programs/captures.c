/* The legacy stream cannot be captured, nor used while a blocking stream is. */
#include "graphs.h"

static uint32_t *words;
static cudaEvent_t event;

static void expect_error(cudaError_t error, cudaError_t expected, const char *call) {
    expect(error == expected, "%s gave %s, not %s", call, cudaGetErrorName(error),
           cudaGetErrorName(expected));
    cudaGetLastError();
}

static cudaError_t abandon_capture(cudaStream_t stream) {
    const cudaError_t error = cudaStreamEndCapture(stream, &(cudaGraph_t){0});
    cudaGetLastError();
    return error;
}

static void the_legacy_stream_cannot_be_captured(void) {
    for (stream_kind kind = PER_THREAD_BUILD ? LEGACY : DEFAULT; kind <= LEGACY; kind++) {
        const cudaError_t error =
            cudaStreamBeginCapture(streams[kind], cudaStreamCaptureModeRelaxed);
        expect(error != cudaSuccess, "%s is being captured", stream_names[kind]);
        answer("%s begins with %s", stream_names[kind], cudaGetErrorName(error));
        answer("and ends with %s", cudaGetErrorName(abandon_capture(streams[kind])));
    }
}

static cudaError_t launch(void) {
    return fill_in(cudaStreamLegacy, words, new_pattern(1), 0);
}

static cudaError_t ask_for_the_status(void) {
    return cudaStreamIsCapturing(cudaStreamLegacy, &(enum cudaStreamCaptureStatus){0});
}

static void the_documented_errors(void) {
    words = device_memory(sizeof *words);
    begin_capture(streams[BLOCKING]);
    expect_error(ask_for_the_status(), cudaErrorStreamCaptureImplicit, "cudaStreamIsCapturing");
    expect_error(abandon_capture(streams[BLOCKING]), cudaSuccess, "the end after that");

    begin_capture(streams[BLOCKING]);
    expect_error(launch(), cudaErrorStreamCaptureImplicit, "a launch");
    expect_error(abandon_capture(streams[BLOCKING]), cudaErrorStreamCaptureInvalidated,
                 "the end after that");

    begin_capture(streams[NON_BLOCKING]);
    expect_error(launch(), cudaSuccess, "a launch beside a non-blocking stream");
    expect_error(abandon_capture(streams[NON_BLOCKING]), cudaSuccess, "the end after that");
}

static cudaError_t copy(void) {
    return cudaMemcpy(&(uint32_t){0}, words, sizeof *words, cudaMemcpyDeviceToHost);
}

static cudaError_t fill(void) {
    return cudaMemset(words, 0, sizeof *words);
}

static cudaError_t record(void) {
    return cudaEventRecord(event, cudaStreamLegacy);
}

static cudaError_t query(void) {
    return cudaStreamQuery(cudaStreamLegacy);
}

static cudaError_t synchronize(void) {
    return cudaStreamSynchronize(cudaStreamLegacy);
}

static void try_during_capture(const char *name, cudaError_t (*call)(void), stream_kind kind,
                               enum cudaStreamCaptureMode mode) {
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaStreamBeginCapture(streams[kind], mode));
    const cudaError_t error = call();
    answer("%s, %s, mode %d: %d, then %d", name, stream_names[kind], (int)mode, (int)error,
           (int)abandon_capture(streams[kind]));
}

static void other_calls(void) {
#define CALL(function)                                                                             \
    {                                                                                              \
        #function, function                                                                        \
    }
    static const struct {
        const char *name;
        cudaError_t (*make)(void);
    } calls[] = {CALL(launch),      CALL(ask_for_the_status),
                 CALL(copy),        CALL(fill),
                 CALL(record),      CALL(query),
                 CALL(synchronize), CALL(cudaDeviceSynchronize)};
    static const stream_kind captured[] = {PER_THREAD, BLOCKING, NON_BLOCKING};
    CUDA(cudaEventCreate(&event));
    for (size_t call = 0; call < COUNT_OF(calls); call++) {
        for (size_t i = 0; i < COUNT_OF(captured); i++) {
            try_during_capture(calls[call].name, calls[call].make, captured[i],
                               cudaStreamCaptureModeGlobal);
            try_during_capture(calls[call].name, calls[call].make, captured[i],
                               cudaStreamCaptureModeRelaxed);
        }
    }
}

/* The work before it must not become a dependency from outside the capture. */
static void a_capture_may_follow_unfinished_work(void) {
    for (stream_kind kind = PER_THREAD; kind <= BLOCKING; kind++) {
        const pattern with = new_pattern(1);
        CUDA(fill_in(streams[kind], words, new_pattern(1), SLOW));
        CUDA(fill_in(cudaStreamLegacy, words, with, 5 * SLOW));
        begin_capture(streams[kind]);
        CUDA(compare_in(streams[kind], words, with, result));
        CUDA(cudaGraphLaunch(instantiate(end_capture(streams[kind]), 0), streams[kind]));
        expect(compared_right(), "the graph in %s went ahead", stream_names[kind]);
    }
}

void check_captures(void) {
    RUN(the_documented_errors);
    RUN(a_capture_may_follow_unfinished_work);
    RUN(the_legacy_stream_cannot_be_captured);
    RUN(other_calls);
}
