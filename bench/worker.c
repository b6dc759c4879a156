#include "worker.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define AWAITING_ROLE "await"
enum { MOST_WORDS = 24, USUAL_LANE_SMS = 32, SIGNAL_STATUS = 128 };

typedef struct command_line {
    const char *words[MOST_WORDS];
    size_t count;
    char self[PATH_MAX], launcher[PATH_MAX];
} command_line;

static void find_programs(command_line *line) {
    if (readlink("/proc/self/exe", line->self, sizeof line->self - 1) < 0)
        bench_die("cannot read /proc/self/exe to start a worker: %s", strerror(errno));
    snprintf(line->launcher, sizeof line->launcher, "%.*s/smlane",
             (int)(strrchr(line->self, '/') - line->self), line->self);
}

static void add_words(command_line *line, const char *const *words) {
    while (*words)
        line->words[line->count++] = *words++;
}

#define ADD(line, ...) add_words(line, (const char *const[]){__VA_ARGS__, nullptr})

static void add_launcher(command_line *line, const char *const *run_options) {
    if (!run_options)
        return;
    ADD(line, line->launcher, "run");
    add_words(line, run_options);
    ADD(line, "--");
}

child worker_start(const worker_setup *setup) {
    command_line line = {0};
    char device[16];
    char name[64];
    find_programs(&line);
    snprintf(device, sizeof device, "%d", setup->device);
    snprintf(name, sizeof name, "the %s worker of `%s`", setup->role, setup->mode);
    if (setup->awaits_helpers)
        ADD(&line, line.self, WORKER_COMMAND, AWAITING_ROLE);
    add_launcher(&line, setup->run_options);
    ADD(&line, line.self, WORKER_COMMAND, setup->role, device);
    return child_start(name, line.words, setup->variables);
}

child program_start(const char *program, const char *const *run_options) {
    command_line line = {0};
    find_programs(&line);
    add_launcher(&line, run_options);
    ADD(&line, program);
    return child_start(program, line.words, nullptr);
}

const char *const *usual_lane(const bench *run) {
    static const char *const usual[] = {"--sms", "32", nullptr};
    static const char *const half[] = {"--sms", "50%", nullptr};
    return run->card.sms > USUAL_LANE_SMS ? usual : half;
}

void expect_lane(const bench *run, const child *worker, view seen) {
    if ((unsigned)seen.sms >= run->card.sms)
        bench_die("%s is in no lane: it sees %d SMs", worker->name, seen.sms);
}

const batch *receive_batch(child *worker, row *to) {
    static batch received;
    child_receive(worker, &received, sizeof received);
    for (size_t i = 0; i < received.count; i++)
        row_add_sample(to, received.ns[i]);
    return &received;
}

/* Runs the command, adopts the daemons that it leaves, and waits for them too. */
static int await_all(char **command) {
    int result = CLI_FAILED;
    int status;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t first = fork();
    if (first == 0)
        execv(command[0], command);
    if (first <= 0)
        bench_die("cannot start %s: %s", command[0], strerror(errno));
    close(STDIN_FILENO);
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        if (ended != first)
            continue;
        result = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
        alarm(WORKER_TIMEOUT_S);
    }
    return result;
}

int worker_main(bench *run, int count, char **arguments) {
#define WORKER_ROW(name) {#name, name##_worker},
    static const struct {
        const char *name;
        int (*work)(bench *run);
    } roles[] = {WORKER_ROLES(WORKER_ROW)};
    signal(SIGTTOU, SIG_IGN); /* its group is in the background, and may still print */
    if (count > 1 && strcmp(arguments[0], AWAITING_ROLE) == 0)
        return await_all(arguments + 1);
    for (size_t i = 0; count == 2 && i < sizeof roles / sizeof *roles; i++) {
        if (strcmp(arguments[0], roles[i].name) != 0)
            continue;
        run->device = (int)strtol(arguments[1], nullptr, 10);
        alarm(WORKER_TIMEOUT_S);
        return roles[i].work(run);
    }
    return cli_fail(CLI_BAD_INPUT, WORKER_COMMAND " is for the benchmark's own use");
}

view worker_view(const bench *run) {
    MUST(cudaSetDevice(run->device));
    return (view){bench_attribute(run, cudaDevAttrMultiProcessorCount),
                  bench_attribute(run, cudaDevAttrMpsEnabled)};
}

bool worker_next_order(void *order, size_t bytes) {
    alarm(0);
    const ssize_t got = recv(STDIN_FILENO, order, bytes, MSG_WAITALL);
    alarm(WORKER_TIMEOUT_S);
    return got == (ssize_t)bytes;
}

/* If the parent has gone, the wait for the next order will show it. */
void worker_answer(const void *message, size_t bytes) {
    send(STDIN_FILENO, message, bytes, MSG_NOSIGNAL);
}
