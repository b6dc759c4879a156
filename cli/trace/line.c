#include "trace/line.h"

#include <ctype.h>

#define MOST_NS (INT64_C(1) << 52)

static const char *skip_spaces(const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* `at` is after the opening quote. Returns the closing one, or NULL. */
static const char *end_of_string(const char *at) {
    for (; (at = strchr(at, '"')); at++) {
        const char *plain = at;
        while (plain[-1] == '\\')
            plain--;
        if ((at - plain) % 2 == 0)
            break;
    }
    return at;
}

static const char *split_value(const char *at, line_field *field) {
    field->is_string = *at == '"';
    const char *end = field->value = at + field->is_string;
    if (field->is_string)
        end = end_of_string(end);
    else if (*at == '[')
        end = (end = strchr(at, ']')) ? end + 1 : nullptr;
    else
        while (*end > ' ' && *end != ',' && *end != '}')
            end++;
    if (!end)
        return nullptr;
    field->length = (size_t)(end - field->value);
    return end + field->is_string;
}

/* Returns what follows the object, or NULL. */
static const char *split_object(const char *at, bool is_inner, trace_line *line) {
    if (*(at = skip_spaces(at + 1)) == '}')
        return at + 1;
    for (;; at = skip_spaces(at + 1)) {
        line_field field = {.key = at + 1, .is_argument = is_inner};
        if (*at != '"' || !(at = end_of_string(at + 1)))
            return nullptr;
        field.key_length = (size_t)(at - field.key);
        if (*(at = skip_spaces(at + 1)) != ':')
            return nullptr;
        at = skip_spaces(at + 1);
        if (*at == '{')
            at = is_inner ? nullptr : split_object(at, true, line);
        else if ((at = split_value(at, &field)) && line->count < LINE_MOST_FIELDS)
            line->fields[line->count++] = field;
        if (!at || *(at = skip_spaces(at)) != ',')
            return at && *at == '}' ? at + 1 : nullptr;
    }
}

bool line_split(const char *text, trace_line *line) {
    line->count = 0;
    line->fault = nullptr;
    text = skip_spaces(text);
    return *text == '{' && split_object(text, false, line);
}

static int note_fault(trace_line *line, const char *key) {
    if (!line->fault)
        line->fault = key + (*key == '.');
    return 0;
}

/* Returns what follows them, or NULL for none or too many. */
static const char *read_digits(const char *at, int64_t *value) {
    const char *start = at;
    for (*value = 0; *at >= '0' && *at <= '9'; at++) {
        if (at - start == 18)
            return nullptr;
        *value = *value * 10 + (*at - '0');
    }
    return at > start ? at : nullptr;
}

int64_t line_integer(trace_line *line, const char *key, int64_t least, int64_t most) {
    const line_field *field = line_find(line, key);
    int64_t value;
    if (!field)
        return note_fault(line, key);
    const bool is_negative = *field->value == '-';
    if (read_digits(field->value + is_negative, &value) != field->value + field->length)
        return note_fault(line, key);
    value = is_negative ? -value : value;
    return value >= least && value <= most ? value : note_fault(line, key);
}

trace_ns line_time(trace_line *line, const char *key) {
    const line_field *field = line_find(line, key);
    trace_ns time;
    const char *at = field ? read_digits(field->value, &time) : nullptr;
    if (!at || time >= MOST_NS / 1000)
        return note_fault(line, key);
    time *= 1000;
    if (*at == '.')
        for (int worth = 100; isdigit((unsigned char)*++at); worth /= 10)
            time += (trace_ns)worth * (*at - '0');
    return at == field->value + field->length ? time : note_fault(line, key);
}

void line_triple(trace_line *line, const char *key, uint32_t values[3]) {
    const line_field *field = line_find(line, key);
    const char *at = field ? field->value : "";
    for (int i = 0; i < 3; i++) {
        int64_t value;
        if (*at != (i ? ',' : '[') || !(at = read_digits(skip_spaces(at + 1), &value)) ||
            value > INT32_MAX) {
            note_fault(line, key);
            return;
        }
        values[i] = (uint32_t)value;
        at = skip_spaces(at);
    }
}

static bool is_plain(const line_field *field) {
    for (size_t i = 0; i < field->length; i++)
        if (field->value[i] == '\\' || field->value[i] & 0x80)
            return false;
    return true;
}

const char *line_text(trace_line *line, const char *key, trace_table *texts) {
    const line_field *field = line_find(line, key);
    const bool is_string = field && field->is_string;
    if (is_string && is_plain(field))
        return trace_entry(texts, field->value, field->length)->key;
    json_t *string = is_string
                         ? json_loadb(field->value - 1, field->length + 2, JSON_DECODE_ANY, nullptr)
                         : nullptr;
    if (!string) {
        note_fault(line, key);
        return "";
    }
    const char *text =
        trace_entry(texts, json_string_value(string), json_string_length(string))->key;
    json_decref(string);
    return text;
}

unsigned line_word(trace_line *line, const char *key, const char *const *words, unsigned count) {
    const line_field *field = line_find(line, key);
    for (unsigned i = 0; i < count; i++)
        if (line_says(field, words[i]))
            return i;
    return note_fault(line, key);
}
