/* Finds and runs NVIDIA's cuobjdump. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader.h"
#include "run/launch.h"

#define TOOL "cuobjdump"

/* `found` is absolute, because the tool runs in another folder. */
static bool is_found(const char *name, char found[PATH_MAX]) {
    char path[PATH_MAX];
    return launch_search_path(name, path) == 0 && realpath(path, found);
}

static bool is_below(const char *folder, const char *below, char found[PATH_MAX]) {
    char path[PATH_MAX];
    return folder && *folder &&
           snprintf(path, sizeof path, "%s%s/" TOOL, folder, below) < PATH_MAX &&
           is_found(path, found);
}

/* Where the set-up puts it in a build folder, and where pip puts it beside the Python package. */
static bool is_near_program(char found[PATH_MAX]) {
    char folder[PATH_MAX];
    return launch_find_own(".", folder) == CLI_DONE &&
           (is_below(folder, "/deps/cuobjdump/bin", found) ||
            is_below(folder, "/" LAUNCH_NVIDIA_WHEELS "/bin", found));
}

static int find_tool(char found[PATH_MAX]) {
    if (is_below(getenv("CUDA_HOME"), "/bin", found) || is_found(TOOL, found) ||
        is_below(CLI_TOOLKIT_BIN, "", found) || is_near_program(found) ||
        is_below("/usr/local/cuda", "/bin", found))
        return CLI_DONE;
    return cli_fail(CLI_FAILED,
                    "this kind of file needs NVIDIA's cuobjdump, which is not on PATH or in "
                    "CUDA_HOME. It comes with the CUDA toolkit, or with `pip install "
                    "nvidia-cuda-cuobjdump`, in site-packages/nvidia/cu13/bin. A cubin, or a build "
                    "log from `nvcc -Xptxas -v`, needs no tool");
}

/* Returns an error number. */
static int spawn(char *const *arguments, int input, int output, const char *folder,
                 pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, folder);

    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    const int error = posix_spawn(process, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int cli_start_dump(int input, const char *folder, const char *option, const char *other,
                   cli_dump *dump) {
    char tool[PATH_MAX];
    CLI_TRY(find_tool(tool));
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cli_fail(CLI_FAILED, "cannot make a pipe: %s", strerror(errno));
    dump->output = fdopen(ends[0], "r");

    /* As its standard input, the file needs no name, and an odd one does no harm. */
    char *arguments[] = {tool, "/dev/stdin", (char *)option, (char *)other, nullptr};
    const int error =
        dump->output ? spawn(arguments, input, ends[1], folder, &dump->process) : errno;
    close(ends[1]);
    if (!error)
        return CLI_DONE;
    (void)(dump->output ? fclose(dump->output) : close(ends[0]));
    return cli_fail(CLI_FAILED, "cannot run %s: %s", tool, strerror(error));
}

bool cli_end_dump(cli_dump *dump) {
    (void)fclose(dump->output);
    int status;
    return waitpid(dump->process, &status, 0) == dump->process && status == 0;
}
