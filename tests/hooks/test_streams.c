/* Launches of every kind stay in the lane, in streams that look like ordinary ones. */
#include "program.h"

enum { THREADS = 6, ROUNDS = 80 };

static void every_stream_is_in_the_same_lane(void **state) {
    (void)state;
    CUstream urgent;
    probe first = {0};
    use_device(0);
    launch_probe(nullptr, &first);
    assert_int_equal(sms_seen(&first), LANE_SMS);
    assert_cu(cuStreamCreateWithPriority(&urgent, 0, -5));
    const CUstream streams[] = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, new_stream(0),
                                new_stream(CU_STREAM_NON_BLOCKING), urgent};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        probe seen = {0};
        launch_probe(streams[i], &seen);
        assert_within(&seen, &first);
    }
}

static void streams_answer_as_ordinary_ones(void **state) {
    (void)state;
    CUstream urgent;
    CUcontext primary = use_device(0);
    assert_cu(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -3));
    const CUstream streams[] = {nullptr, CU_STREAM_PER_THREAD, new_stream(0), urgent};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        unsigned flags;
        int priority;
        CUcontext context, regular;
        CUgreenCtx green, also_green;
        assert_cu(cuStreamGetFlags(streams[i], &flags));
        assert_cu(cuStreamGetPriority(streams[i], &priority));
        assert_cu(cuStreamGetCtx(streams[i], &context));
        assert_cu(cuStreamGetCtx_v2(streams[i], &regular, &green));
        assert_cu(cuStreamGetGreenCtx(streams[i], &also_green));
        assert_int_equal(flags, streams[i] == urgent ? CU_STREAM_NON_BLOCKING : 0);
        assert_int_equal(priority, streams[i] == urgent ? -3 : 0);
        assert_true(context == primary && regular == primary && !green && !also_green);
    }
    assert_ptr_equal(current(), primary);
}

static void wrong_arguments_get_cudas_errors(void **state) {
    (void)state;
    CUstream stream;
    probe seen = {0};
    use_device(0);
    assert_int_equal(cuStreamCreate(nullptr, 0), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(cuStreamCreate(&stream, 2), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(cuStreamGetFlags(nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(cuLaunchKernelEx(nullptr, probe_kernel(), nullptr, nullptr),
                     CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(cuStreamBeginCapture(nullptr, 0), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_cu(cuCtxSetCurrent(nullptr));
    assert_int_equal(launch_by(cuLaunchKernel, nullptr, &seen), CUDA_ERROR_INVALID_CONTEXT);
    assert_int_equal(cuStreamCreate(&stream, 0), CUDA_ERROR_INVALID_CONTEXT);
    assert_contains(fake_take_violation(), "no context is current");
}

static CUresult launch_together(unsigned blocks, probe *seen) {
    return cuLaunchCooperativeKernel(probe_kernel(), blocks, 1, 1, 1024, 1, 1, 0, nullptr,
                                     (void *[]){&seen});
}

static void a_cooperative_grid_that_is_sized_as_usual_fits(void **state) {
    (void)state;
    probe seen = {0};
    int per_sm;
    use_device(0);
    assert_cu(cuOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, probe_kernel(), 1024, 0));
    assert_cu(launch_together(per_sm * sm_count(0), &seen));
    assert_int_equal(sms_seen(&seen), LANE_SMS);
    assert_int_equal(launch_together(per_sm * DEVICE_SMS, &seen),
                     CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

static void clusters_run_in_the_lane(void **state) {
    (void)state;
    probe seen = {0}, *argument = &seen;
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {8, 1, 1}};
    const CUlaunchConfig config = {8, 1, 1, 1024, 1, 1, 0, nullptr, &cluster, 1};
    int resident;
    use_device(0);
    assert_cu(cuOccupancyMaxActiveClusters(&resident, probe_kernel(), &config));
    assert_int_equal(resident, 2 * LANE_SMS / 8);
    assert_cu(cuLaunchKernelEx(&config, probe_kernel(), (void *[]){&argument}, nullptr));
    assert_int_equal(sms_seen(&seen), LANE_SMS);
    assert_null(config.hStream);
}

static void the_legacy_streams_attributes_reach_its_kernels(void **state) {
    (void)state;
    const CUstreamAttrValue window = {
        .accessPolicyWindow = {
            .num_bytes = 64, .hitRatio = 1, .hitProp = CU_ACCESS_PROPERTY_PERSISTING}};
    use_device(0);
    assert_cu(cuStreamSetAttribute(nullptr, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window));
    sms_used(nullptr);
    assert_true(fake_has_persisting_lines(0));
}

static void a_launch_needs_no_event_while_streams_do_not_take_turns(void **state) {
    (void)state;
    use_device(0);
    const CUstream streams[] = {nullptr, CU_STREAM_PER_THREAD, new_stream(0)};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        sms_used(streams[i]);
        const uint64_t before = fake_thread_calls();
        sms_used(streams[i]);
        assert_in_range(fake_thread_calls() - before, 1, 2); /* it may ask for the context */
    }
}

typedef struct turn {
    atomic_uint *next;
    unsigned own;
} turn;

static struct {
    CUcontext context;
    CUfunction kernel;
    atomic_uint next[THREADS];
    turn turns[THREADS][ROUNDS];
} relay;

/* The count stops for good at a kernel that runs out of turn. */
static void take_turn(void **arguments) {
    const turn *taken = *(turn **)arguments[0];
    if (*taken->next == taken->own)
        ++*taken->next;
}

static const char *take_turns(void *unused, unsigned index) {
    CUresult result = cuCtxSetCurrent(relay.context);
    (void)unused;
    for (unsigned i = 0; i < ROUNDS && !result; i++) {
        turn *taken = &relay.turns[index][i];
        CUstream stream = i % 2 ? CU_STREAM_PER_THREAD : nullptr;
        *taken = (turn){&relay.next[index], i};
        if (i % 4 == 3 && cuStreamCreate(&stream, 0))
            return "it cannot create a stream";
        result =
            cuLaunchKernel(relay.kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&taken}, nullptr);
        if (i % 4 == 3 && cuStreamDestroy(stream))
            return "it cannot destroy a stream";
    }
    return result ? "a launch failed" : nullptr;
}

static void threads_that_race_keep_their_own_order(void **state) {
    (void)state;
    relay.context = use_device(0);
    relay.kernel = load_kernel("take_turn", take_turn);
    const census before = take_census(fake_live);
    join_crew(start_crew(THREADS, take_turns, nullptr));
    assert_cu(cuStreamSynchronize(nullptr));
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(relay.next[i], ROUNDS);
    assert_same_census(take_census(fake_live), before);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_TEST(every_stream_is_in_the_same_lane),
        ALONE_AND_PRELOADED(streams_answer_as_ordinary_ones),
        ALONE_AND_PRELOADED(wrong_arguments_get_cudas_errors),
        HOOK_TEST(a_cooperative_grid_that_is_sized_as_usual_fits),
        HOOK_TEST(clusters_run_in_the_lane),
        ALONE_AND_PRELOADED(the_legacy_streams_attributes_reach_its_kernels),
        HOOK_TEST(a_launch_needs_no_event_while_streams_do_not_take_turns),
        HOOK_TEST(threads_that_race_keep_their_own_order),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
