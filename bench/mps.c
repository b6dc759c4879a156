#include "mps.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/launch.h"

enum { OPEN_FOLDERS = 4 };

bool mps_is_installed(void) {
    char path[PATH_MAX];
    return launch_search_path(MPS_CONTROL, path) == 0;
}

void mps_start(mps_daemon *mps, const char *visible_devices) {
    if (mps->owner.pid)
        return;
    mps->owner =
        worker_start(&(worker_setup){"mps", "run-pair", .awaits_helpers = true,
                                     .variables = (const char *const[]){visible_devices, nullptr}});
    child_receive(&mps->owner, mps->folder, sizeof mps->folder);
}

void mps_stop(mps_daemon *mps) {
    child_end(&mps->owner);
}

static void print_log(const char *folder, const char *name) {
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *log = fopen(text, "r");
    if (!log)
        return;
    while (fgets(text, sizeof text, log))
        cli_say("%s: %.*s", name, (int)strcspn(text, "\n"), text);
    fclose(log);
}

void mps_print_logs(const char *folder) {
    print_log(folder, "control.log");
    print_log(folder, "server.log");
}

static bool control(const char *script) {
    child shell =
        child_start(script, (const char *const[]){"/bin/sh", "-c", script, nullptr}, nullptr);
    return child_try_end(&shell);
}

static bool serve_until_dismissed(const char *folder) {
    char order;
    alarm(0); /* each wait here has its own limit, and the daemon must not be left behind */
    if (!control(MPS_CONTROL " -d </dev/null"))
        return false;
    worker_answer(folder, MPS_FOLDER_BYTES);
    worker_next_order(&order, sizeof order);
    alarm(0);
    /* It waits for its clients. Whether it ends is seen by the process that adopted it. */
    control("echo quit | " MPS_CONTROL);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

int mps_worker(bench *run) {
    (void)run;
    /* Not in TMPDIR, which may be too long for a socket's path. */
    char folder[MPS_FOLDER_BYTES] = "/tmp/smlane-bench-XXXXXX";
    if (!mkdtemp(folder) || setenv(MPS_PIPE_VARIABLE, folder, 1) ||
        setenv(MPS_LOG_VARIABLE, folder, 1))
        bench_die("cannot make a folder for MPS in /tmp: %s", strerror(errno));
    const bool served = serve_until_dismissed(folder);
    if (!served)
        mps_print_logs(folder);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return served ? CLI_DONE : CLI_FAILED;
}
