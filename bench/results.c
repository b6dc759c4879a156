#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuning.h"

enum { FORMAT_VERSION = 1, STEPS_PER_DECADE = 10 };

#define FIGURE_ROW(key, heading, decimals) {#key, heading, decimals},
static const struct {
    const char *key, *heading;
    int decimals;
} figures[] = {FIGURE_LIST(FIGURE_ROW)};

row *results_add(results *all, const char *scenario_name, const char *mode, size_t capacity) {
    row *added = must_allocate(1, sizeof *added);
    *added = (row){.scenario = scenario_name,
                   .capacity = capacity,
                   .samples_us = must_allocate(capacity, sizeof(double))};
    snprintf(added->mode, sizeof added->mode, "%s", mode);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        added->figures[i] = NAN;
    *(all->last ? &all->last->next : &all->first) = added;
    all->last = added;
    return added;
}

void row_add_batch(row *to, uint64_t ns, unsigned calls) {
    if (to->count == to->capacity)
        bench_die("%s, %s: more samples than were planned", to->scenario, to->mode);
    to->samples_us[to->count++] = (double)ns / SML_US / calls;
}

void row_add_sample(row *to, uint64_t ns) {
    row_add_batch(to, ns, 1);
}

void results_free(results *all) {
    for (row *next; all->first; all->first = next) {
        next = all->first->next;
        free(all->first->samples_us);
        free(all->first);
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void sort_row(row *line) {
    qsort(line->samples_us, line->count, sizeof(double), ascending);
}

static void sort_samples(results *all) {
    for (row *at = all->first; at; at = at->next)
        sort_row(at);
}

static double percentile(const row *of, size_t per_mille) {
    return of->samples_us[cli_rank(of->count, per_mille)];
}

double row_percentile(row *of, size_t per_mille) {
    sort_row(of);
    return percentile(of, per_mille);
}

static const row *reference(const results *all, const row *of) {
    for (const row *at = all->first; at && of->against; at = at->next)
        if (strcmp(at->scenario, of->scenario) == 0 && strcmp(at->mode, of->against) == 0)
            return at;
    return nullptr;
}

double row_added_us(results *all, const row *of) {
    const row *other = reference(all, of);
    sort_samples(all);
    return other ? percentile(of, 500) - percentile(other, 500) : NAN;
}

static void print_row(const results *all, const row *line, const bool *shown, int decimals) {
    static const size_t columns[] = {500, 990, 999, 1000};
    printf("%-24s %7zu", line->mode, line->count);
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        printf(" %9.*f", decimals, percentile(line, columns[i]));
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (shown[i] && isnan(line->figures[i]))
            printf(" %7s", "");
        else if (shown[i])
            printf(" %7.*f", figures[i].decimals, line->figures[i]);
    const row *other = reference(all, line);
    if (other)
        printf("  %.2fx / %.2fx %s", percentile(other, 500) / percentile(line, 500),
               percentile(other, 990) / percentile(line, 990), other->mode);
    putchar('\n');
}

void results_print(results *all, const char *scenario_name) {
    bool shown[FIGURE_COUNT] = {0};
    bool compared = false;
    int decimals = 1;
    sort_samples(all);
    for (const row *at = all->first; at; at = at->next) {
        if (at->scenario != scenario_name)
            continue;
        compared |= reference(all, at) != nullptr;
        if (percentile(at, 500) < 1)
            decimals = 3;
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            shown[i] |= !isnan(at->figures[i]);
    }
    printf("\n%-24s %7s %9s %9s %9s %9s", scenario_name, "samples", "p50 us", "p99 us", "p99.9 us",
           "max us");
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (shown[i])
            printf(" %7s", figures[i].heading);
    puts(compared ? "  gain at p50 / p99" : "");
    for (const row *at = all->first; at; at = at->next)
        if (at->scenario == scenario_name)
            print_row(all, at, shown, decimals);
    fflush(stdout);
}

/* From the least sample to the greatest, in steps that each leave the same share of the rest. */
static json_t *tail_json(const row *line) {
    json_t *tail = json_array();
    for (size_t step = 1, above = line->count - 1;; step++) {
        json_array_append_new(tail, json_real(line->samples_us[line->count - 1 - above]));
        if (!above)
            return tail;
        above = (size_t)((double)line->count / pow(10, (double)step / STEPS_PER_DECADE));
    }
}

static json_t *row_json(const results *all, const row *line) {
    json_t *object = json_pack("{ss ss sI sf sf sf sf}", "scenario", line->scenario, "mode",
                               line->mode, "samples", (json_int_t)line->count, "p50_us",
                               percentile(line, 500), "p99_us", percentile(line, 990), "p999_us",
                               percentile(line, 999), "max_us", percentile(line, 1000));
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (!isnan(line->figures[i]))
            json_object_set_new(object, figures[i].key,
                                figures[i].decimals ? json_real(line->figures[i])
                                                    : json_integer(llround(line->figures[i])));
    const row *other = reference(all, line);
    if (other)
        json_object_update_new(object,
                               json_pack("{ss sf sf}", "against", other->mode, "p50_gain",
                                         percentile(other, 500) / percentile(line, 500), "p99_gain",
                                         percentile(other, 990) / percentile(line, 990)));
    json_object_set_new(object, "tail_us", tail_json(line));
    return object;
}

json_t *results_json(results *all, const smlane_device *card) {
    json_t *rows = json_array();
    sort_samples(all);
    for (const row *at = all->first; at; at = at->next)
        json_array_append_new(rows, row_json(all, at));
    return json_pack("{ss si ss so so so*}", "format", "smlane-bench", "format_version",
                     FORMAT_VERSION, "device", card->name, "driver",
                     json_string(cli_driver_version(card)), "results", rows, "tunings",
                     tuning_take_results());
}
