#include <string.h>

#include "plan/text.h"

enum { LONGEST_WORD = 24, SHORTEST_PREFIX = 2 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Letters added, dropped, changed or swapped with their neighbour. */
static size_t slips_between(const char *a, const char *b) {
    const size_t rows = strlen(a), columns = strlen(b);
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = least(least(slips[i - 1][j], slips[i][j - 1]) + 1,
                             slips[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, slips[i - 2][j - 2] + 1);
            slips[i][j] = best;
        }
    return slips[rows][columns];
}

static bool one_starts_the_other(const char *a, const char *b) {
    const size_t shared = least(strlen(a), strlen(b));
    return shared >= SHORTEST_PREFIX && strncmp(a, b, shared) == 0;
}

const char *sml_nearest(sml_span typed, const char *const *words) {
    char lowered[LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i < least(sml_span_length(typed), LONGEST_WORD); i++)
        lowered[i] = sml_lower(typed.start[i]);
    const char *nearest = nullptr;
    size_t fewest = SIZE_MAX;
    for (; *words; words++) {
        if (strlen(*words) > LONGEST_WORD)
            continue;
        const bool shortened = one_starts_the_other(lowered, *words);
        const size_t slips = shortened ? 1 : slips_between(lowered, *words);
        if (slips < fewest && (shortened || slips <= strlen(*words) / 3)) {
            nearest = *words;
            fewest = slips;
        }
    }
    return nearest;
}
