#include "child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr uint64_t NAP_NS = 100 * SML_US;

static size_t length_of(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

static bool is_among(const char *variable, const char *const *list) {
    for (; list && *list; list++)
        if (strncmp(variable, *list, strcspn(*list, "=") + 1) == 0)
            return true;
    return false;
}

static const char **environment_with(const char *const *variables) {
    const size_t added = length_of(variables);
    const char **all =
        must_allocate(added + length_of((const char *const *)environ) + 1, sizeof *all);
    size_t count = 0;
    for (; count < added; count++)
        all[count] = variables[count];
    for (char **at = environ; *at; at++)
        if (!is_among(*at, variables))
            all[count++] = *at;
    return all;
}

static int spawn(pid_t *pid, const char *const *command, const char **environment, int input) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP))
        bench_die("out of memory");
    const int error = posix_spawnp(pid, command[0], &actions, &attributes, (char *const *)command,
                                   (char *const *)environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

child child_start(const char *name, const char *const *command, const char *const *variables) {
    const struct timeval timeout = {.tv_sec = CHILD_TIMEOUT_S};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout))
        bench_die("cannot make a socket for %s: %s", name, strerror(errno));
    child started = {.socket = ends[0]};
    snprintf(started.name, sizeof started.name, "%s", name);
    const char **environment = environment_with(variables);
    const int error = spawn(&started.pid, command, environment, ends[1]);
    free((void *)environment);
    close(ends[1]);
    if (error)
        bench_die("cannot start %s for %s: %s", command[0], name, strerror(error));
    return started;
}

static void kill_group(const child *one) {
    kill(-one->pid, SIGKILL);
}

static void die_of_silence(child *one) {
    child_end(one);
    bench_die("%s ended before its work was done", one->name);
}

void child_send(child *to, const void *message, size_t bytes) {
    if (send(to->socket, message, bytes, MSG_NOSIGNAL) != (ssize_t)bytes)
        die_of_silence(to);
}

void child_receive(child *from, void *message, size_t bytes) {
    for (size_t have = 0; have < bytes;) {
        const ssize_t got = recv(from->socket, (char *)message + have, bytes - have, 0);
        if (got > 0) {
            have += (size_t)got;
        } else if (got < 0 && errno == EAGAIN) {
            kill_group(from);
            bench_die("%s gave no answer in %d s", from->name, CHILD_TIMEOUT_S);
        } else if (got == 0 || errno != EINTR) {
            die_of_silence(from);
        }
    }
}

static void dismiss(const child *one) {
    shutdown(one->socket, SHUT_WR);
}

static bool wait_for_success(const child *one) {
    const uint64_t deadline = sml_now() + CHILD_TIMEOUT_S * SML_SECOND;
    int status = 0;
    while (waitpid(one->pid, &status, WNOHANG) == 0) {
        if (sml_now() > deadline) {
            kill_group(one);
            cli_say("%s did not end in %d s", one->name, CHILD_TIMEOUT_S);
            return false;
        }
        sml_sleep(NAP_NS);
    }
    if (WIFSIGNALED(status))
        cli_say("%s %s: %s", one->name, WTERMSIG(status) == SIGALRM ? "hung" : "was killed",
                strsignal(WTERMSIG(status)));
    else if (status)
        cli_say("%s failed with exit status %d", one->name, WEXITSTATUS(status));
    return status == 0;
}

bool child_try_end(child *one) {
    dismiss(one);
    const bool succeeded = wait_for_success(one);
    close(one->socket);
    one->pid = 0;
    return succeeded;
}

void child_end(child *one) {
    if (one->pid && !child_try_end(one))
        _exit(CLI_FAILED);
}

void children_end(child *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (all[i].pid)
            dismiss(&all[i]);
    for (size_t i = 0; i < count; i++)
        child_end(&all[i]);
}
