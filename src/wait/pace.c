#include "wait/pace.h"

#include <stddef.h>

#include "base/clock.h"

constexpr uint64_t ALWAYS_SPUN_NS = 20 * SML_US;
constexpr uint64_t SHORT_WORK_NS = 200 * SML_US;
constexpr uint64_t EARLY_NAP_NS = 100 * SML_US;
constexpr uint64_t OVERRUN_NS = 30 * SML_US; /* work is late more often than early */
constexpr uint64_t SHORTEST_NAP_NS = 25 * SML_US;
/* After a longer sleep the core idles deeply, and may wake about as much later again. */
constexpr uint64_t LIGHT_NAP_NS = 150 * SML_US;
constexpr uint64_t LONGEST_NAP_NS = 2 * SML_MS;

typedef struct sample {
    uint64_t ns[SML_REMEMBERED];
    size_t count;
    uint64_t least;
} sample;

typedef struct window {
    uint64_t start, end;
} window;

void sml_history_add(sml_history *history, uint64_t ns) {
    const unsigned slot = atomic_fetch_add_explicit(&history->next, 1, memory_order_relaxed);
    atomic_store_explicit(&history->ns[slot % SML_REMEMBERED], ns | 1, memory_order_relaxed);
}

static sample recall(const sml_history *history) {
    sample past = {.least = UINT64_MAX};
    for (size_t i = 0; history && i < SML_REMEMBERED; i++) {
        const uint64_t ns = atomic_load_explicit(&history->ns[i], memory_order_relaxed);
        if (ns) {
            past.ns[past.count++] = ns;
            past.least = sml_earlier(past.least, ns);
        }
    }
    return past;
}

static window around(uint64_t ns) {
    const uint64_t margin = 15 * SML_US + sml_earlier(ns / 256, 500 * SML_US);
    return (window){ns > margin ? ns - margin : 0, ns + margin};
}

static size_t count_within(const sample *past, window span) {
    size_t count = 0;
    for (size_t i = 0; i < past->count; i++)
        count += past->ns[i] >= span.start && past->ns[i] <= span.end;
    return count;
}

/* The next stretch in which a quarter of the recent work ended, and so is worth a core. */
static window next_likely_end(const sample *past, uint64_t waited) {
    window next = {UINT64_MAX, UINT64_MAX};
    for (size_t i = 0; i < past->count; i++) {
        const window span = around(past->ns[i]);
        if (span.end + OVERRUN_NS > waited && span.start < next.start &&
            4 * count_within(past, span) >= past->count)
            next = (window){span.start, span.end + OVERRUN_NS};
    }
    return next;
}

static uint64_t within(uint64_t least, uint64_t ns, uint64_t most) {
    return ns < least ? least : sml_earlier(ns, most);
}

/* Even before anything has ever ended, naps stay short beside the time waited: the work may have
 * changed. */
static uint64_t nap(const sample *past, uint64_t waited) {
    if (past->count && waited < around(past->least).start)
        return within(EARLY_NAP_NS, waited / 8, LONGEST_NAP_NS);
    return within(SHORTEST_NAP_NS, waited / 16, within(LIGHT_NAP_NS, waited / 64, LONGEST_NAP_NS));
}

sml_rest sml_pace(const sml_history *history, uint64_t waited, uint64_t oversleep) {
    const sample past = recall(history);
    const bool may_be_short = !past.count || past.least < SHORT_WORK_NS;
    const uint64_t spun = may_be_short ? SHORT_WORK_NS : ALWAYS_SPUN_NS;
    if (waited < spun)
        return (sml_rest){false, spun - waited};
    const window likely = next_likely_end(&past, waited);
    if (waited + oversleep + SHORTEST_NAP_NS / 2 >= likely.start)
        return (sml_rest){false, likely.end - waited};
    const uint64_t room = likely.start - oversleep - waited;
    const uint64_t safe =
        room > 2 * LIGHT_NAP_NS ? room - LIGHT_NAP_NS : sml_earlier(room, LIGHT_NAP_NS);
    return (sml_rest){true, sml_earlier(nap(&past, waited), safe)};
}
