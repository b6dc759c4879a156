/* Loading kernels before their first launch. */
#include "workload.h"

enum { DEEP_STACK_BYTES = 8192 };

static smlane_gpu *gpu;
static CUlibrary library;
static CUkernel shallow, deep, elsewhere;

static void do_nothing(void **arguments) {
    (void)arguments;
}

static CUlibrary load_library(void) {
    CUlibrary loaded;
    assert_cu(cuLibraryLoadData(&loaded, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    return loaded;
}

static void open_with_kernels(void) {
    gpu = open_layout("a=2,b=rest");
    fake_add_kernel(&(fake_kernel){"shallow", do_nothing, .stack_bytes = 16});
    fake_add_kernel(&(fake_kernel){"deep", do_nothing, .stack_bytes = DEEP_STACK_BYTES});
    library = load_library();
    assert_cu(cuLibraryGetKernel(&shallow, library, "shallow"));
    assert_cu(cuLibraryGetKernel(&deep, library, "deep"));
    assert_cu(cuLibraryGetKernel(&elsewhere, load_library(), "shallow"));
}

static bool is_loaded(CUkernel kernel) {
    CUfunctionLoadingState loading;
    assert_cu(cuFuncIsLoaded(&loading, (CUfunction)kernel));
    return loading == CU_FUNCTION_LOADING_STATE_LOADED;
}

static size_t stack_limit(void) {
    size_t limit;
    enter_driver();
    assert_cu(cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
    leave_driver();
    return limit;
}

static void one_kernel_is_loaded_and_the_stack_only_grows(void **state) {
    (void)state;
    open_with_kernels();
    const size_t usual = stack_limit();
    assert_ok(smlane_preload_kernel(gpu, shallow));
    assert_true(is_loaded(shallow) && !is_loaded(deep));
    assert_int_equal(stack_limit(), usual);
    assert_ok(smlane_preload_function(gpu, (CUfunction)deep));
    assert_true(is_loaded(deep) && !is_loaded(elsewhere));
    assert_ok(smlane_preload_kernel(gpu, elsewhere));
    assert_int_equal(stack_limit(), DEEP_STACK_BYTES);
    assert_ok(smlane_close(gpu));
    assert_int_equal(fake_kernel_starts("shallow") + fake_kernel_starts("deep"), 0);
}

enum whole { A_FILE, A_MODULE, A_LIBRARY };

static void all_of_it_is_loaded(void **state) {
    const enum whole whole = (enum whole)(uintptr_t)*state;
    open_with_kernels();
    assert_ok(whole == A_FILE     ? smlane_preload_file(gpu, shallow)
              : whole == A_MODULE ? smlane_preload_module(gpu, (CUmodule)library)
                                  : smlane_preload_library(gpu, library));
    assert_true(is_loaded(shallow) && is_loaded(deep) && !is_loaded(elsewhere));
    assert_int_equal(stack_limit(), DEEP_STACK_BYTES);
    assert_ok(smlane_close(gpu));
}

static void the_first_launch_is_over_when_the_call_returns(void **state) {
    (void)state;
    open_with_kernels();
    CUlibrary empty = load_library();
    assert_ok(smlane_preload_library(gpu, empty));
    assert_int_equal(fake_kernel_starts("sml_use_services"), 1);
    const census after_one = take_census(fake_live);
    assert_ok(smlane_preload_kernel(gpu, deep));
    assert_int_equal(fake_kernel_starts("sml_use_services"), 2);
    assert_int_equal(fake_busy_streams(), 0);
    assert_same_census(take_census(fake_live), after_one);
    assert_ok(smlane_close(gpu));
}

static void a_capture_survives_it(void **state) {
    (void)state;
    open_with_kernels();
    CUstream stream = capturing(foreign_stream());
    assert_ok(smlane_preload_file(gpu, deep));
    assert_non_null(end_capture(stream));
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_kernel_is_loaded_and_the_stack_only_grows),
        TEST_WITH(all_of_it_is_loaded, "file", A_FILE),
        TEST_WITH(all_of_it_is_loaded, "module", A_MODULE),
        TEST_WITH(all_of_it_is_loaded, "library", A_LIBRARY),
        cmocka_unit_test(the_first_launch_is_over_when_the_call_returns),
        cmocka_unit_test(a_capture_survives_it),
    };
    return RUN_TESTS(tests, arguments);
}
