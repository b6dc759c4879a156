#include "mps_control.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "detached.h"
#include "variables.h"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A daemon with CUDA_VISIBLE_DEVICES would renumber the GPUs of all its clients. */
static bool is_for_a_client(const char *variable) {
    if (starts_with(variable, MPS_PIPE_VARIABLE "=") || starts_with(variable, MPS_LOG_VARIABLE "="))
        return variable[strcspn(variable, "=") + 1] == '\0';
    return starts_with(variable, "CUDA_") || starts_with(variable, RUN_LANES_VARIABLE) ||
           starts_with(variable, "LD_PRELOAD=");
}

bool mps_control_open(mps_control *control, const char *path) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    *control = (mps_control){strdup(path), calloc(count + 1, sizeof(char *))};
    bool whole = control->path && control->environment;
    for (size_t i = 0, kept = 0; whole && i < count; i++)
        if (!is_for_a_client(environ[i]))
            whole = (control->environment[kept++] = strdup(environ[i])) != nullptr;
    if (!whole)
        mps_control_close(control);
    return whole;
}

void mps_control_close(mps_control *control) {
    for (char **variable = control->environment; variable && *variable; variable++)
        free(*variable);
    free(control->environment);
    free(control->path);
    *control = (mps_control){0};
}

/* A program that ignores SIGCHLD, or reaps all its children, leaves no status to see. */
static mps_outcome await(pid_t child, unsigned patience_ms) {
    const uint64_t give_up = sml_now() + patience_ms * SML_MS;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (sml_now() > give_up) {
            kill(-child, SIGKILL);
            waitpid(child, nullptr, 0);
            return MPS_SILENT;
        }
        sml_sleep(500 * SML_US);
    }
    return status ? MPS_REFUSED : MPS_DONE;
}

static mps_outcome fail(mps_reply *reply) {
    (void)snprintf(reply->text, sizeof reply->text, "%m");
    return MPS_REFUSED;
}

static void read_reply(int output, mps_reply *reply) {
    ssize_t length = pread(output, reply->text, sizeof reply->text - 1, 0);
    while (length > 0 && reply->text[length - 1] == '\n')
        length--;
    reply->text[length > 0 ? length : 0] = '\0';
}

/* The output is a file, which a daemon can keep open for as long as it likes. */
static mps_outcome run(const mps_control *control, char *option, int input, unsigned patience_ms,
                       mps_reply *reply) {
    const int output = memfd_create(MPS_CONTROL, MFD_CLOEXEC);
    if (output < 0)
        return fail(reply);
    char *const argv[] = {control->path, option, nullptr};
    const pid_t child = detached_start(argv, control->environment, input, output);
    const mps_outcome outcome = child < 0 ? fail(reply) : await(child, patience_ms);
    if (child >= 0)
        read_reply(output, reply);
    close(output);
    return outcome;
}

static mps_outcome tell(const mps_control *control, char *option, const char *command,
                        unsigned patience_ms, mps_reply *reply) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(reply);
    const bool written =
        !command || (write(ends[1], command, strlen(command)) > 0 && write(ends[1], "\n", 1) > 0);
    close(ends[1]);
    const mps_outcome outcome =
        written ? run(control, option, ends[0], patience_ms, reply) : fail(reply);
    close(ends[0]);
    return outcome;
}

mps_outcome mps_ask(const mps_control *control, const char *command, unsigned patience_ms,
                    mps_reply *reply) {
    return tell(control, nullptr, command, patience_ms, reply);
}

mps_outcome mps_start_daemon(const mps_control *control, unsigned patience_ms, mps_reply *reply) {
    return tell(control, "-d", nullptr, patience_ms, reply);
}

int mps_next_id(const char **at) {
    char *end;
    const long id = strtol(*at, &end, 10);
    *at = end;
    return id > 0 && id <= INT32_MAX ? (int)id : 0;
}

const char *mps_widening_variable(void) {
    static const char percentage[] = "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE";
    static const char per_context[] = "CUDA_MPS_ENABLE_PER_CTX_DEVICE_MULTIPROCESSOR_PARTITIONING";
    const char *value = getenv(percentage);
    if (value && *value)
        return percentage;
    value = getenv(per_context);
    return value && strtol(value, nullptr, 10) ? per_context : nullptr;
}
