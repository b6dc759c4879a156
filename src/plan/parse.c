/* Layout text: NAME=SIZE[:KEY=VALUE]..., joined by commas or line ends. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "plan/layout.h"

#define SIZES "a count of SMs such as 8, a percentage such as 25%%, or `rest`"

typedef struct parser {
    sml_layout *layout;
    sml_request *lane;
    const char *at;
} parser;

#define REFUSE(p, place, ...) sml_refuse((p)->layout, (p)->lane, (place), __VA_ARGS__)
#define GUESS(typed, words) guess(&SML_WRITER(64), (typed), (words))

static const char *guess(sml_writer *out, sml_span typed, const char *const *words) {
    const char *nearest = words ? sml_nearest(typed, words) : nullptr;
    if (nearest)
        sml_write(out, " (did you mean `%s`?)", nearest);
    return out->text;
}

static bool take(parser *p, char mark) {
    const bool there = *p->at == mark;
    p->at += there;
    return there;
}

static sml_span take_token(parser *p) {
    const char *start = p->at;
    p->at += strcspn(start, "=:,;\r\n");
    return sml_trim((sml_span){start, p->at});
}

static const char *last_word(sml_span span) {
    const char *word = span.start;
    for (const char *at = span.start; at < span.end; at++)
        if (sml_space_length(at))
            word = at + sml_space_length(at);
    return word;
}

static smlane_status take_value(parser *p, sml_span *value) {
    *value = take_token(p);
    if (*p->at == ';')
        return REFUSE(p, p->at, "a comma goes before a lane and a colon before a key, not `;`");
    if (*p->at == '=')
        return REFUSE(p, last_word(*value) == value->start ? p->at : last_word(*value),
                      "one `=` too many: a comma goes before a lane and a colon before a key");
    return SMLANE_OK;
}

static smlane_status set_percent(const parser *p, sml_span size, sml_number number) {
    const uint64_t percent =
        number.whole > 100 ? UINT64_MAX : number.whole * SML_BILLION + number.billionths;
    if (percent == 0 || percent > SML_ALL_PERCENT)
        return REFUSE(p, size.start, "`%s` is not a size: a percentage is above 0%%, up to 100%%",
                      SML_SHOWN(size));
    p->lane->percent = percent;
    return SMLANE_OK;
}

static smlane_status parse_size(parser *p) {
    static const char *const words[] = {SML_REST, SML_SHARED, nullptr};
    sml_span size, unit;
    sml_number number;
    SML_TRY(take_value(p, &size));
    p->lane->size_place = size.start;
    if (!sml_span_length(size))
        return REFUSE(p, size.start, "the size is missing: give " SIZES);
    if (sml_span_is(size, SML_REST))
        return sml_layout_take_rest(p->layout, p->lane);
    if ((p->lane->shared = sml_span_is(size, SML_SHARED)))
        return SMLANE_OK;
    if (sml_read_number(size, &number, &unit) && sml_span_is(unit, "%"))
        return set_percent(p, size, number);
    uint64_t sms;
    if (!sml_read_count(size, &sms) || sms == 0)
        return REFUSE(p, size.start, "`%s` is not a size%s: give " SIZES, SML_SHOWN(size),
                      GUESS(size, words));
    p->lane->sms = sms < UINT_MAX ? (unsigned)sms : UINT_MAX;
    return SMLANE_OK;
}

static smlane_status refuse_key(const parser *p, sml_span typed) {
    const char *names[SML_KEY_COUNT + 1] = {nullptr};
    for (sml_key_id id = 0; id < SML_KEY_COUNT; id++) {
        const sml_key *key = &sml_keys[id];
        uint64_t value;
        names[id] = key->name;
        if (key->kind == SML_WORD && sml_key_read(key, typed, &value))
            return REFUSE(p, typed.start, "`%s` is not a key (did you mean `%s=%s`?)",
                          SML_SHOWN(typed), key->name, key->words[value]);
    }
    sml_writer choices = SML_WRITER(128);
    sml_write_choices(&choices, names);
    if (!sml_span_length(typed))
        return REFUSE(p, typed.start, "a key is missing after the colon: use %s", choices.text);
    return REFUSE(p, typed.start, "`%s` is not a key%s: use %s", SML_SHOWN(typed),
                  GUESS(typed, names), choices.text);
}

static smlane_status refuse_value(const parser *p, const sml_key *key, sml_span typed) {
    sml_writer help = SML_WRITER(160);
    sml_key_explain(&help, key);
    if (!sml_span_length(typed))
        return REFUSE(p, typed.start, "a value is missing: %s", help.text);
    return REFUSE(p, typed.start, "`%s` is not a value for `%s`%s: %s", SML_SHOWN(typed), key->name,
                  GUESS(typed, key->words), help.text);
}

static smlane_status parse_setting(parser *p) {
    const sml_span name = take_token(p);
    const sml_key_id id = sml_key_find(name);
    if (id == SML_KEY_COUNT)
        return refuse_key(p, name);
    sml_setting *setting = &p->lane->settings[id];
    if (setting->given)
        return REFUSE(p, name.start, "`%s` is given twice", sml_keys[id].name);
    sml_span value = {p->at, p->at};
    if (take(p, '='))
        SML_TRY(take_value(p, &value));
    if (!sml_key_read(&sml_keys[id], value, &setting->value))
        return refuse_value(p, &sml_keys[id], value);
    setting->given = true;
    setting->place = value.start;
    return SMLANE_OK;
}

static smlane_status parse_lane(parser *p) {
    p->lane = nullptr;
    if (*p->at == ',')
        return REFUSE(p, p->at, "a lane is empty: remove this comma, or put NAME=SIZE before it");
    SML_TRY(sml_layout_add(p->layout, take_token(p), &p->lane));
    if (!take(p, '='))
        return REFUSE(p, p->at, "the name needs `=` and a size after it: " SIZES);
    SML_TRY(parse_size(p));
    while (take(p, ':'))
        SML_TRY(parse_setting(p));
    return SMLANE_OK;
}

static void skip_blanks(parser *p) {
    while (take(p, '\r') || take(p, '\n') || sml_space_length(p->at))
        p->at += sml_space_length(p->at);
}

static smlane_status parse_lanes(parser *p) {
    skip_blanks(p);
    if (!*p->at)
        return sml_fail(SMLANE_BAD_LAYOUT, "the layout is empty: list lanes as NAME=SIZE, such as "
                                           "`control=2:priority=high,train=rest`");
    while (*p->at) {
        SML_TRY(parse_lane(p));
        skip_blanks(p);
        if (take(p, ','))
            skip_blanks(p);
    }
    return SMLANE_OK;
}

smlane_status sml_layout_parse(const char *text, sml_layout **layout) {
    if (strnlen(text, SMLANE_MAX_LAYOUT + 1) > SMLANE_MAX_LAYOUT)
        return sml_fail(SMLANE_BAD_LAYOUT, "the layout is longer than the limit of %d bytes",
                        SMLANE_MAX_LAYOUT);
    sml_layout *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        return sml_out_of_memory();
    /* Editors do not count the mark as a column. */
    const size_t mark = strlen(SML_BYTE_ORDER_MARK);
    parsed->text = strncmp(text, SML_BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;
    const smlane_status status = parse_lanes(&(parser){parsed, nullptr, parsed->text});
    if (status == SMLANE_OK)
        *layout = parsed;
    else
        free(parsed);
    return status;
}
