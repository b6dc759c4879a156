/* To the program the device is as large as its lane, and what it divides is that lane. */
#include "program.h"
#include "workload.h"

static void the_lane_has_its_size(void **state) {
    (void)state;
    CUdevResource of_context;
    int grid, block;
    assert_cu(cuInit(0));
    assert_int_equal(sm_count(0), test_value());
    assert_int_equal(fake_primary_retains(0), 0);
    assert_cu(cuCtxGetDevResource(use_device(0), &of_context, CU_DEV_RESOURCE_TYPE_SM));
    assert_int_equal(sms_used(nullptr), test_value());
    assert_int_equal(sm_count(0), test_value());
    assert_int_equal(of_context.sm.smCount, test_value());
    assert_int_equal(device_sms(0).sm.smCount, test_value());
    assert_cu(cuOccupancyMaxPotentialBlockSize(&grid, &block, probe_kernel(), nullptr, 0, 256));
    assert_int_equal(grid * block, 2048 * test_value());
}

#define SIZE(lanes_text, sms, ...)                                                                 \
    HOOK_CASE(the_lane_has_its_size, lanes_text, .lanes = (lanes_text), .value = (sms), __VA_ARGS__)

static void each_device_gives_its_own_share(void **state) {
    (void)state;
    use_two_devices();
    assert_cu(cuInit(0));
    assert_int_equal(sm_count(0), 64);
    assert_int_equal(sm_count(1), 24);
    use_device(1);
    assert_int_equal(sms_used(nullptr), 24);
}

static void a_device_without_clusters_goes_in_steps_of_two(void **state) {
    (void)state;
    use_device_without_clusters();
    assert_cu(cuInit(0));
    assert_int_equal(sm_count(0), 10);
    use_device(0);
    assert_int_equal(sms_used(nullptr), 10);
}

static void other_attributes_are_the_devices(void **state) {
    (void)state;
    int value;
    assert_int_equal(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0),
                     CUDA_ERROR_NOT_INITIALIZED);
    assert_cu(cuInit(0));
    assert_cu(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    assert_int_equal(value, 9);
    assert_int_equal(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 5),
                     CUDA_ERROR_INVALID_DEVICE);
}

