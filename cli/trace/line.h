/* One line of a trace, split into its fields where it lies. A tree of JSON values for each of
 * millions of lines would take several times as long. */
#ifndef CLI_TRACE_LINE_H
#define CLI_TRACE_LINE_H

#include <string.h>

#include "trace/format.h"

enum { LINE_MOST_FIELDS = 32 };

typedef struct line_field {
    const char *key, *value; /* a string's value is without its quotes */
    size_t key_length, length;
    bool is_argument, is_string;
} line_field;

typedef struct trace_line {
    size_t count;
    line_field fields[LINE_MOST_FIELDS];
    const char *fault; /* the key of the first field that was missing or wrong */
} trace_line;

/* False unless the text starts with a whole object. The fields before a fault are there anyway. */
bool line_split(const char *text, trace_line *line);

/* A key that starts with a dot is one in `args`. NULL if the field is not there. */
static inline const line_field *line_find(const trace_line *line, const char *key) {
    const bool is_argument = *key == '.';
    const size_t length = strlen(key) - is_argument;
    for (const line_field *field = line->fields; field < line->fields + line->count; field++)
        if (field->key_length == length && field->is_argument == is_argument &&
            memcmp(field->key, key + is_argument, length) == 0)
            return field;
    return nullptr;
}

static inline bool line_says(const line_field *field, const char *word) {
    return field && field->length == strlen(word) && memcmp(field->value, word, field->length) == 0;
}

/* These note a fault, and then return a harmless value. */
int64_t line_integer(trace_line *line, const char *key, int64_t least, int64_t most);
trace_ns line_time(trace_line *line, const char *key);
void line_triple(trace_line *line, const char *key, uint32_t values[3]);
const char *line_text(trace_line *line, const char *key, trace_table *texts);
unsigned line_word(trace_line *line, const char *key, const char *const *words, unsigned count);

#endif
