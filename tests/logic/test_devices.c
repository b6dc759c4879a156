/* Finding the driver and its devices. */
#include <stdlib.h>

#include "workload.h"

static void an_old_driver_is_refused_by_version(void **state) {
    (void)state;
    smlane_gpu *gpu = nullptr;
    fake_set_driver(12080);
    assert_fails(smlane_open(0, "a=2,b=rest", &gpu), SMLANE_NO_DRIVER, "CUDA 12.8");
    assert_contains(smlane_last_error(), "CUDA 13.0 or newer");
    assert_null(gpu);
}

static void a_stub_or_mismatched_driver_counts_as_none(void **state) {
    (void)state;
    const CUresult results[] = {CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH};
    int count;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        fake_fail((fake_failure){.call = "cuInit", .times = 1, .result = results[i]});
        assert_fails(smlane_device_count(&count), SMLANE_NO_DRIVER, "CUDA 13.0 or newer");
    }
    assert_ok(smlane_device_count(&count));
}

static void a_driver_may_have_no_device(void **state) {
    (void)state;
    smlane_gpu *gpu = nullptr;
    fake_set_devices(nullptr, 0);
    assert_fails(smlane_open(0, "a=2,b=rest", &gpu), SMLANE_NO_DEVICE, "no CUDA-capable device");
}

static void a_bad_index_says_how_many_there_are(void **state) {
    (void)state;
    const int indexes[] = {-1, 2, INT_MAX, INT_MIN};
    smlane_gpu *gpu = nullptr;
    use_two_devices();
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        assert_fails(smlane_open(indexes[i], "a=rest", &gpu), SMLANE_NO_DEVICE, "sees 2");
        assert_fails(smlane_device_describe(indexes[i], &SMLANE_DEVICE()), SMLANE_NO_DEVICE,
                     "sees 2");
    }
    assert_int_equal(fake_primary_retains(0) + fake_primary_retains(1), 0);
}

static void a_card_is_described_as_its_profile(void **state) {
    const int driver = (int)(uintptr_t)*state;
    smlane_device profile = SMLANE_DEVICE(), card = SMLANE_DEVICE();
    fake_set_driver(driver);
    assert_ok(smlane_profile("h100-sxm", &profile));
    assert_ok(smlane_device_describe(0, &card));
    assert_string_equal(card.name, profile.name);
    assert_string_equal(card.uuid, "GPU-face0000-0000-0000-0000-000000000000");
    assert_int_equal(card.major * 10 + card.minor, 90);
    assert_int_equal(card.sms, profile.sms);
    assert_memory_equal(card.clusters, profile.clusters, sizeof card.clusters);
    assert_int_equal(card.connections, 8);
    assert_int_equal(card.driver, driver);
    assert_int_equal(card.structured_split, driver > 13000);
    assert_int_equal(card.balanced_queues, driver > 13000);
}

static void connections_follow_the_environment_up_to_32(void **state) {
    smlane_device card = SMLANE_DEVICE();
    fake_set_driver((int)(uintptr_t)*state);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "100", true);
    assert_ok(smlane_device_describe(0, &card));
    assert_int_equal(card.connections, 32);
}

static void only_the_device_in_use_is_started(void **state) {
    (void)state;
    smlane_gpu *gpu = nullptr;
    use_two_devices();
    assert_ok(smlane_open(1, "a=8,b=rest", &gpu));
    assert_lanes_apart(gpu);
    assert_int_equal(fake_primary_retains(0), 0);
    assert_ok(smlane_close(gpu));
}

static void two_devices_are_divided_at_once(void **state) {
    smlane_gpu *gpus[2] = {0};
    smlane_job *jobs[2];
    workload work[2] = {0};
    fake_set_driver((int)(uintptr_t)*state);
    use_two_devices();
    for (int i = 0; i < 2; i++) {
        assert_ok(smlane_open(i, "a=8,b=rest", &gpus[i]));
        assert_lanes_apart(gpus[i]);
        jobs[i] = make_job(smlane_find(gpus[i], "b"), INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES),
                           &work[i]);
    }
    assert_call(jobs[0], 1);
    assert_call(jobs[1], 2);
    assert_int_equal(work[0].sms, 124);
    assert_int_equal(work[1].sms, 52);
    assert_ok(smlane_close(gpus[0]));
    assert_call(jobs[1], 3);
    assert_ok(smlane_close(gpus[1]));
}

static void a_lane_follows_one_on_another_device(void **state) {
    (void)state;
    smlane_gpu *first = nullptr, *second = nullptr;
    workload earlier = {.held = true}, later = {0};
    use_two_devices();
    assert_ok(smlane_open(0, "a=rest", &first));
    assert_ok(smlane_open(1, "a=rest", &second));
    launch(smlane_stream(smlane_find(first, "a")), &earlier);
    assert_ok(smlane_lane_after_lane(smlane_find(second, "a"), smlane_find(first, "a")));
    launch(smlane_stream(smlane_find(second, "a")), &later);
    nap(A_WHILE);
    assert_int_equal(later.starts, 0);
    earlier.held = false;
    assert_ok(smlane_close(second));
    assert_int_equal(later.runs, 1);
    assert_ok(smlane_close(first));
}

static void use_the_library(void) {
    struct rig rig = {0};
    open_rig(&rig, NESTED, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_lanes_apart(rig.gpu);
    next_stream(rig.lane);
    assert_ok(smlane_lane_after_stream(rig.lane, nullptr));
    assert_ok(smlane_stream_after_lane(nullptr, rig.lane));
    assert_ok(smlane_lane_after_lane(rig.lane, smlane_whole(rig.gpu)));
    assert_reply(rig.job, fire(rig.job, 1), 1);
    assert_ok(smlane_wait(rig.lane, PATIENCE));
    assert_int_equal(rig.work.sms, 2);
    close_rig(&rig);
}

static void the_callers_context_stays_current(void **state) {
    (void)state;
    CUgreenCtx green;
    CUcontext current;
    use_two_devices();
    make_greens(1, 8, &green, 1);
    assert_cu(cuCtxSetCurrent(context_of(green)));
    use_the_library();
    assert_cu(cuCtxGetCurrent(&current));
    assert_ptr_equal(current, context_of(green));
}

#define ON_BOTH_DRIVERS(test) TEST_WITH(test, "13.0", 13000), TEST_WITH(test, "13.2", 13020)

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_driver_is_refused_by_version),
        cmocka_unit_test(a_stub_or_mismatched_driver_counts_as_none),
        cmocka_unit_test(a_driver_may_have_no_device),
        cmocka_unit_test(a_bad_index_says_how_many_there_are),
        ON_BOTH_DRIVERS(a_card_is_described_as_its_profile),
        ON_BOTH_DRIVERS(connections_follow_the_environment_up_to_32),
        cmocka_unit_test(only_the_device_in_use_is_started),
        ON_BOTH_DRIVERS(two_devices_are_divided_at_once),
        cmocka_unit_test(a_lane_follows_one_on_another_device),
        cmocka_unit_test(the_callers_context_stays_current),
    };
    return RUN_TESTS(tests, arguments);
}
