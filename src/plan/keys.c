/* Every key of the layout text, with how its values are read and written. */
#include <inttypes.h>

#include "plan/layout.h"

#define QUOTED(text) #text
#define DIGITS_OF(macro) QUOTED(macro)
#define ANY_DURATION                                                                               \
    SML_DURATION, .range = "a time with its unit, such as 10ms or 250us, from 1ns to 3600s",       \
        .least = 1, .most = 3600 * SML_BILLION

/* In the order of their enums. */
static const char *const priorities[] = {"low", "normal", "high", nullptr};
static const char *const wait_modes[] = {"adaptive", "spin", "yield", "block",
                                         "poll",     "auto", nullptr};
static const char *const answers[] = {"no", "yes", nullptr};

const sml_key sml_keys[SML_KEY_COUNT] = {
    [SML_KEY_PRIORITY] = {"priority", "whose work starts first", SML_WORD, .words = priorities,
                          .usual = SMLANE_PRIORITY_NORMAL - SMLANE_PRIORITY_LOW},
    [SML_KEY_CLUSTER] = {"cluster", "the largest cluster that must run", SML_COUNT,
                         .range = "1 to 16", .least = 1, .most = 16},
    [SML_KEY_STREAMS] = {"streams", "how many streams may be busy at once", SML_COUNT,
                         .range = "1 to " DIGITS_OF(SMLANE_MAX_STREAMS), .least = 1,
                         .most = SMLANE_MAX_STREAMS},
    [SML_KEY_WAIT] = {"wait", "how a thread waits for the lane", SML_WORD, .words = wait_modes},
    [SML_KEY_FLOOR] = {"floor", "the SMs that an idle lane keeps", SML_COUNT,
                       .range = "0 to the lane's size", .most = UINT32_MAX},
    [SML_KEY_BORROW] = {"borrow", "whether to use what others lend", SML_WORD, .words = answers},
    [SML_KEY_PERIOD] = {"period", "how often requests come", ANY_DURATION},
    [SML_KEY_POLL_EVERY] = {"poll-every", "how long wait=poll sleeps", ANY_DURATION},
    [SML_KEY_DEADLINE] = {"deadline", "how long a request may take", ANY_DURATION},
    [SML_KEY_MEMORY_CAP] = {"memory-cap", "the most that the lane's pool gives out", SML_SIZE,
                            .range =
                                "a size with its unit, such as 512MiB or 1.5GB, from 1B to 1024TiB",
                            .least = 1, .most = UINT64_C(1) << 50},
};

typedef struct unit {
    const char *name;
    uint64_t worth;
} unit;

/* Largest first, and each in the spelling to write before those that are only read. */
static const unit times[] = {
    {"s", SML_BILLION},  {"ms", 1000000}, {"us", 1000}, {"\xC2\xB5s", 1000},
    {"\xCE\xBCs", 1000}, {"ns", 1},       {0}};
static const unit sizes[] = {{"TiB", UINT64_C(1) << 40},
                             {"TB", 1000 * SML_BILLION},
                             {"GiB", 1 << 30},
                             {"GB", SML_BILLION},
                             {"MiB", 1 << 20},
                             {"MB", 1000000},
                             {"KiB", 1 << 10},
                             {"kB", 1000},
                             {"B", 1},
                             {0}};

static const unit *units_of(const sml_key *key) {
    return key->kind == SML_DURATION ? times : sizes;
}

sml_key_id sml_key_find(sml_span name) {
    sml_key_id id = 0;
    while (id < SML_KEY_COUNT && !sml_span_is(name, sml_keys[id].name))
        id++;
    return id;
}

static uint64_t word_count(const char *const *words) {
    uint64_t count = 0;
    while (words[count])
        count++;
    return count;
}

bool sml_key_allows(const sml_key *key, uint64_t value) {
    if (key->kind == SML_WORD)
        return value < word_count(key->words);
    return value >= key->least && value <= key->most;
}

static bool read_word(const char *const *words, sml_span text, uint64_t *value) {
    for (*value = 0; words[*value]; ++*value)
        if (sml_span_is(text, words[*value]))
            return true;
    return false;
}

static bool read_measure(const unit *units, sml_span text, uint64_t *value) {
    sml_number number;
    sml_span name;
    if (!sml_read_number(text, &number, &name))
        return false;
    for (const unit *at = units; at->name; at++)
        if (sml_span_is(name, at->name) && number.whole < UINT64_MAX / at->worth) {
            *value = number.whole * at->worth +
                     (uint64_t)((__uint128_t)number.billionths * at->worth / SML_BILLION);
            return true;
        }
    return false;
}

bool sml_key_read(const sml_key *key, sml_span text, uint64_t *value) {
    if (key->kind == SML_WORD)
        return read_word(key->words, text, value);
    const bool read = key->kind == SML_COUNT ? sml_read_count(text, value)
                                             : read_measure(units_of(key), text, value);
    return read && sml_key_allows(key, *value);
}

static void write_measure(sml_writer *out, const unit *units, uint64_t value) {
    while (value % units->worth)
        units++;
    sml_write(out, "%" PRIu64 "%s", value / units->worth, units->name);
}

void sml_key_write(sml_writer *out, const sml_key *key, uint64_t value) {
    if (key->kind == SML_WORD)
        sml_write(out, "%s", key->words[value]);
    else if (key->kind == SML_COUNT)
        sml_write(out, "%" PRIu64, value);
    else
        write_measure(out, units_of(key), value);
}

void sml_key_explain(sml_writer *out, const sml_key *key) {
    sml_write(out, "`%s` is %s, and takes ", key->name, key->help);
    if (key->kind == SML_WORD)
        sml_write_choices(out, key->words);
    else
        sml_write(out, "%s", key->range);
}

static const char *word_for(sml_key_id id, int64_t value) {
    return sml_key_allows(&sml_keys[id], (uint64_t)value) ? sml_keys[id].words[value] : "unknown";
}

const char *smlane_priority_name(smlane_priority priority) {
    return word_for(SML_KEY_PRIORITY, (int64_t)priority - SMLANE_PRIORITY_LOW);
}

const char *smlane_wait_mode_name(smlane_wait_mode mode) {
    return word_for(SML_KEY_WAIT, mode ? (int64_t)mode - SMLANE_WAIT_ADAPTIVE : 0);
}
