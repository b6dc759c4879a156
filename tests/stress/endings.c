/* Whatever befalls a process with jobs armed, it gets a clear error or ends cleanly. Each process
 * starts by using the card, which shows that the one before left it usable. */
#include "endings.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { CHILD_SECONDS = 30, KILLED = -1 };

test_job armed_jobs[ARMED_JOBS];

smlane_status call_job(smlane_job *job, uint64_t timeout_ns) {
    const uint32_t seed = random_below(UINT32_MAX);
    const message request = make_request(seed);
    message reply;
    const smlane_status status = smlane_job_call(job, &request, &reply, timeout_ns, nullptr);
    expect(status || is_reply_to(&reply, seed), "a job replied wrongly");
    return status;
}

void expect_answers(void) {
    for (size_t i = 0; i < ARMED_JOBS; i++)
        expect_ok(call_job(armed_jobs[i].job, TIMEOUT));
}

void arm_jobs(void) {
    const smlane_job_options options = SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST);
    open_layout("a=8:streams=3,b=rest");
    for (size_t i = 0; i < ARMED_JOBS; i++) {
        armed_jobs[i] =
            make_job(lane("a"), i ? RESIDENT : ONE_KERNEL_EACH, options, nullptr, nullptr);
        assert_armed(armed_jobs[i].job);
    }
    expect_answers();
}

void finish_jobs(void) {
    expect_answers();
    for (size_t i = 0; i < ARMED_JOBS; i++)
        finish_job(armed_jobs[i]);
    close_layout(nullptr);
}

void expect_outcome(const char *call, smlane_status outcome, smlane_status status,
                    const char *words) {
    const char *text = outcome ? smlane_last_error() : "";
    printf("  %.*s: %s %s\n", (int)strcspn(call, "("), call, smlane_status_name(outcome), text);
    expect(outcome == status && strstr(text, words), "%s should give %s with \"%s\"", call,
           smlane_status_name(status), words);
}

static void *keep_calling(void *job) {
    while (call_job(job, TIMEOUT) == SMLANE_OK) {
    }
    return nullptr;
}

static void call_in_the_background(void) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, keep_calling, armed_jobs[0].job), 0);
    pthread_detach(thread);
    sml_sleep(20 * SML_MS);
}

static void exit_amid_calls(void) {
    call_in_the_background();
    exit(failures != 0);
}

static void be_killed(void) {
    call_in_the_background();
    if (!failures)
        raise(SIGKILL);
}

typedef struct ending {
    const char *name;
    void (*run)(void);
    int status;
} ending;

static const ending endings[] = {
    {"fault", meet_a_fault, 0},       {"stuck", meet_a_stuck_kernel, 0},
    {"memory", run_out_of_memory, 0}, {"signals", wait_under_signals, 0},
    {"fork", fork_a_child, 0},        {"reset", reset_the_device, 0},
    {"exit", exit_amid_calls, 0},     {"kill", be_killed, KILLED},
    {"close", finish_jobs, 0}};
enum { ENDINGS = sizeof endings / sizeof *endings };
static const ending *chosen;

static void run_chosen(void) {
    arm_jobs();
    puts("  the card works");
    chosen->run();
}

static void run_each_in_a_child(void) {
    for (const ending *next = endings; next < endings + ENDINGS; next++) {
        const uint64_t start = sml_now();
        printf("== %s\n", next->name);
        const int status = run_again(next->name);
        printf("== %s ended with %d after %.1f s\n", next->name, status,
               (double)(sml_now() - start) / SML_SECOND);
        expect(status == next->status, "%s should end with %d", next->name, next->status);
    }
}

int main(int argc, char **argv) {
    if (argc == 1)
        return run_stress(run_each_in_a_child, ENDINGS * CHILD_SECONDS);
    for (chosen = endings; chosen < endings + ENDINGS; chosen++)
        if (strcmp(argv[1], chosen->name) == 0)
            return run_stress(run_chosen, CHILD_SECONDS);
    fprintf(stderr, "there is no ending \"%s\": give none for all, or one of", argv[1]);
    for (size_t i = 0; i < ENDINGS; i++)
        fprintf(stderr, " %s", endings[i].name);
    fputc('\n', stderr);
    return 2;
}
