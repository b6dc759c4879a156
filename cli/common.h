/* What the command-line programs share. A function that returns an int returns an exit status,
 * and has printed its own message if that is not CLI_DONE. */
#ifndef CLI_COMMON_H
#define CLI_COMMON_H

#include <jansson.h>
#include <stdio.h>

#include "smlane.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CLI_COLUMNS = 80, CLI_MOST_SMS = 1024 };
enum { CLI_DONE = 0, CLI_FAILED = 1, CLI_BAD_INPUT = 2 };

#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        const int tried = (call);                                                                  \
        if (tried != CLI_DONE)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Where a percentile lies among sorted samples, of which there is at least one: it is the smallest
 * that so many in a thousand do not exceed. */
static inline size_t cli_rank(size_t count, size_t per_mille) {
    return (count * per_mille + 999) / 1000 - 1;
}

/* ---- Output ---- */

/* Of the UTF-8 character there, or 0 if it is none. */
size_t cli_character_bytes(const unsigned char *at);
/* In place. Stray bytes and control characters, which must not reach a terminal, become `?`. */
char *cli_make_printable(char *text);
/* Joins by commas. What does not fit is dropped. */
void cli_add_to_list(char *list, size_t capacity, const char *word);

/* Prints one message to standard error, with its control characters made harmless. */
[[gnu::format(printf, 1, 2)]] void cli_say(const char *format, ...);
#define cli_fail(exit_status, ...) (cli_say(__VA_ARGS__), (exit_status))
#define CLI_OUT_OF_MEMORY() cli_fail(CLI_FAILED, "out of memory")

/* Prints the library's last error, unless the status is SMLANE_OK. */
int cli_report(smlane_status status);
/* Steals the reference. NULL, as from a failed json_pack(), is a failure. */
int cli_print_json(json_t *value);
/* Breaks text at spaces. Its first line starts with `label`, and the others at `margin`. */
void cli_print_wrapped(FILE *to, const char *label, int margin, const char *text);
/* Fails if anything written to standard output so far was lost. */
int cli_flush(void);

/* ---- Options ---- */

/* An option of one command. A list of them ends with a NULL name. One with a NULL placeholder
 * takes no value, and sets `value` to its name. */
typedef struct cli_option {
    const char *name, *placeholder, *help;
    const char **value;
} cli_option;

typedef struct cli_options {
    const char *device; /* NULL if not given */
    bool json, help;
    int operand_count;
    char **operands;
} cli_options;

/* argv[0] is the command's name. `own` may be NULL. */
int cli_parse_options(int argc, char **argv, const cli_option *own, cli_options *options);
/* Prints a command's own help, and then that of the options. */
int cli_print_help(const char *help, const cli_option *own);
/* The same two, for a command that takes other than any device and --json. A card is a device that
 * is no profile. A program's name ends the options, and its device is a card. With an output, -o
 * stands for the first own option. */
enum {
    CLI_TAKES_DEVICE = 1,
    CLI_TAKES_JSON = 2,
    CLI_TAKES_PROGRAM = 4,
    CLI_TAKES_OUTPUT = 8,
    CLI_TAKES_CARD = 16,
    CLI_MEASURES = CLI_TAKES_DEVICE | CLI_TAKES_CARD | CLI_TAKES_JSON
};
int cli_parse_options_for(unsigned takes, int argc, char **argv, const cli_option *own,
                          cli_options *options);
int cli_print_help_for(unsigned takes, const char *help, const cli_option *own);
/* Whether `typed` looks like a slip for `word`. */
bool cli_is_near(const char *typed, const char *word);

/* ---- Devices ---- */

/* A card that is present, by index or UUID; NULL is device 0. A profile is bad input. */
int cli_live_device(const char *argument, int *index, smlane_device *device);
/* The same, or a built-in profile or a profile's path, for which `index` is -1. */
int cli_any_device(const char *argument, int *index, smlane_device *device);
/* NULL when there is a card to use, or else the reason, valid until the next library call. */
const char *cli_why_no_gpu(void);
/* The names of the built-in profiles, joined by commas. */
const char *cli_profile_names(void);

int cli_read_profile(const char *path, smlane_device *device);
json_t *cli_profile_json(const smlane_device *device);
/* "13.2" for 13020, valid until the next call. */
const char *cli_driver_version(const smlane_device *device);

#ifdef __cplusplus
}
#endif

#endif
