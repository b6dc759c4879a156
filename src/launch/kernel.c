/* Live kernels: reading them, and launching them. */
#include "base/sized.h"
#include "lane/lane.h"
#include "launch/fit.h"

/* Tells CUDA's three cache preferences apart, even where barriers allow few blocks. */
enum {
    TELLING_SMEM = 40 << 10,
    ATTRIBUTES = CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED + 1
};

static smlane_status read_attributes(CUfunction function, smlane_kernel *kernel) {
    static const CUfunction_attribute wanted[] = {
        CU_FUNC_ATTRIBUTE_NUM_REGS,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED};
    int found[ATTRIBUTES] = {0};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        SML_TRY_CU(FuncGetAttribute, &found[wanted[i]], wanted[i], function);
    const int carveout = found[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT];
    kernel->regs = (unsigned)found[CU_FUNC_ATTRIBUTE_NUM_REGS];
    kernel->static_smem = (size_t)found[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES];
    kernel->max_threads = (unsigned)found[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK];
    kernel->limits_smem = true;
    kernel->max_dynamic_smem = (size_t)found[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
    kernel->has_carveout = carveout >= 0;
    kernel->carveout = carveout >= 0 ? (unsigned)carveout : 0;
    for (int i = 0; i < 3; i++)
        kernel->cluster[i] = (unsigned)found[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i];
    kernel->non_portable_clusters = found[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED];
    return SMLANE_OK;
}

typedef struct probe {
    size_t smem;
    int blocks;
} probe;

static bool explains(const sml_model *model, const probe probes[2]) {
    return sml_model_blocks(model, 1, probes[0].smem, nullptr) == (unsigned)probes[0].blocks &&
           sml_model_blocks(model, 1, probes[1].smem, nullptr) == (unsigned)probes[1].blocks;
}

/* No attribute gives a kernel's barriers or its cache preference, so they are worked out from the
 * driver's answers for blocks of one thread. */
static smlane_status infer_the_rest(smlane_kernel *kernel) {
    static const unsigned preferences[] = {100, 50, 0};
    const smlane_kernel stated = *kernel;
    const size_t more = TELLING_SMEM - sml_earlier(kernel->static_smem, TELLING_SMEM);
    probe probes[2] = {{0, 0}, {sml_earlier(more, kernel->max_dynamic_smem), 0}};
    sml_model model;
    SML_TRY(sml_model_read(kernel, &model));
    for (int i = 0; i < 2; i++)
        SML_TRY_CU(OccupancyMaxActiveBlocksPerMultiprocessor, &probes[i].blocks, kernel->function,
                   1, probes[i].smem);
    for (int capped = 0; capped < 2; capped++)
        for (size_t i = 0; i < (stated.has_carveout ? 1 : 3); i++) {
            *kernel = stated;
            kernel->max_blocks = capped ? (unsigned)probes[0].blocks : 0;
            kernel->has_carveout |= i > 0;
            kernel->carveout = i > 0 ? preferences[i] : stated.carveout;
            if (explains(&model, probes))
                return SMLANE_OK;
        }
    *kernel = stated;
    kernel->max_blocks = (unsigned)probes[0].blocks;
    return SMLANE_OK;
}

smlane_status sml_kernel_read(smlane_lane *lane, CUfunction function, smlane_kernel *kernel) {
    const smlane_device *device = &lane->gpu->device->description;
    *kernel = SMLANE_KERNEL(.major = device->major, .minor = device->minor, .sms = lane->grant->sms,
                            .device_sms = device->sms, .lane = lane, .function = function);
    SML_TRY(read_attributes(function, kernel));
    return infer_the_rest(kernel);
}

static smlane_status read_live(smlane_lane *lane, CUkernel handle, CUfunction function,
                               smlane_kernel *kernel) {
    smlane_kernel found;
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(kernel);
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    smlane_status status =
        handle ? SML_CU(KernelGetFunction, &function, handle) : SML_CU(FuncLoad, function);
    if (!status)
        status = sml_kernel_read(lane, function, &found);
    SML_TRY(sml_scope_leave(&scope, status));
    return sml_sized_write(kernel, &found, sizeof found, "SMLANE_KERNEL");
}

smlane_status smlane_read_kernel(smlane_lane *lane, CUkernel handle, smlane_kernel *kernel) {
    if (!handle)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "there is no kernel to read: give a __global__ function that was compiled "
                        "for this GPU, or its CUkernel");
    return read_live(lane, handle, nullptr, kernel);
}

smlane_status smlane_read_function(smlane_lane *lane, CUfunction function, smlane_kernel *kernel) {
    SML_NEED(function);
    return read_live(lane, nullptr, function, kernel);
}

