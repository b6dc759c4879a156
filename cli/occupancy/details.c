/* All that there is to show of one kernel, beyond its row. */
#include <inttypes.h>

#include "result.h"
#include "words.h"

static void print_limits(const smlane_fit *fit) {
    char *list = nullptr;
    for (smlane_limit limit = 0; limit < SMLANE_LIMITS; limit++)
        if (fit->limits[limit] != SMLANE_NO_LIMIT)
            occ_join(&list, ", ",
                     occ_text("%s%s %u", list ? "" : "Blocks that each allows: ",
                              smlane_limit_name(limit), fit->limits[limit]));
    if (list)
        occ_print_wrapped(0, list);
}

/* For as many blocks as now, and for the nearest counts on either side. */
static void print_available_smem(const occ_answer *answer) {
    const occ_curve *curve = answer->curves[OCC_SMEM];
    const size_t fixed = answer->kernel.static_smem;
    size_t now = 0;
    while (now < curve->count && curve->steps[now].blocks > answer->fit.blocks_per_sm)
        now++;
    char *list = nullptr;
    for (size_t i = now ? now - 1 : 0; i < curve->count && i <= now + 1; i++) {
        const occ_step *step = &curve->steps[i];
        if (step->last < fixed)
            continue;
        occ_join(&list, ", ",
                 list ? occ_text("%zu for %u", step->last - fixed, step->blocks)
                      : occ_text("Dynamic shared memory available: %zu bytes for %u block%s",
                                 step->last - fixed, step->blocks, OCC_PLURAL(step->blocks)));
    }
    if (list)
        occ_print_wrapped(0, list);
}

static void print_wave_steps(const occ_answer *answer) {
    char *list = nullptr;
    for (size_t i = 0; i < answer->step_count; i++)
        occ_join(&list, ", ",
                 occ_text("%s%u=%" PRIu64, i ? "" : "Lane sizes that save a wave, as SMs=waves: ",
                          answer->steps[i].sms, answer->steps[i].waves));
    if (list)
        occ_print_wrapped(0, list);
}

void occ_print_details(const occ_result *result, const occ_kernel *kernel) {
    const occ_answer *answer = kernel->answer;
    const size_t lanes = smlane_plan_count(result->target.plan);
    putchar('\n');
    if (result->count > 1)
        printf("==== %s\n\n", kernel->name);
    print_limits(&answer->fit);
    if (answer->best_block)
        printf("Best block: %u threads, at %.3g%%\n", answer->best_block,
               100 * answer->best_occupancy);
    print_available_smem(answer);
    if (answer->whole.largest_cluster)
        printf("Largest %scluster on the whole device: %u blocks\n",
               answer->kernel.non_portable_clusters ? "" : "portable ",
               answer->whole.largest_cluster);
    print_wave_steps(answer);
    occ_print_plots(&result->target, answer);
    if (answer->whole.cannot_launch)
        return;
    occ_print_block(answer);
    for (size_t i = 0; i < lanes; i++)
        occ_print_waves(answer, &answer->lanes[i]);
    if (!lanes)
        occ_print_waves(answer, &answer->whole);
}
