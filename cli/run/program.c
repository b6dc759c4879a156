/* Finding the user's program, and seeing whether it can take a preloaded library. */
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "launch.h"

/* The kernel's limits. */
enum { HEAD_BYTES = 256, MOST_INTERPRETERS = 5 };

static int why_not_executable(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    return S_ISREG(file.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

int launch_search_path(const char *name, char path[PATH_MAX]) {
    if (!*name || strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? why_not_executable(path)
                                                               : ENAMETOOLONG;
    int reason = ENOENT;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        const int length = (int)strcspn(at, ":");
        const bool fits = snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1,
                                   length ? at : ".", name) < PATH_MAX;
        const int fault = fits ? why_not_executable(path) : ENOENT;
        if (!fault)
            return 0;
        if (fault == EACCES && access(path, F_OK) == 0)
            reason = fault;
        at += length;
        if (!*at)
            return reason;
    }
}

static int refuse_program(const char *name, int reason, const char *hint) {
    return cli_fail(reason == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN,
                    "cannot run `%.300s`: %s%s", name, strerror(reason), hint);
}

int launch_find_program(const char *name, char path[PATH_MAX]) {
    const int reason = launch_search_path(name, path);
    if (reason == ENOENT && strchr(name, ' '))
        return refuse_program(name, reason,
                              "\nGive the program and its arguments as separate words");
    if (reason == ENOENT && strchr(name, '='))
        return refuse_program(name, reason, "\nVariables go before `smlane`");
    return reason ? refuse_program(name, reason, "") : CLI_DONE;
}

static sighandler_t inherited_on_child;

void launch_begin(void) {
    inherited_on_child = signal(SIGCHLD, SIG_DFL); /* ignoring it would discard their statuses */
}

int launch_exec(const char *path, char **argv) {
    (void)signal(SIGCHLD, inherited_on_child);
    execvp(path, argv); /* which gives a script with no #! to the shell */
    return refuse_program(argv[0], errno,
                          errno == ENOENT ? "\nIt is there, but its interpreter is not" : "");
}

/* NULL unless the kernel would give the program privileges. */
static const char *privilege_of(const char *path) {
    struct stat file;
    struct statvfs mount;
    if (stat(path, &file) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return nullptr;
    if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0)
        return "has file capabilities";
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return nullptr;
    if (file.st_mode & S_ISUID && file.st_uid != getuid())
        return "is set-user-ID";
    if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid())
        return "is set-group-ID";
    return nullptr;
}

static void read_head(const char *path, char head[HEAD_BYTES]) {
    memset(head, 0, HEAD_BYTES);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    head[fread(head, 1, HEAD_BYTES - 1, file)] = '\0';
    (void)fclose(file);
}

/* A static program passes: it hands LD_PRELOAD on to its children. */
static int check_file(const char *path, unsigned depth) {
    char head[HEAD_BYTES];
    read_head(path, head);
    if (strncmp(head, "#!", 2) == 0 && depth < MOST_INTERPRETERS) {
        char *interpreter = head + 2 + strspn(head + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        return check_file(interpreter, depth + 1);
    }
    const char *privilege = privilege_of(path);
    if (privilege)
        return cli_fail(CLI_FAILED,
                        "%s %s, so the loader would leave smlane's library out: run a copy that is "
                        "not privileged, or gain the privileges first, as in `sudo smlane ...`",
                        path, privilege);
    if (memcmp(head, ELFMAG, SELFMAG) == 0 && head[EI_CLASS] == ELFCLASS32)
        cli_say("%s is a 32-bit program, so only its 64-bit children take smlane's library", path);
    return CLI_DONE;
}

int launch_check_preloadable(const char *path) {
    return check_file(path, 0);
}