static CUlaunchConfig configure(const smlane_shape *shape, CUstream stream, bool clustered,
                                CUlaunchAttribute attributes[2]) {
    unsigned count = 0;
    if (clustered)
        attributes[count++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {shape->cluster[0], shape->cluster[1], shape->cluster[2]}};
    if (shape->cooperative)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return (CUlaunchConfig){shape->grid[0],
                            shape->grid[1],
                            shape->grid[2],
                            shape->block[0],
                            shape->block[1],
                            shape->block[2],
                            (unsigned)shape->dynamic_smem,
                            stream,
                            attributes,
                            count};
}

/* Given the lane's stream, the driver does answer for the lane. */
smlane_status sml_kernel_clusters(const sml_launch *launch, unsigned size, unsigned *count) {
    const smlane_kernel *kernel = launch->model.kernel;
    smlane_shape one = launch->shape;
    CUlaunchAttribute attributes[2];
    int fitting = 0;
    one.cooperative = false;
    for (int i = 0; i < 3; i++)
        one.grid[i] = one.cluster[i] = size == launch->cluster ? one.cluster[i] : i == 0 ? size : 1;
    const CUlaunchConfig config = configure(&one, sml_main_stream(kernel->lane), true, attributes);
    const CUresult result = sml_cu.OccupancyMaxActiveClusters(&fitting, kernel->function, &config);
    if (result != CUDA_ERROR_INVALID_CLUSTER_SIZE)
        SML_TRY(sml_check(result, "cuOccupancyMaxActiveClusters"));
    *count = (unsigned)fitting;
    return SMLANE_OK;
}

/* Its attributes may have changed since it was read. */
static smlane_status check_afresh(const smlane_kernel *kernel, const smlane_shape *shape) {
    smlane_kernel now;
    SML_TRY(sml_kernel_read(kernel->lane, kernel->function, &now));
    return smlane_check_launch(&now, shape);
}

static smlane_status launch_checked(const sml_launch *launch, const smlane_shape *asked,
                                    CUstream stream, void **arguments) {
    const smlane_kernel *kernel = launch->model.kernel;
    CUlaunchAttribute attributes[2];
    bool capturing;
    SML_TRY(sml_lane_stream_for(kernel->lane, &stream, &capturing));
    if (launch->shape.cooperative || smlane_check_launch(kernel, asked) != SMLANE_OK)
        SML_TRY(check_afresh(kernel, asked));
    const CUlaunchConfig config = configure(&launch->shape, stream, launch->cluster, attributes);
    const CUresult result = sml_cu.LaunchKernelEx(&config, kernel->function, arguments, nullptr);
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_CLUSTER_SIZE)
        SML_TRY(check_afresh(kernel, asked));
    return sml_check(result, "cuLaunchKernelEx");
}

static smlane_status need_live(const smlane_kernel *kernel) {
    if (!kernel->lane)
        return sml_fail(
            SMLANE_BAD_ARGUMENT,
            "the kernel is only a description: get it from smlane_read_kernel() to launch it");
    return SMLANE_OK;
}

smlane_status smlane_parameter_size(const smlane_kernel *kernel, size_t index, size_t *bytes) {
    sml_model model;
    sml_scope scope;
    size_t offset;
    size_t size = 0;
    SML_NEED(kernel);
    SML_NEED(bytes);
    SML_TRY(sml_model_read(kernel, &model));
    SML_TRY(need_live(model.kernel));
    SML_TRY(sml_device_enter(model.kernel->lane->gpu->device, &scope));
    const CUresult result = sml_cu.FuncGetParamInfo(model.kernel->function, index, &offset, &size);
    const bool past_last = result == CUDA_ERROR_INVALID_VALUE;
    SML_TRY(
        sml_scope_leave(&scope, past_last ? SMLANE_OK : sml_check(result, "cuFuncGetParamInfo")));
    *bytes = past_last ? 0 : size;
    return SMLANE_OK;
}

smlane_status smlane_launch(const smlane_kernel *kernel, CUstream stream, const smlane_shape *shape,
                            void **arguments) {
    sml_launch launch;
    sml_scope scope;
    SML_TRY(sml_launch_read(kernel, shape, &launch));
    smlane_lane *lane = launch.model.kernel->lane;
    SML_TRY(need_live(launch.model.kernel));
    if (!launch.blocks)
        return sml_fail(SMLANE_BAD_ARGUMENT, "the shape has no grid: set `grid` to its blocks");
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    sml_lane_stay(lane);
    return sml_scope_leave(
        &scope, sml_lane_let_go(lane, launch_checked(&launch, shape, stream, arguments)));
}
