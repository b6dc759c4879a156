#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "commands.h"
#include "run/launch.h"
#include "trace/advice.h"
#include "trace/format.h"
#include "trace/record.h"
#include "trace/records.h"
#include "trace/saved.h"
#include "trace/summary.h"

#define USUAL_OUTPUT "smlane-trace.json"
#define SPACES " \t\r\n"
enum { TAKES = CLI_TAKES_JSON | CLI_TAKES_PROGRAM };
enum { MOST_EVENTS_TO_SHOW = 4000000, MOST_BUFFER_KIB = 1 << 26 };

static const char help[] =
    "Usage: smlane trace [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "       smlane trace [--json] --read FILE\n"
    "       smlane trace [--json] [-o FILE] --recover FOLDER\n"
    "Record what a CUDA program and its children run on the GPU, and exit as it does.\n\n"
    "The trace opens in ui.perfetto.dev. Each lane's busy share, queueing delay and slowest\n"
    "kernels are printed, with advice. docs/traces.md has the details.\n\n"
    "Examples:\n"
    "  smlane trace -o train.json -- python train.py\n"
    "  smlane trace -- smlane run --sms 32 -- ./server\n"
    "  smlane trace --read train.json\n";

typedef struct request {
    const char *output, *read, *without, *buffer, *keep, *recover;
    bool json;
} request;

static int show_trace(const trace *model, bool json, FILE *to) {
    trace_lane_summary *lanes;
    CLI_TRY(trace_summarize(model, &lanes));
    advice found = advice_find(model);
    int status = CLI_DONE;
    if (json) {
        json_t *result = trace_summary_json(model, lanes);
        json_object_set_new(result, "advice", advice_json(&found));
        status = cli_print_json(result);
    } else {
        trace_print_summary(to, model, lanes);
        if (model->work.count) {
            (void)putc('\n', to);
            advice_print(&found, to);
        }
    }
    advice_free(&found);
    free(lanes);
    return status;
}

/* `has_problem` may be NULL. */
static int show(const char *path, bool json, FILE *to, bool *has_problem) {
    trace model;
    CLI_TRY(trace_read(path, &model));
    for (size_t i = 0; has_problem && i < model.processes.count; i++)
        *has_problem |= *model.processes.at[i].problem != '\0';
    const int status = show_trace(&model, json, to);
    trace_free(&model);
    return status;
}

static int read_parts(const char *typed, unsigned *parts) {
    static const char *const names[] = {"launches", "calls", "ranges"};
    char *rest = strdupa(typed ? typed : "");
    for (const char *word; (word = strsep(&rest, "," SPACES));) {
        unsigned part = 0;
        for (unsigned i = 0; i < sizeof names / sizeof *names; i++)
            part |= (unsigned)(strcasecmp(word, names[i]) == 0) << i;
        if (*word && !part)
            return cli_fail(CLI_BAD_INPUT,
                            "`%.64s` cannot be left out: --without takes launches, calls or ranges",
                            word);
        *parts |= part;
    }
    return CLI_DONE;
}

static int read_buffer(const char *typed, unsigned long *kib) {
    char *end;
    if (!typed)
        return CLI_DONE;
    *kib = strtoul(cli_skip_spaces(typed), &end, 10);
    if (*cli_skip_spaces(end) || *kib < TRACE_LEAST_BUFFER_KIB || *kib > MOST_BUFFER_KIB)
        return cli_fail(CLI_BAD_INPUT, "`%.64s` is not a size: --buffer takes KiB, from %d to %d",
                        typed, TRACE_LEAST_BUFFER_KIB, MOST_BUFFER_KIB);
    return CLI_DONE;
}

static char *join_words(char **words) {
    size_t bytes = 1;
    for (char **word = words; *word; word++)
        bytes += strlen(*word) + 1;
    char *text = cli_allocate(bytes, 1), *at = text;
    for (char **word = words; *word; word++)
        at = stpcpy(stpcpy(at, word == words ? "" : " "), *word);
    return text;
}

