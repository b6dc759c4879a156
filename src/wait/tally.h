/* A lane's latency histogram and missed deadlines. */
#ifndef SML_TALLY_H
#define SML_TALLY_H

#include <stdatomic.h>

#include "smlane.h"

typedef struct sml_tally {
    _Atomic uint64_t missed, max_ns, buckets[SMLANE_BUCKETS];
} sml_tally;

/* When a request came, so that any number of waits count it once. Zero is counted already. */
typedef _Atomic uint64_t sml_stopwatch;

static inline uint64_t sml_stopwatch_from(uint64_t time) {
    return time | 1; /* the bit is cleared once the request has counted as missed */
}

/* A wait's claim on a stopwatch, which a later request may take over. */
typedef struct sml_timing {
    sml_stopwatch *stopwatch; /* NULL counts nothing */
    uint64_t start;
    uint64_t deadline_ns; /* 0 is none */
} sml_timing;

static inline sml_timing sml_timing_of(sml_stopwatch *stopwatch, uint64_t deadline_ns) {
    const uint64_t start = stopwatch ? *stopwatch : 0;
    return (sml_timing){start ? stopwatch : nullptr, sml_stopwatch_from(start), deadline_ns};
}

/* Counts from another moment, if the request has not been counted yet. */
void sml_timing_restart(sml_timing *timing, uint64_t time);
/* Counts a wait that ended with `status`, and returns that. Without a tally, a request that
 * is done is written off. */
smlane_status sml_tally_add(sml_tally *tally, const sml_timing *timing, smlane_status status);

#endif
