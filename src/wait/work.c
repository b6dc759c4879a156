/* Waiting for work, and testing it, in one call. */
#include "base/sized.h"
#include "job/job.h"
#include "wait/mark.h"

/* Asking the driver ends a short wait soonest. A longer one takes tickets, which cost nothing to
 * watch and are reached even while other threads keep the streams busy. */
constexpr uint64_t ASKING_NS = 200 * SML_US;
constexpr uint64_t CALLBACK_RETURN_NS = 40 * SML_US;

uint64_t smlane_now(void) {
    return sml_now();
}

static smlane_status read_job(smlane_work *work) {
    if (work->lane && work->lane != work->job->lane)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "the job is of lane \"%s\", not \"%s\": leave `lane` unset",
                        work->job->lane->grant->name, work->lane->grant->name);
    work->lane = work->job->lane;
    if (work->ticket)
        return sml_job_check_ticket(work->job, work->ticket);
    work->ticket = work->job->fired;
    return SMLANE_OK;
}

smlane_status sml_work_read(const smlane_work *given, smlane_work *work) {
    SML_TRY(sml_sized_read(work, sizeof *work, given, "SMLANE_WORK"));
    if ((work->stream != nullptr) + (work->event != nullptr) + (work->job != nullptr) > 1)
        return sml_fail(SMLANE_BAD_ARGUMENT, "set at most one of `stream`, `event` and `job`: "
                                             "make a mark for each");
    if ((unsigned)work->mode > SMLANE_WAIT_AUTO)
        return sml_fail(SMLANE_BAD_ARGUMENT, "`mode` is an SMLANE_WAIT_* value, not %d",
                        work->mode);
    if (work->since_ns && work->since_ns > sml_now())
        return sml_fail(SMLANE_BAD_ARGUMENT, "`since_ns` lies in the future: take it from "
                                             "smlane_now(), which is CLOCK_MONOTONIC");
    if (work->job)
        return read_job(work);
    if (!work->lane || work->ticket)
        return sml_fail(SMLANE_BAD_ARGUMENT, "set `lane`, or `job` with or without its `ticket`");
    return SMLANE_OK;
}

/* The callback that rings is itself still running, and whoever asks next should find no work. */
static smlane_status let_callbacks_return(const smlane_work *work) {
    bool idle = false;
    for (const uint64_t end = sml_now() + CALLBACK_RETURN_NS; !idle && sml_now() < end;)
        SML_TRY(sml_work_is_done(work, &idle));
    return SMLANE_OK;
}

static smlane_status await(smlane_mark *mark, const smlane_work *work, sml_wait *wait) {
    const sml_watch *watch = &mark->watch;
    const sml_rest first = sml_watch_rest(watch, wait->start);
    const uint64_t asking_ns = first.sleeps ? 0 : sml_earlier(first.ns, ASKING_NS);
    SML_TRY(sml_mark_place(mark, work, sml_earlier(asking_ns, wait->timeout_ns), wait));
    SML_TRY(sml_await(&watch, 1, wait));
    sml_watch_learn(watch, wait->last_seen_busy);
    return watch->rings && wait->last_seen_busy ? let_callbacks_return(work) : SMLANE_OK;
}

static smlane_status wait_for(const smlane_work *work, uint64_t timeout_ns) {
    smlane_mark mark;
    sml_wait wait = sml_wait_from_now(timeout_ns);
    sml_mark_start(&mark, work, wait.start);
    const smlane_status status = sml_mark_count(&mark, await(&mark, work, &wait));

    sml_mark_clear(&mark);
    return status;
}

smlane_status smlane_wait(smlane_lane *lane, uint64_t timeout_ns) {
    SML_NEED(lane);
    return wait_for(&SMLANE_WORK(.lane = lane), timeout_ns);
}

smlane_status smlane_wait_for(const smlane_work *work, uint64_t timeout_ns) {
    smlane_work read;
    SML_NEED(work);
    SML_TRY(sml_work_read(work, &read));
    return wait_for(&read, timeout_ns);
}

smlane_status smlane_test(const smlane_work *work, bool *done) {
    smlane_work read;
    bool found;
    SML_NEED(work);
    SML_NEED(done);
    SML_TRY(sml_work_read(work, &read));
    SML_TRY(sml_work_is_done(&read, &found));
    *done = found;
    return SMLANE_OK;
}
