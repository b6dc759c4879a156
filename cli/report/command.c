#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "report.h"

static const char help[] =
    "Usage: smlane report FILE -o PAGE\n"
    "Turn a saved result or a trace into one HTML page, which needs no network.\n\n"
    "FILE is what `bench`, `check`, `occupancy` or `plan` prints with --json, a saved tuning, or\n"
    "the file that `smlane trace` wrote; - reads it from standard input.\n\n"
    "Examples:\n"
    "  smlane bench latency-sqrt --json >latency.json\n"
    "  smlane report latency.json -o latency.html\n"
    "  smlane check a=24,b=rest --json | smlane report - -o check.html\n";

static int read_text(cli_bytes bytes, report *shown) {
    size_t size;
    CLI_TRY(saved_check_size(bytes, shown->source));
    char *text = saved_decode(bytes, &size);
    const int status = report_read_result(text, size, shown);
    free(text);
    return status;
}

static int read_file(FILE *file, report *shown) {
    cli_bytes bytes;
    CLI_TRY(cli_map(fileno(file), shown->source, &bytes));
    const bool is_trace = trace_is_trace(bytes.data, bytes.size);
    const int status = is_trace ? CLI_DONE : read_text(bytes, shown);
    cli_unmap(bytes); /* a trace is read in pieces, and may be larger than memory */
    return is_trace ? report_read_trace(file, shown) : status;
}

static bool is_regular(const char *path, int for_dash, struct stat *facts) {
    return (strcmp(path, "-") ? stat(path, facts) : fstat(for_dash, facts)) == 0 &&
           S_ISREG(facts->st_mode);
}

static int make_page(const char *path, const char *page) {
    struct stat input, output;
    FILE *file;
    report shown = {.source = saved_name(path)};
    if (is_regular(path, STDIN_FILENO, &input) && is_regular(page, STDOUT_FILENO, &output) &&
        output.st_dev == input.st_dev && output.st_ino == input.st_ino)
        return cli_fail(CLI_BAD_INPUT, "the page would overwrite %s: give -o another name",
                        shown.source);
    CLI_TRY(saved_open(path, &file));
    int status = read_file(file, &shown);
    (void)fclose(file);
    for (size_t i = 0; !status && i < json_array_size(shown.gaps); i++)
        cli_say("%s", json_string_value(json_array_get(shown.gaps, i)));
    if (!status)
        status = report_write_page(&shown, page);
    json_decref(shown.result);
    json_decref(shown.gaps);
    return status;
}

static int run(int argc, char **argv) {
    const char *page = nullptr;
    const cli_option own[] = {
        {"output", "PAGE", "or -o: the page to write; - is standard output", &page}, {0}};
    cli_options options;
    CLI_TRY(cli_parse_options_for(CLI_TAKES_OUTPUT, argc, argv, own, &options));
    if (options.help)
        return cli_print_help_for(0, help, own);
    if (options.operand_count != 1 || !page || !*page)
        return cli_fail(CLI_BAD_INPUT, "report takes one file, and the page to write: "
                                       "`smlane report result.json -o result.html`");
    return make_page(options.operands[0], page);
}

const cli_command cli_report_command = {"report",
                                        "turn a saved result or a trace into an HTML page", run};
