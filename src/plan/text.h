/* Reading and writing text without the locale, which the host program may have changed. */
#ifndef SML_TEXT_H
#define SML_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define SML_BILLION UINT64_C(1000000000)
#define SML_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Part of a string that ends with a NUL further on. */
typedef struct sml_span {
    const char *start, *end;
} sml_span;

sml_span sml_span_of(const char *text);
size_t sml_span_length(sml_span span);
char sml_lower(char letter);
/* Compares without regard to letter case. */
bool sml_span_is(sml_span span, const char *word);
/* The bytes in the space at `at`, or 0. Line ends are not spaces. */
size_t sml_space_length(const char *at);
sml_span sml_trim(sml_span span);

/* `whole` saturates, and digits past the ninth decimal place are dropped. */
typedef struct sml_number {
    uint64_t whole, billionths;
} sml_number;

/* Reads the decimal number that starts a span. `unit` is what follows it, trimmed. */
bool sml_read_number(sml_span span, sml_number *number, sml_span *unit);
/* Reads a span that is digits alone. The count saturates. */
bool sml_read_count(sml_span span, uint64_t *count);

/* The word that was probably meant, or NULL. The list ends with NULL. */
const char *sml_nearest(sml_span typed, const char *const *words);

/* Appends to a buffer. What does not fit is dropped, but still counts in `length`. */
typedef struct sml_writer {
    char *text;
    size_t capacity, length;
} sml_writer;
#define SML_WRITER(bytes) ((sml_writer){(char[bytes]){0}, (bytes), 0})

[[gnu::format(printf, 2, 3)]] void sml_write(sml_writer *out, const char *format, ...);
/* "a, b or c". The list ends with NULL. */
void sml_write_choices(sml_writer *out, const char *const *words);

#endif
