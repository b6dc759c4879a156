#include "detached.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 32768, FIRST_SPARE = STDERR_FILENO + 1 };

typedef struct request {
    char *const *argv, *const *environment;
    int input, output, error;
} request;

static void close_spare_descriptors(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, FIRST_SPARE, ~0U, 0) == 0)
        return;
#endif
    for (int descriptor = getdtablesize(); descriptor-- > FIRST_SPARE;) /* before Linux 5.9 */
        close(descriptor);
}

static void take_streams(int input, int output) {
    /* Where the caller's standard streams are closed, these two may have their numbers. */
    input = fcntl(input, F_DUPFD, FIRST_SPARE);
    output = fcntl(output, F_DUPFD, FIRST_SPARE);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close_spare_descriptors();
}

static int become(void *argument) {
    request *asked = argument;
    sigset_t none;
    setsid();
    take_streams(asked->input, asked->output);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    /* Not execve(), whose hook would put the lane's variables back. */
    if (chdir("/") == 0)
        syscall(SYS_execve, asked->argv[0], asked->argv, asked->environment);
    asked->error = errno;
    return 1;
}

pid_t detached_start(char *const argv[], char *const environment[], int input, int output) {
    alignas(16) char stack[STACK_BYTES];
    request asked = {argv, environment, input, output, 0};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child =
        clone(become, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &asked);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (child < 0 || !asked.error)
        return child;
    waitpid(child, nullptr, 0);
    errno = asked.error;
    return -1;
}
