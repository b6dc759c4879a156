/* Runs one example over the stand-in driver. It fails if any call of smlane's did, checked or not.
 */
#include "context.h"

#include <stdlib.h>
#include <string.h>

#include "fake_cuda.h"

#define MS UINT64_C(1000000)
#define CU(call) ((call) == CUDA_SUCCESS ? (void)0 : die(#call))
#define OK(call) ((call) == SMLANE_OK ? (void)0 : die(smlane_last_error()))

smlane_gpu *gpu;
smlane_lane *lane;
cudaGraph_t graph;
cudaEvent_t copied;
struct state state;
struct torque torque;
const unsigned grid = 4, block = 128;
const uint64_t timeout_ns = 20000 * MS;
const char step[] = "step", solve[] = "solve", iterate[] = "iterate";

static CUlibrary library;
static unsigned readings, answers;

void die(const char *message) {
    fprintf(stderr, "%s\nsmlane's last error: %s\n", message, smlane_last_error());
    exit(1);
}

/* ---- The runtime's calls. The real runtime does not start over the stand-in. ---- */

cudaError_t cudaGetKernel(cudaKernel_t *kernelPtr, const void *entryFuncAddr) {
    CU(cuLibraryGetKernel(kernelPtr, library, entryFuncAddr));
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t body_graph,
                                          const cudaGraphNode_t *dependencies,
                                          const cudaGraphEdgeData *dependencyData,
                                          size_t numDependencies, enum cudaStreamCaptureMode mode) {
    CU(cuStreamBeginCaptureToGraph(stream, body_graph, dependencies,
                                   (const CUgraphEdgeData *)dependencyData, numDependencies,
                                   (CUstreamCaptureMode)mode));
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    CU(cuStreamEndCapture(stream, pGraph));
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
    CU(cuDevicePrimaryCtxReset(0));
    gpu = nullptr; /* or the reset would have been refused */
    return cudaSuccess;
}

void launch(const char *kernel, unsigned blocks, unsigned threads, unsigned bytes,
            cudaStream_t stream) {
    cudaKernel_t handle;
    cudaGetKernel(&handle, kernel);
    CU(cuLaunchKernel((CUfunction)handle, blocks, 1, 1, threads, 1, 1, bytes, stream,
                      (void *[]){&state}, nullptr));
}

/* ---- The reader's own program ---- */

void launch_step(cudaStream_t stream, const void *request, void *reply) {
    CU(cuMemcpyAsync((CUdeviceptr)reply, (CUdeviceptr)request, sizeof torque, stream));
}

void start_training(cudaStream_t stream) {
    launch(solve, grid, block, 0, stream);
}

bool read_sensors(struct state *reading) {
    reading->angle = (float)++readings;
    return readings <= 3;
}

void drive_motors(const struct torque *answer) {
    if (answer->amount != (float)++answers)
        die("the reply is not that of the latest request");
}

/* ---- Around an example ---- */

cudaStream_t begin_capture(void) {
    CUstream stream;
    CU(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0));
    CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    return stream;
}

cudaGraph_t make_graph(void) {
    cudaStream_t stream = begin_capture();
    cudaGraph_t made;
    launch(step, grid, block, 0, stream);
    cudaStreamEndCapture(stream, &made);
    return made;
}

void bind_capture(cudaStream_t stream) {
    smlane_graph *bound;
    cudaStreamEndCapture(stream, &graph);
    OK(smlane_graph_bind(lane, graph, &bound));
}

void open_lanes(void) {
    OK(smlane_open(0, "a=16,b=rest", &gpu));
    lane = smlane_find(gpu, "a");
    graph = make_graph();
    CU(cuEventCreate(&copied, CU_EVENT_DISABLE_TIMING));
    CU(cuEventRecord(copied, nullptr));
}

smlane_status tune_briefly(const smlane_tuning *tuning, smlane_curve **curve) {
    smlane_tuning brief = *tuning;
    brief.period_ns = MS;
    brief.budget_ns = 400 * MS;
    return smlane_tune(&brief, curve);
}

static void do_nothing(void **arguments) {
    (void)arguments;
}

static void start_driver(void) {
    const char *const names[] = {step, solve, iterate};
    CUcontext context;
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, 0));
    CU(cuCtxSetCurrent(context));
    CU(cuLibraryLoadData(&library, "image", nullptr, nullptr, 0, nullptr, nullptr, 0));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        fake_add_kernel(&(fake_kernel){
            .name = names[i], .run = do_nothing, .parameter_bytes = {sizeof state}, .regs = 32});
}

int main(void) {
    start_driver();
    example();
    if (gpu)
        OK(smlane_close(gpu));
    /* The stand-in's times mean nothing, so a tuning may end either way. */
    if (*smlane_last_error() && !strstr(smlane_last_error(), "no layout meets the target"))
        die(smlane_last_error());
    return fake_take_violation() != nullptr;
}
