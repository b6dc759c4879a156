/* New sizes for lanes that are at work. */
#include "trail.h"

static const char *const layouts[] = {"a=16,b=rest", "a=32,b=rest", "a=2,b=rest"};
static const unsigned sizes[] = {16, 32, 2};
enum { LAYOUTS = COUNT_OF(layouts) };

static smlane_gpu *gpu;
static smlane_lane *a, *b;
static trail path;

static void open_lanes(const char *layout) {
    gpu = open_layout(layout);
    a = smlane_find(gpu, "a");
    b = smlane_find(gpu, "b");
}

static smlane_job *launched_job(smlane_lane *lane, CUgraph source) {
    return job_of(lane, source, SMLANE_JOB_OPTIONS(.form = SMLANE_JOB_LAUNCHED));
}

static void graphs_jobs_and_steps_follow_in_order(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    smlane_graph *graph = bind_to(a, chain(&path, 0, 2, LONG));
    smlane_job *job = launched_job(a, chain(&path, 2, 1, LONG));
    for (size_t i = 1; i <= 7; i++) {
        assert_ok(smlane_resize(gpu, layouts[i % LAYOUTS]));
        assert_int_equal(smlane_lane_grant(b)->sms, 132 - sizes[i % LAYOUTS]);
        assert_ok(smlane_graph_launch(graph, nullptr));
        assert_ok(smlane_job_fire(job, nullptr, nullptr));
        step(a, &path, 3, LONG);
    }
    assert_ok(smlane_wait(a, PATIENCE));
    assert_in_order(&path, 28, 4);
    for (size_t i = 0; i < path.count; i++)
        assert_int_equal(path.prints[i].sms, sizes[(i / 4 + 1) % LAYOUTS]);
    assert_lanes_apart(gpu);
    assert_ok(smlane_close(gpu));
}

static void a_lane_waits_for_the_old_work_of_those_that_move_and_no_other(void **state) {
    (void)state;
    workload old = {0};
    open_lanes("still=8,a=16,b=rest");
    smlane_lane *still = smlane_find(gpu, "still");
    const footprint before = sms_of(still);
    assert_non_null(smlane_stream(still));
    occupy(b, &old);
    assert_ok(smlane_resize(gpu, "still=8,a=32,b=rest"));
    step(a, &path, 0, 0);
    const footprint after = stepped_on(still, 0);
    assert_int_equal(common_sms(&before, &after), 8);
    assert_fails(smlane_wait(b, A_WHILE), SMLANE_TIMEOUT, nullptr);
    assert_int_equal(path.count, 0);
    old.held = false;
    assert_ok(smlane_wait(a, PATIENCE));
    assert_int_equal(last_print(&path)->sms, 32);
    assert_lanes_apart(gpu);
    assert_ok(smlane_close(gpu));
}

static void an_update_holds_at_sizes_that_were_used_before(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    smlane_graph *graph = bind_to(a, chain(&path, 0, 1, 0));
    assert_ok(smlane_resize(gpu, layouts[1]));
    assert_ok(smlane_graph_update(graph, chain(&path, 1, 1, 0)));
    assert_ok(smlane_resize(gpu, layouts[0]));
    run_graph(a, graph);
    assert_true(last_print(&path)->number == 1 && last_print(&path)->sms == 16);
    assert_ok(smlane_close(gpu));
}

static CUgraph side_by_side(void) {
    CUgraph graph;
    assert_cu(cuGraphCreate(&graph, 0));
    for (unsigned i = 0; i <= smlane_lane_grant(a)->streams; i++) {
        CUgraphNode node;
        CUDA_KERNEL_NODE_PARAMS params;
        CUgraph single = chain(&path, 0, 1, 0);
        enter_driver();
        assert_cu(cuGraphGetNodes(single, &node, &(size_t){1}));
        assert_cu(cuGraphKernelNodeGetParams(node, &params));
        assert_cu(cuGraphAddKernelNode(&node, graph, nullptr, 0, &params));
        leave_driver();
    }
    return graph;
}

/* Only the first layout has balanced queues, where no graph is narrowed. */
static void a_graph_of_many_branches_can_be_updated_at_every_size(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    smlane_graph *graph = bind_to(a, side_by_side());
    for (size_t i = 1; i <= LAYOUTS + 1; i++) {
        assert_ok(smlane_resize(gpu, layouts[i % LAYOUTS]));
        assert_ok(smlane_graph_update(graph, side_by_side()));
    }
    assert_ok(smlane_close(gpu));
}

