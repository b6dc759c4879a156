/* A block takes whole warps, so the rest of its last one idles. */
#include <inttypes.h>

#include "fit.h"
#include "occupancy/trial.h"

static unsigned threads_taken(const launch_fit *on) {
    return on->fit.warps_per_sm / on->fit.blocks_per_sm * OCC_WARP;
}

/* A grid that leaves most of the room empty gains nothing from fuller warps. */
static double loss_of([[maybe_unused]] const scene *at, const launch_fit *on) {
    if (on->blocks < on->fit.resident_blocks / 2 || !fit_is_programs(on))
        return 0;
    return 1 - (double)on->threads / threads_taken(on);
}

static void find(const scene *at, ledger *to) {
    fit_charge(at, to, false, loss_of);
}

static void describe(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    const launch_fit on = fit_of(at, worst->victim, context_of(at, worst->victim)->sms);
    finding->subject = subject_of(at, worst->victim);
    finding->evidence =
        say_text("A block of %" PRIu64 " thread%s takes the room of %u, so %.0f%% of its warps' "
                 "threads idle through a run of %s.",
                 on.threads, OCC_PLURAL(on.threads), threads_taken(&on), 100 * loss_of(at, &on),
                 TIME(run_time(worst->victim)));
    finding->cure = say_text("Use a multiple of 32, such as %u. smlane_best_block finds the size "
                             "with the highest occupancy.",
                             threads_taken(&on));
}

const rule rule_block_size = {.name = "block-size",
                              .title = "A block size is no multiple of 32",
                              .find = find,
                              .describe = describe,
                              .busy_time = OF_LANE};
