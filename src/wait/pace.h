/* When an adaptive wait spins and when it sleeps: a pure function of how long recent work took. */
#ifndef SML_PACE_H
#define SML_PACE_H

#include <stdatomic.h>
#include <stdint.h>

enum { SML_REMEMBERED = 16 };

/* Starts zeroed. Threads may share one, since any mix of their times is a fair sample. */
typedef struct sml_history {
    _Atomic uint64_t ns[SML_REMEMBERED]; /* 0 where there is none yet */
    atomic_uint next;
} sml_history;

typedef struct sml_rest {
    bool sleeps; /* or else spins */
    uint64_t ns;
} sml_rest;

void sml_history_add(sml_history *history, uint64_t ns);
/* `history` may be NULL. `oversleep` is how late a short sleep usually ends. */
sml_rest sml_pace(const sml_history *history, uint64_t waited, uint64_t oversleep);

#endif