static void a_graph_of_fills_alone_moves_on_from_a_size_that_was_left(void **state) {
    (void)state;
    void *memory;
    open_lanes(layouts[0]);
    assert_ok(smlane_alloc(a, nullptr, 4, &memory));
    CUstream stream = capturing(foreign_stream());
    enter_driver();
    assert_cu(cuMemsetD8Async((CUdeviceptr)memory, 1, 4, stream));
    leave_driver();
    smlane_graph *graph = bind_to(a, end_capture(stream));
    for (size_t i = 1; i < LAYOUTS; i++) {
        assert_ok(smlane_resize(gpu, layouts[i]));
        run_graph(a, graph);
    }
    assert_ok(smlane_free(a, nullptr, memory));
    assert_ok(smlane_close(gpu));
}

static void assert_unchanged_and_close(void) {
    assert_true(smlane_lane_grant(a)->sms == 16 && smlane_lane_grant(b)->sms == 116);
    assert_true(stepped_on(a, 0).sms == 16 && stepped_on(b, 0).sms == 116);
    assert_ok(smlane_close(gpu));
}

enum pin { STREAM, NEXT_STREAM, CONTEXT, CAPTURE_STREAM, ARMED_JOB, UNCOPYABLE, OPEN_STEP, PINS };

static CUgraph allocating_graph(void) {
    CUstream stream = capturing(foreign_stream());
    enter_driver();
    assert_cu(cuMemAllocAsync(&(CUdeviceptr){0}, 64, stream));
    leave_driver();
    return end_capture(stream);
}

static const void *pin_with(enum pin pin) {
    switch (pin) {
    case STREAM:
        return smlane_stream(b);
    case NEXT_STREAM:
        return next_stream(b);
    case CONTEXT:
        return smlane_green_context(b);
    case CAPTURE_STREAM:
        return capture_stream(b);
    case ARMED_JOB:
        return job_of(b, chain(&path, 0, 1, 0), SMLANE_JOB_OPTIONS());
    case UNCOPYABLE:
        return bind_to(b, allocating_graph());
    default:
        return begin_step(b, 0);
    }
}

static void a_lane_that_cannot_move_keeps_all_from_moving(void **state) {
    (void)state;
    for (enum pin pin = 0; pin < PINS; pin++) {
        open_lanes(layouts[0]);
        smlane_graph *graph = bind_to(a, chain(&path, 0, 1, 0));
        assert_non_null(pin_with(pin));
        assert_fails(smlane_resize(gpu, layouts[1]), SMLANE_BUSY, "lane \"b\"");
        assert_ok(smlane_resize(gpu, layouts[0]));
        if (pin == OPEN_STEP)
            assert_ok(smlane_step_end(b));
        run_graph(a, graph);
        assert_int_equal(last_print(&path)->sms, 16);
        assert_unchanged_and_close();
    }
}

static void only_sizes_may_change(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    assert_refused(smlane_resize(nullptr, layouts[1]), "`gpu`");
    assert_refused(smlane_resize(gpu, nullptr), "layout");
    assert_fails(smlane_resize(gpu, "a=200,b=rest"), SMLANE_BAD_LAYOUT, nullptr);
    assert_fails(smlane_resize(gpu, "a=32"), SMLANE_BAD_LAYOUT, "keeps the lanes");
    assert_fails(smlane_resize(gpu, "b=32,a=rest"), SMLANE_BAD_LAYOUT, "their order");
    assert_fails(smlane_resize(gpu, "a=32:priority=high,b=rest"), SMLANE_BAD_LAYOUT, "only sizes");
    assert_fails(smlane_resize(gpu, "a=32:floor=0,b=rest"), SMLANE_UNSUPPORTED, "lend");
    assert_fails(smlane_resize(gpu, "a=shared,b=shared"), SMLANE_UNSUPPORTED, "shared");
    assert_unchanged_and_close();
}

static void many_changes_make_nothing_new(void **state) {
    (void)state;
    census warm = {0};
    open_lanes(layouts[0]);
    smlane_graph *graph = bind_to(a, chain(&path, 0, 1, 0));
    launched_job(b, chain(&path, 0, 1, 0));
    for (size_t i = 1; i <= 1000; i++) {
        assert_ok(smlane_resize(gpu, layouts[i % LAYOUTS]));
        run_graph(a, graph);
        if (i == LAYOUTS)
            warm = take_census(fake_created);
    }
    assert_same_census(take_census(fake_created), warm);
    assert_ok(smlane_close(gpu));
}

