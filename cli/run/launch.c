#include "launch.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"
#include "run/variables.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define PRELOAD_SEPARATORS " :"

int launch_find_own(const char *name, char path[PATH_MAX]) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return cli_fail(CLI_FAILED, "cannot find its own folder through /proc/self/exe: %s",
                        strerror(errno));
    char *slash = strrchr(self, '/');
    *slash = '\0';
    return folder_join(self, name ? name : slash + 1, path);
}

/* LD_PRELOAD has no quoting, so a link with a plain path stands in for the library. */
static int link_plainly(const char *name, char path[PATH_MAX]) {
    struct stat library;
    char folder[PATH_MAX], place[PATH_MAX], link[PATH_MAX], id[64];
    CLI_TRY(folder_make(folder));
    uint64_t hash = 5381;
    for (const char *at = path; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    (void)snprintf(id, sizeof id, "lib-%016llx", (unsigned long long)hash);
    CLI_TRY(folder_make_inside(folder, id, place));
    CLI_TRY(folder_join(place, name, link));
    if (strpbrk(link, PRELOAD_SEPARATORS "$"))
        return cli_fail(
            CLI_FAILED,
            "cannot preload %s, as the path has a space, a colon or a `$`: move smlane, or "
            "set " FOLDER_VARIABLE " to a path without them",
            path);
    if ((symlink(path, link) != 0 && errno != EEXIST) || stat(link, &library) != 0)
        return cli_fail(CLI_FAILED, "cannot make the link %s: %s", link, strerror(errno));
    memcpy(path, link, PATH_MAX);
    return CLI_DONE;
}

int launch_find_library(const char *name, char path[PATH_MAX]) {
    CLI_TRY(launch_find_own(name, path));
    if (access(path, R_OK) != 0)
        return cli_fail(CLI_FAILED, "cannot read %s: %s\nIt belongs in the same folder as smlane",
                        path, strerror(errno));
    return strpbrk(path, PRELOAD_SEPARATORS "$") ? link_plainly(name, path) : CLI_DONE;
}

int launch_set(const char *variable, const char *format, ...) {
    char *value;
    va_list arguments;
    va_start(arguments, format);
    const bool made = vasprintf(&value, format, arguments) >= 0;
    va_end(arguments);
    const bool set = made && setenv(variable, value, true) == 0;
    if (made)
        free(value);
    return set ? CLI_DONE : cli_fail(CLI_FAILED, "no memory is left to set %s", variable);
}

const char *launch_get(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : nullptr;
}

int launch_set_default(const char *variable, const char *value) {
    return launch_get(variable) ? CLI_DONE : launch_set(variable, "%s", value);
}

int launch_preload(const char *library) {
    const char *old = launch_get(PRELOAD_VARIABLE);
    char *entries = strdup(old ? old : ""), *rest = entries;
    int status = entries ? launch_set(PRELOAD_VARIABLE, "%s", "") : CLI_OUT_OF_MEMORY();
    for (const char *entry; status == CLI_DONE && (entry = strsep(&rest, PRELOAD_SEPARATORS));)
        if (*entry && strcmp(basename(entry), basename(library)) != 0)
            status = launch_set(PRELOAD_VARIABLE, "%s%s:", getenv(PRELOAD_VARIABLE), entry);
    free(entries);
    CLI_TRY(status);
    return launch_set(PRELOAD_VARIABLE, "%s%s", getenv(PRELOAD_VARIABLE), library);
}

int launch_inject(const char *library) {
    const char *old = launch_get(RUN_INJECTION_VARIABLE);
    if (old && strcmp(basename(old), basename(library)) != 0)
        return CLI_DONE;
    return launch_set(RUN_INJECTION_VARIABLE, "%s", library);
}
