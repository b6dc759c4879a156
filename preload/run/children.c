/* A child stays in the lane, even if it is given an environment without smlane's variables. After
 * vfork() nothing may be allocated or looked up, so all is prepared when the library loads. */
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hold.h"
#include "real.h"
#include "variables.h"

#define PRELOAD "LD_PRELOAD="

enum { MOST_KEPT = 8, MOST_RESTORED = MOST_KEPT + 1 };

#define LIBC_CALLS(X)                                                                              \
    X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen)
#define LIBC_FIELD(name) typeof(name) *(name);
#define LIBC_FIND(name) libc.name = (typeof(name) *)real_libc(#name);
static struct {
    LIBC_CALLS(LIBC_FIELD)
} libc;

static const char *own_path = "";
static char *kept[MOST_KEPT]; /* NAME=VALUE; the lanes come first */
static size_t kept_count;

static void keep(const char *name) {
    const char *value = getenv(name);
    if (value && asprintf(&kept[kept_count], "%s=%s", name, value) > 0)
        kept_count++;
}

/* Another library's constructor may start a child before this one has run. */
[[gnu::constructor]] static void prepare(void) {
    Dl_info self;
    if (libc.execve)
        return;
    LIBC_CALLS(LIBC_FIND)
    if (!getenv(RUN_LANES_VARIABLE) || !dladdr(kept, &self))
        return;
    own_path = self.dli_fname;
    const char *injected = getenv(RUN_INJECTION_VARIABLE);
    keep(RUN_LANES_VARIABLE);
    if (injected && strcmp(injected, own_path) == 0)
        keep(RUN_INJECTION_VARIABLE);
    if (!getenv(RUN_GPUS_VARIABLE))
        return;
    keep(RUN_GPUS_VARIABLE);
    keep(RUN_HOLD_VARIABLE);
    keep(RUN_CONTROL_VARIABLE);
    keep("CUDA_MPS_PIPE_DIRECTORY");
    keep("CUDA_MPS_CLIENT_PRIORITY");
    keep("CUDA_VISIBLE_DEVICES");
}

/* The first entry that has the name of `like`, or NULL. */
static const char *find(char *const *entries, const char *like) {
    const size_t length = strcspn(like, "=") + 1;
    for (; entries && *entries; entries++)
        if (strncmp(*entries, like, length) == 0)
            return *entries;
    return nullptr;
}

static bool has_our_lanes(const char *entry) {
    const size_t length = strlen(kept[0]);
    return strncmp(entry, kept[0], length) == 0 &&
           (!entry[length] || entry[length] == *RUN_LEVEL_SEPARATOR);
}

static size_t preload_bytes(char *const *given) {
    const char *theirs = find(given, PRELOAD);
    return strlen(theirs ? theirs : PRELOAD) + strlen(own_path) + 2;
}

/* Lists the entries that must replace or join those given, and returns their count. */
static size_t list_restored(char *const *given, char **restored, char *preload) {
    size_t count = 0;
    for (size_t i = 0; i < kept_count; i++) {
        const char *theirs = find(given, kept[i]);
        if (!theirs || (i == 0 && !has_our_lanes(theirs)))
            restored[count++] = kept[i];
    }
    const char *theirs = find(given, PRELOAD);
    if (kept_count && (!theirs || !strstr(theirs, RUN_LIBRARY))) {
        (void)stpcpy(theirs ? stpcpy(stpcpy(preload, theirs), ":") : stpcpy(preload, PRELOAD),
                     own_path);
        restored[count++] = preload;
    }
    restored[count] = nullptr;
    return count;
}

static size_t count_entries(char *const *entries) {
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

static char *const *complete(char *const *given, char **entries, char *preload) {
    char *restored[MOST_RESTORED + 1];
    size_t count = 0;
    if (!list_restored(given, restored, preload))
        return given;
    for (; given && *given; given++)
        if (!find(restored, *given))
            entries[count++] = *given;
    memcpy((void *)&entries[count], (void *)restored, sizeof restored);
    return entries;
}

#define WITH_VARIABLES(given)                                                                      \
    prepare();                                                                                     \
    char *entries[count_entries(given) + MOST_RESTORED + 1];                                       \
    char preload[preload_bytes(given)];                                                            \
    (given) = complete(given, entries, preload)

RUN_EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    WITH_VARIABLES(envp);
    return libc.execve(path, argv, envp);
}

RUN_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    WITH_VARIABLES(envp);
    return libc.execvpe(file, argv, envp);
}

RUN_EXPORT int fexecve(int fd, char *const argv[], char *const envp[]) {
    WITH_VARIABLES(envp);
    return libc.fexecve(fd, argv, envp);
}

RUN_EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[],
                        int flags) {
    WITH_VARIABLES(envp);
    return libc.execveat(fd, path, argv, envp, flags);
}

RUN_EXPORT int posix_spawn(pid_t *pid, const char *path,
                           const posix_spawn_file_actions_t *file_actions,
                           const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    WITH_VARIABLES(envp);
    return libc.posix_spawn(pid, path, file_actions, attrp, argv, envp);
}

RUN_EXPORT int posix_spawnp(pid_t *pid, const char *file,
                            const posix_spawn_file_actions_t *file_actions,
                            const posix_spawnattr_t *attrp, char *const argv[],
                            char *const envp[]) {
    WITH_VARIABLES(envp);
    return libc.posix_spawnp(pid, file, file_actions, attrp, argv, envp);
}

/* These two start a shell inside libc, with the process's own environment. */
static void restore_own_environment(void) {
    char *restored[MOST_RESTORED + 1];
    prepare();
    char preload[preload_bytes(environ)];
    for (size_t i = list_restored(environ, restored, preload); i-- > 0;) {
        const size_t length = strcspn(restored[i], "=");
        (void)setenv(strndupa(restored[i], length), restored[i] + length + 1, 1);
    }
}

RUN_EXPORT int system(const char *command) {
    restore_own_environment();
    return libc.system(command);
}

RUN_EXPORT FILE *popen(const char *command, const char *modes) {
    restore_own_environment();
    return libc.popen(command, modes);
}
