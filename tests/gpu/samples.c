#include "samples.h"

#include <stdio.h>
#include <unistd.h>

enum { LONGEST_RUN_S = 20 };

static attendance *counts;

void start_samples(void) {
    start_gpu();
    counts = (attendance *)device_words(sizeof *counts / sizeof(uint32_t));
    alarm(LONGEST_RUN_S); /* a launch that the driver takes and cannot place would never end */
}

void open_assorted_lanes(void) {
    if (card.sms < 80)
        skip();
    open_layout(card.clusters[3] ? "two=2,eight=8,sixteen=16:cluster=16,thirty-two=32,others=rest"
                                 : "two=2,eight=8,sixteen=16,thirty-two=32,others=rest");
}

smlane_lane *assorted_lane(unsigned index) {
    return index + 1 < ASSORTED_LANES ? smlane_lane_at(gpu, index) : smlane_whole(gpu);
}

int device_attribute(enum cudaDeviceAttr attribute) {
    int value;
    assert_cuda(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

struct cudaFuncAttributes attributes_of(const sample *of) {
    struct cudaFuncAttributes attributes;
    assert_cuda(cudaFuncGetAttributes(&attributes, of->global));
    return attributes;
}

CUfunction function_of(const sample *of) {
    cudaFunction_t function;
    assert_cuda(cudaGetFuncBySymbol(&function, of->global));
    return function;
}

int most_dynamic_smem(const sample *of) {
    return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
           (int)attributes_of(of).sharedSizeBytes;
}

void apply(const sample *to, settings wanted) {
    const int smem =
        wanted.max_dynamic_smem == ALL_SMEM ? most_dynamic_smem(to) : wanted.max_dynamic_smem;
    assert_cuda(cudaFuncSetCacheConfig(to->global, wanted.cache));
    assert_cuda(
        cudaFuncSetAttribute(to->global, cudaFuncAttributeMaxDynamicSharedMemorySize, smem));
    assert_cuda(cudaFuncSetAttribute(to->global, cudaFuncAttributePreferredSharedMemoryCarveout,
                                     wanted.carveout));
    if (card.clusters[0])
        assert_cuda(cudaFuncSetAttribute(to->global, cudaFuncAttributeNonPortableClusterSizeAllowed,
                                         wanted.non_portable));
}

settings random_settings(const sample *of) {
    const int most = most_dynamic_smem(of);
    const int limits[] = {most, 48 * KIB - (int)attributes_of(of).sharedSizeBytes,
                          (int)random_below(most + 1), (int)random_below(8 * KIB)};
    settings chosen = {.max_dynamic_smem = limits[random_below(4)], .carveout = NO_CARVEOUT};
    if (random_below(3) == 0)
        chosen.carveout = (int)random_below(101);
    if (random_below(3) == 0)
        chosen.cache = (enum cudaFuncCache)(1 + random_below(3));
    chosen.non_portable = random_below(2);
    return chosen;
}

size_t random_dynamic_smem(settings within) {
    const uint32_t limit = (uint32_t)within.max_dynamic_smem;
    const size_t sizes[] = {0, limit + random_below(2), random_below(limit + 1),
                            random_below(limit / 16 + 1)};
    return sizes[random_below(4)];
}

smlane_kernel read_sample(smlane_lane *in, const sample *which) {
    smlane_kernel kernel = SMLANE_KERNEL();
    assert_ok(smlane_read_global(in, which->global, &kernel));
    return kernel;
}

smlane_kernel read_opted_in(smlane_lane *in, const sample *which, bool non_portable) {
    apply(which, (settings){ALL_SMEM, NO_CARVEOUT, .non_portable = non_portable});
    return read_sample(in, which);
}

smlane_fit fit_of(const smlane_kernel *kernel, const smlane_shape *shape) {
    smlane_fit fit = SMLANE_FIT();
    if (smlane_occupancy(kernel, shape, &fit) != SMLANE_OK)
        mismatch("no answer", "%s: %s", describe(kernel, shape), smlane_last_error());
    return fit;
}

static unsigned side(unsigned given) {
    return given ? given : 1;
}

unsigned volume(const unsigned sides[3]) {
    return sides[0] ? sides[0] * side(sides[1]) * side(sides[2]) : 0;
}

const char *describe(const smlane_kernel *kernel, const smlane_shape *shape) {
    static char text[512];
    snprintf(text, sizeof text,
             "on %u SMs, regs %u, static %zu, dynamic limit %zu, carveout %d, max threads %u, max "
             "blocks %u, requires %u%s; %sgrid %ux%ux%u, block %ux%ux%u, cluster %ux%ux%u, "
             "dynamic %zu",
             kernel->sms, kernel->regs, kernel->static_smem, kernel->max_dynamic_smem,
             kernel->has_carveout ? (int)kernel->carveout : NO_CARVEOUT, kernel->max_threads,
             kernel->max_blocks, volume(kernel->cluster),
             kernel->non_portable_clusters ? ", non-portable" : "",
             shape->cooperative ? "cooperative " : "", shape->grid[0], shape->grid[1],
             shape->grid[2], shape->block[0], shape->block[1], shape->block[2], shape->cluster[0],
             shape->cluster[1], shape->cluster[2], shape->dynamic_smem);
    return text;
}

meeting new_meeting(uint64_t patience_ns) {
    assert_cuda(cudaMemsetAsync(counts, 0, sizeof *counts, outside_stream()));
    assert_cuda(cudaStreamSynchronize(outside_stream()));
    return (meeting){.counts = counts, .patience_ns = patience_ns};
}

attendance attendance_in(smlane_lane *in) {
    attendance seen;
    assert_ok(smlane_wait(in, TIMEOUT));
    assert_cuda(cudaMemcpy(&seen, counts, sizeof seen, cudaMemcpyDeviceToHost));
    return seen;
}

CUresult launch_by_driver(const smlane_kernel *kernel, const smlane_shape *shape, meeting at) {
    const PFN_cuLaunchKernelEx_v11060 launch = driver_call("cuLaunchKernelEx", 11060);
    const unsigned *grid = shape->grid, *block = shape->block, *cluster = shape->cluster;
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = shape->cooperative},
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
         .value.clusterDim = {cluster[0], side(cluster[1]), side(cluster[2])}}};
    const CUlaunchConfig config = {grid[0],
                                   side(grid[1]),
                                   side(grid[2]),
                                   block[0],
                                   side(block[1]),
                                   side(block[2]),
                                   (unsigned)shape->dynamic_smem,
                                   smlane_stream(kernel->lane),
                                   attributes,
                                   cluster[0] ? 2 : 1};
    return launch(&config, kernel->function, (void *[]){&at}, nullptr);
}

