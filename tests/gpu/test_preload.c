/* A preloaded kernel's first launch does not wait for other lanes. Stacks and printf are set up
 * once in a process, so each test gets a new one. */
#include "module_kernels.h"
#include "tasks.h"

/* Launches the module's kernel of that index. */
typedef void launcher(cudaStream_t stream, size_t index, task work);

static CUmodule module;
static CUlibrary library;

static CUkernel linked_kernel(size_t index) {
    cudaKernel_t kernel;
    assert_cuda(cudaGetKernel(&kernel, module_kernels[index].symbol));
    return kernel;
}

static CUfunction module_function(size_t index) {
    CUfunction function;
    assert_driver(cuModuleGetFunction, 2000, &function, module, module_kernels[index].name);
    return function;
}

static void launch_linked(cudaStream_t stream, size_t index, task work) {
    assert_cuda(cudaLaunchKernel(module_kernels[index].symbol, (dim3){WIDE_GRID, 1, 1},
                                 (dim3){BLOCK, 1, 1}, (void *[]){&work}, 0, stream));
}

static void launch_from_module(cudaStream_t stream, size_t index, task work) {
    launch_function(stream, module_function(index), work);
}

static void launch_from_library(cudaStream_t stream, size_t index, task work) {
    CUkernel kernel;
    assert_driver(cuLibraryGetKernel, 12000, &kernel, library, module_kernels[index].name);
    launch_function(stream, (CUfunction)kernel, work);
}

static void assert_first_launches_pass_a_held_lane(launcher *launch) {
    const task work = make_task(WORDS);
    hold_stream(smlane_stream(lane("b")));
    for (size_t i = 0; i < MODULE_KERNELS; i++) {
        launch(smlane_stream(lane("a")), i, work);
        if (smlane_wait(lane("a"), TIMEOUT) != SMLANE_OK)
            fail_msg("%s: %s", module_kernels[i].name, smlane_last_error());
        assert_still_held(smlane_stream(lane("b")), module_kernels[i].name);
        assert_runs_in(lane("a"), work, 1);
    }
}

static void kernels_are_preloaded(void **state) {
    (void)state;
    for (size_t i = 0; i < MODULE_KERNELS; i++)
        assert_ok(smlane_preload_kernel(gpu, linked_kernel(i)));
    assert_first_launches_pass_a_held_lane(launch_linked);
}

static void a_file_is_preloaded(void **state) {
    (void)state;
    assert_ok(smlane_preload_file(gpu, linked_kernel(0)));
    assert_first_launches_pass_a_held_lane(launch_linked);
}

static void functions_are_preloaded(void **state) {
    (void)state;
    assert_driver(cuModuleLoadData, 2000, &module, module_fatbin);
    for (size_t i = 0; i < MODULE_KERNELS; i++)
        assert_ok(smlane_preload_function(gpu, module_function(i)));
    assert_first_launches_pass_a_held_lane(launch_from_module);
}

static void a_module_is_preloaded(void **state) {
    (void)state;
    assert_driver(cuModuleLoadData, 2000, &module, module_fatbin);
    assert_ok(smlane_preload_module(gpu, module));
    assert_first_launches_pass_a_held_lane(launch_from_module);
}

static void a_library_is_preloaded(void **state) {
    (void)state;
    assert_driver(cuLibraryLoadData, 12000, &library, module_fatbin, nullptr, nullptr, 0, nullptr,
                  nullptr, 0);
    assert_ok(smlane_preload_library(gpu, library));
    assert_first_launches_pass_a_held_lane(launch_from_library);
}

/* The launch itself may block, so the other lane's kernel has to end by itself. */
static void without_preloading_a_first_launch_waits(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    launch_delay(smlane_stream(lane("b")), 300 * SML_MS);
    assert_still_held(smlane_stream(lane("b")), "its own launch");
    launch_linked(smlane_stream(lane("a")), 0, work);
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    assert_cuda(cudaStreamQuery(smlane_stream(lane("b"))));
    assert_runs_in(lane("a"), work, 1);
}

static int open_with_lazy_loading(void **state) {
    (void)state;
    CUmoduleLoadingMode mode;
    assert_driver(cuModuleGetLoadingMode, 11070, &mode);
    assert_int_equal(mode, CU_MODULE_LAZY_LOADING);
    open_layout("a=8,b=rest");
    return 0;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(kernels_are_preloaded),   GPU_TEST(a_file_is_preloaded),
        GPU_TEST(functions_are_preloaded), GPU_TEST(a_module_is_preloaded),
        GPU_TEST(a_library_is_preloaded),  GPU_TEST(without_preloading_a_first_launch_waits)};
    int failures = 0;
    force_lazy_loading();
    start_gpu();
    if (argc > 1) {
        cmocka_set_test_filter(argv[1]);
        return cmocka_run_group_tests(tests, open_with_lazy_loading, nullptr);
    }
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        failures += run_again(tests[i].name) != 0;
    return failures;
}
