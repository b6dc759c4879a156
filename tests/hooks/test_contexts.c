/* A lane opens and closes with its device's context, whichever way that is made. */
#include "program.h"

enum { THREADS = 6 };

static void use_every_kind_of_stream(void) {
    assert_int_equal(sms_used(nullptr), LANE_SMS);
    assert_int_equal(sms_used(CU_STREAM_PER_THREAD), LANE_SMS);
    assert_int_equal(sms_used(new_stream(0)), LANE_SMS);
    assert_cu(cuCtxSynchronize());
}

static CUcontext create_context(unsigned flags) {
    CUcontext context;
    assert_cu(cuInit(0));
    assert_cu(cuCtxCreate(&context, nullptr, flags, 0));
    return context;
}

static void contexts_of_its_own_are_in_the_lane(void **state) {
    (void)state;
    const PFN_cuCtxCreate_v3020 oldest = entry_point("cuCtxCreate", 11000, 0);
    const PFN_cuCtxCreate_v11040 older = entry_point("cuCtxCreate", 12000, 0);
    CUcontext context;
    assert_cu(cuInit(0));
    for (int version = 0; version < 3; version++) {
        assert_cu(version == 0   ? oldest(&context, 0, 0)
                  : version == 1 ? older(&context, nullptr, 0, 0, 0)
                                 : cuCtxCreate(&context, &(CUctxCreateParams){0}, 0, 0));
        assert_ptr_equal(current(), context);
        use_every_kind_of_stream();
        assert_cu(cuCtxDestroy(context));
        assert_null(current());
        assert_int_equal(fake_primary_retains(0), 0);
    }
}

static void a_context_gets_its_flags(void **state) {
    (void)state;
    unsigned flags;
    create_context(CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST);
    assert_cu(cuCtxGetFlags(&flags));
    assert_int_equal(flags & CU_CTX_SCHED_MASK, CU_CTX_SCHED_BLOCKING_SYNC);
}

static void destroying_a_context_brings_back_the_one_before(void **state) {
    (void)state;
    CUcontext primary = use_device(0);
    CUstream stream = new_stream(0);
    assert_cu(cuCtxDestroy(create_context(0)));
    assert_ptr_equal(current(), primary);
    sms_used(stream);
}

static void destroying_a_context_that_was_popped_leaves_the_current_one(void **state) {
    (void)state;
    CUcontext primary = use_device(0), own = create_context(0);
    assert_cu(cuCtxPopCurrent(nullptr));
    assert_cu(cuCtxDestroy(own));
    assert_ptr_equal(current(), primary);
}

static void the_last_release_leaves_nothing_behind(void **state) {
    (void)state;
    assert_cu(cuInit(0));
    probe_kernel();
    const census before = take_census(fake_live);
    for (int round = 0; round < 3; round++) {
        use_device(0);
        use_device(0);
        CUstream stream = new_stream(0);
        assert_cu(cuDevicePrimaryCtxRelease(0));
        assert_int_equal(sms_used(stream), LANE_SMS);
        use_every_kind_of_stream();
        assert_cu(cuDevicePrimaryCtxRelease(0));
        assert_same_census(take_census(fake_live), before);
    }
}

