/* A program that divides its device, and so divides its lane. */
#include "graphs.h"

enum { PART_SMS = 8 };

typedef struct part {
    CUgreenCtx green;
    CUstream stream;
} part;

static part make_part(CUdevResource *sms) {
    part made = {0};
    CUdevResourceDesc description = nullptr;
    THROUGH_RUNTIME(cuDevResourceGenerateDesc, 12040, &description, sms, 1);
    THROUGH_RUNTIME(cuGreenCtxCreate, 12040, &made.green, description, 0,
                    CU_GREEN_CTX_DEFAULT_STREAM);
    THROUGH_RUNTIME(cuGreenCtxStreamCreate, 12050, &made.stream, made.green, CU_STREAM_NON_BLOCKING,
                    0);
    return made;
}

static void split(part parts[2]) {
    CUdevResource all = {0}, first = {0}, rest = {0};
    THROUGH_RUNTIME(cuDeviceGetDevResource, 12040, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
    expect(all.sm.smCount == lane_sms, "the device's resource has %u SMs", all.sm.smCount);
    THROUGH_RUNTIME(cuDevSmResourceSplitByCount, 12040, &first, &(unsigned){1}, &all, &rest, 0,
                    PART_SMS);
    parts[0] = make_part(&first);
    parts[1] = make_part(&rest);
}

static void expect_division(cudaStream_t small, cudaStream_t rest) {
    CUDA(mark_in(small, marks));
    CUDA(mark_in(rest, other_marks));
    CUDA(cudaDeviceSynchronize());
    unsigned common = 0;
    for (size_t sm = 0; sm < SM_IDS; sm++)
        common += marks[sm] && other_marks[sm];
    expect(common == 0, "the two parts share %u SMs", common);
    expect_part_of_lane(marks, PART_SMS, "the small part");
    expect_part_of_lane(other_marks, lane_sms - PART_SMS, "the rest");

    CUDA(mark_in(nullptr, marks));
    CUDA(cudaDeviceSynchronize());
    expect_whole_lane(marks, "stream 0, beside the parts");
}

static void expect_in_part(cudaStream_t stream, const char *what) {
    CUDA(cudaStreamSynchronize(stream));
    expect_part_of_lane(marks, PART_SMS, what);
}

static void own_green_contexts(void) {
    part parts[2];
    CUcontext context = nullptr;
    cudaStream_t made_inside = nullptr;
    split(parts);
    expect_division(parts[0].stream, parts[1].stream);
    CUDA(cudaGraphLaunch(instantiate(captured_graph(parts[0].stream, &marks), 0), nullptr));
    expect_in_part(nullptr, "a graph that was captured in the part");

    THROUGH_RUNTIME(cuCtxFromGreenCtx, 12040, &context, parts[0].green);
    THROUGH_RUNTIME(cuCtxPushCurrent, 4000, context);
    CUDA(mark_in(nullptr, marks));
    expect_in_part(nullptr, "stream 0, with the part current");
    CUDA(cudaStreamCreateWithFlags(&made_inside, cudaStreamNonBlocking));
    CUDA(mark_in(made_inside, marks));
    expect_in_part(made_inside, "a stream made with the part current");
    THROUGH_RUNTIME(cuCtxPopCurrent, 4000, &context);
}

#define SMLANE(call) ((call) == SMLANE_OK || expect(false, "%s: %s", #call, smlane_last_error()))

static void check_layout(smlane_gpu *gpu) {
    smlane_lane *small = smlane_find(gpu, "small");
    smlane_graph *bound;
    expect_division(smlane_stream(small), smlane_stream(smlane_find(gpu, "large")));

    CUDA(mark_in(smlane_stream(smlane_whole(gpu)), marks));
    CUDA(cudaDeviceSynchronize());
    expect_whole_lane(marks, "smlane_whole()");

    if (SMLANE(smlane_graph_bind(small, built_graph(&marks), &bound)) &&
        SMLANE(smlane_graph_launch(bound, nullptr)))
        expect_in_part(smlane_stream(small), "a bound graph");

    const pattern with = new_pattern(SM_IDS);
    uint32_t *words = device_memory(SM_IDS * sizeof *words);
    CUDA(fill_in(nullptr, words, with, 5 * SLOW));
    if (SMLANE(smlane_lane_after_stream(small, nullptr)))
        CUDA(compare_in(smlane_stream(small), words, with, result));
    expect(compared_right(), "a lane did not wait for the default stream");
}

static void own_lanes(void) {
    smlane_device device = SMLANE_DEVICE();
    smlane_gpu *gpu;
    if (SMLANE(smlane_device_describe(0, &device)))
        expect(device.sms == lane_sms, "the device is described with %u SMs", device.sms);
    if (!SMLANE(smlane_open(0, "small=8,large=rest", &gpu)))
        return;
    check_layout(gpu);
    (void)SMLANE(smlane_close(gpu));
}

/* Without a lane, for the witness: two kernels inside a green context, and two outside. */
static void known_places(void) {
    part parts[2];
    split(parts);
    cudaStream_t green = parts[0].stream;
    CUDA(mark_in(green, marks));
    expect_in_part(green, "a kernel in the part");
    CUDA(cudaGraphLaunch(instantiate(captured_graph(green, &marks), 0), green));
    expect_in_part(green, "a graph of the part");
    CUDA(cudaGraphLaunch(instantiate(built_graph(&marks), 0), green));
    CUDA(cudaStreamSynchronize(green));
    expect_whole_lane(marks, "a graph of the device, launched in the part");
}

static void check_green(void) {
    RUN(own_green_contexts);
}

static void check_lanes(void) {
    RUN(own_lanes);
}

static void show_known_places(void) {
    RUN(known_places); /* start_runtime() has the other kernel outside */
}

int main(int argc, char **argv) {
    static const group groups[] = {
        {"green", check_green}, {"lanes", check_lanes}, {"known_places", show_known_places}};
    return run_groups(argc, argv, groups, COUNT_OF(groups));
}