/* Standard output is the program's, so only a result that was asked for as JSON goes there. */
static int save_and_show(const request *asked, const char *folder, const char *command) {
    uint64_t events;
    bool has_problem = false;
    const int status = record_save(folder, command, asked->output, &events);
    if (asked->keep || (status != CLI_DONE && !asked->recover))
        cli_say(RECORD_KEPT, folder);
    else if (!asked->recover)
        record_remove_folder(folder);
    CLI_TRY(status);
    cli_say("wrote %s, which ui.perfetto.dev opens", asked->output);
    if (events > MOST_EVENTS_TO_SHOW && !asked->json)
        return cli_fail(CLI_DONE, "it is long, so it is left to --read to sum it up");
    CLI_TRY(show(strcmp(asked->output, "-") ? asked->output : "./-", asked->json, stderr,
                 &has_problem));
    return has_problem ? cli_fail(CLI_FAILED, "the recording failed in part or in full") : CLI_DONE;
}

static int record(const request *asked, char **argv) {
    char program[PATH_MAX], folder[PATH_MAX];
    unsigned without = 0;
    unsigned long buffer_kib = TRACE_USUAL_BUFFER_KIB;
    int ending = 0;
    CLI_TRY(read_parts(asked->without, &without));
    CLI_TRY(read_buffer(asked->buffer, &buffer_kib));
    CLI_TRY(launch_find_program(argv[0], program));
    CLI_TRY(record_inject(program, without, buffer_kib));
    CLI_TRY(record_make_folder(asked->output, folder));
    int status = launch_set(TRACE_FOLDER_VARIABLE, "%s", folder);
    if (status != CLI_DONE || (status = record_run(program, argv, &ending)) != CLI_DONE) {
        record_remove_folder(folder);
        return status;
    }
    char *command = join_words(argv);
    status = save_and_show(asked, folder, command);
    free(command);
    return ending ? record_end_as(ending) : status ? CLI_FAILED : CLI_DONE;
}

/* As when a saved trace is named where a program would be. */
static bool is_saved_trace(const char *path) {
    char head[128];
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "re") : nullptr;
    if (!file)
        return false;
    size_t size;
    char *text = saved_decode((cli_bytes){head, fread(head, 1, sizeof head, file)}, &size);
    const bool is_trace = trace_is_trace(text, size);
    free(text);
    (void)fclose(file);
    return is_trace;
}

static int dispatch(request *asked, const cli_options *options) {
    int operands = options->operand_count;
    if (operands && !asked->read && is_saved_trace(options->operands[0])) {
        asked->read = options->operands[0];
        const bool json_follows = operands == 2 && strcmp(options->operands[1], "--json") == 0;
        asked->json |= json_follows;
        operands -= json_follows ? 2 : 1;
    }
    if ((operands > 0) + !!asked->read + !!asked->recover != 1)
        return cli_fail(CLI_BAD_INPUT, "trace needs one program, or one trace to --read: "
                                       "`smlane trace -- python train.py`");
    if (!operands &&
        (asked->without || asked->buffer || asked->keep || (asked->read && asked->output)))
        return cli_fail(CLI_BAD_INPUT, "that option is for recording a program, not for %s",
                        asked->read ? "--read, which takes --json alone"
                                    : "--recover, which takes --output and --json");
    if (asked->read)
        return show(asked->read, asked->json, stdout, nullptr);
    if (!asked->output)
        asked->output = USUAL_OUTPUT;
    if (asked->recover)
        CLI_TRY(record_check_folder(asked->recover));
    return asked->recover ? save_and_show(asked, asked->recover, "")
                          : record(asked, options->operands);
}

static int run(int argc, char **argv) {
    request asked = {0};
    const cli_option own[] = {
        {"output", "FILE", "or -o: the trace; default: " USUAL_OUTPUT, &asked.output},
        {"read", "FILE", "sum up a saved trace, or - for standard input", &asked.read},
        {"without", "PARTS", "leave out launches, calls or ranges", &asked.without},
        {"buffer", "KIB", "memory for records in each process; default: 65536", &asked.buffer},
        {"keep-spools", nullptr, "keep the folder of raw records", &asked.keep},
        {"recover", "FOLDER", "make the trace from such a folder", &asked.recover},
        {0}};
    cli_options options;
    CLI_TRY(cli_parse_options_for(TAKES | CLI_TAKES_OUTPUT, argc, argv, own, &options));
    if (options.help)
        return cli_print_help_for(CLI_TAKES_JSON, help, own);
    asked.json = options.json;
    return dispatch(&asked, &options);
}

const cli_command cli_trace = {"trace", "record what ran where, and what held it up", run};
