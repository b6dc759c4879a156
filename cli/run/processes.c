#include "processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"

enum { COMMAND_BYTES = 4096 };
/* In /proc/PID/stat, counted as in proc(5). */
enum { STATE_FIELD = 3, PARENT_FIELD = 4, THREADS_FIELD = 20, STARTED_FIELD = 22 };

static FILE *open_part(pid_t pid, const char *part) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    return fopen(path, "re");
}

static size_t read_part(pid_t pid, const char *part, char *text, size_t capacity) {
    FILE *file = open_part(pid, part);
    const size_t length = file ? fread(text, 1, capacity - 1, file) : 0;
    if (file)
        (void)fclose(file);
    text[length] = '\0';
    return length;
}

pid_t process_next(DIR *listing) {
    struct stat folder;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, nullptr, 10);
        /* NOLINTNEXTLINE(*.StdCLibraryFunctions): an open folder has a descriptor */
        if (pid > 0 && fstatat(dirfd(listing), entry->d_name, &folder, 0) == 0 &&
            folder.st_uid == geteuid())
            return pid;
    }
    return 0;
}

char *process_variable(pid_t pid, const char *name) {
    FILE *file = open_part(pid, "environ");
    if (!file)
        return nullptr;
    char *entry = nullptr, *value = nullptr;
    const size_t length = strlen(name);
    for (size_t capacity = 0; !value && getdelim(&entry, &capacity, '\0', file) > 0;)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            value = strdup(entry + length + 1);
    free(entry);
    (void)fclose(file);
    return value;
}

bool process_has(pid_t pid, const char *name, const char *value) {
    char *theirs = process_variable(pid, name);
    const bool has = theirs && (!value || strcmp(theirs, value) == 0);
    free(theirs);
    return has;
}

pid_t process_find(const char *name, const char *value) {
    DIR *listing = opendir("/proc");
    if (!listing)
        return 0;
    pid_t pid;
    while ((pid = process_next(listing)) && !process_has(pid, name, value))
        continue;
    closedir(listing);
    return pid;
}

bool process_lives(pid_t pid, process_status *status) {
    char text[1024];
    const char *fields[STARTED_FIELD + 1];
    read_part(pid, "stat", text, sizeof text);
    const char *at = strrchr(text, ')'); /* the name before it may hold anything */
    for (int i = STATE_FIELD; i <= STARTED_FIELD; i++) {
        if (!at || !(at = strchr(at, ' ')))
            return false;
        fields[i] = ++at;
    }
    status->parent = (pid_t)strtol(fields[PARENT_FIELD], nullptr, 10);
    status->started = strtoull(fields[STARTED_FIELD], nullptr, 10);
    /* A first thread that has left the others shows as a zombie too. */
    return !strchr("ZX", *fields[STATE_FIELD]) || strtol(fields[THREADS_FIELD], nullptr, 10) > 1;
}

json_t *process_command(pid_t pid) {
    char text[COMMAND_BYTES];
    size_t length = read_part(pid, "cmdline", text, sizeof text);
    while (length && !text[length - 1])
        length--;
    while (length--)
        if (!text[length])
            text[length] = ' ';
    return json_string(cli_make_printable(text));
}

json_t *process_command_of(char *const *argv) {
    char text[COMMAND_BYTES] = "";
    for (size_t length = 0; *argv && length < sizeof text; argv++)
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%s%s", length ? " " : "", *argv);
    return json_string(cli_make_printable(text));
}

json_t *process_text(const char *text) {
    return process_command_of((char *[]){(char *)text, nullptr});
}
