/* What opening a layout gives. */
#include <stdio.h>
#include <string.h>

#include "driver/newer.h"
#include "workload.h"

static const smlane_grant *grant_at(smlane_gpu *gpu, size_t index) {
    return smlane_lane_grant(smlane_lane_at(gpu, index));
}

static void known_layouts_give_their_sizes(void **state) {
    (void)state;
    static const struct {
        const char *layout;
        unsigned sms[3], clusters[3];
    } known[] = {
        {"a=2,b=rest", {2, 130}, {2, 16}},
        {"a=24,b=40,c=rest", {24, 40, 68}, {8, 8, 8}},
        {"a=2,b=32,c=rest", {2, 32, 98}, {2, 8, 16}},
        {"a=10:cluster=2,b=rest", {10, 122}, {2, 16}},
        {"a=rest,b=16:cluster=16", {116, 16}, {16, 16}},
        {"a=112,b=16,c=rest", {112, 16, 4}, {8, 8, 2}},
        {"a=8,b=25%", {8, 32}, {8, 8}},
        {"a=rest", {132}, {16}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        smlane_gpu *gpu = open_layout(known[i].layout);
        for (size_t lane = 0; lane < 3 && known[i].sms[lane]; lane++) {
            assert_int_equal(grant_at(gpu, lane)->sms, known[i].sms[lane]);
            assert_int_equal(grant_at(gpu, lane)->max_cluster, known[i].clusters[lane]);
        }
        assert_lanes_apart(gpu);
        assert_ok(smlane_close(gpu));
    }
}

static void there_can_be_64_lanes(void **state) {
    (void)state;
    smlane_spec specs[SMLANE_MAX_LANES];
    char names[SMLANE_MAX_LANES][8];
    smlane_gpu *gpu = nullptr;
    for (size_t i = 0; i < SMLANE_MAX_LANES; i++) {
        snprintf(names[i], sizeof names[i], "n%zu", i);
        specs[i] = SMLANE_SPEC(.name = names[i], .sms = 2);
    }
    assert_ok(smlane_open_specs(0, specs, SMLANE_MAX_LANES, &gpu));
    assert_ptr_equal(smlane_find(gpu, "n63"), smlane_lane_at(gpu, 63));
    assert_lanes_apart(gpu);
    assert_ok(smlane_close(gpu));
}

static void the_whole_device_is_a_lane_too(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *whole = smlane_whole(gpu);
    workload work = {0};
    assert_null(smlane_green_context(whole));
    assert_int_equal(smlane_lane_grant(whole)->sms, 132);
    assert_int_equal(smlane_lane_grant(whole)->max_cluster, 16);
    launch(smlane_stream(whole), &work);
    assert_ok(smlane_wait(whole, PATIENCE));
    assert_int_equal(work.sms, 132);
    assert_ok(smlane_close(gpu));
}

static void the_probe_writes_no_more_than_fits(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=8,b=rest");
    unsigned all[8], few[4] = {0, 0, 0, UINT_MAX};
    size_t count = 0;
    assert_ok(smlane_probe(smlane_find(gpu, "a"), all, 8, &count, PATIENCE));
    assert_ok(smlane_probe(smlane_find(gpu, "a"), few, 3, &count, PATIENCE));
    assert_int_equal(count, 8);
    assert_memory_equal(few, all, 3 * sizeof *few);
    assert_int_equal(few[3], UINT_MAX);
    assert_ok(smlane_probe(smlane_find(gpu, "b"), nullptr, 0, &count, PATIENCE));
    assert_int_equal(count, 124);
    assert_ok(smlane_close(gpu));
}

static void a_refused_layout_creates_nothing(void **state) {
    (void)state;
    smlane_gpu *gpu = nullptr;
    assert_fails(smlane_open(0, "a=100,b=100", &gpu), SMLANE_BAD_LAYOUT, "132");
    assert_null(gpu);
    assert_int_equal(fake_created(FAKE_GREEN_CONTEXT), 0);
    assert_ok(smlane_close(open_layout("a=2,b=rest")));
}

static unsigned random_below(unsigned limit) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % limit;
}

