#include "daemon.h"

#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "folder.h"
#include "launch.h"
#include "run/mps_control.h"

#define NVIDIAS_FOLDER "/tmp/nvidia-mps"
#define PIPES "mps"
#define LONGEST_SOCKET "/control_privileged"
enum { PATIENCE_MS = 10000, START_TRIES = 20 };

/* The command goes to the daemon that the variables name now; NULL starts it. */
static mps_outcome ask(const char *path, const char *command, mps_reply *reply) {
    mps_control control;
    *reply = (mps_reply){"out of memory"};
    if (!mps_control_open(&control, path))
        return MPS_REFUSED;
    const mps_outcome outcome = command ? mps_ask(&control, command, PATIENCE_MS, reply)
                                        : mps_start_daemon(&control, PATIENCE_MS, reply);
    mps_control_close(&control);
    if (outcome == MPS_SILENT)
        (void)snprintf(reply->text, sizeof reply->text, "no answer came in %d s",
                       PATIENCE_MS / 1000);
    return outcome;
}

static mps_outcome list_servers(const char *control, mps_reply *reply) {
    return ask(control, "get_server_list", reply);
}

static int check_percentage(const char *control, const char *command) {
    mps_reply reply;
    const double percent =
        ask(control, command, &reply) == MPS_DONE ? strtod(reply.text, nullptr) : 0;
    if (percent > 0 && percent < 100)
        return cli_fail(
            CLI_FAILED,
            "the MPS daemon gives its clients %g%% of the threads, which lets kernels out "
            "of their lanes: set its active thread percentage to 100",
            percent);
    return CLI_DONE;
}

static int check_percentages(const char *control, const mps_reply *servers) {
    const char *at = servers->text;
    for (int server; (server = mps_next_id(&at));) {
        char command[64];
        (void)snprintf(command, sizeof command, "get_active_thread_percentage %d", server);
        CLI_TRY(check_percentage(control, command));
    }
    /* The default is only for a server that is yet to start. */
    return at == servers->text ? check_percentage(control, "get_default_active_thread_percentage")
                               : CLI_DONE;
}

static int join_chosen(const char *control, const char *chosen, char pipes[PATH_MAX]) {
    mps_reply reply = {"it is not an absolute path to a folder"};
    if (*chosen != '/' || !realpath(chosen, pipes) || list_servers(control, &reply) != MPS_DONE)
        return cli_fail(CLI_FAILED,
                        MPS_PIPE_VARIABLE
                        " is %.300s, where no MPS daemon answers: %.300s\nStart "
                        "one there, or unset the variable and smlane starts its own" DAEMON_WAY_OUT,
                        chosen, reply.text);
    return check_percentages(control, &reply);
}

static int start_private(const char *folder, const char *control, char pipes[PATH_MAX]) {
    char logs[PATH_MAX];
    mps_reply reply;
    if (strlen(pipes) + sizeof LONGEST_SOCKET > sizeof(((struct sockaddr_un *)nullptr)->sun_path))
        return cli_fail(CLI_FAILED,
                        "the path %s is too long for MPS's sockets: set " FOLDER_VARIABLE
                        " to a shorter one",
                        pipes);
    CLI_TRY(folder_make_inside(folder, PIPES, pipes));
    CLI_TRY(folder_make_inside(folder, "mps-logs", logs));
    CLI_TRY(launch_set(MPS_PIPE_VARIABLE, "%s", pipes));
    CLI_TRY(launch_set_default(MPS_LOG_VARIABLE, logs));
    /* The last daemon may still be on its way out, and this one not yet listening. */
    mps_outcome started = MPS_REFUSED, answered = MPS_REFUSED;
    for (int tries = 0; tries < START_TRIES && started != MPS_SILENT && answered != MPS_SILENT;
         tries++) {
        if (started != MPS_DONE)
            started = ask(control, nullptr, &reply);
        if (started == MPS_DONE && (answered = list_servers(control, &reply)) == MPS_DONE)
            return CLI_DONE;
        sml_sleep(50 * SML_MS);
    }
    return cli_fail(CLI_FAILED,
                    "the MPS daemon did not start: %.500s\nIts log is in %s" DAEMON_WAY_OUT,
                    reply.text, getenv(MPS_LOG_VARIABLE));
}

int daemon_join(const char *folder, const char *control, char pipes[PATH_MAX]) {
    mps_reply reply;
    const char *chosen = launch_get(MPS_PIPE_VARIABLE);
    CLI_TRY(folder_join(folder, PIPES, pipes));
    if (chosen && strcmp(chosen, pipes) != 0)
        return join_chosen(control, chosen, pipes);

    CLI_TRY(launch_set(MPS_PIPE_VARIABLE, "%s", pipes));
    const mps_outcome own = list_servers(control, &reply);
    if (own == MPS_SILENT)
        return cli_fail(CLI_FAILED, "the MPS daemon in %s hangs: %s\nEnd it, and its server", pipes,
                        reply.text);
    if (own == MPS_DONE)
        return check_percentages(control, &reply);

    unsetenv(MPS_PIPE_VARIABLE);
    if (chosen || list_servers(control, &reply) != MPS_DONE)
        return start_private(folder, control, pipes);
    (void)snprintf(pipes, PATH_MAX, NVIDIAS_FOLDER);
    return check_percentages(control, &reply);
}

int daemon_end_private(const char *folder, const char *control) {
    char pipes[PATH_MAX];
    mps_reply reply;
    CLI_TRY(folder_join(folder, PIPES, pipes));
    CLI_TRY(launch_set(MPS_PIPE_VARIABLE, "%s", pipes));
    /* A server that a killed client has left stuck ends only by force. */
    if (access(pipes, F_OK) == 0 && ask(control, "quit", &reply) == MPS_SILENT)
        ask(control, "quit -t 1", &reply);
    return CLI_DONE;
}
