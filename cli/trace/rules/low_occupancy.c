/* Too few warps fit on an SM to hide their latencies, while further blocks wait for room. */
#include <inttypes.h>
#include <stdlib.h>

#include "fit.h"
#include "occupancy/result.h"

#define LOW_OCCUPANCY 0.25

static double loss_of([[maybe_unused]] const scene *at, const launch_fit *on) {
    if (on->fit.occupancy > LOW_OCCUPANCY || on->fit.waves < 2 || !fit_is_programs(on))
        return 0;
    /* A grid that is little more than a wave has few more blocks to bring in. */
    const double all_at_once =
        on->fit.occupancy * (double)on->blocks / (double)on->fit.resident_blocks;
    return 1 -
           on->fit.occupancy / (all_at_once < ENOUGH_OCCUPANCY ? all_at_once : ENOUGH_OCCUPANCY);
}

static void find(const scene *at, ledger *to) {
    fit_charge(at, to, false, loss_of);
}

static char *limits_of(const launch_fit *on) {
    const uint64_t smem = (uint64_t)on->launch->static_smem + on->launch->dynamic_smem;
    char *limits = nullptr;
    for (smlane_limit limit = 0; limit < SMLANE_LIMITS; limit++) {
        if (!(on->fit.limited_by & 1U << limit))
            continue;
        occ_join(&limits, " and ", say_text("%s", smlane_limit_name(limit)));
        if (limit == SMLANE_LIMIT_REGISTERS)
            occ_join(&limits, " ", say_text("(%u a thread)", on->launch->regs));
        if (limit == SMLANE_LIMIT_SHARED_MEMORY)
            occ_join(&limits, " ", say_text("(%s a block)", BYTES(smem)));
    }
    return limits;
}

/* As `smlane occupancy` words it. NULL if there is none. */
static char *next_step(const launch_fit *on) {
    occ_answer answer = {.kernel = on->kernel, .shape = on->shape, .fit = on->fit};
    smlane_shape best = SMLANE_SHAPE();
    smlane_fit fit = SMLANE_FIT();
    if (smlane_best_block(&on->kernel, &SMLANE_BLOCK_SEARCH(.dynamic_smem = on->shape.dynamic_smem),
                          &best) == SMLANE_OK &&
        smlane_occupancy(&on->kernel, &best, &fit) == SMLANE_OK) {
        answer.best_block = best.block[0];
        answer.best_occupancy = fit.occupancy;
    }
    return (char *)occ_next_step(&answer);
}

static void describe(const charge *worst, advice_finding *finding) {
    const scene *at = worst->scene;
    const launch_fit on = fit_of(at, worst->victim, context_of(at, worst->victim)->sms);
    char *limits = limits_of(&on), *step = next_step(&on);
    finding->subject = subject_of(at, worst->victim);
    finding->evidence = say_text(
        "An SM holds %u block%s of %" PRIu64 " threads, an occupancy of %.3g%%, limited by %s. The "
        "grid takes %" PRIu64 " waves and %s. The cost assumes that it is bound by latency.",
        on.fit.blocks_per_sm, OCC_PLURAL(on.fit.blocks_per_sm), on.threads, 100 * on.fit.occupancy,
        limits, on.fit.waves, TIME(run_time(worst->victim)));
    finding->cure = say_text("Fit more warps%s%s. smlane occupancy plots the choices.",
                             step ? ": " : "", step ? step : "");
    free(limits);
    free(step);
}

const rule rule_low_occupancy = {.name = "low-occupancy",
                                 .title = "A kernel ran at low occupancy",
                                 .find = find,
                                 .describe = describe,
                                 .busy_time = OF_LANE};
