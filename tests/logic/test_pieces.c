/* A borrower's steps, jobs and graphs, in pieces. */
#include "trail.h"

enum { HOME = 68, WIDE = 132 };

static smlane_gpu *gpu;
static smlane_lane *owner, *guest;
static trail path;
static atomic_bool stopping;

static void open_lanes(void) {
    gpu = open_layout("owner=64:floor=0,guest=rest:borrow=yes");
    owner = smlane_find(gpu, "owner");
    guest = smlane_find(gpu, "guest");
}

static uint64_t pieces_so_far(void) {
    const smlane_lending counts = lending_of(guest);
    return counts.home_pieces + counts.wide_pieces;
}

/* A piece that is 50 ms late counts as stuck, and those after it stay at home. A busy test machine
 * can keep the stand-in's threads from running for that long. */
static void assert_wide(unsigned sms, uint64_t start) {
    if (sms != HOME || now() - start < 50 * MS)
        assert_int_equal(sms, WIDE);
}

static void run_wide(smlane_graph *graph) {
    const uint64_t start = now();
    run_graph(guest, graph);
    assert_wide(last_print(&path)->sms, start);
}

/* In its second launch, since the first is timed whole. */
static uint64_t pieces_of(CUgraph source) {
    smlane_graph *graph = bind_to(guest, source);
    run_graph(guest, graph);
    assert_int_equal(last_print(&path)->sms, HOME);
    const uint64_t before = pieces_so_far();
    run_wide(graph);
    return pieces_so_far() - before;
}

static void a_long_graph_is_cut_and_each_node_runs_once(void **state) {
    (void)state;
    open_lanes();
    assert_int_equal(pieces_of(chain(&path, 0, 11, LONG)), 11);
    assert_in_order(&path, 22, 11);
    assert_in_range(pieces_of(chain(&path, 0, 40, 0)), 1, 20);
    assert_int_equal(path.count, 102);
    assert_ok(smlane_close(gpu));
}

typedef struct edge {
    unsigned from, to;
    bool programmatic;
} edge;

static CUgraph graph_with_edges(unsigned node_count, const edge *edges, size_t count) {
    CUgraph graph;
    CUgraphNode nodes[8];
    assert_cu(cuGraphCreate(&graph, 0));
    for (unsigned i = 0; i < node_count; i++) {
        CUDA_KERNEL_NODE_PARAMS params;
        CUgraph single = chain(&path, i, 1, LONG);
        enter_driver();
        assert_cu(cuGraphGetNodes(single, &nodes[i], &(size_t){1}));
        assert_cu(cuGraphKernelNodeGetParams(nodes[i], &params));
        assert_cu(cuGraphAddKernelNode(&nodes[i], graph, nullptr, 0, &params));
        leave_driver();
    }
    for (const edge *at = edges; at < edges + count; at++) {
        const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                       .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        assert_cu(cuGraphAddDependencies(graph, &nodes[at->from], &nodes[at->to],
                                         at->programmatic ? &early : nullptr, 1));
    }
    return graph;
}

static size_t turn_of(unsigned number) {
    size_t turn = path.count;
    while (turn && path.prints[turn - 1].number != number)
        turn--;
    return turn;
}

static void check_cuts(unsigned nodes, const edge *edges, size_t count, uint64_t pieces) {
    path.count = 0;
    assert_int_equal(pieces_of(graph_with_edges(nodes, edges, count)), pieces);
    assert_int_equal(path.count, 2 * nodes);
    for (const edge *at = edges; at < edges + count; at++)
        assert_in_range(turn_of(at->from), nodes + 1, turn_of(at->to) - 1);
}

#define CHECK_CUTS(nodes, pieces, ...)                                                             \
    check_cuts(nodes, (edge[]){__VA_ARGS__}, COUNT_OF(((edge[]){__VA_ARGS__})), pieces)
#define TO(first, second) {.from = (first), .to = (second)}

static void no_cut_parts_branches_or_a_programmatic_edge(void **state) {
    (void)state;
    open_lanes();
    CHECK_CUTS(5, 3, TO(0, 1), TO(0, 2), TO(1, 3), TO(2, 3), TO(3, 4));
    CHECK_CUTS(4, 2, TO(0, 2), TO(1, 2), TO(2, 3));
    CHECK_CUTS(4, 2, TO(0, 1), TO(0, 2), TO(2, 3));
    CHECK_CUTS(4, 1, TO(0, 1), TO(2, 3));
    CHECK_CUTS(3, 2, TO(0, 1), TO(1, 2), TO(0, 2));
    CHECK_CUTS(3, 3, TO(2, 1), TO(1, 0));
    CHECK_CUTS(4, 3, TO(0, 1), {1, 2, true}, TO(2, 3));
    assert_ok(smlane_close(gpu));
}

