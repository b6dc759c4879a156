#include "survey.h"

#include <stdlib.h>
#include <string.h>

#include "check/driver.h"
#include "daemon.h"
#include "launch.h"
#include "layout.h"
#include "plan/plan.h"
#include "run/mps_control.h"

/* These work through state that only the lanes of one process have in common. */
static const char *unshareable_word(const smlane_grant *lane) {
    if (lane->shared)
        return "shared";
    if (lane->lends || lane->borrows)
        return lane->lends ? "floor" : "borrow";
    if (lane->period_ns || lane->deadline_ns)
        return lane->period_ns ? "period" : "deadline";
    return lane->memory_cap ? "memory-cap" : nullptr;
}

static int check_plan(const smlane_plan *plan, const char *wanted) {
    char names[SMLANE_MAX_LAYOUT] = "";
    bool found = false;
    const smlane_grant *lane;
    for (size_t i = 0; (lane = smlane_plan_lane(plan, i)); i++) {
        if (unshareable_word(lane))
            return cli_fail(CLI_BAD_INPUT,
                            "lane `%s` has `%s`, which works only for lanes that a program opens "
                            "itself: leave it out",
                            lane->name, unshareable_word(lane));
        found |= strcmp(lane->name, wanted) == 0;
        cli_add_to_list(names, sizeof names, lane->name);
    }
    return found ? CLI_DONE
                 : cli_fail(CLI_BAD_INPUT, "the layout has no lane `%.64s`: --lane takes one of %s",
                            wanted, names);
}

int survey_check(const survey_request *asked) {
    CLI_TRY(cli_check_layout(asked->layout));
    const smlane_device largest = SMLANE_DEVICE(.major = 9, .sms = SML_MOST_SMS,
                                                .clusters = {SML_MOST_SMS / 2, SML_MOST_SMS / 4,
                                                             SML_MOST_SMS / 8, SML_MOST_SMS / 16});
    smlane_plan *plan;
    if (smlane_plan_create(&largest, asked->layout, &plan) != SMLANE_OK)
        return CLI_DONE; /* the message should speak of the real GPU */
    const int status = check_plan(plan, asked->lane);
    smlane_plan_destroy(plan);
    return status;
}

/* Equal sizes are not enough: on 128 SMs, `a=64,b=rest` and `a=rest,b=64` trade places. */
static json_t *describe(const smlane_device *device, const smlane_plan *plan) {
    json_t *lanes = json_array(), *cuts = json_array();
    for (size_t i = 0; i < plan->count; i++) {
        const smlane_grant *lane = &plan->lanes[i], *cut = &plan->lanes[plan->pieces[i].lane];
        json_array_append_new(lanes, json_pack("{ss si si si}", "name", lane->name, "sms",
                                               (int)lane->sms, "priority", (int)lane->priority,
                                               "streams", (int)lane->streams));
        json_array_append_new(cuts, json_pack("[siii]", cut->name, (int)cut->sms,
                                              (int)plan->pieces[i].cluster, (int)cut->priority));
    }
    return json_pack("{ss ss si si so so}", "uuid", device->uuid, "name", device->name, "sms",
                     (int)device->sms, "driver", (int)device->driver, "lanes", lanes, "cuts", cuts);
}

/* CUDA runs a client that cannot attach without MPS, and without a word. */
static int check_attached(int index, const smlane_device *device) {
    CUdevice handle = 0;
    int attached = 0;
    CLI_TRY(check_driver_start());
    CLI_TRY(CHECK_CU(DeviceGet, &handle, index));
    CLI_TRY(CHECK_CU(DeviceGetAttribute, &attached, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, handle));
    if (!attached)
        return cli_fail(
            CLI_FAILED,
            "MPS does not serve %s, so programs would take turns on it: see the logs in "
            "%s" DAEMON_WAY_OUT,
            device->uuid,
            launch_get(MPS_LOG_VARIABLE) ? getenv(MPS_LOG_VARIABLE)
                                         : "the daemon's " MPS_LOG_VARIABLE);
    return CLI_DONE;
}

static int survey_gpu(const survey_request *asked, int index, json_t *gpus) {
    smlane_device device = SMLANE_DEVICE();
    smlane_plan *plan;
    if (smlane_device_describe(index, &device) != SMLANE_OK)
        return cli_fail(CLI_FAILED, "%s" DAEMON_WAY_OUT, smlane_last_error());
    device.connections = 1; /* so that a lane has more streams only by its key */
    CLI_TRY(cli_report(smlane_plan_create(&device, asked->layout, &plan)));
    const int status = check_plan(plan, asked->lane);
    json_array_append_new(gpus, describe(&device, plan));
    smlane_plan_destroy(plan);
    CLI_TRY(status);
    return check_attached(index, &device);
}

static int survey(const void *argument, json_t **gpus) {
    const survey_request *asked = argument;
    int count = 0;
    const char *why = cli_why_no_gpu();
    if (why && asked->device)
        return cli_fail(CLI_FAILED, "cannot use device %.64s: %s" DAEMON_WAY_OUT, asked->device,
                        why);
    if (why)
        return cli_fail(CLI_FAILED, "%s" DAEMON_WAY_OUT, why);
    CLI_TRY(cli_report(smlane_device_count(&count)));
    *gpus = json_array();
    for (int index = 0; index < count; index++)
        CLI_TRY(survey_gpu(asked, index, *gpus));
    return CLI_DONE;
}

int survey_gpus(const survey_request *asked, json_t **gpus) {
    return launch_ask_child(survey, asked, gpus);
}
