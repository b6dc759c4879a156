#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "run/folder.h"
#include "run/hold.h"
#include "run/holds.h"
#include "run/processes.h"
#include "run/variables.h"

static const char help[] =
    "Usage: smlane ps [--json]\n"
    "List the lanes that this user's programs have from `smlane run`, and those that are free.\n";

enum { FORMAT_VERSION = 1 };

static json_t *describe_lane(const json_t *lane, const json_t *holder) {
    return json_pack("{sO sO sO? sO?}", "name", json_object_get(lane, "name"), "sms",
                     json_object_get(lane, "sms"), "pid", json_object_get(holder, "pid"), "command",
                     json_object_get(holder, "command"));
}

static const json_t *find_holder(const json_t *records, const char *uuid, const char *lane) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (strcmp(text_of(record, "lane"), lane) == 0 &&
            holds_find_gpu(json_object_get(record, "gpus"), uuid))
            return record;
    }
    return nullptr;
}

static json_t *describe_gpu(const json_t *records, const json_t *gpu, const char *layout) {
    const char *uuid = text_of(gpu, "uuid");
    const json_t *planned = json_object_get(gpu, "lanes");
    json_t *lanes = json_array();
    for (size_t i = 0; i < json_array_size(planned); i++) {
        const json_t *lane = json_array_get(planned, i);
        json_array_append_new(
            lanes, describe_lane(lane, find_holder(records, uuid, text_of(lane, "name"))));
    }
    return json_pack("{ss ss si ss so}", "uuid", uuid, "name", text_of(gpu, "name"), "sms",
                     number_of(gpu, "sms"), "layout", layout, "lanes", lanes);
}

static int list_gpus(json_t *gpus) {
    char folder[PATH_MAX];
    bool exists;
    json_t *records;
    CLI_TRY(folder_find(folder, &exists));
    if (!exists)
        return CLI_DONE;
    CLI_TRY(holds_read(folder, &records));
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i), *held = json_object_get(record, "gpus");
        for (size_t j = 0; j < json_array_size(held); j++) {
            const json_t *gpu = json_array_get(held, j);
            if (!holds_find_gpu(gpus, text_of(gpu, "uuid")))
                json_array_append_new(gpus, describe_gpu(records, gpu, text_of(record, "layout")));
        }
    }
    json_decref(records);
    return CLI_DONE;
}

/* What `--sms` gave to the innermost run, if this process is where that run began. */
static char *own_size(pid_t pid, char *levels) {
    process_status status;
    char *inner = strrchr(levels, *RUN_LEVEL_SEPARATOR),
         *equals = strchr(inner ? inner : levels, '=');
    if (!equals || (!inner && process_has(pid, RUN_HOLD_VARIABLE, nullptr)) ||
        !process_lives(pid, &status) || process_has(status.parent, RUN_LANES_VARIABLE, levels))
        return nullptr;
    return equals + 1;
}

static void add_program(pid_t pid, json_t *programs) {
    char *levels = process_variable(pid, RUN_LANES_VARIABLE);
    char *size = levels ? own_size(pid, levels) : nullptr;
    char *devices = size ? process_variable(pid, "CUDA_VISIBLE_DEVICES") : nullptr;
    if (size)
        json_array_append_new(programs, json_pack("{si so so? so}", "pid", (int)pid, "size",
                                                  process_text(size), "devices",
                                                  devices ? process_text(devices) : nullptr,
                                                  "command", process_command(pid)));
    free(devices);
    free(levels);
}

static int list_programs(json_t *programs) {
    DIR *listing = opendir("/proc");
    if (!listing)
        return cli_fail(CLI_FAILED, "cannot list the processes in /proc");
    for (pid_t pid; (pid = process_next(listing));)
        add_program(pid, programs);
    closedir(listing);
    return CLI_DONE;
}

static int widest(const json_t *rows, const char *key, const char *heading) {
    size_t width = strlen(heading);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strlen(text_of(json_array_get(rows, i), key)) > width)
            width = strlen(text_of(json_array_get(rows, i), key));
    return (int)width;
}

static void print_gpu(const json_t *gpu) {
    const json_t *lanes = json_object_get(gpu, "lanes");
    const int width = widest(lanes, "name", "lane");
    printf("%s, %d SMs, %s\n", text_of(gpu, "name"), number_of(gpu, "sms"), text_of(gpu, "uuid"));
    printf("%-*s   SMs      pid  command\n", width, "lane");
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *lane = json_array_get(lanes, i);
        printf("%-*s  %4d  ", width, text_of(lane, "name"), number_of(lane, "sms"));
        if (number_of(lane, "pid"))
            printf("%7d  %s\n", number_of(lane, "pid"), text_of(lane, "command"));
        else
            printf("%7s  (free)\n", "-");
    }
}

static void print_programs(const json_t *programs) {
    const int sizes = widest(programs, "size", "--sms"),
              devices = widest(programs, "devices", "GPUs");
    printf("%-*s  %-*s      pid  command\n", sizes, "--sms", devices, "GPUs");
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        const bool sees_all = json_is_null(json_object_get(program, "devices"));
        printf("%-*s  %-*s  %7d  %s\n", sizes, text_of(program, "size"), devices,
               sees_all ? "all" : text_of(program, "devices"), number_of(program, "pid"),
               text_of(program, "command"));
    }
}

static int print_tables(const json_t *gpus, const json_t *programs) {
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        print_gpu(json_array_get(gpus, i));
        if (i + 1 < json_array_size(gpus) || json_array_size(programs))
            putchar('\n');
    }
    if (json_array_size(programs))
        print_programs(programs);
    else if (!json_array_size(gpus))
        puts("No program of this user has a lane.");
    return CLI_DONE;
}

static int show(json_t *gpus, json_t *programs, bool as_json) {
    CLI_TRY(list_gpus(gpus));
    CLI_TRY(list_programs(programs));
    if (!as_json)
        return print_tables(gpus, programs);
    return cli_print_json(json_pack("{ss si sO sO}", "format", "smlane-ps", "format_version",
                                    FORMAT_VERSION, "gpus", gpus, "programs", programs));
}

static int run(int argc, char **argv) {
    cli_options options;
    CLI_TRY(cli_parse_options_for(CLI_TAKES_JSON, argc, argv, nullptr, &options));
    if (options.help)
        return cli_print_help_for(CLI_TAKES_JSON, help, nullptr);
    if (options.operand_count)
        return cli_fail(CLI_BAD_INPUT, "ps takes no argument, and was given `%.64s`",
                        options.operands[0]);
    json_t *gpus = json_array(), *programs = json_array();
    const int status = show(gpus, programs, options.json);
    json_decref(gpus);
    json_decref(programs);
    return status;
}

const cli_command cli_ps = {"ps", "list who holds which lane", run};
