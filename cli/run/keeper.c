#include "keeper.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "commands.h"
#include "daemon.h"
#include "folder.h"
#include "launch.h"
#include "processes.h"
#include "run/detached.h"
#include "run/hold.h"
#include "run/mps_control.h"

constexpr uint64_t POLL_NS = 100 * SML_MS;
constexpr uint64_t EXEC_NS = 10 * SML_MS; /* a process shows no variables while it is in exec() */
enum { HOLD_FILE = STDIN_FILENO };

typedef struct member {
    pid_t pid;
    unsigned long long started;
} member;

static bool is_alive(member one) {
    process_status status;
    return process_lives(one.pid, &status) && status.started == one.started;
}

/* Whichever parent they have by now, the program's descendants have its variables. */
static bool find_member(const char *path, member *found) {
    process_status status = {0};
    const pid_t pid = process_find(RUN_HOLD_VARIABLE, path);
    if (pid && process_lives(pid, &status))
        *found = (member){pid, status.started};
    return pid != 0;
}

static bool has_members(const char *path, member *known) {
    if (is_alive(*known) || find_member(path, known))
        return true;
    sml_sleep(EXEC_NS);
    return find_member(path, known);
}

static void outlast(const char *path, member known) {
    for (;; sml_sleep(POLL_NS)) {
        hold_lock(HOLD_FILE, F_OFD_SETLKW, HOLD_USERS, F_WRLCK);
        hold_lock(HOLD_FILE, F_OFD_SETLK, HOLD_USERS, F_UNLCK);
        if (!has_members(path, &known) && holds_release(path, HOLD_FILE))
            return;
    }
}

/* The arguments are the hold's path, the control program's, and the program's id and start. */
static int keep(int argc, char **argv) {
    if (argc != 5 || !hold_lock(HOLD_FILE, F_OFD_SETLK, HOLD_KEEPER, F_RDLCK))
        return cli_fail(CLI_BAD_INPUT, "`%s` is for `smlane run` to start", argv[0]);
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", argv[1]);
    const char *folder = dirname(copy);
    /* It ends by itself once a signal to the whole job has ended the program. */
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
    /* systemd leaves a locked folder alone when it clears old files out of /tmp. */
    (void)flock(open(folder, O_RDONLY | O_CLOEXEC), LOCK_SH | LOCK_NB);
    outlast(argv[1], (member){(pid_t)strtol(argv[3], nullptr, 10), strtoull(argv[4], nullptr, 10)});
    int lock;
    CLI_TRY(folder_lock(folder, &lock));
    return holds_sweep(folder) ? CLI_DONE : daemon_end_private(folder, argv[2]);
}

/* It starts afresh, so that `pkill -f` with the program's name does not find it. */
static int start_from_child(const hold *own, const char *control, member program) {
    char self[PATH_MAX], pid[32], started[32];
    mps_control plain;
    CLI_TRY(launch_find_own(nullptr, self));
    (void)snprintf(pid, sizeof pid, "%d", program.pid);
    (void)snprintf(started, sizeof started, "%llu", program.started);
    char *const argv[] = {
        self, (char *)cli_keeper.name, (char *)own->path, (char *)control, pid, started, nullptr};
    const int nowhere = open("/dev/null", O_WRONLY);
    if (nowhere < 0 || !mps_control_open(&plain, control) ||
        detached_start(argv, plain.environment, own->for_keeper, nowhere) < 0)
        return cli_fail(CLI_FAILED, "cannot start the lane's keeper: %s", strerror(errno));
    return CLI_DONE;
}

/* Through a child that leaves at once, so that the keeper is not the program's to wait for. */
int keeper_start(const hold *own, const char *control) {
    process_status status = {0};
    process_lives(getpid(), &status);
    const member program = {getpid(), status.started};
    const pid_t child = fork();
    if (child == 0)
        _exit(start_from_child(own, control, program));
    int ending = 0;
    if (child < 0 || waitpid(child, &ending, 0) != child)
        return cli_fail(CLI_FAILED, "cannot start the lane's keeper: %s", strerror(errno));
    close(own->for_keeper);
    return ending ? CLI_FAILED : CLI_DONE;
}

const cli_command cli_keeper = {"run-keeper", nullptr, keep};