static void child_graphs_and_empty_graphs_run(void **state) {
    (void)state;
    CUgraph empty;
    open_lanes();
    assert_true(pieces_of(wrap_as_child(chain(&path, 0, 3, LONG))) >= 1);
    assert_cu(cuGraphCreate(&empty, 0));
    smlane_graph *graph = bind_to(guest, empty);
    run_graph(guest, graph);
    run_graph(guest, graph);
    assert_in_order(&path, 6, 3);
    assert_ok(smlane_close(gpu));
}

static void an_update_reaches_every_piece_at_every_width(void **state) {
    (void)state;
    static trail old;
    workload busy = {0};
    open_lanes();
    smlane_graph *graph = bind_to(guest, chain(&old, 0, 4, LONG));
    assert_ok(smlane_graph_update(graph, chain(&path, 0, 4, LONG)));
    run_graph(guest, graph);
    assert_ok(smlane_graph_update(graph, chain(&path, 4, 4, LONG)));
    assert_refused(smlane_graph_update(graph, chain(&old, 0, 5, LONG)), "its shape");
    run_wide(graph);
    assert_ok(smlane_graph_update(graph, chain(&path, 8, 4, LONG)));
    occupy(owner, &busy);
    run_graph(guest, graph);
    release(owner, &busy);
    assert_int_equal(last_print(&path)->sms, HOME);
    assert_in_order(&path, 12, 12);
    assert_ok(smlane_close(gpu));
    assert_int_equal(old.count, 0);
}

static void kept_and_uncopyable_work_stays_at_home(void **state) {
    (void)state;
    CUdeviceptr memory;
    open_lanes();
    CUstream stream = capturing(foreign_stream());
    enter_driver();
    assert_cu(cuMemAllocAsync(&memory, 64, stream));
    leave_driver();
    tread(stream, &path, 0, LONG);
    smlane_graph *allocating = bind_to(guest, end_capture(stream));
    smlane_graph *kept = bind_to(guest, chain(&path, 1, 2, LONG));
    smlane_job *job = job_of(guest, chain(&path, 3, 2, 0), SMLANE_JOB_OPTIONS(.keeps_width = true));
    assert_ok(smlane_graph_keep_width(kept));
    for (int i = 0; i < 3; i++) {
        run_graph(guest, allocating);
        run_graph(guest, kept);
        assert_ok(smlane_job_call(job, nullptr, nullptr, PATIENCE, nullptr));
    }
    assert_in_order(&path, 15, 5);
    for (size_t i = 0; i < path.count; i++)
        assert_int_equal(path.prints[i].sms, HOME);
    assert_ok(smlane_close(gpu));
}

static void jobs_carry_their_messages_and_are_not_armed(void **state) {
    (void)state;
    workload asked = {0}, bulk = {0};
    open_lanes();
    smlane_job *request = make_job(owner, PLAIN, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &asked);
    smlane_job *job = make_job(guest, PLAIN, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &bulk);
    smlane_ticket tickets[6];
    const uint64_t start = now();
    for (size_t i = 0; i < COUNT_OF(tickets); i++)
        tickets[i] = fire(job, i);
    for (size_t i = 0; i < COUNT_OF(tickets); i++)
        assert_reply(job, tickets[i], i);
    assert_wide(bulk.sms, start);
    assert_call(request, 7);
    assert_int_equal(lending_of(owner).requests, 1);
    CUgraph source = chain(&path, 0, 1, 0);
    assert_contains(smlane_job_why_unarmed(job_of(owner, source, SMLANE_JOB_OPTIONS())), "lends");
    assert_contains(smlane_job_why_unarmed(job_of(guest, source, SMLANE_JOB_OPTIONS())), "borrows");
    assert_ok(smlane_close(gpu));
}

