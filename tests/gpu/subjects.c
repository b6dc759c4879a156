#include "subjects.h"

#include <stdio.h>

#include "jobs.h"

static void give_work(const subject *self, cudaStream_t stream) {
    launch_hold(stream, holds_released);
    launch_delay(stream, self->length_ns);
    launch_transform(stream, self->in, self->out, 1, nullptr);
    assert_cuda(cudaGetLastError());
}

static smlane_job *record_job(const subject *self, smlane_job_form form) {
    cudaStream_t stream;
    smlane_job *job = begin_job(lane("a"), form, &stream);
    give_work(self, stream);
    assert_ok(smlane_job_end(job));
    if (form == SMLANE_JOB_ARMED)
        assert_armed(job);
    return job;
}

static cudaStream_t stream_for(int kind) {
    if (kind == FOREIGN_STREAM)
        return outside_stream();
    return kind == LEGACY_STREAM ? cudaStreamLegacy : next_stream(lane("a"));
}

subject open_subject(int kind, const char *keys, uint64_t length_ns) {
    char layout[128];
    uint32_t *words = host_words(2);
    sprintf(layout, "a=2%s,b=rest", keys);
    open_layout(layout);
    subject made = {
        SMLANE_WORK(.lane = lane("a")), stream_for(kind), length_ns, &words[0], &words[1], 0};
    if (kind == LANE_STREAM || kind == FOREIGN_STREAM || kind == LEGACY_STREAM)
        made.work.stream = made.stream;
    if (kind == EVENT)
        assert_cuda(cudaEventCreateWithFlags(&made.work.event, cudaEventDisableTiming));
    if (kind == ARMED_JOB || kind == LAUNCHED_JOB)
        made.work = SMLANE_WORK(.job = record_job(&made, kind == ARMED_JOB ? SMLANE_JOB_ARMED
                                                                           : SMLANE_JOB_LAUNCHED));
    return made;
}

static void raise_input(void *word) {
    ++*(uint32_t *)word;
}

smlane_work start_work(subject *self, start_kind how, smlane_wait_mode mode) {
    smlane_work work = self->work;
    work.mode = mode;
    work.since_ns = smlane_now();
    self->starts++;
    *holds_released = how != HELD;
    if (how == AFTER_A_CALLBACK) {
        launch_delay(self->stream, 300 * SML_US); /* so that the wait begins first */
        assert_cuda(cudaLaunchHostFunc(self->stream, raise_input, self->in));
    } else {
        raise_input(self->in);
    }
    if (work.job)
        assert_ok(smlane_job_fire(work.job, nullptr, nullptr));
    else
        give_work(self, self->stream);
    if (work.event)
        assert_cuda(cudaEventRecord(work.event, self->stream));
    return work;
}

bool has_result(const subject *self) {
    return *self->out == transformed(self->starts);
}

void finish_work(const subject *self, const smlane_work *work, uint64_t timeout_ns) {
    const char *mode = work->mode ? smlane_wait_mode_name(work->mode) : "the lane's mode";
    if (smlane_wait_for(work, timeout_ns) != SMLANE_OK)
        fail_msg("%s, start %u: %s", mode, self->starts, smlane_last_error());
    if (!has_result(self))
        fail_msg("%s, start %u: the wait ended with the output at %u, not %u", mode, self->starts,
                 *self->out, transformed(self->starts));
}
