/* Being the program's parent without coming between it and whoever started it. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/launch.h"
#include "trace/format.h"
#include "trace/record.h"

static const int taken_signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                    SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

[[noreturn]] static void become_program(const char *program, char **argv, pid_t parent,
                                        const sigset_t *mask) {
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    (void)sigprocmask(SIG_SETMASK, mask, nullptr);
    _exit(getppid() == parent ? launch_exec(program, argv) : CLI_FAILED);
}

/* A terminal sends its keys to the program too. */
static bool is_for_program(const siginfo_t *signal, pid_t child) {
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo != SIGINT && signal->si_signo != SIGQUIT;
    return signal->si_signo != SIGCHLD && signal->si_pid != child;
}

static int wait_for(pid_t child, const sigset_t *taken) {
    int ending = 0;
    for (siginfo_t signal; waitpid(child, &ending, WNOHANG) == 0;)
        if (sigwaitinfo(taken, &signal) > 0 && is_for_program(&signal, child))
            (void)kill(child, signal.si_signo);
    while (sigtimedwait(taken, nullptr, &(struct timespec){0}) > 0)
        continue; /* these were meant for the program */
    return ending;
}

int record_run(const char *program, char **argv, int *ending) {
    sigset_t taken, mask;
    sigemptyset(&taken);
    for (size_t i = 0; i < sizeof taken_signals / sizeof *taken_signals; i++)
        sigaddset(&taken, taken_signals[i]);
    launch_begin();
    (void)sigprocmask(SIG_BLOCK, &taken, &mask);
    const pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_program(program, argv, parent, &mask);
    if (child < 0)
        return cli_fail(CLI_FAILED, "cannot start a process: %s", strerror(errno));
    *ending = wait_for(child, &taken);
    (void)signal(SIGPIPE, SIG_IGN); /* the trace is saved even if nobody reads the messages */
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)sigprocmask(SIG_SETMASK, &mask, nullptr);
    return CLI_DONE;
}

static const char *volatile guarded_draft;
static char last_words[PATH_MAX + 128];

static void abandon_draft(int number) {
    (void)unlink(guarded_draft);
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void replace_handlers(sighandler_t old, sighandler_t new) {
    struct sigaction present, wanted = {.sa_handler = new};
    sigfillset(&wanted.sa_mask);
    for (size_t i = 0; i < sizeof taken_signals / sizeof *taken_signals; i++)
        if (taken_signals[i] != SIGCHLD && sigaction(taken_signals[i], nullptr, &present) == 0 &&
            present.sa_handler == old)
            (void)sigaction(taken_signals[i], &wanted, nullptr);
}

void record_guard_draft(const char *draft, const char *folder) {
    guarded_draft = draft;
    (void)snprintf(last_words, sizeof last_words, "smlane: " RECORD_KEPT "\n",
                   cli_make_printable(strdupa(folder)));
    replace_handlers(SIG_DFL, abandon_draft);
}

void record_end_guard(void) {
    replace_handlers(abandon_draft, SIG_DFL);
}

int record_end_as(int ending) {
    if (WIFEXITED(ending))
        return WEXITSTATUS(ending);
    (void)fflush(nullptr);
    (void)prctl(PR_SET_DUMPABLE, 0); /* a core of this process would replace the program's */
    (void)signal(WTERMSIG(ending), SIG_DFL);
    (void)raise(WTERMSIG(ending));
    return 128 + WTERMSIG(ending);
}
