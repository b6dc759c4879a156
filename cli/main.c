#include <string.h>

#include "commands.h"

static const cli_command *const commands[] = {
    &cli_info, &cli_plan,  &cli_occupancy,      &cli_check,  &cli_bench, &cli_run,
    &cli_ps,   &cli_trace, &cli_report_command, &cli_keeper, nullptr};

static void print_usage(FILE *to) {
    (void)fputs("Usage: smlane COMMAND [ARGUMENT]...\n"
                "Divide one NVIDIA GPU into lanes that workloads share predictably.\n\n"
                "Commands:\n",
                to);
    for (const cli_command *const *command = commands; *command; command++)
        if ((*command)->summary)
            (void)fprintf(to, "  %-10s %s\n", (*command)->name, (*command)->summary);
    (void)fputs(
        "\n`smlane help COMMAND` describes one, and `smlane --version` prints the version.\n"
        "To try it without a GPU:\n"
        "  smlane plan control=2:priority=high,train=rest --device h100-sxm\n",
        to);
}

static int refuse_command(const char *typed) {
    const char *nearest = cli_is_near(typed, "--version") ? "--version" : nullptr;
    if (cli_is_near(typed, "help"))
        nearest = "help";
    for (const cli_command *const *command = commands; *command; command++)
        if ((*command)->summary && cli_is_near(typed, (*command)->name))
            nearest = (*command)->name;
    if (nearest)
        return cli_fail(CLI_BAD_INPUT, "`%.64s` is not a command (did you mean `%s`?)", typed,
                        nearest);
    return cli_fail(CLI_BAD_INPUT, "`%.64s` is not a command%s: `smlane help` lists them", typed,
                    typed[0] == '-' ? ", which goes before any option" : "");
}

static int run_command(int argc, char **argv) {
    for (const cli_command *const *command = commands; *command; command++)
        if (strcmp(argv[0], (*command)->name) == 0)
            return (*command)->run(argc, argv);
    return refuse_command(argv[0]);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return CLI_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("smlane %s\n", smlane_version());
        return CLI_DONE;
    }
    if (!asks_for_help(argv[1]))
        return run_command(argc - 1, argv + 1);
    if (argc > 2 && !asks_for_help(argv[2]))
        return run_command(2, (char *[]){argv[2], "--help", nullptr});
    print_usage(stdout);
    return CLI_DONE;
}

int main(int argc, char **argv) {
    CLI_TRY(run(argc, argv));
    return cli_flush();
}
