#include "driver.h"

extern const unsigned char run_fatbin[];

typedef struct bench {
    const driver *cu;
    CUfunction mark, fill, hold;
    CUstream blocking, non_blocking;
    CUdeviceptr word;
    struct mapped {
        uint32_t marks[SM_IDS];
        hold_flags held;
    } *host;
} bench;

static bool set_up(bench *b) {
    const driver *cu = b->cu;
    CUmodule module;
    return SUCCEEDS(cu->cuModuleLoadData(&module, run_fatbin)) &&
           SUCCEEDS(cu->cuModuleGetFunction(&b->mark, module, "mark")) &&
           SUCCEEDS(cu->cuModuleGetFunction(&b->fill, module, "fill")) &&
           SUCCEEDS(cu->cuModuleGetFunction(&b->hold, module, "hold")) &&
           SUCCEEDS(cu->cuStreamCreate(&b->blocking, CU_STREAM_DEFAULT)) &&
           SUCCEEDS(cu->cuStreamCreate(&b->non_blocking, CU_STREAM_NON_BLOCKING)) &&
           SUCCEEDS(cu->cuMemAlloc(&b->word, sizeof(uint32_t))) &&
           SUCCEEDS(
               cu->cuMemHostAlloc((void **)&b->host, sizeof *b->host, CU_MEMHOSTALLOC_DEVICEMAP)) &&
           memset(b->host, 0, sizeof *b->host);
}

/* Returns the largest grid of BLOCK threads that runs at once. */
static unsigned check_sizes(const bench *b) {
    const driver *cu = b->cu;
    int sms = 0, grid = 0, block = 0, per_sm = 0;
    SUCCEEDS(cu->cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    expect(sms == (int)lane_sms, "the attribute says %d SMs", sms);
    SUCCEEDS(cu->cuOccupancyMaxPotentialBlockSize(&grid, &block, b->mark, nullptr, 0, BLOCK));
    SUCCEEDS(cu->cuOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, b->mark, block, 0));
    expect(grid == per_sm * (int)lane_sms, "the best grid is %d, at %d on an SM", grid, per_sm);
    SUCCEEDS(cu->cuOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, b->mark, BLOCK, 0));
    return per_sm * sms;
}

static void expect_in_lane(const bench *b, CUstream stream, CUresult launched, const char *how) {
    char what[96];
    snprintf(what, sizeof what, "%s in stream %p", how, (void *)stream);
    expect(launched == CUDA_SUCCESS, "%s gave error %d", what, launched);
    SUCCEEDS(b->cu->cuStreamSynchronize(stream));
    expect_whole_lane(b->host->marks, what);
}

static void check_launches(bench *b, unsigned resident) {
    const driver *cu = b->cu;
    void *arguments[] = {&b->host};
    const CUDA_KERNEL_NODE_PARAMS node = {b->mark, WIDE_GRID, 1, 1,
                                          BLOCK,   1,         1, .kernelParams = arguments};
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    SUCCEEDS(cu->cuGraphCreate(&graph, 0));
    SUCCEEDS(cu->cuGraphAddKernelNode(&(CUgraphNode){0}, graph, nullptr, 0, &node));
    SUCCEEDS(cu->cuGraphInstantiateWithFlags(&executable, graph, 0));

    const CUstream streams[] = {nullptr, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, b->blocking,
                                b->non_blocking};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        CUstream in = streams[i];
        const CUlaunchConfig config = {WIDE_GRID, 1, 1, BLOCK, 1, 1, .hStream = in};
        expect_in_lane(
            b, in,
            cu->cuLaunchKernel(b->mark, WIDE_GRID, 1, 1, BLOCK, 1, 1, 0, in, arguments, nullptr),
            "cuLaunchKernel");
        if (in && in != b->blocking)
            continue;
        expect_in_lane(b, in, cu->cuLaunchKernelEx(&config, b->mark, arguments, nullptr),
                       "cuLaunchKernelEx");
        expect_in_lane(
            b, in,
            cu->cuLaunchCooperativeKernel(b->mark, resident, 1, 1, BLOCK, 1, 1, 0, in, arguments),
            "cuLaunchCooperativeKernel");
        expect_in_lane(b, in, cu->cuGraphLaunch(executable, in), "cuGraphLaunch");
    }
}

static void fill_slowly(bench *b, CUstream stream, uint32_t value) {
    void *arguments[] = {&b->word, &(pattern){value, 0, 1}, &(uint64_t){SLOW}};
    SUCCEEDS(b->cu->cuLaunchKernel(b->fill, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
}

static uint32_t read_word(const bench *b) {
    uint32_t value = 0;
    SUCCEEDS(b->cu->cuMemcpyDtoH(&value, b->word, sizeof value));
    return value;
}

static void check_stream_0(bench *b) {
    const driver *cu = b->cu;
    fill_slowly(b, nullptr, 1);
    expect(read_word(b) == 1, "a copy did not wait for stream 0");
    fill_slowly(b, nullptr, 2);
    SUCCEEDS(cu->cuMemsetD32(b->word, 3, 1));
    SUCCEEDS(cu->cuCtxSynchronize());
    expect(read_word(b) == 3, "a fill did not wait for stream 0");
    if (!cu->per_thread) {
        fill_slowly(b, b->blocking, 4);
        expect(read_word(b) == 4, "stream 0 is not the legacy stream");
        return;
    }
    void *arguments[] = {&(hold_flags *){&b->host->held}, &(uint64_t){HOLD_LIMIT}};
    SUCCEEDS(cu->cuLaunchKernel(b->hold, 1, 1, 1, 1, 1, 1, 0, b->blocking, arguments, nullptr));
    fill_slowly(b, nullptr, 4);
    expect(read_word(b) == 4 && !b->host->held.ended, "stream 0 is not the per-thread stream");
    b->host->held.released = 1;
}

static void check_context_of_streams(const bench *b) {
    CUcontext current = nullptr, of_stream = nullptr, of_default = nullptr;
    SUCCEEDS(b->cu->cuCtxGetCurrent(&current));
    SUCCEEDS(b->cu->cuStreamGetCtx(b->blocking, &of_stream));
    SUCCEEDS(b->cu->cuStreamGetCtx(nullptr, &of_default));
    expect(of_stream == current && of_default == current, "streams are of another context");
}

void exercise(const driver *cu) {
    bench b = {.cu = cu};
    if (!set_up(&b))
        return;
    check_launches(&b, check_sizes(&b));
    check_stream_0(&b);
    check_context_of_streams(&b);
    SUCCEEDS(cu->cuCtxSynchronize());
    SUCCEEDS(cu->cuStreamDestroy(b.blocking));
    SUCCEEDS(cu->cuStreamDestroy(b.non_blocking));
}
