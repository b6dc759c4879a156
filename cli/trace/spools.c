/* The folder of spools, and the file that it becomes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/convert.h"
#include "trace/record.h"

static int refuse_output(int status, const char *output, const char *reason) {
    return cli_fail(status, "cannot write the trace to %s: %s", output, reason);
}

/* A link is followed, and not replaced. */
static int find_output(const char *output, const char *suffix, char path[PATH_MAX]) {
    struct stat file;
    char real[PATH_MAX];
    if (!*output || (stat(output, &file) == 0 && !S_ISREG(file.st_mode)))
        return refuse_output(CLI_BAD_INPUT, *output ? output : "``",
                             "--output takes the name of an ordinary file");
    if (snprintf(path, PATH_MAX, "%s%s", realpath(output, real) ? real : output, suffix) >=
        PATH_MAX)
        return refuse_output(CLI_BAD_INPUT, output, strerror(ENAMETOOLONG));
    return CLI_DONE;
}

int record_make_folder(const char *output, char folder[PATH_MAX]) {
    char made[PATH_MAX];
    CLI_TRY(find_output(output, ".spools-XXXXXX", made));
    if ((access(output, W_OK) != 0 && errno != ENOENT) || !mkdtemp(made) || !realpath(made, folder))
        return refuse_output(CLI_BAD_INPUT, output, strerror(errno));
    return CLI_DONE;
}

static int write_and_rename(const char *folder, const char *command, const char *output,
                            const char *draft, uint64_t *events) {
    char path[PATH_MAX];
    CLI_TRY(find_output(output, "", path));
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return refuse_output(CLI_FAILED, output, strerror(errno));
    int status = convert_folder(folder, command, file, events);
    const bool was_written = fflush(file) == 0 && !ferror(file);
    const bool is_whole = fclose(file) == 0 && was_written;
    if (status == CLI_DONE && (!is_whole || rename(draft, path) != 0))
        status = refuse_output(CLI_FAILED, output, strerror(errno));
    if (status != CLI_DONE)
        (void)unlink(draft);
    return status;
}

int record_save(const char *folder, const char *command, const char *output, uint64_t *events) {
    char draft[PATH_MAX], suffix[32];
    (void)snprintf(suffix, sizeof suffix, ".part-%d", (int)getpid());
    CLI_TRY(find_output(output, suffix, draft));
    record_guard_draft(draft, folder);
    const int status = write_and_rename(folder, command, output, draft, events);
    record_end_guard();
    return status;
}

int record_check_folder(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return cli_fail(CLI_BAD_INPUT, "cannot read the folder %s: %s", folder, strerror(errno));
    const struct dirent *entry;
    while ((entry = readdir(listing)) && !convert_is_spool(entry))
        continue;
    const bool has_one = entry != nullptr;
    (void)closedir(listing);
    return has_one ? CLI_DONE
                   : cli_fail(CLI_BAD_INPUT,
                              "%s holds no spools: --recover takes a folder named like "
                              "smlane-trace.json.spools-XXXXXX",
                              folder);
}

void record_remove_folder(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (convert_is_spool(entry))
            /* NOLINTNEXTLINE(*.StdCLibraryFunctions): an open folder has a descriptor */
            (void)unlinkat(dirfd(listing), entry->d_name, 0);
    (void)closedir(listing);
    (void)rmdir(folder);
}
