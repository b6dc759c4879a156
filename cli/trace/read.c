/* Reading a trace's file, an event at a time. */
#include <errno.h>
#include <stdlib.h>

#include "trace/entries.h"
#include "trace/saved.h"

#define SPACES " \t\r\n"
enum { HEAD_BYTES = 64 };

typedef struct reading {
    const char *path;
    FILE *file;
    char *text;
    size_t capacity, number;
    bool has_lines; /* one event to a line, as it was written, which is the quick way */
} reading;

bool trace_is_trace(const char *head, size_t length) {
    static const char name[] = "\"" FORMAT_NAME "\"";
    return memmem(head, length < HEAD_BYTES ? length : HEAD_BYTES, name, strlen(name)) != nullptr;
}

static int peek(reading *from) {
    return ungetc(getc(from->file), from->file);
}

/* Passes over these characters, and returns the one after them. */
static int skip(reading *from, const char *characters) {
    while (peek(from) > 0 && strchr(characters, peek(from)))
        from->number += getc(from->file) == '\n';
    return peek(from);
}

/* Reads up to a `last` outside strings and inner objects, as one line. Returns the length. */
static size_t gather(reading *from, char last) {
    size_t length = 0;
    long depth = 0;
    bool is_quoted = false, is_escaped = false;
    for (int next; (next = getc_unlocked(from->file)) > 0;) {
        from->number += next == '\n';
        from->text = trace_make_room(from->text, length + 1, &from->capacity, 1);
        from->text[length++] = (char)(next == '\n' || next == '\r' ? ' ' : next);
        from->text[length] = '\0';
        is_quoted ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        depth += is_quoted ? 0 : (next == '{') - (next == '}');
        if (!is_quoted && next == last && depth <= (last == '['))
            break;
    }
    return length;
}

/* Returns the length, or 0 at the end. */
static size_t next_event(reading *from) {
    if (!from->has_lines)
        return skip(from, SPACES ",") == EOF ? 0 : gather(from, '}');
    const ssize_t length = getline(&from->text, &from->capacity, from->file);
    from->number++;
    return length > 0 ? (size_t)length : 0;
}

static int refuse_unreadable(const char *path) {
    return cli_fail(CLI_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static int read_head(reading *from, trace *model) {
    trace_line line;
    const size_t length = skip(from, CLI_BYTE_ORDER_MARK SPACES) == '{' ? gather(from, '[') : 0;
    if (ferror(from->file))
        return refuse_unreadable(from->path);
    if (!length || !trace_is_trace(from->text, length))
        return cli_fail(CLI_BAD_INPUT,
                        "%s is not a trace as `smlane trace` writes it: JSON, not compressed, "
                        "that begins with its \"format\"",
                        from->path);
    (void)line_split(from->text, &line);
    const int64_t version = line_integer(&line, "format_version", 0, INT32_MAX);
    if (!line.fault && version != FORMAT_VERSION)
        return cli_fail(CLI_BAD_INPUT,
                        "%s has format version %d, and this smlane reads version %d: use the "
                        "smlane that wrote it",
                        from->path, (int)version, FORMAT_VERSION);
    model->command = line_text(&line, "command", model->texts);
    if (peek(from) != EOF && (line.fault || !line_find(&line, "format")))
        return cli_fail(CLI_BAD_INPUT, "%s is damaged: its first line is not whole", from->path);
    from->has_lines = from->number == 1 && (peek(from) == '\n' || peek(from) == '\r');
    from->number -= from->has_lines; /* the rest of this line is read as one */
    return CLI_DONE;
}

static int read_events(reading *from, trace *model) {
    trace_line line;
    for (size_t length; model->truncated && (length = next_event(from));) {
        if (strspn(from->text, SPACES) == length)
            continue;
        if (!line_split(from->text, &line)) {
            const size_t number = from->number;
            if (skip(from, SPACES) == EOF)
                break;
            /* NOLINTNEXTLINE(*.Malloc): the caller frees from->text */
            return cli_fail(CLI_BAD_INPUT, "%s is damaged: line %zu is not an event", from->path,
                            number);
        }
        entries_add(model, &line);
        if (line.fault)
            return cli_fail(CLI_BAD_INPUT, "%s is damaged: on line %zu, `%s` is missing or wrong",
                            from->path, from->number, line.fault);
    }
    return ferror(from->file) ? refuse_unreadable(from->path) : CLI_DONE;
}

int trace_read_file(FILE *file, const char *source, trace *model) {
    reading from = {.path = source, .number = 1, .file = file};
    *model = (trace){.truncated = true, .texts = cli_allocate(1, sizeof(trace_table))};
    int status = read_head(&from, model);
    if (status == CLI_DONE)
        status = read_events(&from, model);
    free(from.text);
    if (status == CLI_DONE)
        entries_finish(model);
    else
        trace_free(model);
    return status;
}

int trace_read(const char *path, trace *model) {
    FILE *file;
    CLI_TRY(saved_open(path, &file));
    const int status = trace_read_file(file, saved_name(path), model);
    (void)fclose(file);
    return status;
}
