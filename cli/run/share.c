#include "share.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon.h"
#include "folder.h"
#include "keeper.h"
#include "launch.h"
#include "layout.h"
#include "processes.h"
#include "run/hold.h"
#include "run/mps_control.h"
#include "run/variables.h"

#define PRIORITY_VARIABLE "CUDA_MPS_CLIENT_PRIORITY"
#define BELOW_NORMAL "1"

typedef struct place {
    char folder[PATH_MAX], control[PATH_MAX], pipes[PATH_MAX];
    hold own;
} place;

/* The keeper and the client run it from other folders. Links stay, as a name may choose a role. */
static int find_control(char path[PATH_MAX]) {
    char found[PATH_MAX], here[PATH_MAX] = "";
    if (launch_search_path(MPS_CONTROL, found) != 0)
        return cli_fail(CLI_FAILED,
                        "programs run side by side only on a GPU with MPS, and " MPS_CONTROL
                        " is not on PATH: it comes with NVIDIA's driver" DAEMON_WAY_OUT);
    if (*found != '/' && !getcwd(here, sizeof here))
        return cli_fail(CLI_FAILED, "cannot tell where %s is", found);
    return folder_join(here, found + (*found == '/'), path);
}

/* The hold comes first: with it in the folder, no keeper ends the daemon, and one will later. */
static int arrive(place *at) {
    int lock;
    CLI_TRY(folder_lock(at->folder, &lock));
    holds_sweep(at->folder);
    int status = holds_create(at->folder, &at->own);
    if (status == CLI_DONE)
        status = keeper_start(&at->own, at->control);
    if (status == CLI_DONE)
        status = daemon_join(at->folder, at->control, at->pipes);
    close(lock);
    return status;
}

static int claim(const place *at, const survey_request *asked, char *const *program, json_t *gpus) {
    int lock;
    CLI_TRY(folder_lock(at->folder, &lock));
    json_t *record = json_pack("{ss ss si so so sO}", "lane", asked->lane, "layout", asked->layout,
                               "pid", (int)getpid(), "command", process_command_of(program),
                               "daemon", process_text(at->pipes), "gpus", gpus);
    const int status = record ? holds_claim(at->folder, &at->own, record) : CLI_OUT_OF_MEMORY();
    json_decref(record);
    close(lock);
    return status;
}

/* What the lane's keys come to between processes. */
static int apply_keys(const json_t *lanes, const char *name) {
    const json_t *own = nullptr;
    int highest = SMLANE_PRIORITY_LOW;
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *lane = json_array_get(lanes, i);
        if (strcmp(text_of(lane, "name"), name) == 0)
            own = lane;
        if (number_of(lane, "priority") > highest)
            highest = number_of(lane, "priority");
    }
    if (number_of(own, "priority") < highest)
        CLI_TRY(launch_set_default(PRIORITY_VARIABLE, BELOW_NORMAL));
    const int streams = number_of(own, "streams");
    if (streams == 1 || launch_get(SML_CONNECTIONS_VARIABLE))
        return CLI_DONE;
    return launch_set(SML_CONNECTIONS_VARIABLE, "%d",
                      streams < SML_MOST_CONNECTIONS ? streams : SML_MOST_CONNECTIONS);
}

static int set_variables(const place *at, const json_t *gpus, const char *lane) {
    for (size_t i = 0; i < json_array_size(gpus); i++)
        CLI_TRY(launch_set(RUN_GPUS_VARIABLE, "%s%s%s", i ? getenv(RUN_GPUS_VARIABLE) : "",
                           i ? "," : "", text_of(json_array_get(gpus, i), "uuid")));
    CLI_TRY(launch_set(RUN_CONTROL_VARIABLE, "%s", at->control));
    CLI_TRY(launch_set(RUN_HOLD_VARIABLE, "%s", at->own.path));
    return apply_keys(json_object_get(json_array_get(gpus, 0), "lanes"), lane);
}

static int take_lane(place *at, const survey_request *asked, char *const *program) {
    json_t *gpus = nullptr;
    CLI_TRY(arrive(at));
    CLI_TRY(survey_gpus(asked, &gpus));
    int status = claim(at, asked, program, gpus);
    if (status == CLI_DONE)
        status = set_variables(at, gpus, asked->lane);
    json_decref(gpus);
    return status;
}

int share_lane(const survey_request *asked, char *const *program) {
    static place at;
    if (mps_widening_variable())
        return cli_fail(CLI_FAILED, "%s lets an MPS client's kernels out of their lane: unset it",
                        mps_widening_variable());
    CLI_TRY(find_control(at.control));
    CLI_TRY(folder_make(at.folder));
    return take_lane(&at, asked, program);
}
