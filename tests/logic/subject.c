#include "subject.h"

#include <sched.h>
#include <stdio.h>

static CUevent make_event(void) {
    CUevent event;
    enter_driver();
    assert_cu(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    leave_driver();
    return event;
}

void open_subject(subject *it, enum target target, const char *keys) {
    char layout[128];
    snprintf(layout, sizeof layout, "a=2%s,b=rest", keys);
    *it = (subject){.gpu = open_layout(layout)};
    it->lane = smlane_find(it->gpu, "a");
    it->awaited = SMLANE_WORK(.lane = it->lane);
    if (target == AN_ARMED_JOB || target == A_PLAIN_JOB)
        it->awaited = SMLANE_WORK(.job = make_job(it->lane, target == A_PLAIN_JOB ? PLAIN : INLINE,
                                                  SMLANE_JOB_OPTIONS(), &it->work));
    else if (target == A_LANE)
        it->stream = next_stream(it->lane);
    else
        it->stream = target == THE_DEFAULT_STREAM ? CU_STREAM_LEGACY : foreign_stream();
    if (target == AN_EVENT)
        it->awaited.event = make_event();
    else if (target != A_LANE)
        it->awaited.stream = it->stream;
}

enum target target_in(void **state) {
    return (enum target)((uintptr_t)*state % TARGETS);
}

smlane_wait_mode mode_in(void **state) {
    return (smlane_wait_mode)((uintptr_t)*state / TARGETS);
}

void open_case(subject *it, void **state) {
    char keys[32];
    snprintf(keys, sizeof keys, ":wait=%s", smlane_wait_mode_name(mode_in(state)));
    open_subject(it, target_in(state), keys);
}

void give_held_work(subject *it) {
    it->work.held = true;
    it->given++;
    if (it->awaited.job)
        assert_ok(smlane_job_fire(it->awaited.job, nullptr, nullptr));
    else
        launch(it->stream, &it->work);
    if (it->awaited.event) {
        enter_driver();
        assert_cu(cuEventRecord(it->awaited.event, it->stream));
        leave_driver();
    }
}

void close_subject(subject *it) {
    it->work.held = false;
    assert_ok(smlane_close(it->gpu));
    await(fake_busy_streams() == 0);
    assert_int_equal(it->work.runs, it->given);
}

void use_one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}