static void write_random_layout(char *text, unsigned device_sms, bool has_clusters) {
    static const char *const keys[] = {"", "", ":cluster=2", ":cluster=8", ":cluster=16"};
    const unsigned lanes = 1 + random_below(9);
    const unsigned rest = random_below(lanes + 2);
    for (unsigned i = 0; i < lanes; i++) {
        const unsigned most = random_below(3) ? 2 * device_sms / lanes : 6;
        text += i == rest ? sprintf(text, "n%u=rest", i)
                          : sprintf(text, "n%u=%u", i, 1 + random_below(most));
        text += sprintf(text, "%s,", has_clusters ? keys[random_below(COUNT_OF(keys))] : "");
    }
}

static void assert_opens_as_planned(const char *layout, const smlane_plan *plan) {
    smlane_gpu *gpu = nullptr;
    if (smlane_open(0, layout, &gpu) != SMLANE_OK)
        fail_with("%s was planned, but does not open: %s", layout, smlane_last_error());
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        const smlane_grant *planned = smlane_plan_lane(plan, i), *granted = grant_at(gpu, i);
        if (granted->sms != planned->sms || granted->max_cluster < planned->max_cluster)
            fail_with("%s: lane %zu has %u SMs and clusters of %u, not %u and %u", layout, i,
                      granted->sms, granted->max_cluster, planned->sms, planned->max_cluster);
    }
    assert_lanes_apart(gpu);
    assert_ok(smlane_close(gpu));
}

static void try_random_layouts(const smlane_device *device, unsigned count) {
    char layout[SMLANE_MAX_LAYOUT];
    for (count = 1 + (count - 1) / one_case_in(); count;) {
        smlane_plan *plan = nullptr;
        smlane_gpu *gpu = nullptr;
        write_random_layout(layout, device->sms, device->clusters[0]);
        if (smlane_plan_create(device, layout, &plan) == SMLANE_OK) {
            assert_opens_as_planned(layout, plan);
            count--;
        } else {
            assert_fails(smlane_open(0, layout, &gpu), SMLANE_BAD_LAYOUT, nullptr);
        }
        smlane_plan_destroy(plan);
    }
}

static void random_layouts_open_as_the_profile_plans_them(void **state) {
    (void)state;
    smlane_device profile = SMLANE_DEVICE();
    assert_ok(smlane_profile("h100-sxm", &profile));
    try_random_layouts(&profile, 300);
}

static void so_they_do_on_a_card_without_clusters(void **state) {
    (void)state;
    smlane_device card = SMLANE_DEVICE();
    use_device_without_clusters();
    assert_ok(smlane_device_describe(0, &card));
    assert_int_equal(card.clusters[0], 0);
    try_random_layouts(&card, 50);
}

#define QUEUED_LAYOUT "a=2:streams=1,b=32:streams=2,c=rest"

static unsigned queues_at(smlane_gpu *gpu, size_t index) {
    return fake_balanced_queues(smlane_green_context(smlane_lane_at(gpu, index)));
}

/* Every stream of every budget gets work that stays until all of it has started. */
static void assert_streams_run_at_once(smlane_gpu *gpu) {
    workload work = {.held = true};
    uint64_t launched = 0;
    for (size_t i = 0; i < smlane_plan_count(smlane_gpu_plan(gpu)); i++) {
        smlane_lane *lane = smlane_lane_at(gpu, i);
        for (unsigned k = 0; k < grant_at(gpu, i)->streams; k++, launched++)
            launch(k ? next_stream(lane) : smlane_stream(lane), &work);
    }
    await(work.starts == launched);
    work.held = false;
    assert_ok(smlane_close(gpu));
}

