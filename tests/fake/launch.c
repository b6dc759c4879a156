/* Launching kernels. */
#include <string.h>

#include "graph.h"

enum { ARGUMENT_ALIGNMENT = 16 };

void point_at_arguments(const struct kernel *kernel, struct launch *launch, void **arguments) {
    const size_t *sizes = kernel->program->definition.parameter_bytes;
    for (size_t i = 0, offset = 0; i < FAKE_MAX_PARAMETERS && sizes[i]; i++) {
        if (offset + sizes[i] > ARGUMENT_BYTES)
            give_up("the parameters of %s are too large", kernel->program->definition.name);
        arguments[i] = launch->arguments + offset;
        offset += (sizes[i] + ARGUMENT_ALIGNMENT - 1) / ARGUMENT_ALIGNMENT * ARGUMENT_ALIGNMENT;
    }
}

static CUresult copy_arguments(const struct kernel *kernel, void **given, struct launch *launch) {
    void *copies[FAKE_MAX_PARAMETERS] = {0};
    point_at_arguments(kernel, launch, copies);
    for (size_t i = 0; i < FAKE_MAX_PARAMETERS && copies[i]; i++) {
        if (!given || !given[i])
            return violation(CUDA_ERROR_INVALID_VALUE, "argument %zu is missing", i);
        memcpy(copies[i], given[i], kernel->program->definition.parameter_bytes[i]);
    }
    return CUDA_SUCCESS;
}

CUresult prepare_launch(const CUDA_KERNEL_NODE_PARAMS *params, const struct device *device,
                        struct launch *launch) {
    *launch = (struct launch){.kernel = params->func ? (CUkernel)params->func : params->kern,
                              .grid = {params->gridDimX, params->gridDimY, params->gridDimZ},
                              .block = {params->blockDimX, params->blockDimY, params->blockDimZ},
                              .shared_bytes = params->sharedMemBytes};
    const struct kernel *kernel = find_object(FAKE_KERNEL, launch->kernel);
    FOUND(kernel);
    REQUIRE(!params->extra, CUDA_ERROR_NOT_SUPPORTED);
    VALID(launch->grid[0] && launch->grid[1] && launch->grid[2]);
    VALID(blocks_per_sm(kernel, device, launch->block[0] * launch->block[1] * launch->block[2],
                        launch->shared_bytes));
    return copy_arguments(kernel, params->kernelParams, launch);
}

static void copy_attribute(CUkernelNodeAttrValue *to, const CUlaunchConfig *config,
                           CUlaunchAttributeID id) {
    const CUlaunchAttributeValue *given = launch_attribute(config, id);
    if (given)
        *to = *given;
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments,
                       void **extra) {
    const CUDA_KERNEL_NODE_PARAMS params = {function,          config->gridDimX,
                                            config->gridDimY,  config->gridDimZ,
                                            config->blockDimX, config->blockDimY,
                                            config->blockDimZ, config->sharedMemBytes,
                                            arguments,         extra,
                                            nullptr,           nullptr};
    struct work work = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    struct stream *stream;
    TRY(find_stream(config->hStream, &stream));
    TRY(prepare_launch(&params, stream->device, &work.launch));
    TRY(check_residency(find_object(FAKE_KERNEL, function), config));
    work.launch.traits = stream->traits;
    TRY(submit(config->hStream, work));
    if (stream->capture) {
        struct node *node = find_object(FAKE_NODE, stream->tail.nodes[0]);
        copy_attribute(&node->attributes.cluster, config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
        copy_attribute(&node->attributes.cooperative, config, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream handle, void **arguments, void **extra) {
    ENTER();
    const CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x, block_y,
                                   block_z, shared_bytes, handle, nullptr, 0};
    return launch(&config, function, arguments, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
    ENTER();
    VALID(config);
    return launch(config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream handle,
                                   void **arguments) {
    ENTER();
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    const CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x,   block_y,
                                   block_z, shared_bytes, handle, &together, 1};
    return launch(&config, function, arguments, nullptr);
}

CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS *launches, unsigned count,
                                              unsigned flags) {
    ENTER();
    VALID(launches && count);
    REQUIRE(count == 1 && !flags, CUDA_ERROR_NOT_SUPPORTED);
    const CUlaunchConfig config = {launches->gridDimX,
                                   launches->gridDimY,
                                   launches->gridDimZ,
                                   launches->blockDimX,
                                   launches->blockDimY,
                                   launches->blockDimZ,
                                   launches->sharedMemBytes,
                                   launches->hStream,
                                   nullptr,
                                   0};
    return launch(&config, launches->function, launches->kernelParams, nullptr);
}

/* These two are for kernels without parameters, since nothing here sets any beforehand. */
CUresult cuLaunchGrid(CUfunction function, int width, int height) {
    ENTER();
    return launch(&(CUlaunchConfig){width, height, 1, 1, 1, 1, 0, nullptr, nullptr, 0}, function,
                  nullptr, nullptr);
}

CUresult cuLaunch(CUfunction function) {
    ENTER();
    return launch(&(CUlaunchConfig){1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, 0}, function, nullptr,
                  nullptr);
}
