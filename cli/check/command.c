#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "layout.h"
#include "steps.h"

static const char help[] =
    "Usage: smlane check LAYOUT [--device DEVICE] [--load FILE] [--json]\n"
    "Divide a card (0 by default), prove that the lanes are apart and run at the same time, and\n"
    "measure how much each kind of neighbour slows each lane. Exit with 1 if something defeats\n"
    "the layout.\n\n"
    "LAYOUT is as for `smlane plan`; - reads it from standard input. Run the check in the\n"
    "environment that your program will have.\n\n"
    "Examples:\n"
    "  smlane check control=2:priority=high,train=rest\n"
    "  smlane check a=24,b=rest --load kernels.fatbin --json\n";

static int check_file(const char *path) {
    struct stat kind;
    if (stat(path, &kind) != 0 || access(path, R_OK) != 0)
        return cli_fail(CLI_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(kind.st_mode) || kind.st_size == 0)
        return cli_fail(CLI_BAD_INPUT, "%s is empty or not a file: --load takes a cubin or fatbin",
                        path);
    return CLI_DONE;
}

/* Closing has no timeout, so it is left out after a failure. */
static int measure(check_rig *rig, check_result *result) {
    CLI_TRY(check_rig_equip(rig));
    CLI_TRY(check_placement(rig, result));
    CLI_TRY(check_meeting(rig, result));
    CLI_TRY(check_table(rig, result));
    return cli_report(smlane_close(rig->gpu));
}

static int check_card(const char *device, const char *path, check_result *result) {
    check_rig rig = {0};
    int index;
    CLI_TRY(cli_live_device(device, &index, &result->device));
    CLI_TRY(check_plan(result));
    CLI_TRY(check_rig_open(&rig, index, path, result));
    if (measure(&rig, result) != CLI_DONE)
        check_fail(result, "incomplete",
                   "See the error on standard error, and check again on an idle GPU.",
                   "an error cut the measurements short");
    return CLI_DONE;
}

static int show(const check_result *result, bool json) {
    if (json)
        CLI_TRY(cli_print_json(check_json(result)));
    else
        check_print_text(result);
    CLI_TRY(cli_flush());
    return result->failures.count ? CLI_FAILED : CLI_DONE;
}

static int run(int argc, char **argv) {
    static check_result result;
    const char *path = nullptr;
    const cli_option own[] = {
        {"load", "FILE", "first load a cubin or fatbin, as your program would", &path}, {0}};
    cli_options options;
    CLI_TRY(cli_parse_options_for(CLI_MEASURES, argc, argv, own, &options));
    if (options.help)
        return cli_print_help_for(CLI_MEASURES, help, own);
    CLI_TRY(cli_read_layout(argv[0], &options, &result.layout));
    if (path)
        CLI_TRY(check_file(path));
    const uint64_t start = smlane_now();
    check_environment(&result);
    if (!result.failures.count) /* or else no measurement could be trusted */
        CLI_TRY(check_card(options.device, path, &result));
    result.took_ns = smlane_now() - start;
    return show(&result, options.json);
}

const cli_command cli_check = {"check", "prove on the card that a layout's lanes are apart", run};
