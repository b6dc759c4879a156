#include "turns.h"

enum { ROUNDS = 4 };

row *turns_add(turns *all, bench *run, const char *scenario_name, const char *mode,
               const char *against, size_t usual_samples) {
    if (!bench_wants_mode(run, mode))
        return nullptr;
    if (all->modes == MOST_MODES)
        bench_die("%s has more than %d modes", scenario_name, MOST_MODES);
    row *line = results_add(&run->results, scenario_name, mode, bench_samples(run, usual_samples));
    line->against = against;
    return all->rows[all->modes++] = line;
}

bool turns_next(turns *all, turn *next) {
    if (all->taken == ROUNDS * all->modes)
        return false;
    const size_t mode = all->taken % all->modes;
    const size_t rounds_left = ROUNDS - all->taken / all->modes;
    const row *line = all->rows[mode];
    bench_progress(line->scenario, line->mode, all->taken++, ROUNDS * all->modes);
    *next = (turn){mode, (line->capacity - line->count) / rounds_left};
    return true;
}