static const char *keep_reclaiming(void *argument, unsigned index) {
    (void)argument, (void)index;
    for (unsigned i = 0; !stopping; i++) {
        CUstream stream;
        if (smlane_step_begin(owner, 0, &stream))
            return smlane_last_error();
        nap(i % 7 * 200 * US);
        if (smlane_step_end(owner))
            return smlane_last_error();
        nap(i % 5 * 300 * US);
    }
    return nullptr;
}

static void all_kinds_of_work_keep_their_order_while_the_width_changes(void **state) {
    (void)state;
    enum { ROUNDS = 40, KERNELS = 11 };
    open_lanes();
    smlane_graph *graph = bind_to(guest, chain(&path, 1, 4, LONG));
    smlane_graph *kept = bind_to(guest, chain(&path, 6, 1, LONG));
    smlane_job *job = job_of(guest, chain(&path, 7, 3, LONG), SMLANE_JOB_OPTIONS());
    assert_ok(smlane_graph_keep_width(kept));
    CUstream second = next_stream(guest);
    struct crew *crew = start_crew(1, keep_reclaiming, nullptr);
    size_t rounds = 0;
    for (; rounds < ROUNDS || !lending_of(guest).wide_pieces; rounds++) {
        step(guest, &path, 0, LONG);
        assert_ok(smlane_graph_launch(graph, nullptr));
        tread(smlane_stream(guest), &path, 5, LONG);
        assert_ok(smlane_graph_launch(kept, nullptr));
        assert_ok(smlane_job_fire(job, nullptr, nullptr));
        tread(second, &path, 10, LONG);
    }
    stopping = true;
    join_crew(crew);
    assert_ok(smlane_close(gpu));
    assert_in_order(&path, rounds * KERNELS, KERNELS);
}

static void a_stuck_piece_holds_up_neither_its_thread_nor_more_of_the_lender(void **state) {
    (void)state;
    workload stuck = {0};
    open_lanes();
    smlane_graph *graph = bind_to(guest, chain(&path, 0, 6, LONG));
    run_graph(guest, graph);
    occupy(guest, &stuck);
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_int_equal(path.count, 6);
    assert_int_equal(lending_of(guest).wide_pieces, 2);
    release(guest, &stuck);
    assert_in_order(&path, 18, 6);
    run_wide(graph);
    assert_ok(smlane_close(gpu));
}

static void a_graph_may_be_destroyed_while_its_pieces_run(void **state) {
    (void)state;
    open_lanes();
    CUgraph source = chain(&path, 0, 3, LONG);
    const size_t graphs = fake_live(FAKE_GRAPH), executables = fake_live(FAKE_EXECUTABLE);
    smlane_graph *graph = bind_to(guest, source);
    run_graph(guest, graph);
    assert_ok(smlane_graph_launch(graph, nullptr));
    smlane_graph_destroy(graph);
    stepped_on(guest, 0);
    assert_in_order(&path, 6, 3);
    assert_true(fake_live(FAKE_GRAPH) == graphs && fake_live(FAKE_EXECUTABLE) == executables);
    assert_ok(smlane_close(gpu));
}

static void a_fault_in_a_piece_is_reported(void **state) {
    (void)state;
    workload faulty = {.traps = true};
    open_lanes();
    smlane_graph *graph = bind_to(guest, chain(&path, 0, 4, LONG));
    run_graph(guest, graph);
    occupy(guest, &faulty);
    release_soon(&faulty);
    assert_fails(smlane_graph_launch(graph, nullptr), SMLANE_FAULT, nullptr);
    assert_fails(smlane_close(gpu), SMLANE_FAULT, nullptr);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_graph_is_cut_and_each_node_runs_once),
        cmocka_unit_test(no_cut_parts_branches_or_a_programmatic_edge),
        cmocka_unit_test(child_graphs_and_empty_graphs_run),
        cmocka_unit_test(an_update_reaches_every_piece_at_every_width),
        cmocka_unit_test(kept_and_uncopyable_work_stays_at_home),
        cmocka_unit_test(jobs_carry_their_messages_and_are_not_armed),
        cmocka_unit_test(all_kinds_of_work_keep_their_order_while_the_width_changes),
        cmocka_unit_test(a_stuck_piece_holds_up_neither_its_thread_nor_more_of_the_lender),
        cmocka_unit_test(a_graph_may_be_destroyed_while_its_pieces_run),
        cmocka_unit_test(a_fault_in_a_piece_is_reported),
    };
    return RUN_TESTS(tests, arguments);
}