/* The first lane is cut here as another program would cut it, from the whole device. */
static void a_later_lane_leaves_room_for_the_first(void **state) {
    (void)state;
    const PFN_cuDeviceGetDevResource_v12040 whole = past_the_hooks("cuDeviceGetDevResource");
    CUdevResource all, piece;
    CUstream stream;
    probe first = {0}, own = {0};
    use_device(0);
    assert_cu(whole(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    assert_cu(cuDevSmResourceSplitByCount(&piece, &(unsigned){1}, &all, nullptr, 0, 32));
    assert_cu(cuGreenCtxStreamCreate(&stream, make_green(0, &piece, 1), CU_STREAM_NON_BLOCKING, 0));
    launch_probe(stream, &first);
    launch_probe(nullptr, &own);
    assert_apart(&own, &first);
}

static void green_contexts_of_its_own_divide_the_lane(void **state) {
    (void)state;
    CUgreenCtx greens[2];
    probe lane = {0}, parts[2] = {0}, in_stream = {0};
    make_greens(0, 16, greens, 2);
    for (size_t i = 0; i < COUNT_OF(greens); i++) {
        assert_cu(cuCtxSetCurrent(context_of(greens[i])));
        launch_probe(nullptr, &parts[i]);
        assert_int_equal(sms_seen(&parts[i]), 16);
    }
    CUstream stream = new_stream(0);
    CUgreenCtx owner;
    assert_cu(cuStreamGetGreenCtx(stream, &owner));
    assert_ptr_equal(owner, greens[1]);
    use_device(0);
    launch_probe(stream, &in_stream);
    launch_probe(nullptr, &lane);
    assert_within(&in_stream, &parts[1]);
    assert_apart(&parts[0], &parts[1]);
    assert_within(&parts[0], &lane);
    assert_within(&parts[1], &lane);
}

static void lanes_of_its_own_divide_the_lane(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("small=8,large=rest");
    probe lane = {0}, small = {0}, large = {0}, whole = {0};
    assert_lanes_apart(gpu);
    use_device(0);
    launch_probe(nullptr, &lane);
    launch_probe(smlane_stream(smlane_find(gpu, "small")), &small);
    launch_probe(smlane_stream(smlane_find(gpu, "large")), &large);
    launch_probe(smlane_stream(smlane_whole(gpu)), &whole);
    assert_int_equal(sms_seen(&lane), test_value());
    assert_int_equal(sms_seen(&small), 8);
    assert_int_equal(sms_seen(&large), test_value() - 8);
    assert_int_equal(sms_seen(&whole), test_value());
    assert_within(&small, &lane);
    assert_within(&large, &lane);
    assert_within(&whole, &lane);
    assert_ok(smlane_close(gpu));
    assert_fails(smlane_open(0, "all=128", &gpu), SMLANE_BAD_LAYOUT, nullptr);
}

static void a_job_runs_in_a_lane_of_its_own(void **state) {
    (void)state;
    struct rig rig = {0};
    open_rig(&rig, test_value(), SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_call(rig.job, 7);
    assert_int_equal(rig.work.sms, 2);
    close_rig(&rig);
}

static void a_graph_is_bound_to_a_lane_of_its_own(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("small=8,large=rest");
    smlane_graph *bound;
    workload work = {0};
    CUstream stream = capturing(foreign_stream());
    launch(stream, &work);
    CUgraph graph = end_capture(stream);
    assert_ok(smlane_graph_bind(smlane_find(gpu, "small"), graph, &bound));
    assert_ok(smlane_graph_launch(bound, nullptr));
    assert_ok(smlane_close(gpu));
    assert_int_equal(work.sms, 8);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        SIZE("run@@run=32", 32),
        SIZE("run@@run=2", 2),
        SIZE("run@@run=25%", 32),
        SIZE("run@@run=100%", 132),
        SIZE("run@@run=10:cluster=2", 10),
        SIZE("run@@run=10", 16, .says = "10 SMs round up to 16"),
        SIZE("serve@@serve=32,train=rest", 32),
        SIZE("train@@serve=32,train=rest", 100),
        SIZE("train@@train=rest,serve=2", 130),
        SIZE("run@@run=64;run@@run=50%", 32),
        SIZE("b@@a=32,b=rest;run@@run=64;run@@run=4", 4),
        SIZE("run@@run=32;run@@run=100%", 32),
        HOOK_TEST(each_device_gives_its_own_share, .lanes = "run@@run=50%"),
        HOOK_TEST(a_device_without_clusters_goes_in_steps_of_two, .lanes = "run@@run=10"),
        ALONE_AND_PRELOADED(other_attributes_are_the_devices),
        HOOK_TEST(a_later_lane_leaves_room_for_the_first, .lanes = "b@@a=32,b=rest"),
        HOOK_CASE(a_later_lane_leaves_room_for_the_first, "nested",
                  .lanes = "b@@a=32,b=rest;run@@run=16"),
        HOOK_TEST(green_contexts_of_its_own_divide_the_lane, .lanes = "b@@a=32,b=32"),
        HOOK_TEST(lanes_of_its_own_divide_the_lane, .value = LANE_SMS),
        HOOK_CASE(lanes_of_its_own_divide_the_lane, "rest", .lanes = "b@@a=32,b=rest",
                  .value = 100),
        HOOK_CASE(a_job_runs_in_a_lane_of_its_own, "inline", .value = INLINE),
        HOOK_CASE(a_job_runs_in_a_lane_of_its_own, "nested", .value = NESTED),
        HOOK_CASE(a_job_runs_in_a_lane_of_its_own, "resident", .value = RESIDENT),
        HOOK_TEST(a_graph_is_bound_to_a_lane_of_its_own),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
