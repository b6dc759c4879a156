#include "holds.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "folder.h"
#include "processes.h"
#include "run/hold.h"

#define PREFIX "hold-"
#define FORMAT "smlane-hold"
constexpr uint64_t KEEPER_LAG_NS = 500 * SML_MS;
/* Above the descriptors that shell scripts pick for themselves. */
enum { FORMAT_VERSION = 1, LEAST_INHERITED = 100 };

static int open_locked(const char *path, int flags, hold_part part) {
    const int file = open(path, O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    if (file < 0 || hold_lock(file, F_OFD_SETLK, part, F_RDLCK))
        return file;
    close(file);
    return -1;
}

int holds_create(const char *folder, hold *made) {
    unsigned long long id;
    char name[64];
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return cli_fail(CLI_FAILED, "cannot draw a random number: %s", strerror(errno));
    (void)snprintf(name, sizeof name, PREFIX "%016llx", id);
    CLI_TRY(folder_join(folder, name, made->path));
    const int file = open_locked(made->path, O_RDONLY | O_CREAT | O_EXCL, HOLD_USERS);
    made->for_program = file < 0 ? -1 : fcntl(file, F_DUPFD, LEAST_INHERITED);
    made->for_keeper = made->for_program < 0 ? -1 : open_locked(made->path, O_RDWR, HOLD_KEEPER);
    if (made->for_keeper < 0)
        return cli_fail(CLI_FAILED, "cannot make and lock %s: %s", made->path, strerror(errno));
    close(file);
    return CLI_DONE;
}

bool holds_release(const char *path, int file) {
    if (!hold_lock(file, F_OFD_SETLK, HOLD_WHOLE, F_WRLCK))
        return false;
    unlink(path);
    hold_lock(file, F_OFD_SETLK, HOLD_WHOLE, F_UNLCK);
    return true;
}

/* Opens the next hold; -1 at their end. */
static int open_next(DIR *listing, const char *folder, char path[PATH_MAX]) {
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0 ||
            folder_join(folder, entry->d_name, path) != CLI_DONE)
            continue;
        const int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        if (file >= 0)
            return file;
    }
    return -1;
}

size_t holds_sweep(const char *folder) {
    size_t left = 0;
    char path[PATH_MAX];
    DIR *listing = opendir(folder);
    for (int file; (file = open_next(listing, folder, path)) >= 0; close(file))
        left += !holds_release(path, file);
    if (listing)
        closedir(listing);
    return left;
}

static bool is_shared(int file, hold_part part) {
    struct flock range = hold_range(part, F_WRLCK);
    return fcntl(file, F_OFD_GETLK, &range) != 0 || range.l_type == F_RDLCK;
}

/* With only its keeper left, a hold may be about to end: its program may have just done so. */
static bool is_in_force(int file, uint64_t give_up) {
    while (!is_shared(file, HOLD_USERS)) {
        if (!is_shared(file, HOLD_KEEPER))
            return false;
        if (sml_now() > give_up)
            break;
        sml_sleep(2 * SML_MS);
    }
    return true;
}

/* Where only a child of the program is left, that is the one to name. */
static void name_heir(const char *path, json_t *record) {
    process_status status;
    const pid_t heir = process_lives(number_of(record, "pid"), &status)
                           ? 0
                           : process_find(RUN_HOLD_VARIABLE, path);
    if (heir) {
        json_object_set_new(record, "pid", json_integer(heir));
        json_object_set_new(record, "command", process_command(heir));
    }
}

static int add_record(const char *path, int file, json_t *records) {
    json_t *record = json_loadfd(file, 0, nullptr);
    if (!record) /* its program is arriving */
        return CLI_DONE;
    const bool known = strcmp(text_of(record, "format"), FORMAT) == 0 &&
                       number_of(record, "format_version") == FORMAT_VERSION;
    name_heir(path, record);
    json_array_append_new(records, record);
    if (known)
        return CLI_DONE;
    return cli_fail(
        CLI_FAILED,
        "another version of smlane holds a lane, in %s: use that version, or end its program",
        path);
}

int holds_read(const char *folder, json_t **records) {
    DIR *listing = opendir(folder);
    if (!listing)
        return cli_fail(CLI_FAILED, "cannot read %s: %s", folder, strerror(errno));
    *records = json_array();
    char path[PATH_MAX];
    int status = CLI_DONE;
    const uint64_t give_up = sml_now() + KEEPER_LAG_NS;
    for (int file; !status && (file = open_next(listing, folder, path)) >= 0; close(file))
        if (is_in_force(file, give_up))
            status = add_record(path, file, *records);
    closedir(listing);
    if (status)
        json_decref(*records);
    return status;
}

int holds_claim(const char *folder, const hold *own, json_t *record) {
    json_t *records;
    CLI_TRY(holds_read(folder, &records));
    const int status = holds_check(record, records);
    json_decref(records);
    CLI_TRY(status);
    json_object_set_new(record, "format", json_string(FORMAT));
    json_object_set_new(record, "format_version", json_integer(FORMAT_VERSION));
    if (json_dump_file(record, own->path, JSON_COMPACT) != 0)
        return cli_fail(CLI_FAILED, "cannot write %s: %s", own->path, strerror(errno));
    return CLI_DONE;
}
