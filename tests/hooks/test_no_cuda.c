/* This program is not linked to the driver. Until it loads one, it sees no difference. */
#include <cudaTypedefs.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "fake_cuda.h"
#include "runner.h"
#include "wrapper.h"

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        fail_with("cannot list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += *entry->d_name != '.';
    closedir(folder);
    return count;
}

static void assert_not_found(const void *address, const char *name) {
    assert_null(address);
    assert_contains(dlerror(), name);
    assert_null(dlerror());
}

static void nothing_is_loaded_or_started(void **state) {
    (void)state;
    assert_null(dlerror());
    assert_null(dlsym(RTLD_DEFAULT, "cuInit"));
    assert_null(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
    assert_int_equal(count_entries("/proc/self/task"), 1);
}

static void the_drivers_names_are_not_found(void **state) {
    (void)state;
    static const char *const names[] = {"cuInit", "cuLaunchKernel_ptsz", "cuMemAlloc_v2", "cuXyz"};
    void *const places[] = {RTLD_DEFAULT, dlopen(nullptr, RTLD_NOW), dlopen("libc.so.6", RTLD_NOW)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(places); j++)
            assert_not_found(dlsym(places[j], names[i]), names[i]);
        assert_not_found(next_after_wrapper(names[i]), names[i]);
    }
}

static void the_drivers_names_do_not_come_next(void **state) {
    (void)state;
    assert_not_found(dlsym(RTLD_NEXT, "cuInit"), "cuInit");
}

static void other_names_are_found_as_they_would_be(void **state) {
    (void)state;
    errno = EDOM;
    assert_ptr_equal(dlsym(RTLD_DEFAULT, "abort"), abort);
    assert_ptr_equal(next_after_wrapper("abort"), abort);
    assert_null(dlerror());
    assert_int_equal(errno, EDOM);
    assert_not_found(dlsym(RTLD_DEFAULT, "no_such_name"), "undefined symbol: no_such_name");
    assert_not_found(dlsym(RTLD_DEFAULT, ""), "undefined symbol");
}

/* From the hooks' place in the order, the wrapper's own function would come next. */
static void next_is_after_the_caller(void **state) {
    (void)state;
    assert_ptr_equal(dlsym(RTLD_NEXT, "wrapped_launches"), wrapped_launches);
    assert_not_found(next_after_wrapper("wrapped_launches"), "wrapped_launches");
}

static void a_library_with_a_name_of_the_drivers_keeps_it(void **state) {
    (void)state;
    Dl_info owner;
    assert_true(dladdr(dlsym(dlopen(WRAPPER_PATH, RTLD_NOW), "cuLaunchKernel"), &owner));
    assert_string_equal(owner.dli_fname, WRAPPER_PATH);
}

static void a_library_with_its_own_exit_keeps_it(void **state) {
    (void)state;
    _exit(WRAPPER_TAKES_STATUS);
}

static void a_missing_driver_stays_missing(void **state) {
    (void)state;
    int count = -1;
    assert_not_found(dlopen("libcuda.so.1", RTLD_NOW), "libcuda.so.1");
    assert_status(smlane_device_count(&count), SMLANE_NO_DRIVER, nullptr);
}

#define FIND(name) ((typeof(name) *)dlsym(driver, SYMBOL(name)))
#define SYMBOL(name) #name

static void a_machine_without_devices_says_so(void **state) {
    (void)state;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CUcontext context;
    assert_int_equal(FIND(cuInit)(0), CUDA_ERROR_NO_DEVICE);
    assert_int_equal(FIND(cuDevicePrimaryCtxRetain)(&context, 0), CUDA_ERROR_NOT_INITIALIZED);
}

static void a_driver_that_is_loaded_privately_is_hooked(void **state) {
    (void)state;
    assert_null(dlsym(RTLD_DEFAULT, "cuInit"));
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    CUcontext context;
    CUdeviceptr memory;
    assert_int_equal(FIND(cuInit)(0), CUDA_SUCCESS);
    assert_int_equal(FIND(cuDevicePrimaryCtxRetain)(&context, 0), CUDA_SUCCESS);
    assert_int_equal(FIND(cuCtxSetCurrent)(context), CUDA_SUCCESS);
    assert_int_equal(FIND(cuMemAlloc)(&memory, 1), CUDA_SUCCESS);
    assert_int_equal(FIND(cuMemsetD8)(memory, 7, 1), CUDA_SUCCESS);
    assert_int_equal(FIND(cuCtxSynchronize)(), CUDA_SUCCESS);
    assert_int_equal(*(char *)memory, 7);
    assert_int_equal(FIND(fake_whole_device_work)(), 0);
    assert_null(FIND(fake_take_violation)());
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        ALONE_AND_PRELOADED(nothing_is_loaded_or_started),
        HOOK_CASE(nothing_is_loaded_or_started, "malformed", .lanes = "nonsense"),
        ALONE_AND_PRELOADED(the_drivers_names_are_not_found),
        ALONE_AND_PRELOADED(the_drivers_names_do_not_come_next),
        ALONE_AND_PRELOADED(other_names_are_found_as_they_would_be),
        ALONE_AND_PRELOADED(next_is_after_the_caller),
        ALONE_AND_PRELOADED(a_library_with_a_name_of_the_drivers_keeps_it),
        ALONE_AND_PRELOADED(a_library_with_its_own_exit_keeps_it, .status = WRAPPER_GIVES_STATUS),
        ALONE_AND_PRELOADED(a_missing_driver_stays_missing,
                            .variables = {"LD_LIBRARY_PATH=" UNLOADABLE_FOLDER}),
        ALONE_AND_PRELOADED(a_machine_without_devices_says_so,
                            .variables = {"SMLANE_FAKE_DEVICES=none"}),
        HOOK_TEST(a_driver_that_is_loaded_privately_is_hooked),
    };
    return run_hook_tests(tests, COUNT_OF(tests), nullptr, arguments);
}
