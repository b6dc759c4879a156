#include <string.h>
#include <strings.h>

#include "commands.h"
#include "input.h"
#include "launch.h"
#include "run/variables.h"
#include "share.h"

enum { TAKES = CLI_TAKES_DEVICE | CLI_TAKES_PROGRAM };

static const char help[] =
    "Usage: smlane run --sms SIZE [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "       smlane run --layout LAYOUT --lane NAME [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Run an unmodified program and its children in a lane, and exit as it does.\n\n"
    "--sms caps one program. Programs that give the same --layout and different lanes run side by\n"
    "side, through NVIDIA's MPS. docs/run.md has the details.\n\n"
    "Examples:\n"
    "  smlane run --sms 32 -- python train.py\n"
    "  smlane run --layout serve=32:priority=high,train=rest --lane serve -- ./server\n";

typedef struct request {
    const char *sms, *cluster, *layout, *lane, *wait;
} request;

static int read_wait(const char *typed, const char **name) {
    char names[128] = "";
    for (smlane_wait_mode mode = SMLANE_WAIT_ADAPTIVE; mode <= SMLANE_WAIT_AUTO; mode++) {
        *name = smlane_wait_mode_name(mode);
        if (strcasecmp(typed, *name) == 0)
            return CLI_DONE;
        cli_add_to_list(names, sizeof names, *name);
    }
    return cli_fail(CLI_BAD_INPUT, "`%.64s` is not a way to wait: --wait takes one of %s", typed,
                    names);
}

/* Appends a number to a layout, if it is one that the layout's grammar takes there. */
static bool append_number(char layout[SMLANE_MAX_LAYOUT], const char *before, const char *number) {
    if (strlen(number) >= CLI_WORD_BYTES || strpbrk(number, ",:=") ||
        !strpbrk(number, "0123456789"))
        return false;
    const size_t used = strlen(layout);
    (void)snprintf(layout + used, SMLANE_MAX_LAYOUT - used, "%s%s", before, number);
    smlane_plan *none;
    return smlane_plan_create(nullptr, layout, &none) != SMLANE_BAD_LAYOUT;
}

static int compose_layout(const request *asked, char layout[SMLANE_MAX_LAYOUT]) {
    if (!append_number(layout, RUN_SIZED_LANE "=", CLI_TRIMMED(asked->sms)))
        return cli_fail(CLI_BAD_INPUT,
                        "`%.64s` is not a size: --sms takes a count of SMs such as 32, or a "
                        "percentage such as 25%%, up to 100%%",
                        asked->sms);
    if (asked->cluster && !append_number(layout, ":cluster=", CLI_TRIMMED(asked->cluster)))
        return cli_fail(CLI_BAD_INPUT, "`%.64s` is not a cluster's size: --cluster takes 1 to 16",
                        asked->cluster);
    return CLI_DONE;
}

static int add_level(const char *lane, const char *wait, const char *layout) {
    const char *outer = launch_get(RUN_LANES_VARIABLE);
    return launch_set(RUN_LANES_VARIABLE,
                      "%s%s%s" RUN_FIELD_SEPARATOR "%s" RUN_FIELD_SEPARATOR "%s",
                      outer ? outer : "", outer ? RUN_LEVEL_SEPARATOR : "", lane, wait, layout);
}

static int check_form(const request *asked, const cli_options *options) {
    if (asked->sms && (asked->layout || asked->lane))
        return cli_fail(CLI_BAD_INPUT, "give either --sms, or --layout with --lane, and not both");
    if (!asked->sms && !asked->layout && !asked->lane)
        return cli_fail(CLI_BAD_INPUT,
                        "run needs --sms, or --layout with --lane, before the program: "
                        "`smlane run --sms 32 -- python train.py`");
    if (!asked->sms && !asked->layout)
        return cli_fail(CLI_BAD_INPUT, "--lane needs --layout, such as `serve=32,train=rest`");
    if (asked->layout && !asked->lane)
        return cli_fail(CLI_BAD_INPUT,
                        "--layout needs --lane, the name of the program's lane in it");
    if (asked->layout && asked->cluster)
        return cli_fail(CLI_BAD_INPUT,
                        "--cluster goes with --sms: in a layout, write NAME=SIZE:cluster=N");
    if (asked->layout && launch_get(RUN_LANES_VARIABLE))
        return cli_fail(CLI_BAD_INPUT,
                        "this is inside a lane already, which only --sms can divide: "
                        "give --layout from outside `smlane run`");
    if (!options->operand_count)
        return cli_fail(CLI_BAD_INPUT, "run needs a program after its options");
    return CLI_DONE;
}

static int become_program(const survey_request *lane, const char *wait, bool shares, char **argv) {
    char program[PATH_MAX], library[PATH_MAX];
    launch_begin();
    if (lane->device)
        CLI_TRY(launch_choose_device(lane->device));
    CLI_TRY(launch_find_program(argv[0], program));
    CLI_TRY(launch_check_preloadable(program));
    CLI_TRY(launch_find_library(RUN_LIBRARY, library));
    if (shares)
        CLI_TRY(share_lane(lane, argv));
    CLI_TRY(add_level(lane->lane, wait, lane->layout));
    CLI_TRY(launch_preload(library));
    CLI_TRY(launch_inject(library));
    return launch_exec(program, argv);
}

static int launch(const request *asked, const cli_options *options) {
    char sized[SMLANE_MAX_LAYOUT] = "";
    const char *wait = "";
    CLI_TRY(check_form(asked, options));
    if (asked->wait)
        CLI_TRY(read_wait(CLI_TRIMMED(asked->wait), &wait));
    const survey_request lane = {asked->layout ? asked->layout : sized,
                                 asked->lane ? CLI_TRIMMED(asked->lane) : RUN_SIZED_LANE,
                                 options->device ? CLI_TRIMMED(options->device) : nullptr};
    CLI_TRY(asked->sms ? compose_layout(asked, sized) : survey_check(&lane));
    return become_program(&lane, wait, !asked->sms, options->operands);
}

static int run(int argc, char **argv) {
    request asked = {0};
    const cli_option own[] = {
        {"sms", "SIZE", "a count of SMs, or a percentage of each GPU", &asked.sms},
        {"cluster", "N", "with --sms, the largest cluster that must run", &asked.cluster},
        {"layout", "LAYOUT", "how the programs that share divide each GPU", &asked.layout},
        {"lane", "NAME", "this program's lane in that layout", &asked.lane},
        {"wait", "MODE", "adaptive, spin, yield, block, poll or auto", &asked.wait},
        {0}};
    cli_options options;
    CLI_TRY(cli_parse_options_for(TAKES, argc, argv, own, &options));
    if (options.help)
        return cli_print_help_for(TAKES, help, own);
    return launch(&asked, &options);
}

const cli_command cli_run = {"run", "run an unmodified program in a lane", run};
