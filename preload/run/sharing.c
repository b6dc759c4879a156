#include "sharing.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/driver.h"
#include "ending.h"
#include "hold.h"
#include "stop.h"
#include "variables.h"

enum { LOCK_TRIES = 2000 };

static struct {
    char *gpus, *hold; /* NULL for a program that does not share */
    mps_control control;
    bool is_whole;
} given;

static void read_variables(void) {
    const char *gpus = getenv(RUN_GPUS_VARIABLE), *hold = getenv(RUN_HOLD_VARIABLE);
    const char *control = getenv(RUN_CONTROL_VARIABLE);
    given.is_whole =
        !gpus || (hold && control && (given.gpus = strdup(gpus)) && (given.hold = strdup(hold)) &&
                  mps_control_open(&given.control, control));
}

/* Before the program can change them, unless another library starts CUDA even earlier. */
[[gnu::constructor]] static void read_variables_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_variables);
}

/* The lock lasts as long as this process. Whoever ends a hold removes it under a lock of its own.
 */
static bool join_hold(void) {
    struct stat status;
    const int file = open(given.hold, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    for (int tries = 0; !hold_lock(file, F_OFD_SETLK, HOLD_USERS, F_RDLCK); tries++) {
        if (tries == LOCK_TRIES)
            return false;
        sml_sleep(SML_MS);
    }
    return fstat(file, &status) == 0 && status.st_nlink > 0;
}

void sharing_start(void) {
    read_variables_once();
    if (!given.is_whole)
        run_stop(RUN_FAILED,
                 "it shares a GPU, but has lost " RUN_HOLD_VARIABLE " or " RUN_CONTROL_VARIABLE
                 ": pass on every variable that starts with " RUN_LANES_VARIABLE);
    if (!given.gpus)
        return;
    if (!join_hold())
        run_stop(RUN_FAILED, "its lane is no longer held, and may be another program's by now: "
                             "start it with `smlane run` again");
    const int error = ending_start(&given.control);
    if (error)
        run_stop(RUN_FAILED, "cannot start the thread that ends an MPS client safely: %s",
                 strerror(error));
}

static bool is_served(CUdevice device) {
    int served = 0;
    run_must(SML_CU(DeviceGetAttribute, &served, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device));
    return served;
}

void sharing_confirm(CUdevice device, const char *uuid) {
    const char *widening = mps_widening_variable();
    if (widening && is_served(device))
        run_stop(RUN_FAILED, "%s lets an MPS client's kernels out of their lane: unset it",
                 widening);
    if (!given.gpus)
        return;
    if (!strstr(given.gpus, uuid))
        run_stop(RUN_FAILED,
                 "it uses %s, and its lane is held only on %s: let `smlane run` see that GPU too",
                 uuid, given.gpus);
    if (!is_served(device))
        run_stop(RUN_FAILED,
                 "it did not attach to MPS, so it would take turns on %s with the other lanes: see "
                 "that the daemon runs, and that the program keeps " MPS_PIPE_VARIABLE,
                 uuid);
}
