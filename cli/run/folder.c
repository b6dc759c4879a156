#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURE "\nSet " FOLDER_VARIABLE " to a new folder, the same for all programs that share"
enum { LOCK_PATIENCE_S = 60, LOCK_TRIES_A_SECOND = 200 };

int folder_join(const char *folder, const char *name, char path[PATH_MAX]) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return cli_fail(CLI_FAILED, "the path of %s in %.300s is too long", name, folder);
    return CLI_DONE;
}

/* Not under TMPDIR or XDG_RUNTIME_DIR, which differ between one user's shells and jobs. */
static int name_folder(char name[PATH_MAX]) {
    const char *chosen = getenv(FOLDER_VARIABLE);
    if (!chosen || !*chosen) {
        (void)snprintf(name, PATH_MAX, "/tmp/smlane-%u", geteuid());
        return CLI_DONE;
    }
    size_t length = strlen(chosen);
    if (*chosen != '/' || length >= PATH_MAX)
        return cli_fail(CLI_BAD_INPUT, FOLDER_VARIABLE " must be an absolute path, and is `%.300s`",
                        chosen);
    while (length > 1 && chosen[length - 1] == '/') /* or lstat() would follow a link */
        length--;
    (void)snprintf(name, PATH_MAX, "%.*s", (int)length, chosen);
    return CLI_DONE;
}

static const char *why_not_private(const struct stat *folder) {
    if (!S_ISDIR(folder->st_mode))
        return S_ISLNK(folder->st_mode) ? "is a link" : "is not a folder";
    if (folder->st_uid != geteuid())
        return "belongs to another user";
    return folder->st_mode & (S_IRWXG | S_IRWXO)
               ? "is open to other users, where mode 700 is needed"
               : nullptr;
}

static int check_folder(const char *name, char path[PATH_MAX]) {
    struct stat folder;
    const char *fault = lstat(name, &folder) == 0 ? why_not_private(&folder) : nullptr;
    if (fault)
        return cli_fail(CLI_FAILED, "%s %s" CURE, name, fault);
    if (!realpath(name, path))
        return cli_fail(CLI_FAILED, "cannot use %s: %s" CURE, name, strerror(errno));
    return CLI_DONE;
}

static int make(const char *path) {
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return cli_fail(CLI_FAILED, "cannot make %s: %s" CURE, path, strerror(errno));
    return CLI_DONE;
}

int folder_make(char path[PATH_MAX]) {
    char name[PATH_MAX];
    CLI_TRY(name_folder(name));
    CLI_TRY(make(name));
    return check_folder(name, path);
}

int folder_find(char path[PATH_MAX], bool *exists) {
    char name[PATH_MAX];
    struct stat folder;
    CLI_TRY(name_folder(name));
    *exists = lstat(name, &folder) == 0 || errno != ENOENT;
    return *exists ? check_folder(name, path) : CLI_DONE;
}

int folder_make_inside(const char *folder, const char *name, char path[PATH_MAX]) {
    CLI_TRY(folder_join(folder, name, path));
    return make(path);
}

int folder_lock(const char *folder, int *lock) {
    char path[PATH_MAX];
    CLI_TRY(folder_join(folder, "lock", path));
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*lock < 0)
        return cli_fail(CLI_FAILED, "cannot open %s: %s", path, strerror(errno));
    for (int tries = 0; flock(*lock, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_PATIENCE_S * LOCK_TRIES_A_SECOND) {
            cli_say("cannot lock %s: %s", path,
                    errno == EWOULDBLOCK ? "another `smlane run` keeps it, and may be suspended"
                                         : strerror(errno));
            close(*lock);
            return CLI_FAILED;
        }
        usleep(1000000 / LOCK_TRIES_A_SECOND);
    }
    return CLI_DONE;
}
