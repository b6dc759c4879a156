/* Conditional nodes that are built in a lane run there, in graphs and in jobs. */
#include "condition_kernels.h"
#include "graphs.h"
#include "jobs.h"

enum { BODIES = 3, CHOICES = 4 };

/* In mapped host memory. */
static struct {
    uint32_t choice, runs[BODIES], scratch, seen[SM_IDS];
} *words;

static void give_body(cudaStream_t stream, size_t index) {
    launch_transform(stream, &words->scratch, &words->scratch, 1, &words->runs[index]);
    launch_mark_sms(stream, words->seen);
}

static uint64_t condition_from_choice(cudaStream_t capturing, uint32_t mask) {
    const uint64_t condition = make_condition(lane("a"), capturing, 0);
    assert_cuda(launch_set_condition(capturing, condition, &words->choice, mask));
    return condition;
}

static void add_branches(cudaStream_t capturing, uint64_t condition, int type, unsigned count) {
    cudaGraph_t bodies[BODIES];
    cudaStream_t stream = capture_stream(lane("a"));
    assert_ok(smlane_condition_add(lane("a"), capturing, condition, type, bodies, count));
    for (unsigned i = 0; i < count; i++) {
        give_body(begin_body(stream, bodies[i]), i);
        end_capture(stream);
    }
}

static void add_loop(cudaStream_t capturing, void (*add_inside)(cudaStream_t)) {
    const uint64_t condition = condition_from_choice(capturing, UINT32_MAX);
    cudaGraph_t body;
    assert_ok(
        smlane_condition_add(lane("a"), capturing, condition, cudaGraphCondTypeWhile, &body, 1));
    cudaStream_t stream = begin_body(capture_stream(lane("a")), body);
    add_inside(stream);
    assert_cuda(launch_count_down(stream, condition, &words->choice));
    end_capture(stream);
}

static void add_if_by_default(cudaStream_t capturing) {
    add_branches(capturing, make_condition(lane("a"), capturing, 1), cudaGraphCondTypeIf, 1);
}

static void add_if_odd_else(cudaStream_t capturing) {
    add_branches(capturing, condition_from_choice(capturing, 1), cudaGraphCondTypeIf, 2);
}

static void add_switch(cudaStream_t capturing) {
    add_branches(capturing, condition_from_choice(capturing, UINT32_MAX), cudaGraphCondTypeSwitch,
                 BODIES);
}

static void add_first_body(cudaStream_t capturing) {
    give_body(capturing, 0);
}

static void add_while(cudaStream_t capturing) {
    add_loop(capturing, add_first_body);
}

static void add_if_in_while(cudaStream_t capturing) {
    add_loop(capturing, add_if_odd_else);
}

enum { IF_BY_DEFAULT, IF_ELSE, SWITCH, WHILE, IF_IN_WHILE };

static const struct {
    void (*add)(cudaStream_t capturing);
    uint32_t runs[CHOICES][BODIES];
} programs[] = {[IF_BY_DEFAULT] = {add_if_by_default, {{1}, {1}, {1}, {1}}},
                [IF_ELSE] = {add_if_odd_else, {{0, 1}, {1, 0}, {0, 1}, {1, 0}}},
                [SWITCH] = {add_switch, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}},
                [WHILE] = {add_while, {{0}, {1}, {2}, {3}}},
                [IF_IN_WHILE] = {add_if_in_while, {{0, 0}, {1, 0}, {1, 1}, {2, 1}}}};

#define PROGRAM_CASES(function)                                                                    \
    GPU_CASE(function, IF_BY_DEFAULT), GPU_CASE(function, IF_ELSE), GPU_CASE(function, SWITCH),    \
        GPU_CASE(function, WHILE), GPU_CASE(function, IF_IN_WHILE)

static void open_for_program(void) {
    words = (void *)host_words(sizeof *words / sizeof(uint32_t));
    open_layout("a=8,b=rest");
}

static void give_program(cudaStream_t capturing, int which) {
    programs[which].add(capturing);
    launch_mark_sms(capturing, words->seen);
}

static void assert_ran_inside(int which, uint32_t choice) {
    const uint32_t *expected = programs[which].runs[choice];
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    for (size_t i = 0; i < BODIES; i++)
        if (words->runs[i] != expected[i])
            fail_msg("choice %u ran body %zu %u times, not %u", choice, i, words->runs[i],
                     expected[i]);
    memset(words->runs, 0, sizeof words->runs);
    assert_marks_are_lane(words->seen, lane("a"));
}

static void assert_runs_as_a_graph(cudaStream_t stream, int which) {
    give_program(begin_capture(stream), which);
    cudaGraph_t source = end_capture(stream);
    smlane_graph *graph = bind_graph(lane("a"), source);
    for (uint32_t choice = 0; choice < CHOICES; choice++) {
        words->choice = choice;
        assert_ok(smlane_graph_launch(graph, nullptr));
        assert_ran_inside(which, choice);
    }
    smlane_graph_destroy(graph);
    assert_cuda(cudaGraphDestroy(source));
}

static void a_graph_of_the_lanes_runs_inside(void **state) {
    open_for_program();
    assert_runs_as_a_graph(capture_stream(lane("a")), case_of(state));
}

static void a_graph_captured_outside_runs_inside(void **state) {
    open_for_program();
    assert_runs_as_a_graph(outside_stream(), case_of(state));
}

static void a_job_runs_inside(void **state) {
    cudaStream_t stream;
    open_for_program();
    smlane_job *job = begin_job(lane("a"), SMLANE_JOB_ARMED, &stream);
    give_program(stream, case_of(state));
    assert_ok(smlane_job_end(job));
    const char *why = smlane_job_why_unarmed(job);
    assert_true(why && strstr(why, "conditional"));
    for (uint32_t choice = 0; choice < CHOICES; choice++) {
        words->choice = choice;
        assert_ok(smlane_job_call(job, nullptr, nullptr, TIMEOUT, nullptr));
        assert_ran_inside(case_of(state), choice);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {PROGRAM_CASES(a_graph_of_the_lanes_runs_inside),
                                       PROGRAM_CASES(a_job_runs_inside),
                                       PROGRAM_CASES(a_graph_captured_outside_runs_inside)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
