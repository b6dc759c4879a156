/* A hold is the file that says that a program has a lane. It counts for as long as any process has
 * a lock on it, and its name is never used again. The launcher uses this too. */
#ifndef RUN_HOLD_H
#define RUN_HOLD_H

#include <fcntl.h>

/* The file's path. Only programs that share have it. */
#define RUN_HOLD_VARIABLE "SMLANE_RUN_HOLD"

/* The program and its CUDA clients share a lock on one byte, and the keeper has one on another. */
typedef enum hold_part { HOLD_USERS, HOLD_KEEPER, HOLD_WHOLE } hold_part;

static inline struct flock hold_range(hold_part part, short type) {
    return (struct flock){
        .l_type = type, .l_start = part == HOLD_KEEPER, .l_len = part == HOLD_WHOLE ? 2 : 1};
}

/* These locks belong to the open file, so they pass through fork() and exec(). `command` is
 * F_OFD_SETLK, or F_OFD_SETLKW to wait. */
static inline bool hold_lock(int file, int command, hold_part part, short type) {
    struct flock range = hold_range(part, type);
    return fcntl(file, command, &range) == 0;
}

#endif
