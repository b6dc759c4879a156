/* The smallest change that fits more. Each is put to the library before it is offered. */
#include <stdlib.h>

#include "result.h"
#include "words.h"

static const struct resource {
    smlane_limit limit;
    occ_axis axis;
    size_t least;
    const char *unit, *rest;
} resources[] = {{SMLANE_LIMIT_REGISTERS, OCC_REGS, 1, "register", "fewer"},
                 {SMLANE_LIMIT_SHARED_MEMORY, OCC_SMEM, 0, "byte", "less shared memory"},
                 {SMLANE_LIMIT_BARRIERS, OCC_BARRIERS, 0, "barrier", "fewer"},
                 {0}};

static bool is_limited_by(const smlane_fit *fit, smlane_limit limit) {
    return fit->limited_by & 1U << limit;
}

/* Completes a sentence that starts with `change`, which it frees. NULL if that is no gain. */
static char *with_gain(char *change, unsigned before, const occ_trial *changed) {
    static const char *const ordinals[] = {"a second",  "a third", "a fourth",
                                           "a fifth",   "a sixth", "a seventh",
                                           "an eighth", "a ninth", "a tenth"};
    const unsigned after = occ_try(changed).blocks_per_sm;
    if (after <= before) {
        free(change);
        return nullptr;
    }
    if (!before)
        occ_join(&change, " ", occ_text("lets it launch"));
    else if (after == before + 1 && before <= sizeof ordinals / sizeof *ordinals)
        occ_join(&change, " ", occ_text("fits %s block", ordinals[before - 1]));
    else
        occ_join(&change, " ", occ_text("fits %u blocks, not %u", after, before));
    return change;
}

/* Where several resources allow no more, it takes less of each. */
static char *use_less(const occ_trial *now, const smlane_fit *fit) {
    const unsigned wanted = fit->blocks_per_sm + 1;
    occ_trial least = *now, enough = *now;
    char *change = nullptr;
    for (const struct resource *each = resources; each->unit; each++)
        if (is_limited_by(fit, each->limit))
            least.at[each->axis] = each->least;
    if (occ_try(&least).blocks_per_sm < wanted)
        return nullptr;
    for (const struct resource *each = resources; each->unit; each++) {
        if (!is_limited_by(fit, each->limit))
            continue;
        enough.at[each->axis] = occ_most(least, each->axis, wanted, now->at[each->axis]);
        const size_t saved = now->at[each->axis] - enough.at[each->axis];
        occ_join(&change, " and ",
                 occ_text("%zu %s%s %s", saved, each->unit, OCC_PLURAL(saved), each->rest));
    }
    return with_gain(change, fit->blocks_per_sm, &enough);
}

static char *carve_more(occ_trial trial, const smlane_fit *fit) {
    unsigned *carveout = &trial.kernel.carveout;
    if (!trial.kernel.has_carveout || !is_limited_by(fit, SMLANE_LIMIT_SHARED_MEMORY))
        return nullptr;
    while (*carveout < 100 && occ_try(&trial).blocks_per_sm <= fit->blocks_per_sm)
        ++*carveout;
    return with_gain(occ_text("a carveout of %u%%", *carveout), fit->blocks_per_sm, &trial);
}

static char *resize_block(const occ_answer *answer) {
    if (answer->best_occupancy <= answer->fit.occupancy)
        return nullptr;
    return occ_text("blocks of %u threads reach %.3g%%", answer->best_block,
                    100 * answer->best_occupancy);
}

const char *occ_next_step(const occ_answer *answer) {
    const smlane_fit *fit = &answer->fit;
    const occ_trial now = occ_trial_of(&answer->kernel, &answer->shape);
    if (!fit->limited_by)
        return nullptr;
    char *ways[] = {use_less(&now, fit), carve_more(now, fit), resize_block(answer)};
    char *step = nullptr;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (ways[i])
            occ_join(&step, "; or ", ways[i]);
    return step;
}
