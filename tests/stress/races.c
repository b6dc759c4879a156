/* Two races in the driver, each provoked as hard as the library's calls allow. */
#include <pthread.h>

#include "stress.h"

enum { THREADS = 4, KERNELS = 3, MOST_SECONDS = 60 };
constexpr uint64_t PROVOKING_NS = SML_SECOND;

/* A thread that binds a graph of lane a to its target, and launches it. */
typedef struct binder {
    pthread_t thread;
    cudaGraph_t source;
    smlane_lane *target;
} binder;

static atomic_bool stopping;
static atomic_uint binds;
static binder binders[THREADS];

static cudaGraph_t capture_in(smlane_lane *home) {
    cudaStream_t stream;
    cudaGraph_t graph = nullptr;
    expect_ok(smlane_capture_stream(home, &stream));
    expect_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    for (int i = 0; i < KERNELS; i++)
        launch_delay(stream, 0);
    expect_cuda(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void *keep_binding(void *argument) {
    const binder *self = argument;
    smlane_lane *target = self->target;
    smlane_graph *graph;
    while (!stopping && expect_ok(smlane_graph_bind(target, self->source, &graph))) {
        expect_ok(smlane_graph_launch(graph, nullptr));
        smlane_graph_destroy(graph);
        binds++;
        expect_ok(smlane_wait(target, PATIENCE));
    }
    return nullptr;
}

static void start_binding(const char *first_target, const char *second_target) {
    stopping = false;
    binds = 0;
    for (size_t i = 0; i < THREADS; i++) {
        binders[i].target = lane(i % 2 ? second_target : first_target);
        assert_int_equal(pthread_create(&binders[i].thread, nullptr, keep_binding, &binders[i]), 0);
    }
}

static void stop_binding(void) {
    stopping = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(binders[i].thread, nullptr);
    printf("driver %u: %u binds\n", card.driver, binds);
    expect(binds > 0, "nothing was bound");
}

static void order_holds_beside_graphs_in_the_same_stream(void) {
    uint32_t *words = host_words(2);
    cudaStream_t earlier = smlane_stream(lane("b"));
    unsigned rounds = 0;
    unsigned early = 0;
    start_binding("a", "a");
    for (const uint64_t end = sml_now() + PROVOKING_NS; sml_now() < end;) {
        words[0] = ++rounds;
        launch_delay(earlier, 200 * SML_US);
        launch_transform(earlier, words, words + 1, 1, nullptr);
        expect_ok(rounds % 2 ? smlane_lane_after_lane(lane("a"), lane("b"))
                             : smlane_stream_after_lane(smlane_stream(lane("a")), lane("b")));
        expect_ok(smlane_wait(lane("a"), PATIENCE));
        early += words[1] != transformed(rounds);
        expect_ok(smlane_wait(lane("b"), PATIENCE));
    }
    stop_binding();
    printf("%u of %u waits ended early\n", early, rounds);
    expect(!early, "a lane did not follow the other");
}

/* The failure is a crash on driver 595, and a rare one: stress_threads is the better witness. */
static void nodes_leave_a_lane_while_others_are_destroyed_there(void) {
    start_binding("a", "b");
    sml_sleep(2 * PROVOKING_NS);
    stop_binding();
}

static void provoke(void) {
    open_layout("a=8,b=rest");
    for (size_t i = 0; i < THREADS; i++)
        binders[i].source = capture_in(lane("a"));
    order_holds_beside_graphs_in_the_same_stream();
    nodes_leave_a_lane_while_others_are_destroyed_there();
    close_layout(nullptr);
}

int main(void) {
    return run_stress(provoke, MOST_SECONDS);
}
