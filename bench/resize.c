/* Changing the size of two lanes, each of which has a bound graph that is running. */
#include "kernels.h"
#include "scenarios.h"
#include "turns.h"

enum { LANES = 2, SIZES = 3, SAMPLES = 10000, WORK_NS = 80 * SML_US };
static const char *const layouts[SIZES] = {"a=8,b=rest", "a=16,b=rest", "a=24,b=rest"};

typedef struct answer {
    uint32_t reply, lasted_ns;
} answer;

typedef struct stage {
    smlane_gpu *gpu;
    smlane_graph *graphs[LANES];
    answer *answers; /* mapped; a lane's index is its request */
    size_t changes;
} stage;

static void bind_work(stage *on, uint32_t index) {
    answer *to = &on->answers[index];
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
    launch_timed_reply(cudaStreamPerThread, index, WORK_NS, &to->reply, &to->lasted_ns);
    MUST(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    must_smlane(smlane_graph_bind(smlane_lane_at(on->gpu, index), graph, &on->graphs[index]));
    MUST(cudaGraphDestroy(graph));
}

static uint64_t time_change(stage *on) {
    const char *layout = layouts[++on->changes % SIZES];
    for (size_t i = 0; i < LANES; i++) {
        on->answers[i].reply = 0;
        must_smlane(smlane_graph_launch(on->graphs[i], nullptr));
    }
    const uint64_t start = sml_now();
    must_smlane(smlane_resize(on->gpu, layout));
    const uint64_t taken = sml_now() - start;
    for (uint32_t i = 0; i < LANES; i++) {
        must_smlane(smlane_wait(smlane_lane_at(on->gpu, i), BENCH_TIMEOUT_NS));
        if (on->answers[i].reply != reply_to(i))
            bench_die("lane %u replied %u after the change to %s", i, on->answers[i].reply, layout);
    }
    return taken;
}

void resize_run(bench *run, const scenario *self) {
    stage on = {0};
    turns rounds = {0};
    row *line = turns_add(&rounds, run, self->name, "lanes", nullptr, SAMPLES);
    if (!line)
        return;
    MUST(cudaHostAlloc((void **)&on.answers, LANES * sizeof *on.answers, cudaHostAllocMapped));
    must_smlane(smlane_open(run->device, layouts[0], &on.gpu));
    for (uint32_t i = 0; i < LANES; i++)
        bind_work(&on, i);
    for (int i = 0; i < 2 * SIZES; i++) /* a size's first use makes its contexts */
        time_change(&on);
    for (turn now; turns_next(&rounds, &now);)
        for (size_t i = 0; i < now.samples; i++)
            row_add_sample(line, time_change(&on));
    must_smlane(smlane_close(on.gpu));
    MUST(cudaFreeHost(on.answers));
}
