/* A graph that would leave its lane, or could not run there, is refused with the node to blame. */
#include "graphs.h"
#include "jobs.h"

/* Adds the node to a capture, as its second or third. */
typedef void node_adder(cudaStream_t capturing);

static uint32_t *runs;

static void add_large_cluster(cudaStream_t capturing) {
    assert_cuda(launch_grid(capturing, GRID_CLUSTER, 8, runs));
}

static void add_large_cooperative_grid(cudaStream_t capturing) {
    assert_cuda(launch_grid(capturing, GRID_COOPERATIVE, 8, runs));
}

static void fill_body(cudaStream_t stream, cudaGraph_t body) {
    assert_cuda(launch_grid(begin_body(stream, body), GRID_PLAIN, 8, runs));
    end_capture(stream);
}

/* As a program that knows nothing of lanes would. */
static void add_foreign_conditional(cudaStream_t capturing) {
    struct cudaGraphNodeParams wanted = {.type = cudaGraphNodeTypeConditional};
    enum cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    const cudaGraphNode_t *last;
    size_t count;
    cudaGraphNode_t node;
    assert_cuda(
        cudaStreamGetCaptureInfo(capturing, &status, nullptr, &graph, &last, nullptr, &count));
    assert_cuda(cudaGraphConditionalHandleCreate(&wanted.conditional.handle, graph, 1,
                                                 cudaGraphCondAssignDefault));
    wanted.conditional.type = cudaGraphCondTypeIf;
    wanted.conditional.size = 1;
    assert_cuda(cudaGraphAddNode(&node, graph, last, nullptr, count, &wanted));
    assert_cuda(cudaStreamUpdateCaptureDependencies(capturing, &node, nullptr, 1,
                                                    cudaStreamSetCaptureDependencies));
    fill_body(capture_stream(smlane_whole(gpu)), wanted.conditional.phGraph_out[0]);
}

static void add_if(smlane_lane *home, cudaStream_t capturing, cudaStream_t for_body) {
    cudaGraph_t body;
    assert_ok(smlane_condition_add(home, capturing, make_condition(home, capturing, 1),
                                   cudaGraphCondTypeIf, &body, 1));
    fill_body(for_body, body);
}

static void add_other_lanes_conditional(cudaStream_t capturing) {
    add_if(lane("b"), capturing, capture_stream(lane("b")));
}

enum { LARGE_CLUSTER, LARGE_COOPERATIVE_GRID, FOREIGN_CONDITIONAL, OTHER_LANES_CONDITIONAL };

typedef struct misfit {
    node_adder *add;
    const char *words[3];
} misfit;

static const misfit misfits[] = {
    [LARGE_CLUSTER] = {add_large_cluster, {"node 1 ", "count_blocks", "cluster=8"}},
    [LARGE_COOPERATIVE_GRID] = {add_large_cooperative_grid,
                                {"node 1 ", "count_blocks", "cooperative grid has 8 blocks"}},
    [FOREIGN_CONDITIONAL] = {add_foreign_conditional,
                             {"node 1 ", "a conditional node", "smlane_condition_add()"}},
    [OTHER_LANES_CONDITIONAL] = {add_other_lanes_conditional,
                                 {"node 2 ", "a conditional node", "smlane_condition_add()"}}};

#define MISFIT_CASES(function)                                                                     \
    GPU_CASE(function, LARGE_CLUSTER), GPU_CASE(function, LARGE_COOPERATIVE_GRID),                 \
        GPU_CASE(function, FOREIGN_CONDITIONAL), GPU_CASE(function, OTHER_LANES_CONDITIONAL)

static void open_for_misfit(int which) {
    if (which == LARGE_CLUSTER && !card.clusters[0])
        skip();
    runs = device_words(1);
    open_layout("a=2,b=rest");
}

static void give_misfit(cudaStream_t capturing, int which) {
    launch_delay(capturing, 0);
    misfits[which].add(capturing);
}

static cudaGraph_t capture_misfit(int which) {
    give_misfit(begin_capture(outside_stream()), which);
    return end_capture(outside_stream());
}

static void assert_names_the_node(smlane_status status, int which) {
    assert_refused(status, SMLANE_UNSUPPORTED, "lane \"a\"");
    for (size_t i = 0; i < 3; i++)
        assert_refused(status, SMLANE_UNSUPPORTED, misfits[which].words[i]);
}

static void binding_is_refused_and_spoils_nothing(void **state) {
    const int which = case_of(state);
    smlane_graph *graph = nullptr;
    open_for_misfit(which);
    cudaGraph_t source = capture_misfit(which);
    assert_names_the_node(smlane_graph_bind(lane("a"), source, &graph), which);
    assert_null(graph);
    smlane_lane *fitting = which == FOREIGN_CONDITIONAL ? smlane_whole(gpu) : lane("b");
    assert_ok(smlane_graph_launch(bind_graph(fitting, source), nullptr));
    assert_ok(smlane_wait(fitting, TIMEOUT));
    assert_int_equal(read_device_word(runs), 8);
}

/* A grid that is too large may be refused by CUDA already, as it is launched into the recording. */
static void a_recording_is_refused(void **state) {
    cudaStream_t stream;
    open_for_misfit(case_of(state));
    smlane_job *job = begin_job(lane("a"), SMLANE_JOB_ARMED, &stream);
    give_misfit(stream, case_of(state));
    assert_names_the_node(smlane_job_end(job), case_of(state));
    assert_refused(smlane_job_fire(job, nullptr, nullptr), SMLANE_BAD_ARGUMENT, "no work");
}

static void a_jobs_graph_is_refused(void **state) {
    smlane_job *job;
    open_for_misfit(case_of(state));
    assert_ok(smlane_job_create(lane("a"), nullptr, &job));
    assert_names_the_node(smlane_job_set_graph(job, capture_misfit(case_of(state))),
                          case_of(state));
}

static void a_body_from_elsewhere_is_refused(void **state) {
    (void)state;
    smlane_graph *graph;
    open_for_misfit(OTHER_LANES_CONDITIONAL);
    add_if(lane("a"), begin_capture(outside_stream()), capture_stream(lane("b")));
    assert_refused(smlane_graph_bind(lane("a"), end_capture(outside_stream()), &graph),
                   SMLANE_DRIVER_ERROR, "smlane_capture_stream()");
}

int main(void) {
    const struct CMUnitTest tests[] = {MISFIT_CASES(binding_is_refused_and_spoils_nothing),
                                       GPU_CASE(a_recording_is_refused, FOREIGN_CONDITIONAL),
                                       GPU_CASE(a_recording_is_refused, OTHER_LANES_CONDITIONAL),
                                       MISFIT_CASES(a_jobs_graph_is_refused),
                                       GPU_TEST(a_body_from_elsewhere_is_refused)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
