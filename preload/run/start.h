/* Until the program has started CUDA, the hooks only pass calls on. */
#ifndef RUN_START_H
#define RUN_START_H

#include <stdatomic.h>

#include "driver/driver.h"

extern atomic_bool run_started;
/* For a program whose cuInit() went past the hooks. */
bool run_start_if_driver_has(void);

/* Another thread may have held a lock at a fork. The driver refuses the child's calls, so they can
 * go straight to it. */
static inline bool run_has_started(void) {
    return (run_started && !sml_is_forked) || run_start_if_driver_has();
}

#endif
