#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "input.h"
#include "scenarios.h"
#include "worker.h"

enum { FEWEST_SAMPLES = 4, MOST_SAMPLES = 10000000 };

static int print_help(const cli_option *own) {
    puts("Usage: smlane bench [OPTION]... [SCENARIO]...\n\n"
         "Measures smlane beside the other ways to share a GPU. Without a scenario, runs all.\n\n"
         "Scenarios:");
    for (const scenario *at = scenarios; at->name; at++)
        printf("  %-16s %s\n", at->name, at->summary);
    return cli_print_help_for(CLI_MEASURES, "", own);
}

static int read_samples(const char *text, size_t *samples) {
    char *end;
    const long long number = strtoll(cli_skip_spaces(text), &end, 10);
    if (*cli_skip_spaces(end) || number < FEWEST_SAMPLES || number > MOST_SAMPLES)
        return cli_fail(CLI_BAD_INPUT, "--samples is a number from %d to %d, not `%.64s`",
                        FEWEST_SAMPLES, MOST_SAMPLES, text);
    *samples = (size_t)number;
    return CLI_DONE;
}

static bool is_chosen(const scenario *one, char **names, int count) {
    for (int i = 0; i < count; i++)
        if (strcasecmp(CLI_TRIMMED(names[i]), one->name) == 0)
            return true;
    return count == 0;
}

static int check_scenario(char *name) {
    char known[1024] = "";
    for (const scenario *at = scenarios; at->name; at++) {
        if (is_chosen(at, &name, 1))
            return CLI_DONE;
        cli_add_to_list(known, sizeof known, at->name);
    }
    return cli_fail(CLI_BAD_INPUT, "there is no scenario `%.64s`: choose from %s", name, known);
}

static int run_scenarios(bench *run, char **names, int count, bool json) {
    MUST(cudaSetDevice(run->device));
    prctl(PR_SET_TIMERSLACK, 1); /* as a control loop would */
    if (!json)
        printf("%s, %u SMs, driver for CUDA %s\n", run->card.name, run->card.sms,
               cli_driver_version(&run->card));
    for (const scenario *at = scenarios; at->name; at++) {
        if (!is_chosen(at, names, count))
            continue;
        const row *last_before = run->results.last;
        at->run(run, at);
        bench_progress_end();
        if (!json && run->results.last != last_before)
            results_print(&run->results, at->name);
    }
    if (!run->results.first && run->left_out)
        return CLI_FAILED;
    if (run->results.first)
        CLI_TRY(json ? cli_print_json(results_json(&run->results, &run->card)) : cli_flush());
    return run->left_out ? CLI_DONE : bench_check_modes(run);
}

int main(int argc, char **argv) {
    bench run = {.card = SMLANE_DEVICE(), .random = {1, 2, 3}};
    const char *samples = nullptr;
    const cli_option own[] = {{"modes", "A,B", "run only these modes", &run.modes},
                              {"samples", "N", "take N samples of each mode", &samples},
                              {0}};
    cli_options options;
    if (argc > 1 && strcmp(argv[1], WORKER_COMMAND) == 0)
        return worker_main(&run, argc - 2, argv + 2);
    argv[0] = "bench";
    CLI_TRY(cli_parse_options_for(CLI_MEASURES, argc, argv, own, &options));
    if (options.help)
        return print_help(own);
    if (samples)
        CLI_TRY(read_samples(samples, &run.samples));
    for (int i = 0; i < options.operand_count; i++)
        CLI_TRY(check_scenario(options.operands[i]));
    CLI_TRY(cli_live_device(options.device, &run.device, &run.card));
    const int status = run_scenarios(&run, options.operands, options.operand_count, options.json);
    results_free(&run.results);
    return status;
}
