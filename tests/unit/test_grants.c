#include "support.h"

static void assert_queues(const char *layout, const char *streams, bool apart, unsigned spare) {
    assert_string_equal(streams_of(&h100, layout), streams);
    smlane_plan *plan = must_plan(&h100, layout);
    assert_int_equal(smlane_plan_queues_apart(plan), apart);
    assert_int_equal(plan->spare_streams, spare);
    smlane_plan_destroy(plan);
}

TEST(one_queue_is_kept_for_other_work) {
    assert_queues("a=rest", "7", true, 1);
    assert_queues("a=2,b=rest", "4 3", true, 1);
    assert_queues(many_lanes(7, "2", ""), "1 1 1 1 1 1 1", true, 1);
}

TEST(extra_streams_go_by_priority_then_by_order) {
    assert_queues("a=2,b=rest:priority=high", "3 4", true, 1);
    assert_queues("a=2:priority=low,b=2,c=2,d=2,e=2:priority=high", "1 2 1 1 2", true, 1);
}

TEST(a_number_of_streams_is_honoured) {
    assert_queues("a=2:streams=1,b=rest", "1 6", true, 1);
    assert_queues("a=2:streams=1,b=rest:streams=2", "1 2", true, 5);
    assert_queues("a=2,b=rest:streams=7", "1 7", true, 0);
    assert_queues("a=2,b=rest:streams=8", "1 8", false, 0);
    assert_queues("a=2,b=rest:streams=128", "1 128", false, 0);
}

TEST(every_lane_has_a_stream) {
    assert_queues(many_lanes(8, "2", ""), "1 1 1 1 1 1 1 1", true, 0);
    assert_queues(many_lanes(9, "2", ""), "1 1 1 1 1 1 1 1 1", false, 0);
}

TEST(streams_follow_the_connections) {
    smlane_device device = h100;
    device.connections = 32;
    assert_string_equal(streams_of(&device, "a=2,b=rest"), "16 15");
    device.connections = 1;
    assert_string_equal(streams_of(&device, "a=2,b=rest"), "1 1");
    device.connections = 0;
    assert_string_equal(streams_of(&device, "a=2,b=rest"), "4 3");
    device.connections = UINT32_MAX;
    assert_string_equal(streams_of(&device, "a=2,b=rest"), "128 128");
}

TEST(a_floor_rounds_up_to_the_step_but_not_past_the_lane) {
    assert_contains(everything_in("a=64:floor=1"), "floor 8");
    assert_contains(everything_in("a=64:floor=64"), "floor 64");
    assert_contains(everything_in("a=64:floor=1:cluster=2"), "floor 2");
    assert_contains(everything_in("a=6:floor=3"), "floor 4");
    assert_contains(everything_in("a=2,b=rest:floor=129"), "floor 130");
    assert_contains(refusal(&h100, "a=2,b=rest:floor=131"), "`floor=130` on `b`");
}

TEST(no_plan_has_no_lanes) {
    assert_int_equal(smlane_plan_count(nullptr), 0);
    assert_null(smlane_plan_lane(nullptr, 0));
    assert_false(smlane_plan_queues_apart(nullptr));
    smlane_plan_destroy(nullptr);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_queue_is_kept_for_other_work),
        cmocka_unit_test(extra_streams_go_by_priority_then_by_order),
        cmocka_unit_test(a_number_of_streams_is_honoured),
        cmocka_unit_test(every_lane_has_a_stream),
        cmocka_unit_test(streams_follow_the_connections),
        cmocka_unit_test(a_floor_rounds_up_to_the_step_but_not_past_the_lane),
        cmocka_unit_test(no_plan_has_no_lanes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
