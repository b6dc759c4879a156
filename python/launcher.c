/* The `smlane` that pip puts on PATH. The real one lies in the package, with its libraries, and a
 * script in Python would take many times as long to reach it. */
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From the folder above the scripts: for --target, and for every other way to install. */
#define PLACES "{,lib{,64}/python*/*-packages/}smlane/smlane"

static int find_commands(const char *root, glob_t *found) {
    char pattern[2UL * PATH_MAX + sizeof PLACES], *at = pattern;
    for (; *root; *at++ = *root++)
        if (strchr("*?[{},\\", *root))
            *at++ = '\\';
    *at++ = '/';
    memcpy(at, PLACES, sizeof PLACES);
    return glob(pattern, GLOB_BRACE, nullptr, found);
}

static bool is_later(struct timespec one, struct timespec other) {
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

/* Versions of Python share a folder of scripts, and this file came with the last to install. */
static const char *latest(const glob_t *found, const char *self) {
    const char *chosen = nullptr;
    struct timespec installed = {0};
    for (size_t i = 0; i < found->gl_pathc; i++) {
        struct stat file;
        const char *path = found->gl_pathv[i];
        if (strcmp(path, self) == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        if (!chosen || is_later(file.st_ctim, installed)) {
            chosen = path;
            installed = file.st_ctim;
        }
    }
    return chosen;
}

static int fail(const char *what, const char *path, const char *why) {
    (void)fprintf(stderr, "smlane: %s %s: %s\n", what, path, why);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    (void)argc;
    char self[PATH_MAX];
    glob_t found = {0};
    if (!realpath("/proc/self/exe", self))
        return fail("cannot find its own folder through", "/proc/self/exe", strerror(errno));
    const char *root = dirname(dirname(strdupa(self)));
    const char *command = find_commands(root, &found) == 0 ? latest(&found, self) : nullptr;
    if (!command)
        return fail("its Python package is not installed under", root,
                    "link to this file instead of copying it, or run `python -m smlane`");
    execv(command, argv);
    return fail("cannot run", command, strerror(errno));
}
