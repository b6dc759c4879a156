#include <getopt.h>
#include <string.h>
#include <strings.h>

#include "common.h"

enum { OPTION_DEVICE = 'd', OPTION_HELP = 'h', OPTION_OUTPUT = 'o', OPTION_JSON = 256, OPTION_OWN };
enum {
    USUAL = CLI_TAKES_DEVICE | CLI_TAKES_JSON,
    MOST_OPTIONS = 32,
    HELP_COLUMN = 23,
    NAME_BYTES = 64
};

int cli_print_help_for(unsigned takes, const char *help, const cli_option *own) {
    printf("%s\nOptions:\n", help);
    for (; own && own->name; own++) {
        int used = printf("      --%s %s", own->name, own->placeholder ? own->placeholder : "");
        if (used >= HELP_COLUMN) {
            putchar('\n');
            used = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - used, "", own->help);
    }
    if (takes & CLI_TAKES_PROGRAM)
        puts("  -d, --device DEVICE  the one GPU that the program sees: an index or a UUID");
    else if (takes & CLI_TAKES_CARD)
        puts("  -d, --device DEVICE  the GPU: an index or a UUID");
    else if (takes & CLI_TAKES_DEVICE)
        printf("  -d, --device DEVICE  an index, a UUID, a profile's path or a built-in profile\n"
               "                       (%s)\n",
               cli_profile_names());
    if (takes & CLI_TAKES_JSON)
        puts("      --json           print one JSON object");
    puts("  -h, --help           print this help");
    return cli_flush();
}

int cli_print_help(const char *help, const cli_option *own) {
    return cli_print_help_for(USUAL, help, own);
}

/* After a slip, two words agree but for a letter or two at one place, which are not all. */
bool cli_is_near(const char *typed, const char *word) {
    const size_t whole = strlen(word);
    size_t typed_left = strlen(typed), word_left = whole;
    for (; typed_left && strncasecmp(typed, word, 1) == 0; typed++, word++)
        typed_left--, word_left--;
    while (typed_left && word_left &&
           strncasecmp(typed + typed_left - 1, word + word_left - 1, 1) == 0)
        typed_left--, word_left--;
    return (typed_left <= 2 && word_left <= 2 && word_left < whole) || !*word;
}

/* False unless the name is short for more than one option. */
static bool list_meanings(const struct option *known, const char *name, char *list, size_t bytes) {
    unsigned count = 0;
    for (char option[NAME_BYTES]; known->name; known++)
        if (*name && strncmp(name, known->name, strlen(name)) == 0) {
            (void)snprintf(option, sizeof option, "--%s", known->name);
            cli_add_to_list(list, bytes, option);
            count++;
        }
    return count > 1;
}

static int refuse_option(const struct option *known, const char *command, const char *typed) {
    char name[NAME_BYTES], meanings[MOST_OPTIONS * NAME_BYTES] = "";
    const char *start = typed + strspn(typed, "-");
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    if (start == typed + 2 && list_meanings(known, name, meanings, sizeof meanings))
        return cli_fail(CLI_BAD_INPUT, "`--%s` is short for more than one option: %s", name,
                        meanings);
    for (const struct option *option = known; option->name; option++)
        if (cli_is_near(name, option->name))
            return cli_fail(CLI_BAD_INPUT, "%s has no option `%.64s` (did you mean `--%s`?)",
                            command, typed, option->name);
    return cli_fail(CLI_BAD_INPUT, "%s has no option `%.64s`: see `smlane help %s`", command, typed,
                    command);
}

/* As in -json, and in -output, which getopt would take for `-o utput`. */
static bool lacks_a_dash(const struct option *known, const char *typed) {
    for (; typed && *typed == '-' && known->name; known++)
        if (strcspn(typed + 1, "=") == strlen(known->name) &&
            strncmp(typed + 1, known->name, strlen(known->name)) == 0)
            return true;
    return false;
}

static int refuse_last_option(const struct option *known, char **argv) {
    if (!optopt || optopt == OPTION_HELP || optopt >= OPTION_JSON)
        return refuse_option(known, argv[0], argv[optind - 1]);
    /* Within a run of short options, optind has not moved on to the next argument. */
    const char letter[] = {'-', (char)optopt, '\0'};
    return refuse_option(known, argv[0], lacks_a_dash(known, argv[optind]) ? argv[optind] : letter);
}

/* Word processors and web pages turn the two hyphens of an option into one of these. */
static int check_dashes(char *const *operands, int count) {
    for (int i = 0; i < count; i++)
        if (strstr(operands[i], "–") == operands[i] || strstr(operands[i], "—") == operands[i])
            return cli_fail(
                CLI_BAD_INPUT,
                "`%.64s` starts with a long dash: an option starts with two hyphens, `--`",
                operands[i]);
    return CLI_DONE;
}

static void list_options(unsigned takes, const cli_option *own, struct option *known) {
    if (takes & CLI_TAKES_DEVICE)
        *known++ = (struct option){"device", required_argument, nullptr, OPTION_DEVICE};
    *known++ = (struct option){"help", no_argument, nullptr, OPTION_HELP};
    if (takes & CLI_TAKES_JSON)
        *known++ = (struct option){"json", no_argument, nullptr, OPTION_JSON};
    for (int i = 0; own && own[i].name; i++)
        *known++ =
            (struct option){own[i].name, own[i].placeholder ? required_argument : no_argument,
                            nullptr, OPTION_OWN + i};
}

int cli_parse_options_for(unsigned takes, int argc, char **argv, const cli_option *own,
                          cli_options *options) {
    struct option known[MOST_OPTIONS] = {0};
    list_options(takes, own, known);
    char letters[sizeof "+:hd:o:"];
    (void)snprintf(letters, sizeof letters, "%s:h%s%s", takes & CLI_TAKES_PROGRAM ? "+" : "",
                   takes & CLI_TAKES_DEVICE ? "d:" : "", takes & CLI_TAKES_OUTPUT ? "o:" : "");
    *options = (cli_options){0};
    for (int option; (option = getopt_long(argc, argv, letters, known, nullptr)) != -1;) {
        if (optarg == argv[optind - 1] + 2 && lacks_a_dash(known, argv[optind - 1]))
            return refuse_option(known, argv[0], argv[optind - 1]);
        if (option == OPTION_DEVICE)
            options->device = optarg;
        else if (option == OPTION_JSON)
            options->json = true;
        else if (option == OPTION_HELP)
            options->help = true;
        else if (own && option == OPTION_OUTPUT)
            *own->value = optarg;
        else if (own && option >= OPTION_OWN)
            *own[option - OPTION_OWN].value = optarg ? optarg : own[option - OPTION_OWN].name;
        else if (option == ':' && optopt == OPTION_DEVICE)
            return cli_fail(CLI_BAD_INPUT, "--device needs a value, such as 0%s",
                            takes & (CLI_TAKES_PROGRAM | CLI_TAKES_CARD) ? "" : " or h100-sxm");
        else if (option == ':')
            return cli_fail(CLI_BAD_INPUT, "%s needs a value: see `smlane help %s`",
                            argv[optind - 1], argv[0]);
        else
            return refuse_last_option(known, argv);
    }
    options->operand_count = argc - optind;
    options->operands = argv + optind;
    const bool has_program = takes & CLI_TAKES_PROGRAM && options->operand_count;
    return check_dashes(options->operands, has_program ? 1 : options->operand_count);
}

int cli_parse_options(int argc, char **argv, const cli_option *own, cli_options *options) {
    return cli_parse_options_for(USUAL, argc, argv, own, options);
}
