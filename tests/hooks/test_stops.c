/* A program that cannot be confined is stopped with the reason, before any kernel escapes. */
#include <dlfcn.h>
#include <unistd.h>

#include "program.h"

#define FUTURE_DRIVER "SMLANE_FAKE_DRIVER=99.0"

/* Reaching this end is the failure. */
static void must_not_be_reached(CUresult result) {
    fail_with("the program was not stopped, and the call gave %d", result);
}

static void escape(void **arguments) {
    (void)arguments;
    _exit(4);
}

static CUfunction forbidden_kernel(void) {
    use_device(0);
    return load_kernel("escape", escape);
}

enum route { LAUNCH, LAUNCH_EX, GRAPH };

static void dynamic_parallelism(void **state) {
    (void)state;
    const CUDA_KERNEL_NODE_PARAMS params = {
        forbidden_kernel(), 1, 1, 1, 1, 1, 1, .kernelParams = (void *[]){&state}};
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, 0};
    CUlibrary library;
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec executable;
    assert_cu(cuKernelGetLibrary(&library, (CUkernel)params.func));
    fake_set_global(library, "__CNPRT_VERSION_NUMBER__");
    sms_used(nullptr);
    if (test_value() == LAUNCH)
        must_not_be_reached(cuLaunchKernel(params.func, 1, 1, 1, 1, 1, 1, 0, nullptr,
                                           params.kernelParams, nullptr));
    if (test_value() == LAUNCH_EX)
        must_not_be_reached(cuLaunchKernelEx(&config, params.func, params.kernelParams, nullptr));
    assert_cu(cuGraphCreate(&graph, 0));
    assert_cu(cuGraphAddKernelNode(&node, graph, nullptr, 0, &params));
    must_not_be_reached(cuGraphInstantiate(&executable, graph, 0));
}

/* A context takes its modules with it, so a kernel that is loaded later may get a known handle. */
static void dynamic_parallelism_in_a_later_context(void **state) {
    probe seen = {0};
    CUlibrary library;
    (void)state;
    use_device(0);
    sms_used(nullptr);
    assert_cu(cuDevicePrimaryCtxReset(0));
    use_device(0);
    assert_cu(cuKernelGetLibrary(&library, (CUkernel)probe_kernel()));
    fake_set_global(library, "__CNPRT_VERSION_NUMBER__");
    must_not_be_reached(launch_by(cuLaunchKernel, nullptr, &seen));
}

static void the_oldest_launch(void **state) {
    (void)state;
    must_not_be_reached(cuLaunch(forbidden_kernel()));
}

static void the_oldest_launch_of_a_grid(void **state) {
    (void)state;
    const PFN_cuLaunchGrid_v2000 launch = entry_point("cuLaunchGrid", 13000, 0);
    must_not_be_reached(launch(forbidden_kernel(), 1, 1));
}

static void a_launch_on_several_devices(void **state) {
    CUDA_LAUNCH_PARAMS params = {forbidden_kernel(), 1, 1, 1, 1, 1, 1, 0, nullptr,
                                 (void *[]){&state}};
    must_not_be_reached(cuLaunchCooperativeKernelMultiDevice(&params, 1, 0));
}

static void a_context_with_affinity(void **state) {
    (void)state;
    const PFN_cuCtxCreate_v11040 older = entry_point("cuCtxCreate", 12000, 0);
    CUexecAffinityParam affinity = {CU_EXEC_AFFINITY_TYPE_SM_COUNT, {{64}}};
    CUcontext context;
    assert_cu(cuInit(0));
    must_not_be_reached(
        test_value() ? older(&context, &affinity, 1, 0, 0)
                     : cuCtxCreate(&context, &(CUctxCreateParams){&affinity, 1, nullptr}, 0, 0));
}

enum lookup { BY_ADDRESS, BY_ADDRESS_PER_THREAD, BY_HANDLE, BY_DEFAULT, BY_NEXT };

static void call_the_unknown(const char *name, const char *symbol) {
    void *const places[] = {dlopen("libcuda.so.1", RTLD_NOW), RTLD_DEFAULT, RTLD_NEXT};
    const cuuint64_t flags = test_value() ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    const fake_novel_launch launch = test_value() < BY_HANDLE
                                         ? entry_point(name, FAKE_FUTURE_DRIVER, flags)
                                         : dlsym(places[test_value() - BY_HANDLE], symbol);
    CUfunction kernel = forbidden_kernel();
    must_not_be_reached(launch(nullptr, kernel, (void *[]){&kernel}));
}

static void an_unknown_function(void **state) {
    (void)state;
    call_the_unknown("cuLaunchNovelty", "cuLaunchNovelty");
}

