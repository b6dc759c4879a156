/* Signals neither end a wait early nor keep it from timing out. */
#include <pthread.h>
#include <signal.h>

#include "endings.h"

constexpr uint64_t WORK_NS = 5 * SML_MS;

enum { LANE, STREAM, EVENT, TICKET, MARK, ANY_MARK, JOB_WAIT, PAGEABLE_COPY, KINDS };
static const char *const kind_names[KINDS] = {"a lane", "a stream", "an event",   "a ticket",
                                              "a mark", "any mark", "a job wait", "a copy"};

static atomic_uint caught;
static atomic_bool stopping;
static pthread_t waiter;
static uint32_t *runs, *scratch;
static smlane_job *slow_job;
static cudaEvent_t event;

static void count_signal(int number) {
    (void)number;
    caught++;
}

static void *keep_signalling(void *unused) {
    for (; !stopping; sml_sleep(200 * SML_US))
        pthread_kill(waiter, SIGUSR1);
    return unused;
}

static void give_slow_work(cudaStream_t stream) {
    launch_delay(stream, WORK_NS);
    launch_transform(stream, scratch, scratch, 1, runs);
}

static smlane_status wait_by_mark(const smlane_work *work, bool any) {
    smlane_mark *mark;
    size_t index;
    assert_ok(smlane_mark_create(work, &mark));
    const smlane_status status =
        any ? smlane_mark_wait_any(&mark, 1, TIMEOUT, &index) : smlane_mark_wait(mark, TIMEOUT);
    smlane_mark_destroy(mark);
    return status;
}

static smlane_status start_and_wait(int kind, smlane_wait_mode mode) {
    smlane_work work = SMLANE_WORK(.lane = lane("b"), .mode = mode);
    cudaStream_t stream = smlane_stream(work.lane);
    uint32_t pageable;
    if (kind == TICKET || kind == JOB_WAIT) {
        work = SMLANE_WORK(.job = slow_job, .mode = mode);
        assert_ok(smlane_job_fire(slow_job, nullptr, &work.ticket));
    } else {
        give_slow_work(stream);
    }
    switch (kind) {
    case STREAM:
        work.stream = stream;
        break;
    case EVENT:
        assert_cuda(cudaEventRecord(work.event = event, stream));
        break;
    case MARK:
    case ANY_MARK:
        return wait_by_mark(&work, kind == ANY_MARK);
    case JOB_WAIT:
        return smlane_job_wait(slow_job, work.ticket, nullptr, TIMEOUT);
    case PAGEABLE_COPY:
        return smlane_copy(work.lane, nullptr, &pageable, scratch, sizeof pageable, TIMEOUT);
    default:
        break;
    }
    return smlane_wait_for(&work, TIMEOUT);
}

static void expect_whole_waits(int kind) {
    const unsigned caught_before = caught;
    for (smlane_wait_mode mode = SMLANE_WAIT_ADAPTIVE; mode <= SMLANE_WAIT_AUTO; mode++) {
        const uint32_t runs_before = *runs;
        expect_ok(start_and_wait(kind, mode));
        expect(*runs == runs_before + 1, "a wait for %s (%s) ended early", kind_names[kind],
               smlane_wait_mode_name(mode));
    }
    printf("  waits for %s met %u signals\n", kind_names[kind], caught - caught_before);
    expect(caught != caught_before, "no signal came");
}

static void expect_whole_timeouts(void) {
    hold_stream(smlane_stream(lane("b")));
    for (smlane_wait_mode mode = SMLANE_WAIT_ADAPTIVE; mode <= SMLANE_WAIT_AUTO; mode++) {
        const uint64_t start = sml_now();
        const smlane_status status =
            smlane_wait_for(&SMLANE_WORK(.lane = lane("b"), .mode = mode), WORK_NS);
        expect(status == SMLANE_TIMEOUT && sml_now() - start >= WORK_NS,
               "a timeout (%s) gave %s, or came early", smlane_wait_mode_name(mode),
               smlane_status_name(status));
    }
    *holds_released = 1;
}

void wait_under_signals(void) {
    const struct sigaction without_restart = {.sa_handler = count_signal};
    pthread_t sender;
    cudaStream_t stream;
    runs = host_words(1);
    scratch = device_words(1);
    assert_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    slow_job = begin_job(lane("b"), SMLANE_JOB_ARMED, &stream);
    give_slow_work(stream);
    assert_ok(smlane_job_end(slow_job));

    waiter = pthread_self();
    sigaction(SIGUSR1, &without_restart, nullptr);
    assert_int_equal(pthread_create(&sender, nullptr, keep_signalling, nullptr), 0);
    for (int kind = 0; kind < KINDS; kind++)
        expect_whole_waits(kind);
    expect_whole_timeouts();
    const uint32_t runs_before = *runs;
    give_slow_work(smlane_stream(lane("b")));
    finish_jobs();
    expect(*runs == runs_before + 1, "the close ended early");
    stopping = true;
    pthread_join(sender, nullptr);
}
