/* Work that starts CUDA, in a child of its own. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch.h"

enum { PATIENCE_S = 60 };

[[noreturn]] static void answer_to(int pipe_end, int (*work)(const void *, json_t **),
                                   const void *argument) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(PATIENCE_S);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    json_t *answer = nullptr;
    int status = work(argument, &answer);
    if (status == CLI_DONE && json_dumpfd(answer, pipe_end, JSON_COMPACT) != 0)
        status = cli_fail(CLI_FAILED, "cannot pass on what CUDA told");
    exit(status);
}

static int collect(pid_t child, int pipe_end, json_t **answer) {
    *answer = json_loadfd(pipe_end, JSON_DISABLE_EOF_CHECK, nullptr);
    int ending = 0;
    if (waitpid(child, &ending, 0) != child)
        return cli_fail(CLI_FAILED, "cannot wait for a process: %s", strerror(errno));
    if (WIFEXITED(ending))
        return WEXITSTATUS(ending);
    if (WTERMSIG(ending) == SIGALRM)
        return cli_fail(CLI_FAILED,
                        "CUDA did not start in %d s: an MPS daemon may be serving another user",
                        PATIENCE_S);
    return cli_fail(CLI_FAILED, "the process that looks at the GPUs ended: %s",
                    strsignal(WTERMSIG(ending)));
}

int launch_ask_child(int (*work)(const void *argument, json_t **answer), const void *argument,
                     json_t **answer) {
    int ends[2];
    if (pipe(ends) != 0)
        return cli_fail(CLI_FAILED, "cannot make a pipe: %s", strerror(errno));
    const pid_t child = fork();
    if (child == 0)
        answer_to(ends[1], work, argument);
    close(ends[1]);
    const int status = child < 0
                           ? cli_fail(CLI_FAILED, "cannot start a process: %s", strerror(errno))
                           : collect(child, ends[0], answer);
    close(ends[0]);
    return status;
}
