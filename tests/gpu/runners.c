#include "runners.h"

enum { MARKING_KERNELS = 32 };

const char *const form_names[] = {"step", "job", "graph"};

static void record_job(runner *self) {
    const smlane_job_options options =
        SMLANE_JOB_OPTIONS(.form = smlane_lane_grant(self->lane)->borrows ? SMLANE_JOB_ARMED
                                                                          : SMLANE_JOB_LAUNCHED,
                           .keeps_width = self->keeps_width);
    cudaStream_t stream;
    assert_ok(smlane_job_create(self->lane, &options, &self->job));
    assert_ok(smlane_job_begin(self->job, &stream));
    self->give(stream, self->work);
    assert_ok(smlane_job_end(self->job));
}

static void record_graph(runner *self) {
    cudaGraph_t source = capture_recipe(outside_stream(), (recipe){.give = self->give}, self->work);
    self->graph = bind_graph(self->lane, source);
    assert_cuda(cudaGraphDestroy(source));
    if (self->keeps_width)
        assert_ok(smlane_graph_keep_width(self->graph));
}

runner prepare_runner(runner wanted) {
    if (wanted.form == AS_JOB)
        record_job(&wanted);
    if (wanted.form == AS_GRAPH)
        record_graph(&wanted);
    return wanted;
}

void submit(const runner *self) {
    cudaStream_t stream;
    if (self->job) {
        assert_ok(smlane_job_fire(self->job, nullptr, nullptr));
    } else if (self->graph) {
        assert_ok(smlane_graph_launch(self->graph, nullptr));
    } else {
        assert_ok(
            smlane_step_begin(self->lane, self->keeps_width ? SMLANE_KEEP_WIDTH : 0, &stream));
        self->give(stream, self->work);
        assert_ok(smlane_step_end(self->lane));
    }
    assert_cuda(cudaGetLastError());
}

static void give_marks(cudaStream_t stream, task work) {
    for (int i = 0; i < MARKING_KERNELS; i++)
        launch_mark_sms(stream, work.seen);
}

runner make_marker(smlane_lane *in, int form, bool keeps_width) {
    const runner made = prepare_runner(
        (runner){in, form, give_marks, {.seen = host_words(SM_IDS)}, .keeps_width = keeps_width});
    reach_of(&made);
    return made;
}

sm_set reach_of(const runner *marker) {
    submit(marker);
    assert_ok(smlane_wait(marker->lane, TIMEOUT));
    return take_marks(marker->work.seen);
}

smlane_lending lending_of(smlane_lane *in) {
    smlane_lending lending = SMLANE_LENDING();
    assert_ok(smlane_lane_lending(in, &lending));
    return lending;
}
