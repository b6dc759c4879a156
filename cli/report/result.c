/* Reads a saved result. The page draws the JSON as it is, so only what it relies on is checked. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

#define PREFIX "smlane-"
#define KINDS                                                                                      \
    "give the --json output of `bench`, `check`, `occupancy` or `plan`, a saved tuning, or the "   \
    "file that `smlane trace` wrote"
enum { MOST_FIELDS = 5, ITEM_DEPTH = 2 };

typedef struct result_kind {
    const char *name;
    int version;
    const char *list; /* each of its items has these fields */
    const char *texts[MOST_FIELDS + 1], *numbers[MOST_FIELDS + 1];
    bool list_optional;
} result_kind;

static const result_kind kinds[] = {
    {"bench",
     1,
     "results",
     {"scenario", "mode"},
     {"samples", "p50_us", "p99_us", "p999_us", "max_us"},
     false},
    {"check", 1, "lanes", {"name"}, {"sms"}, true},
    {"occupancy", 1, "kernels", {"name"}, {"regs", "static_smem", "occupancy"}, false},
    {"plan", 1, "lanes", {"name"}, {"sms"}, false},
    {"tuning", 1, "points", {"layout"}, {"p99_us", "bulk_p99_us", "bulk_share"}, false},
    {0}};

/* If the text ends inside its object, where the last whole item of a list ends; or else 0. */
static size_t whole_items_end(const char *text, size_t size) {
    size_t depth = 0, end = 0;
    bool quoted = false, in_list = false;
    for (size_t i = 0; i < size; i++) {
        if (quoted && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted && (text[i] == '{' || text[i] == '['))
            in_list = ++depth == ITEM_DEPTH ? text[i] == '[' : in_list;
        else if (!quoted && (text[i] == '}' || text[i] == ']') && --depth == ITEM_DEPTH && in_list)
            end = i + 1;
    }
    return depth ? end : 0;
}

static int parse(const char *text, size_t size, report *shown) {
    json_error_t error;
    if (strspn(text, " \t\r\n") == size)
        return cli_fail(CLI_BAD_INPUT, "%s is empty: " KINDS, shown->source);
    if ((shown->result = json_loadb(text, size, JSON_ALLOW_NUL, &error)))
        return CLI_DONE;
    const size_t end = whole_items_end(text, size);
    char *closed = cli_need(malloc(end + sizeof "]}"));
    memcpy(mempcpy(closed, text, end), "]}", sizeof "]}");
    shown->result = json_loads(closed, JSON_ALLOW_NUL, nullptr);
    free(closed);
    if (!shown->result)
        return cli_fail(CLI_BAD_INPUT, "%s is not valid JSON (line %d, column %d: %s): " KINDS,
                        shown->source, error.line, error.column, error.text);
    json_array_append_new(shown->gaps,
                          json_string("The file was cut short: this is the part that it holds."));
    return CLI_DONE;
}

static int check_version(const report *shown, const result_kind *kind) {
    const double version = json_number_value(json_object_get(shown->result, "format_version"));
    if (version < 1)
        return cli_fail(CLI_BAD_INPUT, "%s needs a \"format_version\" of 1 or more: save it again",
                        shown->source);
    if (version > kind->version)
        return cli_fail(CLI_BAD_INPUT,
                        "%s has format version %g, and smlane %s reads version %d: use a newer "
                        "smlane, or save the result again with this one",
                        shown->source, version, smlane_version(), kind->version);
    return CLI_DONE;
}

static int find_kind(const report *shown, const result_kind **found) {
    const char *format = json_string_value(json_object_get(shown->result, "format"));
    if (!format || strncmp(format, PREFIX, strlen(PREFIX)) != 0)
        return cli_fail(CLI_BAD_INPUT, "%s is not a result of smlane's: " KINDS, shown->source);
    for (*found = kinds; (*found)->name; ++*found)
        if (!strcmp(format + strlen(PREFIX), (*found)->name))
            return check_version(shown, *found);
    if (!strcmp(format, FORMAT_NAME))
        return cli_fail(CLI_BAD_INPUT,
                        "%s is a trace whose keys were sorted: \"format\" goes first",
                        shown->source);
    return cli_fail(CLI_BAD_INPUT, "%s has the format \"%.64s\", which has no page: " KINDS,
                    shown->source, format);
}

/* The first field that is missing or of the wrong type, or NULL. */
static const char *bad_field(const json_t *item, const result_kind *kind) {
    for (const char *const *field = kind->texts; *field; field++)
        if (!json_is_string(json_object_get(item, *field)))
            return *field;
    for (const char *const *field = kind->numbers; *field; field++)
        if (!json_is_number(json_object_get(item, *field)))
            return *field;
    return nullptr;
}

static int check_items(const report *shown, const result_kind *kind) {
    const json_t *list = json_object_get(shown->result, kind->list);
    if (!json_is_array(list) && !(kind->list_optional && (!list || json_is_null(list))))
        return cli_fail(CLI_BAD_INPUT, "%s lacks the list \"%s\": save it again", shown->source,
                        kind->list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *field = bad_field(json_array_get(list, i), kind);
        if (field)
            return cli_fail(CLI_BAD_INPUT, "%s: item %zu of \"%s\" lacks a valid \"%s\"",
                            shown->source, i + 1, kind->list, field);
    }
    return CLI_DONE;
}

int report_read_result(const char *text, size_t size, report *shown) {
    shown->gaps = cli_need(json_array());
    CLI_TRY(parse(text, size, shown));
    const result_kind *kind;
    CLI_TRY(find_kind(shown, &kind));
    shown->kind = kind->name;
    return check_items(shown, kind);
}
