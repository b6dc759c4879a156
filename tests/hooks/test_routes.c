/* Every way that a program has of finding the driver's functions leads to the hooks. */
#include <dlfcn.h>

#include "program.h"
#include "wrapper.h"

static const cuuint64_t all_flags[] = {CU_GET_PROC_ADDRESS_DEFAULT,
                                       CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                                       CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM};

static void assert_confines(void *launch) {
    probe seen = {0};
    assert_non_null(launch);
    assert_cu(launch_by(launch, nullptr, &seen));
    assert_int_equal(sms_seen(&seen), LANE_SMS);
}

static void *driver_library(void) {
    return dlopen("libcuda.so.1", RTLD_NOW);
}

static void a_program_alone_has_the_whole_device(void **state) {
    (void)state;
    use_device(0);
    assert_int_equal(sms_used(nullptr), DEVICE_SMS);
    assert_int_equal(sm_count(0), DEVICE_SMS);
    assert_int_equal(fake_whole_device_work(), 1);
}

static void linked_directly(void **state) {
    (void)state;
    use_device(0);
    assert_confines(cuLaunchKernel);
}

static void by_dlsym(void **state) {
    (void)state;
    void *const places[] = {driver_library(), dlopen(nullptr, RTLD_NOW), RTLD_DEFAULT, RTLD_NEXT};
    use_device(0);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        assert_confines(dlsym(places[i], "cuLaunchKernel"));
        assert_confines(dlsym(places[i], "cuLaunchKernel_ptsz"));
        assert_null(dlerror());
    }
}

static void by_dlsym_from_a_library_after_the_hooks(void **state) {
    (void)state;
    use_device(0);
    assert_confines(next_after_wrapper("cuLaunchKernel"));
}

static void by_dlsym_in_a_library_that_needs_the_driver(void **state) {
    (void)state;
    use_device(0);
    assert_confines(dlsym(dlopen(NEIGHBOUR_PATH, RTLD_NOW), "cuLaunchKernel"));
}

static void by_address_with_any_version_and_flag(void **state) {
    (void)state;
    const PFN_cuGetProcAddress_v11030 older = dlsym(driver_library(), "cuGetProcAddress");
    int newest;
    use_device(0);
    assert_cu(cuDriverGetVersion(&newest));
    const int versions[] = {4000, 7000, 11030, 12000, newest};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        for (size_t j = 0; j < COUNT_OF(all_flags); j++) {
            void *address;
            assert_cu(older("cuLaunchKernel", &address, versions[i], all_flags[j]));
            assert_ptr_equal(entry_point("cuLaunchKernel", versions[i], all_flags[j]), address);
            assert_confines(address);
        }
}

/* As the runtime does, before it starts the driver. */
static void by_a_lookup_that_was_looked_up(void **state) {
    (void)state;
    const PFN_cuGetProcAddress_v11030 older = entry_point("cuGetProcAddress", 11030, 0);
    PFN_cuGetProcAddress_v12000 newer;
    void *launch;
    assert_cu(older("cuGetProcAddress", (void **)&newer, 12000, 0));
    assert_cu(newer("cuLaunchKernel", &launch, 13000, 0, nullptr));
    use_device(0);
    assert_confines(launch);
}

static void a_lookup_fails_as_it_would(void **state) {
    (void)state;
    CUdriverProcAddressQueryResult outcome;
    void *address;
    assert_cu(cuGetProcAddress("cuNoSuchCall", &address, 13000, 0, &outcome));
    assert_null(address);
    assert_int_equal(outcome, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    assert_cu(cuGetProcAddress("cuLaunchKernelEx", &address, 11000, 0, &outcome));
    assert_null(address);
    assert_int_equal(outcome, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    assert_int_equal(cuGetProcAddress("cuInit", &address, 90000, 0, nullptr),
                     CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(cuGetProcAddress(nullptr, &address, 13000, 0, nullptr),
                     CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(cuGetProcAddress("cuInit", nullptr, 13000, 0, nullptr),
                     CUDA_ERROR_INVALID_VALUE);
}

/* The stand-in lacks this one, as an older driver would. */
static void a_hook_is_not_found_where_the_driver_lacks_the_function(void **state) {
    (void)state;
    void *const places[] = {driver_library(), RTLD_DEFAULT};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        assert_null(dlsym(places[i], "cuMemDiscardBatchAsync"));
        assert_contains(dlerror(), "undefined symbol: cuMemDiscardBatchAsync");
    }
    assert_null(next_after_wrapper("cuMemDiscardBatchAsync"));
}

static void other_functions_are_the_drivers_own(void **state) {
    (void)state;
    Dl_info owner;
    assert_true(dladdr(entry_point("cuMemAlloc", 13000, 0), &owner));
    assert_contains(owner.dli_fname, "libcuda.so.1");
    assert_ptr_equal(dlsym(driver_library(), "cuMemAlloc_v2"), owner.dli_saddr);
}

static void a_start_that_went_past_the_hooks_is_caught_up_with(void **state) {
    (void)state;
    const PFN_cuInit_v2000 init = past_the_hooks("cuInit");
    const PFN_cuDevicePrimaryCtxRetain_v7000 retain = past_the_hooks("cuDevicePrimaryCtxRetain");
    CUcontext context;
    assert_cu(init(0));
    assert_cu(retain(&context, 0));
    assert_cu(cuCtxSetCurrent(context));
    assert_confines(cuLaunchKernel);
}

static void a_preloaded_wrapper_does_not_hide_the_hooks(void **state) {
    (void)state;
    use_device(0);
    assert_confines(next_after_wrapper("cuLaunchKernel"));
    assert_confines(next_after_wrapper("cuLaunchKernel_ptsz"));
    assert_int_equal(wrapped_launches(), 0);
}

static void a_preloaded_wrapper_sees_each_launch_once(void **state) {
    (void)state;
    use_device(0);
    assert_confines(cuLaunchKernel);
    assert_confines(dlsym(RTLD_DEFAULT, "cuLaunchKernel"));
    assert_confines(dlsym(RTLD_NEXT, "cuLaunchKernel"));
    assert_int_equal(wrapped_launches(), 3);
    assert_confines(dlsym(driver_library(), "cuLaunchKernel"));
    assert_confines(entry_point("cuLaunchKernel", 13000, 0));
    assert_int_equal(wrapped_launches(), 3);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_TEST(a_program_alone_has_the_whole_device, .is_alone = true),
        HOOK_TEST(linked_directly),
        HOOK_CASE(linked_directly, "injected", .is_injected = true),
        HOOK_TEST(by_dlsym),
        HOOK_TEST(by_dlsym_from_a_library_after_the_hooks),
        HOOK_TEST(by_dlsym_in_a_library_that_needs_the_driver),
        HOOK_TEST(by_address_with_any_version_and_flag),
        HOOK_TEST(by_a_lookup_that_was_looked_up, .is_injected = true),
        HOOK_TEST(a_lookup_fails_as_it_would),
        HOOK_TEST(a_hook_is_not_found_where_the_driver_lacks_the_function),
        HOOK_TEST(other_functions_are_the_drivers_own),
        HOOK_TEST(a_start_that_went_past_the_hooks_is_caught_up_with),
        HOOK_TEST(a_preloaded_wrapper_does_not_hide_the_hooks, .preload = WRAPPER_PATH),
        HOOK_TEST(a_preloaded_wrapper_sees_each_launch_once, .preload = WRAPPER_PATH),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
