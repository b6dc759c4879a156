/* Layouts become disjoint lanes of the planned sizes. */
#include <stdio.h>
#include <string.h>

#include "support.h"

static void assert_lane_runs_its_clusters(smlane_lane *in) {
    uint32_t *blocks = device_words(1);
    const unsigned size = smlane_lane_grant(in)->max_cluster;
    assert_cuda(launch_grid(smlane_stream(in), size > 1 ? GRID_CLUSTER : GRID_PLAIN, size, blocks));
    assert_ok(smlane_wait(in, TIMEOUT));
    assert_int_equal(read_device_word(blocks), size);
}

static void assert_opens_as_planned(const char *layout, const smlane_plan *plan) {
    bool taken[SM_IDS] = {0};
    open_layout(layout);
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        smlane_lane *in = smlane_lane_at(gpu, i);
        unsigned ids[SM_IDS];
        size_t count;
        assert_ok(smlane_probe(in, ids, SM_IDS, &count, TIMEOUT));
        assert_int_equal(count, smlane_plan_lane(plan, i)->sms);
        assert_int_equal(count, smlane_lane_grant(in)->sms);
        assert_true(smlane_lane_grant(in)->max_cluster >= smlane_plan_lane(plan, i)->max_cluster);
        assert_lane_runs_its_clusters(in);
        for (size_t k = 0; k < count; k++) {
            assert_false(taken[ids[k]]);
            taken[ids[k]] = true;
        }
    }
}

static bool try_layout(const char *layout) {
    smlane_plan *plan;
    if (smlane_plan_create(&card, layout, &plan) != SMLANE_OK)
        return false;
    assert_opens_as_planned(layout, plan);
    smlane_plan_destroy(plan);
    return true;
}

static void known_layouts_give_known_sizes(void **state) {
    (void)state;
    static const struct {
        const char *layout;
        unsigned sms[3];
    } cases[] = {{"a=2,b=rest", {2, 130}},
                 {"a=24,b=40,c=rest", {24, 40, 68}},
                 {"a=2,b=32,c=rest", {2, 32, 98}},
                 {"a=10:cluster=2,b=rest", {10, 122}},
                 {"a=112,b=16,c=rest", {112, 16, 4}},
                 {"a=rest,b=8:cluster=16", {116, 16}},
                 {"a=100:cluster=2,b=rest", {100, 32}},
                 {"all=100%", {132}}};
    if (card.sms != 132)
        skip();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_true(try_layout(cases[i].layout));
        for (size_t k = 0; k < 3 && cases[i].sms[k]; k++)
            assert_int_equal(smlane_lane_grant(smlane_lane_at(gpu, k))->sms, cases[i].sms[k]);
    }
}

static void random_layouts_open_as_planned(void **state) {
    (void)state;
    static const char *const keys[] = {"", "", "", ":cluster=2", ":cluster=8", ":cluster=16"};
    for (int opened = 0; opened < 100;) {
        char layout[512] = "";
        const unsigned lanes = 1 + random_below(7);
        for (unsigned i = 0; i < lanes; i++) {
            const unsigned sms = 1 + random_below(random_below(3) ? 2 * card.sms / lanes : 6);
            sprintf(strchr(layout, 0), "l%u=%u%s,", i, sms,
                    keys[random_below(card.clusters[0] ? 6 : 3)]);
        }
        sprintf(strchr(layout, 0), "%s", random_below(4) ? "r=rest" : "");
        opened += try_layout(layout);
    }
}

static void the_most_lanes_open(void **state) {
    (void)state;
    char layout[1024] = "r=rest";
    for (unsigned i = 1; i < SMLANE_MAX_LANES && i < card.sms / 2; i++)
        sprintf(strchr(layout, 0), ",l%u=2", i);
    assert_true(try_layout(layout));
}

static void the_whole_device_is_a_lane_too(void **state) {
    (void)state;
    size_t count;
    const smlane_spec specs[] = {SMLANE_SPEC(.name = "a", .sms = 2),
                                 SMLANE_SPEC(.name = "b", .rest = true)};
    assert_ok(smlane_open_specs(0, specs, 2, &gpu));
    assert_ok(smlane_probe(smlane_whole(gpu), nullptr, 0, &count, TIMEOUT));
    assert_int_equal(count, card.sms);
    assert_lane_runs_its_clusters(smlane_whole(gpu));
}

static void a_second_layout_names_the_holder(void **state) {
    (void)state;
    smlane_gpu *second;
    open_layout("first=2,b=rest");
    assert_refused(smlane_open(0, "c=rest", &second), SMLANE_BUSY, "first=2,b=rest");
}

static void reopening_leaves_memory_flat(void **state) {
    (void)state;
    size_t free_bytes[2] = {0};
    size_t total;
    for (int round = 0; round <= 1000; round++) {
        cudaStream_t stream;
        open_layout("a=2,b=25%,c=rest");
        assert_ok(smlane_next_stream(lane("b"), &stream));
        launch_delay(stream, 0);
        close_layout(nullptr);
        assert_cuda(cudaMemGetInfo(&free_bytes[round > 0], &total));
    }
    assert_int_equal(free_bytes[1], free_bytes[0]);
}

static void split_by_hand(CUgreenCtx contexts[2]) {
    CUdevResource all = {0};
    CUdevResource parts[2] = {0};
    unsigned groups = 1;
    assert_driver(cuDeviceGetDevResource, 12040, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
    assert_driver(cuDevSmResourceSplitByCount, 12040, &parts[0], &groups, &all, &parts[1], 0, 8);
    for (int i = 0; i < 2; i++) {
        CUdevResourceDesc descriptor;
        assert_driver(cuDevResourceGenerateDesc, 12040, &descriptor, &parts[i], 1);
        assert_driver(cuGreenCtxCreate, 12040, &contexts[i], descriptor, 0,
                      CU_GREEN_CTX_DEFAULT_STREAM);
    }
}

static void contexts_are_adopted_unless_they_overlap(void **state) {
    (void)state;
    const smlane_spec specs[] = {SMLANE_SPEC(.name = "a"), SMLANE_SPEC(.name = "b")};
    CUgreenCtx one[2];
    CUgreenCtx other[2];
    size_t count;
    split_by_hand(one);
    split_by_hand(other);
    assert_refused(smlane_adopt((CUgreenCtx[]){one[0], other[0]}, specs, 2, &gpu),
                   SMLANE_BAD_LAYOUT, "share SM");
    assert_ok(smlane_adopt(one, specs, 2, &gpu));
    assert_ptr_equal(smlane_green_context(lane("a")), one[0]);
    assert_ok(smlane_probe(lane("b"), nullptr, 0, &count, TIMEOUT));
    assert_int_equal(count, card.sms - 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(known_layouts_give_known_sizes),
                                       GPU_TEST(random_layouts_open_as_planned),
                                       GPU_TEST(the_most_lanes_open),
                                       GPU_TEST(the_whole_device_is_a_lane_too),
                                       GPU_TEST(a_second_layout_names_the_holder),
                                       GPU_TEST(reopening_leaves_memory_flat),
                                       GPU_TEST(contexts_are_adopted_unless_they_overlap)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
