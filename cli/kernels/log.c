/* Joins the lines that ptxas and nvlink print for each kernel. The one with the registers names no
 * kernel, so where jobs ran at once it goes to the only kernel that can be waiting for it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "log_line.h"

enum { MOST_JOBS = 256 };

/* A kernel that has not had its registers yet. */
typedef struct record {
    cli_kernel kernel;
    bool from_linker, described;
    unsigned project, frames; /* its own frame is among those seen since it was described */
    size_t line;
} record;

typedef struct build_log {
    cli_finds *finds;
    size_t line, open_count;
    unsigned project; /* MSBuild may name it only when it changes */
    bool has_times;
    cli_arch arch; /* the last that was compiled for */
    record open[MOST_JOBS];
} build_log;

static int incomplete(const build_log *log, size_t line, const char *fault) {
    return cli_fail(CLI_BAD_INPUT, "%s is truncated, or has lost lines: line %zu %s",
                    log->finds->source, line, fault);
}

static int mixed(const build_log *log) {
    return cli_fail(CLI_BAD_INPUT,
                    "line %zu of %s could belong to several kernels: lines are lost, or parallel "
                    "jobs mixed theirs. Build with `make -O`, Ninja or one job",
                    log->line, log->finds->source);
}

static int open_record(build_log *log, const cli_log_line *line) {
    if (log->open_count == MOST_JOBS)
        return incomplete(log, log->open[0].line, "names a kernel whose registers never follow");
    if (line->told.arch.major)
        log->arch = line->told.arch;
    if (!log->arch.major)
        return cli_fail(CLI_BAD_INPUT,
                        "line %zu of %s does not say which GPU it was linked for: give --arch",
                        log->line, log->finds->source);
    record *added = &log->open[log->open_count++];
    *added = (record){.kernel = {.name = strdup(line->told.name), .arch = log->arch},
                      .from_linker = line->from_linker,
                      .described = line->from_linker,
                      .project = log->project,
                      .line = log->line};
    return added->kernel.name ? CLI_DONE : CLI_OUT_OF_MEMORY();
}

static int describe(build_log *log, const char *name) {
    record *found = nullptr;
    for (record *each = log->open; each < log->open + log->open_count; each++) {
        if (each->project != log->project || each->described ||
            strcmp(each->kernel.name, name) != 0)
            continue;
        if (found && strcmp(found->kernel.arch.name, each->kernel.arch.name) != 0)
            return mixed(log);
        found = each;
    }
    if (found)
        found->described = true;
    return CLI_DONE;
}

static void add_frame(build_log *log, const cli_kernel *told) {
    for (record *each = log->open; each < log->open + log->open_count; each++) {
        if (each->project != log->project || !each->described || each->from_linker)
            continue;
        each->kernel.knows_spills = ++each->frames == 1;
        const cli_kernel *own = each->kernel.knows_spills ? told : &(const cli_kernel){0};
        each->kernel.stack = own->stack;
        each->kernel.spill_stores = own->spill_stores;
        each->kernel.spill_loads = own->spill_loads;
    }
}

static int progress(const record *of) {
    return of->described + (of->frames > 0);
}

static int find_owner(build_log *log, bool from_linker, record **owner) {
    record *best = nullptr;
    bool tied = false;
    for (record *each = log->open; each < log->open + log->open_count; each++) {
        if (each->project != log->project || each->from_linker != from_linker ||
            (best && progress(each) < progress(best)))
            continue;
        tied = best && progress(each) == progress(best);
        best = each;
    }
    if (!best)
        return incomplete(log, log->line, "gives the registers of a kernel that is not named");
    *owner = best;
    return tied ? mixed(log) : CLI_DONE;
}

static int close_record(build_log *log, const cli_log_line *line) {
    record *owner;
    CLI_TRY(find_owner(log, line->from_linker, &owner));
    cli_kernel kernel = owner->kernel;
    *owner = log->open[--log->open_count];
    kernel.regs = line->told.regs;
    kernel.barriers = line->told.barriers;
    kernel.knows_barriers = line->told.knows_barriers;
    kernel.static_smem = line->told.static_smem;
    if (line->told.stack > kernel.stack)
        kernel.stack = line->told.stack;
    /* nvlink counts the reserve for this major version alone. */
    if (line->from_linker && kernel.arch.major == 9 && kernel.static_smem >= CLI_RESERVED_SMEM)
        kernel.static_smem -= CLI_RESERVED_SMEM;
    const int status = cli_add_find(log->finds, &kernel, line->from_linker);
    free(kernel.name);
    return status;
}

/* Of a last line. Cut after the registers, it would read as no shared memory. */
static bool is_cut(const build_log *log, const cli_log_line *line) {
    const bool lacks_time = log->has_times && line->kind == CLI_LINE_USED && !line->from_linker;
    return line->looks_cut || lacks_time;
}

static int read_line(build_log *log, char *text, bool has_line_end) {
    const cli_log_line line = cli_parse_log_line(text);
    if (line.project)
        log->project = line.project;
    if (line.kind == CLI_LINE_BROKEN || (!has_line_end && is_cut(log, &line)))
        return incomplete(log, log->line, "breaks off");
    switch (line.kind) {
    case CLI_LINE_ENTRY:
        return open_record(log, &line);
    case CLI_LINE_PROPERTIES:
        return line.from_linker ? open_record(log, &line) : describe(log, line.told.name);
    case CLI_LINE_FRAME:
        add_frame(log, &line.told);
        return CLI_DONE;
    case CLI_LINE_USED:
        return close_record(log, &line);
    default:
        log->has_times |= line.kind == CLI_LINE_TIME;
        return CLI_DONE;
    }
}

static int read_lines(build_log *log, FILE *file) {
    char *text = nullptr;
    size_t capacity = 0;
    int status = CLI_DONE;
    while (!status && getline(&text, &capacity, file) > 0) {
        log->line++;
        for (char *rest = text; !status && rest;) {
            char *part = strsep(&rest, "\r\n");
            status = read_line(log, part, rest != nullptr);
        }
    }
    if (!status && !feof(file))
        status = cli_fail(CLI_BAD_INPUT, "cannot read %s: %s", log->finds->source, strerror(errno));
    free(text);
    return status;
}

int cli_read_log(FILE *file, cli_finds *finds) {
    /* A log of the link alone may name no architecture. */
    build_log log = {.finds = finds, .arch = cli_make_arch(finds->major * 10 + finds->minor, '\0')};
    int status = read_lines(&log, file);
    if (!status && log.open_count)
        status = incomplete(&log, log.open[0].line, "names a kernel whose registers never follow");
    for (size_t i = 0; i < log.open_count; i++)
        free(log.open[i].kernel.name);
    return status;
}