static void work_queues_are_balanced_where_the_driver_can(void **state) {
    (void)state;
    const unsigned streams[] = {1, 2, 4};
    for (int opening = 0; opening < 2; opening++) {
        smlane_gpu *gpu = open_layout(QUEUED_LAYOUT);
        assert_true(smlane_plan_queues_apart(smlane_gpu_plan(gpu)));
        for (size_t i = 0; i < COUNT_OF(streams); i++) {
            assert_int_equal(grant_at(gpu, i)->streams, streams[i]);
            assert_int_equal(queues_at(gpu, i), is_newer_driver() ? streams[i] : 0);
        }
        assert_streams_run_at_once(gpu);
    }
}

static void too_many_streams_leave_the_queues_for_a_later_layout(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest:streams=64");
    assert_false(smlane_plan_queues_apart(smlane_gpu_plan(gpu)));
    assert_int_equal(queues_at(gpu, 0) + queues_at(gpu, 1), 0);
    assert_ok(smlane_close(gpu));
    gpu = open_layout(QUEUED_LAYOUT);
    assert_int_equal(queues_at(gpu, 0), is_newer_driver());
    assert_ok(smlane_close(gpu));
}

static void hold_all_balanced_queues(void) {
    const sml_queue_config all = {.concurrency_limit = 8, .sharing_scope = SML_QUEUES_BALANCED};
    CUdevResource resources[] = {device_sms(0),
                                 {.type = (CUdevResourceType)SML_RESOURCE_QUEUE_CONFIG}};
    memcpy(resources[1]._oversize, &all, sizeof all);
    assert_int_equal(fake_balanced_queues(make_green(0, resources, 2)), 8);
}

static void streams_stay_apart_when_the_balanced_queues_are_taken(void **state) {
    const bool by_a_stranger = *state;
    if (by_a_stranger && is_newer_driver())
        hold_all_balanced_queues();
    else
        assert_ok(smlane_close(open_layout("a=8,b=rest")));
    smlane_gpu *gpu = open_layout(QUEUED_LAYOUT);
    assert_int_equal(queues_at(gpu, 0), 0);
    assert_streams_run_at_once(gpu);
}

static void open_use_and_close(const char *layout) {
    smlane_gpu *gpu = open_layout(layout);
    next_stream(smlane_lane_at(gpu, 0));
    assert_ok(smlane_close(gpu));
}

/* Each lane, the whole device's too, makes a stream for its order with the default stream. */
static void reopening_creates_only_proxy_streams(void **state) {
    (void)state;
    const char *layouts[] = {"a=2:priority=high,b=32,c=rest", "x=24,y=rest"};
    open_use_and_close(layouts[0]);
    open_use_and_close(layouts[1]);
    const census live = take_census(fake_live);
    census created = take_census(fake_created);
    for (int i = 0; i < 2000; i++) {
        open_use_and_close(layouts[i % 2]);
        created.objects[FAKE_STREAM] += i % 2 ? 3 : 4;
    }
    assert_same_census(take_census(fake_live), live);
    assert_same_census(take_census(fake_created), created);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_layouts_give_their_sizes),
        cmocka_unit_test(there_can_be_64_lanes),
        cmocka_unit_test(the_whole_device_is_a_lane_too),
        cmocka_unit_test(the_probe_writes_no_more_than_fits),
        cmocka_unit_test(a_refused_layout_creates_nothing),
        cmocka_unit_test(random_layouts_open_as_the_profile_plans_them),
        cmocka_unit_test(so_they_do_on_a_card_without_clusters),
        cmocka_unit_test(work_queues_are_balanced_where_the_driver_can),
        cmocka_unit_test(too_many_streams_leave_the_queues_for_a_later_layout),
        TEST_WITH(streams_stay_apart_when_the_balanced_queues_are_taken, "by_a_layout", false),
        TEST_WITH(streams_stay_apart_when_the_balanced_queues_are_taken, "by_a_stranger", true),
        cmocka_unit_test(reopening_creates_only_proxy_streams),
    };
    return RUN_TESTS(tests, arguments);
}
