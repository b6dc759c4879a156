/* New contexts, new processes, and the end. */
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "graphs.h"

enum { BUSY_EXIT_STATUS = 7, EXIT_LIMIT_S = 10 };

static void expect_new_context_in_lane(void) {
    start_runtime();
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        CUDA(mark_in(streams[kind], marks));
        CUDA(cudaStreamSynchronize(streams[kind]));
        expect_whole_lane(marks, stream_names[kind]);
    }
    expect_graph_in_lane(instantiate(built_graph(&marks), 0), marks, "a built graph");
}

static void after_a_reset(void) {
    CUDA(hold_in(streams[BLOCKING], held, SLOW));
    CUDA(cudaDeviceReset());
    expect_new_context_in_lane();
}

static void in_a_context_of_the_programs_own(void) {
    CUcontext own = nullptr;
    hold_flags *outer = held;
    THROUGH_RUNTIME(cuCtxCreate, 12050, &own, nullptr, 0, 0);
    expect_new_context_in_lane();
    THROUGH_RUNTIME(cuCtxDestroy, 4000, own);
    held = outer;
    held->released = 1; /* the memory of the first context is still there */
    expect_new_context_in_lane();
}

void check_contexts(void) {
    RUN(after_a_reset);
    RUN(in_a_context_of_the_programs_own);
}

/* As a program does that gives its children an environment of its own making. */
static void forget_the_lane(void) {
    for (char **entry = environ; *entry;) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        const bool goes = strstr(name, "SMLANE") || strcmp(name, "LD_PRELOAD") == 0 ||
                          strcmp(name, "CUDA_INJECTION64_PATH") == 0;
        entry = goes && unsetenv(name) == 0 ? environ : entry + 1;
    }
}

static void expect_child_to_pass(pid_t child, const char *how) {
    int status = -1;
    waitpid(child, &status, 0);
    expect(status == 0, "the child by %s ended with wait status %#x", how, status);
}

/* The parent starts CUDA after the first fork, since a forked child could not use it otherwise. */
void check_children(void) {
    char self[PATH_MAX] = "", sms[16], command[PATH_MAX + 64];
    expect(readlink("/proc/self/exe", self, sizeof self - 1) > 0, "the program has no path");
    snprintf(sms, sizeof sms, "%u", lane_sms);
    snprintf(command, sizeof command, "'%s' %s one_kernel", self, sms);
    char *const arguments[] = {self, sms, "one_kernel", nullptr};

    const pid_t forked = fork();
    if (forked == 0) {
        check_one_kernel();
        exit(verdict());
    }
    check_one_kernel();
    forget_the_lane();
    const pid_t executed = fork();
    if (executed == 0)
        _exit(execv(self, arguments));
    pid_t spawned = -1;
    expect(posix_spawn(&spawned, self, nullptr, nullptr, arguments, environ) == 0,
           "no child spawned");
    // NOLINTNEXTLINE(cert-env33-c,*-command-processor)
    expect(system(command) == 0, "the child by system() failed");
    expect_child_to_pass(forked, "fork()");
    expect_child_to_pass(executed, "execv()");
    expect_child_to_pass(spawned, "posix_spawn()");

    CUDA(mark_in(nullptr, marks));
    CUDA(cudaDeviceSynchronize());
    expect_whole_lane(marks, "the parent's last kernel");
}

/* The alarm rings long before the kernels would end. */
void exit_while_busy(void) {
    start_runtime();
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++)
        CUDA(hold_in(streams[kind], held, 2 * SML_SECOND * EXIT_LIMIT_S));
    alarm(EXIT_LIMIT_S);
    exit(verdict() ? 1 : BUSY_EXIT_STATUS);
}
