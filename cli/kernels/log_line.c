#include "log_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Drops colour codes and trailing space, and undoes the no-break spaces of a web page. */
static void make_plain(char *text) {
    char *to = text;
    for (const char *from = text; *from;) {
        if (from[0] == '\033' && from[1] == '[') {
            from += 2 + strspn(from + 2, "0123456789;:?");
            from += *from != '\0';
        } else if (!strncmp(from, "\xc2\xa0", 2)) {
            *to++ = ' ';
            from += 2;
        } else {
            *to++ = *from++;
        }
    }
    while (to > text && isspace((unsigned char)to[-1]))
        to--;
    *to = '\0';
}

static const char *digits_before(const char *text, const char *end) {
    while (end > text && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

/* Only a time may come before it. */
static unsigned project_of(const char *text) {
    const char *end = text + strspn(text, "0123456789 \t:.,+-/[]TZ");
    return *end == '>' ? strtoul(digits_before(text, end), nullptr, 10) : 0;
}

/* The number before `unit`, which starts with a space; 0 if there is none. */
static unsigned long amount(const char *text, const char *unit) {
    const char *end = strstr(text, unit);
    return end ? strtoul(digits_before(text, end), nullptr, 10) : 0;
}

static char *after(char *text, const char *words) {
    char *found = strstr(text, words);
    return found ? found + strlen(words) : nullptr;
}

static bool looks_cut(const char *text) {
    static const char *const ends[] = {"registers", "barriers", "smem", "lmem", "gmem",
                                       "size",      " ms",      "]",    ")"};
    const size_t length = strlen(text);
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (length >= strlen(ends[i]) && !strcmp(text + length - strlen(ends[i]), ends[i]))
            return false;
    return strstr(text, "ptxas info") || strstr(text, "nvlink info") ||
           (length && !strncmp(text, "ptxas info", length));
}

static cli_line_kind parse_entry(char *name, cli_kernel *told) {
    const char *arch = after(name, "' for '");
    if (!arch || !strchr(arch, '\'') || !cli_parse_arch(arch, &told->arch))
        return CLI_LINE_BROKEN;
    told->name = strsep(&name, "'");
    return CLI_LINE_ENTRY;
}

/* The linker quotes the name, and adds the target if there are several. */
static cli_line_kind parse_properties(char *name, cli_log_line *line) {
    const char *target = after(name, "(target: ");
    if (target && !cli_parse_arch(target, &line->told.arch))
        return CLI_LINE_BROKEN;
    line->from_linker = *name == '\'';
    name += line->from_linker;
    line->told.name = strsep(&name, "' \t");
    return CLI_LINE_PROPERTIES;
}

static cli_line_kind parse_frame(const char *text, cli_kernel *told) {
    told->stack = amount(text, " bytes stack frame");
    told->spill_stores = amount(text, " bytes spill stores");
    told->spill_loads = amount(text, " bytes spill loads");
    return CLI_LINE_FRAME;
}

static cli_line_kind parse_used(const char *fields, cli_log_line *line) {
    if (!isdigit((unsigned char)*fields) ||
        strstr(fields, " registers") != fields + strspn(fields, "0123456789"))
        return CLI_LINE_OTHER;
    line->told = (cli_kernel){
        .regs = amount(fields, " registers"),
        .barriers = amount(fields, " barriers"),
        .knows_barriers = strstr(fields, " barriers") != nullptr,
        .static_smem = amount(fields, " bytes smem"),
        .stack = amount(fields, line->from_linker ? " stack" : " bytes cumulative stack"),
    };
    return CLI_LINE_USED;
}

static cli_line_kind parse_message(char *text, cli_log_line *line) {
    char *rest;
    if ((rest = after(text, "Compiling entry function '")))
        return parse_entry(rest, &line->told);
    if ((rest = after(text, "Function properties for ")))
        return parse_properties(rest, line);
    if (strstr(text, " bytes stack frame, "))
        return parse_frame(text, &line->told);
    if ((rest = after(text, "ptxas")) && (rest = after(rest, "Used ")))
        return parse_used(rest, line);
    if ((rest = after(text, "nvlink")) && (rest = after(rest, "used "))) {
        line->from_linker = true;
        return parse_used(rest, line);
    }
    return strstr(text, "Compile time = ") ? CLI_LINE_TIME : CLI_LINE_OTHER;
}

cli_log_line cli_parse_log_line(char *text) {
    make_plain(text);
    cli_log_line line = {.project = project_of(text), .looks_cut = looks_cut(text)};
    line.kind = parse_message(text, &line);
    return line;
}
