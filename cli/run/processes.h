/* This user's processes, as /proc shows them. */
#ifndef CLI_RUN_PROCESSES_H
#define CLI_RUN_PROCESSES_H

#include <dirent.h>
#include <jansson.h>
#include <sys/types.h>

/* The next of them in a listing of /proc; 0 at its end. */
pid_t process_next(DIR *listing);
/* A variable as the process was started with it, to free(); or NULL. */
char *process_variable(pid_t pid, const char *name);
/* With any value, if that is NULL. */
bool process_has(pid_t pid, const char *name, const char *value);
/* One of them that has the variable with this value, or 0. */
pid_t process_find(const char *name, const char *value);

typedef struct process_status {
    pid_t parent;
    unsigned long long started; /* tells it from a later process with its id */
} process_status;

/* False once it has ended, even if it is a zombie. */
bool process_lives(pid_t pid, process_status *status);

/* One line that is safe to print, with `?` for control characters and bytes that are not UTF-8. */
json_t *process_command(pid_t pid);
json_t *process_command_of(char *const *argv);
json_t *process_text(const char *text);

#endif
