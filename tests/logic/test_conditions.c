/* Conditional nodes, which stay in the lane that they were built in. */
#include "workload.h"

enum { BODIES = 3 };

static smlane_gpu *gpu;
static smlane_lane *a, *b;
static workload before, after, inside[BODIES];

static void open_lanes(void) {
    gpu = open_layout("a=2,b=rest");
    a = smlane_find(gpu, "a");
    b = smlane_find(gpu, "b");
}

static void fill_body(CUgraph body, CUstream stream, workload *work) {
    assert_cu(cuStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                          CU_STREAM_CAPTURE_MODE_RELAXED));
    launch(stream, work);
    end_capture(stream);
}

/* The condition is lane a's, and the kernels around it are captured outside every lane. */
static CUgraph build(int type, unsigned value, unsigned count, smlane_lane *lane_of_bodies) {
    CUstream stream = capturing(foreign_stream());
    CUgraph bodies[BODIES];
    uint64_t condition = 0;
    launch(stream, &before);
    assert_ok(smlane_condition_create(a, stream, value, &condition));
    assert_ok(smlane_condition_add(a, stream, condition, type, bodies, count));
    for (unsigned i = 0; i < count; i++)
        fill_body(bodies[i], capture_stream(lane_of_bodies), &inside[i]);
    launch(stream, &after);
    return end_capture(stream);
}

static void the_chosen_body_runs_in_the_lane(void **state) {
    (void)state;
    const struct {
        int type;
        unsigned value, count, chosen;
    } cases[] = {{CU_GRAPH_COND_TYPE_IF, 1, 1, 0},
                 {CU_GRAPH_COND_TYPE_IF, 0, 2, 1},
                 {CU_GRAPH_COND_TYPE_WHILE, 0, 1, BODIES},
                 {CU_GRAPH_COND_TYPE_SWITCH, 2, 3, 2}};
    open_lanes();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        smlane_graph *graph = nullptr;
        assert_ok(
            smlane_graph_bind(a, build(cases[i].type, cases[i].value, cases[i].count, a), &graph));
        assert_ok(smlane_graph_launch(graph, nullptr));
        assert_ok(smlane_wait(a, PATIENCE));
        assert_true(before.sms == 2 && after.sms == 2);
        for (unsigned body = 0; body < BODIES; body++)
            assert_int_equal(atomic_exchange(&inside[body].sms, 0),
                             body == cases[i].chosen ? 2 : 0);
    }
    assert_ok(smlane_close(gpu));
}

/* The stand-in runs a graph in two orders by turns, so a missing edge shows in one. */
static void it_keeps_its_place_in_the_capture(void **state) {
    (void)state;
    smlane_graph *graph = nullptr;
    uint8_t steps[4];
    open_lanes();
    before = (workload){.input = steps, .output = steps + 1, .bytes = 1};
    inside[0] = (workload){.input = steps + 1, .output = steps + 2, .bytes = 1};
    after = (workload){.input = steps + 2, .output = steps + 3, .bytes = 1};
    assert_ok(smlane_graph_bind(a, build(CU_GRAPH_COND_TYPE_IF, 1, 1, a), &graph));
    for (steps[0] = 10; steps[0] <= 20; steps[0] += 10) {
        assert_ok(smlane_graph_launch(graph, nullptr));
        assert_ok(smlane_wait(a, PATIENCE));
        assert_int_equal(steps[3], steps[0] + 3);
    }
    assert_ok(smlane_close(gpu));
}

static void another_lane_refuses_it_and_leaves_it_unchanged(void **state) {
    (void)state;
    smlane_graph *graph = nullptr;
    open_lanes();
    CUgraph source = build(CU_GRAPH_COND_TYPE_IF, 1, 1, a);
    assert_fails(smlane_graph_bind(b, source, &graph), SMLANE_UNSUPPORTED,
                 "node 2 of the graph, a conditional node, cannot move into lane \"b\"");
    assert_int_equal(sms_used_by_launching(source, &before), 132);
    assert_ok(smlane_close(gpu));
}

static void a_body_from_another_lane_is_explained(void **state) {
    (void)state;
    smlane_graph *graph = nullptr;
    open_lanes();
    assert_fails(smlane_graph_bind(a, build(CU_GRAPH_COND_TYPE_IF, 1, 1, b), &graph),
                 SMLANE_DRIVER_ERROR, "smlane_capture_stream()");
    assert_ok(smlane_close(gpu));
}

static void a_bad_node_is_refused_and_the_capture_goes_on(void **state) {
    (void)state;
    uint64_t condition = 0;
    CUgraph bodies[BODIES];
    size_t nodes;
    open_lanes();
    CUstream stream = foreign_stream();
    assert_refused(smlane_condition_create(a, stream, 1, &condition), "not being captured");
    assert_refused(smlane_condition_add(a, stream, 0, 0, bodies, 1), "not being captured");
    assert_ok(smlane_condition_create(a, capturing(stream), 1, &condition));
    assert_refused(smlane_condition_add(a, stream, condition, 0, bodies, 3), "type 0 with 3");
    assert_refused(smlane_condition_add(a, stream, condition, 1, bodies, 2), "type 1 with 2");
    assert_refused(smlane_condition_add(a, stream, condition, 2, bodies, 0), "type 2 with 0");
    assert_refused(smlane_condition_add(a, stream, condition, 3, bodies, 1), "type 3 with 1");
    assert_refused(smlane_condition_add(a, stream, condition, -1, bodies, 1), "type -1 with 1");
    assert_cu(cuGraphGetNodes(end_capture(stream), nullptr, &nodes));
    assert_int_equal(nodes, 0);
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_chosen_body_runs_in_the_lane),
        cmocka_unit_test(it_keeps_its_place_in_the_capture),
        cmocka_unit_test(another_lane_refuses_it_and_leaves_it_unchanged),
        cmocka_unit_test(a_body_from_another_lane_is_explained),
        cmocka_unit_test(a_bad_node_is_refused_and_the_capture_goes_on),
    };
    return RUN_TESTS(tests, arguments);
}
