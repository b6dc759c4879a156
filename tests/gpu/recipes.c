#include "recipes.h"

#include "module_kernels.h"

static CUfunction module_function;

static void give_kernels(cudaStream_t stream, task work) {
    assert_cuda(launch_step(stream, from_to(work, work.in, work.middle)));
    assert_cuda(launch_step(stream, from_to(work, work.middle, work.out)));
}

/* The marks go to memory that only the fill cleans. */
static void give_fills(cudaStream_t stream, task work) {
    const size_t bytes = SM_IDS * sizeof *work.seen;
    task marked_on_device = work;
    marked_on_device.seen = work.middle;
    launch_transform(stream, work.in, work.middle, SM_IDS, nullptr);
    assert_cuda(cudaMemsetAsync(work.middle, 0, bytes, stream));
    assert_cuda(launch_step(stream, marked_on_device));
    assert_cuda(cudaMemcpyAsync(work.seen, work.middle, bytes, cudaMemcpyDeviceToHost, stream));
}

static void give_copies(cudaStream_t stream, task work) {
    const size_t bytes = work.words * sizeof *work.in;
    uint32_t *second = work.middle + work.words;
    assert_cuda(cudaMemcpyAsync(work.middle, work.in, bytes, cudaMemcpyHostToDevice, stream));
    assert_cuda(cudaMemcpyAsync(second, work.middle, bytes, cudaMemcpyDeviceToDevice, stream));
    assert_cuda(launch_step(stream, from_to(work, second, second)));
    assert_cuda(cudaMemcpyAsync(work.out, second, bytes, cudaMemcpyDeviceToHost, stream));
}

static void step_on_the_host(void *argument) {
    uint32_t *words = argument;
    for (size_t i = 0; i < WORDS; i++)
        words[i] = transformed(words[i]);
}

static void give_host_callback(cudaStream_t stream, task work) {
    assert_cuda(launch_step(stream, work));
    assert_cuda(cudaLaunchHostFunc(stream, step_on_the_host, work.out));
    assert_cuda(launch_step(stream, from_to(work, work.out, work.out)));
}

static void give_module_function(cudaStream_t stream, task work) {
    launch_function(stream, module_function, work);
}

static void give_cooperative(cudaStream_t stream, task work) {
    assert_cuda(launch_cooperative_steps(stream, work));
}

static void give_clusters(cudaStream_t stream, task work) {
    assert_cuda(launch_cluster_step(stream, work));
}

static void give_programmatic(cudaStream_t stream, task work) {
    assert_cuda(launch_dependent_step(stream, from_to(work, work.in, work.middle)));
    assert_cuda(launch_dependent_step(stream, from_to(work, work.middle, work.out)));
}

static void give_tensor_copies(cudaStream_t stream, task work) {
    const cuuint64_t sides[] = {MATRIX_SIDE, MATRIX_SIDE};
    const cuuint64_t row_bytes = MATRIX_SIDE * sizeof *work.middle;
    const cuuint32_t tile[] = {TILE_WIDTH, TILE_HEIGHT};
    const cuuint32_t strides[] = {1, 1};
    alignas(128) CUtensorMap map;
    assert_driver(cuTensorMapEncodeTiled, 12000, &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2,
                  work.middle, sides, &row_bytes, tile, strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                  CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    assert_cuda(launch_step(stream, from_to(work, work.in, work.middle)));
    assert_cuda(launch_tile_step(stream, &map, work));
}

static void give_allocation(cudaStream_t stream, task work) {
    assert_cuda(cudaMallocAsync((void **)&work.middle, work.words * sizeof *work.middle, stream));
    give_kernels(stream, work);
    assert_cuda(cudaFreeAsync(work.middle, stream));
}

static const recipe recipes[] = {[KERNELS] = {give_kernels, 2, false},
                                 [FILLS] = {give_fills, 1, false},
                                 [COPIES] = {give_copies, 1, false},
                                 [HOST_CALLBACK] = {give_host_callback, 3, false},
                                 [MODULE_FUNCTION] = {give_module_function, 1, false},
                                 [COOPERATIVE] = {give_cooperative, 2, false},
                                 [CLUSTERS] = {give_clusters, 1, true},
                                 [PROGRAMMATIC] = {give_programmatic, 2, true},
                                 [TENSOR_COPIES] = {give_tensor_copies, 2, true},
                                 [ALLOCATION] = {give_allocation, 2, false}};

static void load_module_function(void) {
    CUmodule module;
    assert_driver(cuModuleLoadData, 2000, &module, module_fatbin);
    assert_driver(cuModuleGetFunction, 2000, &module_function, module, module_kernels[0].name);
}

recipe open_for_recipe(int which) {
    if (recipes[which].needs_hopper && card.major < 9)
        skip();
    if (which == MODULE_FUNCTION && !module_function)
        load_module_function();
    open_layout("a=8,b=rest");
    return recipes[which];
}
