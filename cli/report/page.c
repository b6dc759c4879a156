/* Puts a report's data into the embedded page, and the page into its file. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report.h"

#define DATA_PLACE "@DATA@"

static const unsigned char report_page[] = {
#embed "report_page.html" suffix(, 0)
};

/* JSON has a `<` only inside strings, and without one nothing can end the script element. */
static int write_escaped(const char *text, size_t size, void *file) {
    for (const char *at = text; at < text + size; at++)
        if ((*at == '<' ? fputs("\\u003c", file) : putc_unlocked(*at, file)) == EOF)
            return -1;
    return 0;
}

static json_t *data_json(const report *shown) {
    const char *name =
        basename(shown->source); /* a page travels, and its maker's folders need not */
    size_t size;
    char *source = saved_decode((cli_bytes){name, strlen(name)}, &size);
    json_t *data = json_pack("{ss ss ss sO sO}", "kind", shown->kind, "source", source, "version",
                             smlane_version(), "gaps", shown->gaps, "result", shown->result);
    free(source);
    return cli_need(data);
}

static bool write_page(const json_t *data, FILE *file) {
    const char *page = (const char *)report_page, *place = strstr(page, DATA_PLACE);
    return fwrite(page, (size_t)(place - page), 1, file) == 1 &&
           json_dump_callback(data, write_escaped, file, JSON_COMPACT | JSON_REAL_PRECISION(15)) ==
               0 &&
           fputs(place + strlen(DATA_PLACE), file) != EOF;
}

static bool write_and_close(const json_t *data, FILE *file) {
    const bool written = file && write_page(data, file);
    return file && fclose(file) == 0 && written;
}

static mode_t usual_mode(void) {
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static bool write_beside_and_rename(const json_t *data, const char *path, mode_t mode) {
    char *draft;
    if (asprintf(&draft, "%.*s.smlane-XXXXXX", (int)(basename(path) - path), path) < 0)
        return false;
    const int descriptor = mkstemp(draft);
    const bool done = descriptor >= 0 && write_and_close(data, fdopen(descriptor, "w")) &&
                      chmod(draft, mode) == 0 && rename(draft, path) == 0;
    const int reason = errno;
    if (!done && descriptor >= 0)
        unlink(draft);
    free(draft);
    errno = reason;
    return done;
}

/* Signals wait, so that none leaves the draft behind. A link stays, and its file is replaced. */
static bool replace_file(const json_t *data, const char *path, mode_t mode) {
    sigset_t all, before;
    char *target = realpath(path, nullptr);
    sigfillset(&all);
    (void)signal(SIGXFSZ, SIG_IGN); /* a size limit then fails the write */
    sigprocmask(SIG_BLOCK, &all, &before);
    const bool done = write_beside_and_rename(data, target ? target : path, mode);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    free(target);
    return done;
}

static bool write_to(const json_t *data, const char *path) {
    struct stat old;
    if (!strcmp(path, "-"))
        return write_page(data, stdout);
    if (stat(path, &old) != 0)
        return replace_file(data, path, usual_mode());
    if (S_ISREG(old.st_mode))
        return access(path, W_OK) == 0 && replace_file(data, path, old.st_mode & ACCESSPERMS);
    return write_and_close(data, fopen(path, "we"));
}

int report_write_page(const report *shown, const char *path) {
    json_t *data = data_json(shown);
    const bool written = write_to(data, path);
    const int reason = errno;
    json_decref(data);
    if (written)
        return CLI_DONE;
    const bool bad_path = reason == ENOENT || reason == EISDIR || reason == ENOTDIR;
    return cli_fail(bad_path ? CLI_BAD_INPUT : CLI_FAILED, "cannot write %s: %s",
                    strcmp(path, "-") ? path : "to standard output", strerror(reason));
}
