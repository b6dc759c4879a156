/* Becoming the user's program, with a library of ours inside it. Nothing here is particular to
 * lanes. */
#ifndef CLI_RUN_LAUNCH_H
#define CLI_RUN_LAUNCH_H

#include <limits.h>

#include "common.h"

/* As env(1) and the shells have them. */
enum { LAUNCH_CANNOT_RUN = 126, LAUNCH_NOT_FOUND = 127 };

/* From this program's folder to NVIDIA's own wheels, where smlane is a Python package. */
#define LAUNCH_NVIDIA_WHEELS "../nvidia/cu13"

/* Call this first. It lets the launcher wait for children of its own. */
void launch_begin(void);

/* The path that a file has in the folder of this program; for NULL, the program's own. */
int launch_find_own(const char *name, char path[PATH_MAX]);
/* The same for a library, which must be there. The loader can take this path. */
int launch_find_library(const char *name, char path[PATH_MAX]);
/* Looks as execvp() does. Returns 0 or an error number. */
int launch_search_path(const char *name, char path[PATH_MAX]);
/* The same for the user's program, with a message. */
int launch_find_program(const char *name, char path[PATH_MAX]);
/* Refuses a program for which the loader would drop LD_PRELOAD. */
int launch_check_preloadable(const char *path);

[[gnu::format(printf, 2, 3)]] int launch_set(const char *variable, const char *format, ...);
/* The same, unless the user has given it a value. */
int launch_set_default(const char *variable, const char *value);
/* NULL if it is unset or empty. */
const char *launch_get(const char *variable);
/* Puts the library last in LD_PRELOAD, in place of any other of its name. */
int launch_preload(const char *library);
/* Has CUDA load the library as it starts, unless the user has it load another. */
int launch_inject(const char *library);
/* Narrows CUDA_VISIBLE_DEVICES to what --device names. */
int launch_choose_device(const char *argument);

/* Runs `work` in a child, so that CUDA never starts in this process. Returns its exit status, and
 * on success what it made. */
int launch_ask_child(int (*work)(const void *argument, json_t **answer), const void *argument,
                     json_t **answer);

/* Returns only if it fails. */
int launch_exec(const char *path, char **argv);

#endif