enum { TURNS = 200 };
static smlane_graph *launched;
static smlane_job *fired;

static const char *resize_or_work(void *argument, unsigned index) {
    (void)argument;
    for (size_t i = 0; i < TURNS; i++) {
        if (index == 0   ? smlane_graph_launch(launched, nullptr) || smlane_wait(a, PATIENCE)
            : index == 1 ? smlane_job_call(fired, nullptr, nullptr, PATIENCE, nullptr)
                         : smlane_resize(gpu, layouts[(i + index) % LAYOUTS]))
            return smlane_last_error();
        nap(50 * US);
    }
    return nullptr;
}

static void threads_resize_while_others_launch(void **state) {
    (void)state;
    static trail other;
    open_lanes(layouts[0]);
    launched = bind_to(a, chain(&path, 0, 2, 0));
    fired = launched_job(b, chain(&other, 0, 2, 0));
    join_crew(start_crew(4, resize_or_work, nullptr));
    assert_lanes_apart(gpu);
    assert_ok(smlane_close(gpu));
    assert_in_order(&path, (size_t)2 * TURNS, 2);
    assert_in_order(&other, (size_t)2 * TURNS, 2);
}

static atomic_bool resized;
static atomic_uint stepping;

static const char *step_without_a_break(void *argument, unsigned index) {
    (void)argument;
    smlane_lane *lane = index ? a : b;
    for (CUstream stream; !resized;) {
        if (smlane_step_begin(lane, 0, &stream))
            return smlane_last_error();
        stepping |= 1U << index;
        nap((3 + index) * MS);
        if (smlane_step_begin(lane, 0, &stream) || smlane_step_end(lane) || smlane_step_end(lane))
            return smlane_last_error();
    }
    return nullptr;
}

static void steps_without_a_break_make_way_for_a_resize(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    struct crew *crew = start_crew(2, step_without_a_break, nullptr);
    while (stepping != 3)
        nap(MS);
    const smlane_status status = smlane_resize(gpu, layouts[1]);
    resized = true;
    join_crew(crew);
    assert_ok(status);
    assert_int_equal(stepped_on(a, 0).sms, 32);
    assert_ok(smlane_close(gpu));
}

static const char *end_step(void *lane, unsigned index) {
    (void)index;
    return smlane_step_end(lane) ? smlane_last_error() : nullptr;
}

static void another_thread_may_end_a_plain_step(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    begin_step(a, 0);
    join_crew(start_crew(1, end_step, a));
    assert_refused(smlane_step_end(a), "in no step");
    assert_ok(smlane_resize(gpu, layouts[1]));
    assert_ok(smlane_close(gpu));
}

static atomic_bool stops_copying;
static atomic_uint copies;

/* Pageable copies take turns, and so one is always under way. */
static const char *keep_copying(void *memory, unsigned index) {
    char pageable[64];
    (void)index;
    for (; !stops_copying; copies++)
        if (smlane_copy(a, nullptr, pageable, memory, sizeof pageable, PATIENCE) != SMLANE_OK)
            return "a copy failed";
    return nullptr;
}

static void calls_that_overlap_let_a_resize_in(void **state) {
    (void)state;
    open_lanes(layouts[0]);
    struct crew *crew = start_crew(4, keep_copying, device_memory(64));
    for (size_t i = 1; i <= 6; i++) {
        const unsigned before = copies;
        await(copies > before + 8);
        assert_ok(smlane_resize(gpu, layouts[i % LAYOUTS]));
    }
    stops_copying = true;
    join_crew(crew);
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_jobs_and_steps_follow_in_order),
        cmocka_unit_test(calls_that_overlap_let_a_resize_in),
        cmocka_unit_test(a_lane_waits_for_the_old_work_of_those_that_move_and_no_other),
        cmocka_unit_test(an_update_holds_at_sizes_that_were_used_before),
        cmocka_unit_test(a_graph_of_many_branches_can_be_updated_at_every_size),
        cmocka_unit_test(a_graph_of_fills_alone_moves_on_from_a_size_that_was_left),
        cmocka_unit_test(steps_without_a_break_make_way_for_a_resize),
        cmocka_unit_test(another_thread_may_end_a_plain_step),
        cmocka_unit_test(a_lane_that_cannot_move_keeps_all_from_moving),
        cmocka_unit_test(only_sizes_may_change),
        cmocka_unit_test(many_changes_make_nothing_new),
        cmocka_unit_test(threads_resize_while_others_launch),
    };
    return RUN_TESTS(tests, arguments);
}
