/* A CUDA program for the stand-in driver, which does what its arguments say, in their order. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_cuda.h"

enum { OWN_STATUS = 7, BROKEN = 99 };

#define MUST(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "client: failed: %s\n", #condition);                                   \
            exit(BROKEN);                                                                          \
        }                                                                                          \
    } while (0)

static CUcontext context;

static void start(void) {
    int count, sms;
    MUST(!cuInit(0) && !cuDeviceGetCount(&count));
    MUST(!cuDevicePrimaryCtxRetain(&context, count - 1) && !cuCtxSetCurrent(context));
    MUST(!cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, count - 1));
    printf("%d SMs\n", sms);
}

static void spin(void **arguments) {
    (void)arguments;
    for (;;) {
        fake_pause();
        usleep(1000);
    }
}

static void keep_busy(void) {
    CUlibrary library;
    CUkernel kernel;
    fake_add_kernel(&(fake_kernel){.name = "spin", .run = spin});
    MUST(!cuLibraryLoadData(&library, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    MUST(!cuLibraryGetKernel(&kernel, library, "spin"));
    MUST(!cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
}

/* As many programs do, it gives up at CUDA's first error. */
static void call_on(void) {
    puts("ready");
    for (;; usleep(1000))
        MUST(cuStreamQuery(nullptr) == CUDA_ERROR_NOT_READY);
}

static void stay(void) {
    puts("ready");
    for (;;)
        pause();
}

static bool kernel_has_handler(int number) {
    char line[128];
    unsigned long long caught = 0;
    FILE *status = fopen("/proc/self/status", "r");
    MUST(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "SigCgt:", strlen("SigCgt:")) == 0)
            caught = strtoull(line + strlen("SigCgt:"), nullptr, 16);
    fclose(status);
    return caught >> (number - 1) & 1;
}

static void see_defaults(void) {
    struct sigaction old;
    MUST(!sigaction(SIGTERM, nullptr, &old) && old.sa_handler == SIG_DFL &&
         !(old.sa_flags & SA_SIGINFO));
    MUST(signal(SIGTERM, SIG_DFL) == SIG_DFL && sysv_signal(SIGTERM, SIG_DFL) == SIG_DFL);
    MUST(!kernel_has_handler(SIGCHLD) && !kernel_has_handler(SIGTSTP));
    puts(kernel_has_handler(SIGTERM) ? "guarded" : "untouched");
}

static void kill_again(int number) {
    puts("handled");
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    kill(getpid(), number);
}

static void handle(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = kill_again}, nullptr);
}

static void raise_again(int number, siginfo_t *origin, void *unused) {
    (void)unused;
    MUST(origin->si_signo == number);
    puts("handled");
    raise(number);
}

/* The kernel puts the default action back, as for Node.js and for crash reporters. */
static void handle_once(void) {
    struct sigaction once = {.sa_sigaction = raise_again, .sa_flags = SA_RESETHAND | SA_SIGINFO};
    MUST(!sigaction(SIGTERM, &once, nullptr) && !sigaction(SIGTERM, nullptr, &once));
    MUST(once.sa_sigaction == raise_again && once.sa_flags & SA_RESETHAND);
}

static void ignore(void) {
    signal(SIGHUP, SIG_IGN);
}

static void end_children(void) {
    int ending;
    if (fork() == 0)
        _exit(OWN_STATUS);
    MUST(wait(&ending) > 0 && WEXITSTATUS(ending) == OWN_STATUS);
    if (fork() == 0)
        raise(SIGTERM);
    MUST(wait(&ending) > 0 && WTERMSIG(ending) == SIGTERM);
    MUST(!cuCtxSetCurrent(context));
}

static void close_all(void) {
    closefrom(STDERR_FILENO + 1);
}

/* Leaves an orphan that no variable tells of, as setproctitle() does. */
static void hide(void) {
    for (char **variable = environ; *variable; variable++) {
        char *first = *variable;
        MUST((*variable = strdup(first)));
        memset(first, 0, strlen(first));
    }
    if (fork() != 0)
        _exit(0);
    printf("orphan %d\n", getpid());
}

static void await_go(void) {
    while (access("go", F_OK) != 0)
        usleep(10000);
}

static void have_no_children(void) {
    MUST(waitpid(-1, nullptr, WNOHANG) < 0);
}

static void enlist(void) {
    FILE *clients = fopen("mps/clients", "w");
    MUST(clients && fprintf(clients, "1\n%d\n", getpid()) > 0 && fclose(clients) == 0);
}

static void break_pipe(void) {
    int ends[2];
    MUST(!pipe(ends) && !close(ends[0]));
    MUST(write(ends[1], "", 1) == 1);
}

static void fault(void) {
    __builtin_trap();
}

static void by_exit(void) {
    exit(OWN_STATUS);
}

static void by_bare_exit(void) {
    _exit(OWN_STATUS);
}

static void by_quick_exit(void) {
    quick_exit(OWN_STATUS);
}

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {{"start", start},
             {"busy", keep_busy},
             {"call", call_on},
             {"stay", stay},
             {"defaults", see_defaults},
             {"handle", handle},
             {"once", handle_once},
             {"ignore", ignore},
             {"children", end_children},
             {"close", close_all},
             {"hide", hide},
             {"await", await_go},
             {"childless", have_no_children},
             {"enlist", enlist},
             {"pipe", break_pipe},
             {"fault", fault},
             {"abort", abort},
             {"exit", by_exit},
             {"_exit", by_bare_exit},
             {"quick_exit", by_quick_exit},
             {0}};

int main(int argc, char **argv) {
    setlinebuf(stdout);
    for (int i = 1; i < argc; i++) {
        size_t step = 0;
        while (steps[step].name && strcmp(steps[step].name, argv[i]) != 0)
            step++;
        MUST(steps[step].name);
        steps[step].take();
    }
    return 0;
}