static void a_release_too_many_is_refused(void **state) {
    (void)state;
    const CUdevResource lane = device_sms(0);
    assert_int_equal(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
    use_device(0);
    assert_int_equal(sms_used(nullptr), lane.sm.smCount);
}

static void the_lane_comes_back_after_a_reset(void **state) {
    (void)state;
    for (int round = 0; round < 3; round++) {
        use_device(0);
        assert_int_equal(sm_count(0), LANE_SMS);
        use_every_kind_of_stream();
        assert_cu(cuDevicePrimaryCtxReset(0));
    }
}

static void a_reset_clears_a_fault(void **state) {
    (void)state;
    probe faulty = {.traps = true};
    use_device(0);
    launch_probe(new_stream(0), &faulty);
    assert_int_equal(cuStreamSynchronize(nullptr), CUDA_ERROR_LAUNCH_FAILED);
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
    assert_cu(cuDevicePrimaryCtxReset(0));
    use_device(0);
    use_every_kind_of_stream();
}

static pthread_barrier_t meeting;

static const char *work_around_a_reset(void *context, unsigned index) {
    static probe seen;
    (void)index;
    CUresult result = cuCtxSetCurrent(context);
    result = result ? result : launch_by(cuLaunchKernel, CU_STREAM_PER_THREAD, &seen);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    result = result ? result : launch_by(cuLaunchKernel, CU_STREAM_PER_THREAD, &seen);
    return result ? "a launch failed" : nullptr;
}

static void another_threads_default_stream_comes_back_too(void **state) {
    (void)state;
    CUcontext primary = use_device(0);
    probe_kernel();
    pthread_barrier_init(&meeting, nullptr, 2);
    struct crew *crew = start_crew(1, work_around_a_reset, primary);
    pthread_barrier_wait(&meeting);
    assert_cu(cuDevicePrimaryCtxReset(0));
    use_device(0);
    pthread_barrier_wait(&meeting);
    join_crew(crew);
    await(fake_kernel_starts("probe") == 2);
}

static const char *start_and_launch(void *unused, unsigned index) {
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    static probe seen[THREADS];
    CUcontext context;
    (void)unused;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, (CUdevice)index % 2) ||
        cuCtxSetCurrent(context))
        return "it cannot start";
    pthread_mutex_lock(&loading);
    probe_kernel();
    pthread_mutex_unlock(&loading);
    if (launch_by(cuLaunchKernel, nullptr, &seen[index]) || cuStreamSynchronize(nullptr))
        return "it cannot launch";
    return seen[index].sms == LANE_SMS ? nullptr : "it is not in the lane";
}

static void threads_start_on_two_devices_at_once(void **state) {
    (void)state;
    join_crew(start_crew(THREADS, start_and_launch, nullptr));
}

static void devices_have_default_streams_of_their_own(void **state) {
    (void)state;
    probe busy = {.held = true};
    use_device(0);
    assert_int_equal(fake_primary_retains(1), 0);
    launch_probe(nullptr, &busy);
    use_device(1);
    use_every_kind_of_stream();
    assert_cu(cuDevicePrimaryCtxReset(1));
    busy.held = false;
    use_device(0);
    use_every_kind_of_stream();
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_TEST(contexts_of_its_own_are_in_the_lane),
        HOOK_TEST(a_context_gets_its_flags),
        ALONE_AND_PRELOADED(destroying_a_context_brings_back_the_one_before),
        ALONE_AND_PRELOADED(destroying_a_context_that_was_popped_leaves_the_current_one),
        HOOK_TEST(the_last_release_leaves_nothing_behind),
        HOOK_CASE(the_last_release_leaves_nothing_behind, "block", .lanes = "run@block@run=32"),
        HOOK_CASE(the_last_release_leaves_nothing_behind, "nested",
                  .lanes = "b@@a=8,b=64;run@@run=32"),
        HOOK_TEST(a_release_too_many_is_refused),
        HOOK_TEST(the_lane_comes_back_after_a_reset),
        HOOK_CASE(the_lane_comes_back_after_a_reset, "block", .lanes = "run@block@run=32"),
        HOOK_TEST(a_reset_clears_a_fault),
        HOOK_CASE(a_reset_clears_a_fault, "adaptive", .lanes = "run@adaptive@run=32"),
        HOOK_CASE(a_reset_clears_a_fault, "block", .lanes = "run@block@run=32"),
        ALONE_AND_PRELOADED(another_threads_default_stream_comes_back_too),
        HOOK_TEST(threads_start_on_two_devices_at_once, .variables = {TWO_DEVICES}),
        HOOK_TEST(devices_have_default_streams_of_their_own, .variables = {TWO_DEVICES}),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
