#include <stdarg.h>
#include <stdlib.h>

#include "rule.h"
#include "trace/format.h"

enum { LONGEST_NAME = 64, LONGEST_PLACE = 48 };

char *say_text(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = cli_format(format, values);
    va_end(values);
    return cli_make_printable(text);
}

/* To three digits, in the first unit that leaves fewer than 1,000. */
static phrase say_amount(double amount, double step, const char *const *units) {
    phrase said;
    for (; amount >= 999.5 && units[1]; units++)
        amount /= step;
    (void)snprintf(said.text, sizeof said.text, amount < 999.5 ? "%.3g %s" : "%.0f %s", amount,
                   *units);
    return said;
}

phrase say_time(trace_ns ns) {
    return say_amount((double)ns, 1000, (const char *[]){"ns", "us", "ms", "s", nullptr});
}

phrase say_bytes(uint64_t bytes) {
    return say_amount((double)bytes, 1024, (const char *[]){"bytes", "KiB", "MiB", "GiB", nullptr});
}

phrase say_name(const scene *at, const task *of) {
    char *name = format_short_name(trace_work_name(at->trace, of->work), LONGEST_NAME);
    phrase said;
    (void)snprintf(said.text, sizeof said.text, "%s%s", is_kernel(of) ? "" : "the ", name);
    free(name);
    return said;
}

phrase say_task(const scene *at, const task *of) {
    const trace_lane *lane = &at->trace->lanes.at[of->work->lane];
    phrase said;
    (void)snprintf(said.text, sizeof said.text, "%.*s (%s%.*s)", 2 * LONGEST_NAME, NAME(at, of),
                   lane->named ? "lane " : "", LONGEST_PLACE,
                   lane->named ? lane->name : stream_of(at, of)->name);
    return said;
}

char *subject_of(const scene *at, const task *of) {
    return say_text("%s", trace_work_name(at->trace, of->work));
}
