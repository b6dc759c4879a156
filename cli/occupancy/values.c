#include "values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "input.h"

#define DIGITS "0123456789"
#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, nullptr})

static void skip_spaces(const char **at) {
    *at = cli_skip_spaces(*at);
}

/* Takes the first of the words that the text starts with. */
static bool take(const char **at, const char *const *words) {
    skip_spaces(at);
    for (; *words; words++)
        if (strncasecmp(*at, *words, strlen(*words)) == 0) {
            *at += strlen(*words);
            return true;
        }
    return false;
}

static bool at_end(const char *at) {
    skip_spaces(&at);
    return !*at;
}

/* strtod() alone would also take signs, exponents, nan, and the 0x16 of a block. */
static bool take_number(const char **at, const char *allowed, double *number) {
    char digits[32] = "", *end;
    skip_spaces(at);
    const size_t length = strspn(*at, allowed);
    if (!length || length >= sizeof digits)
        return false;
    *number = strtod(memcpy(digits, *at, length), &end);
    *at += length;
    return !*end;
}

static bool take_count(const char **at, unsigned least, unsigned most, unsigned *count) {
    double number;
    if (!take_number(at, DIGITS, &number) || number < least || number > most)
        return false;
    *count = (unsigned)number;
    return true;
}

static int refuse(const char *option, const char *wanted, const char *text) {
    return cli_fail(CLI_BAD_INPUT, "%s takes %s, not `%.64s`", option, wanted, text);
}

int occ_parse_count(const char *option, const char *text, unsigned least, unsigned most,
                    unsigned *count) {
    const char *at = text;
    if (!text || (take_count(&at, least, most, count) && at_end(at)))
        return CLI_DONE;
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "a whole number from %u to %u", least, most);
    return refuse(option, wanted, text);
}

/* NVIDIA writes KB for 1,024 bytes. */
static double take_unit(const char **at) {
    if (take(at, ANY_OF("KiB", "KB", "K")))
        return 1 << 10;
    if (take(at, ANY_OF("MiB", "MB", "M")))
        return 1 << 20;
    take(at, ANY_OF("B"));
    return 1;
}

int occ_parse_bytes(const char *option, const char *text, size_t *bytes) {
    const char *at = text;
    double number;
    if (!text)
        return CLI_DONE;
    if (take_number(&at, DIGITS ".", &number)) {
        number *= take_unit(&at);
        if (at_end(at) && number <= UINT32_MAX && number == (unsigned)number) {
            *bytes = (size_t)number;
            return CLI_DONE;
        }
    }
    return refuse(option, "a whole number of bytes below 4 GiB, such as 4096, 48K or 48KiB", text);
}

/* No side starts with 0, which also keeps 1,024 from being read as 1x24. */
static bool take_sides(const char **at, unsigned sides[3]) {
    sides[1] = sides[2] = 1;
    for (int i = 0; i < 3; i++) {
        if (take(at, ANY_OF("0")) || !take_count(at, 1, UINT32_MAX, &sides[i]))
            return false;
        if (!take(at, ANY_OF("x", ",", "*", "×")))
            return true;
    }
    return false;
}

int occ_parse_sides(const char *option, const char *text, unsigned sides[3]) {
    const char *at = text;
    if (!text)
        return CLI_DONE;
    const bool bracketed = take(&at, ANY_OF("dim3(", "("));
    if (take_sides(&at, sides) && bracketed == take(&at, ANY_OF(")")) && at_end(at))
        return CLI_DONE;
    return refuse(option, "1 to 3 sides of 1 or more, such as 1024, 16x16 or 8,8,4", text);
}

static bool take_version(const char **at, unsigned *major, unsigned *minor) {
    if (!take_count(at, 1, 999, major))
        return false;
    if (take(at, ANY_OF(".")))
        return take_count(at, 0, 9, minor);
    *minor = *major % 10;
    *major /= 10;
    return *major > 0;
}

int occ_parse_arch(const char *text, unsigned *major, unsigned *minor) {
    const char *at = text;
    if (!text)
        return CLI_DONE;
    take(&at, ANY_OF("sm_", "sm", "compute_"));
    const bool numbered = take_version(&at, major, minor);
    take(&at, ANY_OF("a", "f"));
    if (numbered && at_end(at))
        return CLI_DONE;
    return refuse("--arch", "one architecture, such as sm_90, sm_90a or 9.0 (for a card, --device)",
                  text);
}

int occ_parse_share(const char *option, const char *text, double *share) {
    const char *at = text;
    if (!text)
        return CLI_DONE;
    if (take_number(&at, DIGITS ".", share)) {
        *share /= take(&at, ANY_OF("%")) ? 100 : 1;
        if (at_end(at) && *share <= 1)
            return CLI_DONE;
    }
    return refuse(option, "a share from 0 to 1 or a percentage, such as 0.5 or 50%", text);
}

int occ_parse_percent(const char *option, const char *text, unsigned *percent) {
    const char *at = text;
    if (!text)
        return CLI_DONE;
    const bool numbered = take_count(&at, 0, 100, percent);
    take(&at, ANY_OF("%"));
    if (numbered && at_end(at))
        return CLI_DONE;
    return refuse(option, "a whole percentage from 0 to 100", text);
}