void expect_all_meet(const smlane_kernel *kernel, const smlane_shape *shape) {
    meeting at = new_meeting(PATIENCE_NS);
    if (smlane_launch(kernel, nullptr, shape, (void *[]){&at}) != SMLANE_OK) {
        mismatch("not launched", "%s: %s", describe(kernel, shape), smlane_last_error());
        return;
    }
    const attendance seen = attendance_in(kernel->lane);
    if (seen.met != volume(shape->grid))
        mismatch("not all resident", "%s: %u arrived, %u met", describe(kernel, shape),
                 seen.arrived, seen.met);
    if (seen.cluster_size != side(volume(shape->cluster[0] ? shape->cluster : kernel->cluster)))
        mismatch("other clusters", "%s: ran in %u", describe(kernel, shape), seen.cluster_size);
}

void expect_both_refuse(const smlane_kernel *kernel, const smlane_shape *shape) {
    meeting at = new_meeting(SML_MS);
    const smlane_status status = smlane_launch(kernel, nullptr, shape, (void *[]){&at});
    if (status != SMLANE_UNSUPPORTED) {
        mismatch("not refused by the check", "%s: %s, %s", describe(kernel, shape),
                 smlane_status_name(status), status ? smlane_last_error() : "launched");
        attendance_in(kernel->lane);
    } else if (launch_by_driver(kernel, shape, at) == CUDA_SUCCESS) {
        mismatch("not refused by the driver", "%s", describe(kernel, shape));
        print_message("    %u of its blocks met\n", attendance_in(kernel->lane).met);
    }
}