static void an_unknown_signature(void **state) {
    (void)state;
    call_the_unknown("cuLaunchKernel", "cuLaunchKernel_v99");
}

static void looking_up_the_unknown_does_no_harm(void **state) {
    (void)state;
    entry_point("cuLaunchNovelty", FAKE_FUTURE_DRIVER, 0);
    entry_point("cuLaunchKernel", FAKE_FUTURE_DRIVER, 0);
    entry_point("cuLaunch", FAKE_FUTURE_DRIVER, 0);
    use_device(0);
    assert_int_equal(sms_used(nullptr), LANE_SMS);
}

static void a_start_past_the_hooks(void **state) {
    (void)state;
    must_not_be_reached(((PFN_cuInit_v2000)past_the_hooks("cuInit"))(0));
}

static void a_context_made_past_the_hooks(void **state) {
    (void)state;
    const PFN_cuCtxCreate_v3020 create = past_the_hooks("cuCtxCreate_v2");
    CUcontext context;
    CUfunction kernel = forbidden_kernel();
    assert_cu(create(&context, 0, 0));
    must_not_be_reached(
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, (void *[]){&kernel}, nullptr));
}

static void using_the_device(void **state) {
    (void)state;
    use_device(0);
    must_not_be_reached(CUDA_SUCCESS);
}

static void asking_for_the_count(void **state) {
    (void)state;
    assert_cu(cuInit(0));
    must_not_be_reached(sm_count(0));
}

#define STOP(test, label, words, ...)                                                              \
    HOOK_CASE(test, label, .status = 1, .says = words, __VA_ARGS__)
#define BAD(test, text, words) HOOK_CASE(test, text, .lanes = (text), .status = 2, .says = (words))
#define UNKNOWN(test, words, lookup)                                                               \
    STOP(test, #lookup, words, .variables = {FUTURE_DRIVER}, .value = (lookup))
#define EVERY_LOOKUP(test, words)                                                                  \
    UNKNOWN(test, words, BY_ADDRESS), UNKNOWN(test, words, BY_ADDRESS_PER_THREAD),                 \
        UNKNOWN(test, words, BY_HANDLE), UNKNOWN(test, words, BY_DEFAULT),                         \
        UNKNOWN(test, words, BY_NEXT)

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        STOP(dynamic_parallelism, "launch", "dynamic parallelism", .value = LAUNCH),
        STOP(dynamic_parallelism, "configured", "dynamic parallelism", .value = LAUNCH_EX),
        STOP(dynamic_parallelism, "graph", "dynamic parallelism", .value = GRAPH),
        STOP(dynamic_parallelism_in_a_later_context, "reset", "dynamic parallelism"),
        STOP(the_oldest_launch, "linked", "hooks_stops is stopped: it calls cuLaunch,"),
        STOP(the_oldest_launch_of_a_grid, "looked_up", "cuLaunchGrid"),
        STOP(a_launch_on_several_devices, "linked", "cuLaunchCooperativeKernelMultiDevice"),
        STOP(a_context_with_affinity, "newer", "affinity"),
        STOP(a_context_with_affinity, "older", "affinity", .value = true),
        EVERY_LOOKUP(an_unknown_function, "cuLaunchNovelty"),
        EVERY_LOOKUP(an_unknown_signature, "cuLaunchKernel"),
        HOOK_TEST(looking_up_the_unknown_does_no_harm, .variables = {FUTURE_DRIVER}),
        STOP(a_start_past_the_hooks, "injected", "past smlane's hooks", .is_injected = true),
        STOP(a_context_made_past_the_hooks, "launch", "past smlane's hooks"),
        STOP(using_the_device, "old_driver", "driver", .variables = {"SMLANE_FAKE_DRIVER=12.8"}),
        STOP(using_the_device, "failure", "cuGreenCtxCreate",
             .variables = {"SMLANE_FAKE_FAIL=cuGreenCtxCreate"}),
        BAD(using_the_device, "run@@run=200", "does not fit the GPU"),
        BAD(asking_for_the_count, "run@@run=200", "does not fit the GPU"),
        BAD(using_the_device, "run@@run=32;run@@run=64", "the lane that it runs inside"),
        BAD(using_the_device, "a@@a=200,b=rest", "its lane does not fit the GPU: layout"),
        BAD(using_the_device, "", "SMLANE_RUN"),
        BAD(using_the_device, "run=32", "SMLANE_RUN"),
        BAD(using_the_device, "other@@run=32", "SMLANE_RUN"),
        BAD(using_the_device, "run@idly@run=32", "SMLANE_RUN"),
        BAD(using_the_device, "run@@run=32;", "SMLANE_RUN"),
        BAD(using_the_device, "run@@run=many", "is stopped"),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
