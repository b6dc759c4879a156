/* A layout as it was asked for, from text or from specs, before any device is known. */
#ifndef SML_LAYOUT_H
#define SML_LAYOUT_H

#include "base/error.h"
#include "plan/text.h"
#include "smlane.h"

#define SML_ALL_PERCENT (100 * SML_BILLION)
#define SML_REST "rest"
#define SML_SHARED "shared"

typedef enum sml_key_id {
    SML_KEY_PRIORITY,
    SML_KEY_CLUSTER,
    SML_KEY_STREAMS,
    SML_KEY_WAIT,
    SML_KEY_FLOOR,
    SML_KEY_BORROW,
    SML_KEY_PERIOD,
    SML_KEY_POLL_EVERY,
    SML_KEY_DEADLINE,
    SML_KEY_MEMORY_CAP,
    SML_KEY_COUNT
} sml_key_id;

typedef struct sml_setting {
    bool given;
    uint64_t value;    /* a count, nanoseconds, bytes, or a word's place in its list */
    const char *place; /* in the text */
} sml_setting;

/* One lane. It has one of sms, percent, rest and shared, or none if it is adopted. */
typedef struct sml_request {
    char name[SMLANE_MAX_NAME + 1];
    unsigned sms;
    uint64_t percent; /* in billionths, so that rounding down is exact */
    bool rest, shared;
    const char *size_place;
    sml_setting settings[SML_KEY_COUNT];
} sml_request;

typedef struct sml_layout {
    const char *text; /* NULL, like every place, for a layout made of specs */
    size_t count;
    sml_request lanes[SMLANE_MAX_LANES];
} sml_layout;

/* ---- Making a layout. It is too large for a small thread's stack: free() it. ---- */

smlane_status sml_layout_parse(const char *text, sml_layout **layout);
smlane_status sml_layout_of_specs(const smlane_spec *specs, size_t count, bool sized,
                                  sml_layout **layout);
/* Appends a lane with default settings, if the name is a good and a new one. */
smlane_status sml_layout_add(sml_layout *layout, sml_span name, sml_request **lane);
/* Makes the lane the one that takes the rest, if no other does. */
smlane_status sml_layout_take_rest(const sml_layout *layout, sml_request *lane);

/* ---- Keys ---- */

typedef enum sml_value_kind { SML_WORD, SML_COUNT, SML_DURATION, SML_SIZE } sml_value_kind;

typedef struct sml_key {
    const char *name, *help;
    sml_value_kind kind;
    const char *const *words; /* ends with NULL */
    const char *range;        /* `least` and `most` as messages give them */
    uint64_t least, most, usual;
} sml_key;

extern const sml_key sml_keys[SML_KEY_COUNT];

/* SML_KEY_COUNT if there is no such key. */
sml_key_id sml_key_find(sml_span name);
bool sml_key_allows(const sml_key *key, uint64_t value);
bool sml_key_read(const sml_key *key, sml_span text, uint64_t *value);
void sml_key_write(sml_writer *out, const sml_key *key, uint64_t value);
/* What the key takes, and what it is for. */
void sml_key_explain(sml_writer *out, const sml_key *key);

/* ---- Errors ---- */

/* `lane` and `place` may be NULL. */
[[gnu::format(printf, 4, 5)]] void sml_describe_at(const sml_layout *layout,
                                                   const sml_request *lane, const char *place,
                                                   const char *format, ...);
#define sml_refuse(...) (sml_describe_at(__VA_ARGS__), SMLANE_BAD_LAYOUT)

/* A short copy of the user's text that is safe to print, for the rest of the block. */
#define SML_SHOWN(span) sml_show(&SML_WRITER(80), (span))
const char *sml_show(sml_writer *out, sml_span span);

#endif
