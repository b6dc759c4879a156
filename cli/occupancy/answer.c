/* All that the library says of one kernel. */
#include <string.h>

#include "result.h"
#include "words.h"

/* The same kernel on one SM, where clusters play no part. */
static smlane_kernel alone(smlane_kernel kernel) {
    kernel.sms = 0;
    memset(kernel.cluster, 0, sizeof kernel.cluster);
    return kernel;
}

static int find_best_block(occ_answer *answer) {
    const smlane_kernel kernel = alone(answer->kernel);
    const smlane_block_search search =
        SMLANE_BLOCK_SEARCH(.dynamic_smem = answer->shape.dynamic_smem);
    smlane_shape best = SMLANE_SHAPE();
    smlane_fit fit = SMLANE_FIT();
    const smlane_status status = smlane_best_block(&kernel, &search, &best);
    if (status == SMLANE_UNSUPPORTED)
        return CLI_DONE;
    CLI_TRY(cli_report(status));
    CLI_TRY(cli_report(smlane_occupancy(&kernel, &best, &fit)));
    answer->best_block = best.block[0];
    answer->best_occupancy = fit.occupancy;
    return CLI_DONE;
}

/* So that the best block, the advice and the plots keep to it too. */
static int cap_for_clusters(smlane_kernel *kernel) {
    const smlane_kernel on_one_sm = alone(*kernel);
    smlane_fit fit = SMLANE_FIT();
    CLI_TRY(cli_report(
        smlane_occupancy(&on_one_sm, &SMLANE_SHAPE(.block = {1}, .cluster = {1}), &fit)));
    kernel->max_blocks = fit.limits[SMLANE_LIMIT_BLOCKS];
    return CLI_DONE;
}

/* Where no block fits, one warp shows why. */
static int choose_shape(const occ_request *request, occ_answer *answer) {
    smlane_shape *shape = &answer->shape;
    *shape = request->shape;
    if (answer->kernel.cluster[0])
        for (int i = 0; i < 3; i++)
            shape->cluster[i] = answer->kernel.cluster[i] ? answer->kernel.cluster[i] : 1;
    answer->kernel.non_portable_clusters = occ_volume(shape->cluster) > OCC_PORTABLE_CLUSTER;
    if (shape->cluster[0])
        CLI_TRY(cap_for_clusters(&answer->kernel));
    CLI_TRY(find_best_block(answer));
    if (!shape->block[0]) {
        shape->block[0] = answer->best_block ? answer->best_block : OCC_WARP;
        shape->block[1] = shape->block[2] = 1;
    }
    return CLI_DONE;
}

/* The caller's own words say that the launch cannot run. */
static const char *last_reason(void) {
    const char *cause = strstr(smlane_last_error(), ": ");
    return occ_text("%s", cause ? cause + 2 : smlane_last_error());
}

static int spread_over(smlane_kernel kernel, const smlane_shape *shape, occ_spread *spread) {
    smlane_fit fit = SMLANE_FIT();
    spread->knows_clusters = kernel.clusters[0];
    if (shape->cluster[0] && smlane_occupancy(&kernel, shape, &fit) == SMLANE_BAD_ARGUMENT)
        kernel.sms = 0; /* it takes a profile to tell how many fit */
    spread->sms = kernel.sms;
    if (spread->knows_clusters)
        CLI_TRY(cli_report(smlane_largest_cluster(&kernel, shape, &spread->largest_cluster)));
    const smlane_status status = smlane_check_launch(&kernel, shape);
    if (status == SMLANE_UNSUPPORTED) {
        spread->cannot_launch = last_reason();
        return CLI_DONE;
    }
    CLI_TRY(cli_report(status));
    CLI_TRY(cli_report(smlane_occupancy(&kernel, shape, &fit)));
    spread->resident_blocks = fit.resident_blocks;
    spread->resident_clusters = fit.resident_clusters;
    spread->waves = fit.waves;
    spread->last_wave_idle = fit.last_wave_idle;
    return CLI_DONE;
}

static int spread_over_lanes(const smlane_plan *plan, occ_answer *answer) {
    answer->lanes = cli_allocate(smlane_plan_count(plan), sizeof *answer->lanes);
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        smlane_kernel placed = answer->kernel;
        answer->lanes[i].lane = smlane_plan_lane(plan, i)->name;
        CLI_TRY(cli_report(smlane_plan_place(plan, i, &placed)));
        CLI_TRY(spread_over(placed, &answer->shape, &answer->lanes[i]));
    }
    return CLI_DONE;
}

static int fit_one_sm(occ_answer *answer) {
    smlane_kernel kernel = alone(answer->kernel);
    smlane_shape shape = SMLANE_SHAPE(.cluster = {answer->shape.cluster[0] != 0},
                                      .dynamic_smem = answer->shape.dynamic_smem);
    kernel.max_blocks = 0; /* the cluster brings that limit under its own name */
    smlane_fit *fit = &answer->fit;
    memcpy(shape.block, answer->shape.block, sizeof shape.block);
    *fit = SMLANE_FIT();
    CLI_TRY(cli_report(smlane_occupancy(&kernel, &shape, fit)));
    if (!answer->whole.cannot_launch)
        return cli_report(smlane_available_smem(&kernel, (unsigned)occ_volume(shape.block),
                                                fit->blocks_per_sm, &answer->available_smem));
    if (fit->blocks_per_sm) /* an SM has room, and the shape is at fault */
        fit->limited_by = fit->blocks_per_sm = fit->warps_per_sm = 0;
    fit->occupancy = 0;
    return CLI_DONE;
}

static int find_wave_steps(occ_answer *answer) {
    const smlane_kernel *kernel = &answer->kernel;
    size_t count;
    CLI_TRY(cli_report(smlane_wave_steps(kernel, &answer->shape, nullptr, 0, &count)));
    answer->steps = cli_allocate(count, sizeof *answer->steps);
    return cli_report(
        smlane_wave_steps(kernel, &answer->shape, answer->steps, count, &answer->step_count));
}

int occ_work_out(const occ_request *request, const occ_target *target, occ_answer *answer) {
    CLI_TRY(choose_shape(request, answer));
    CLI_TRY(spread_over(answer->kernel, &answer->shape, &answer->whole));
    CLI_TRY(spread_over_lanes(target->plan, answer));
    CLI_TRY(fit_one_sm(answer));
    answer->next_step = occ_next_step(answer);
    return answer->whole.waves ? find_wave_steps(answer) : CLI_DONE;
}
