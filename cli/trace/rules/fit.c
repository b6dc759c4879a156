#include "fit.h"

#include <stdlib.h>
#include <string.h>

#include "occupancy/trial.h"

#define LEAST_LOSS 0.1
#define ALONE 0.9 /* of the load on its SMs */

launch_fit fit_of(const scene *at, const task *kernel, unsigned sms) {
    const trace_kernel *launch = &at->trace->kernels.at[kernel->work->kernel];
    launch_fit on = {
        .launch = launch,
        .blocks = occ_volume(launch->grid),
        .threads = occ_volume(launch->block),
        .kernel = SMLANE_KERNEL(.major = at->device->major, .minor = at->device->minor, .sms = sms,
                                .regs = launch->regs, .static_smem = launch->static_smem,
                                .has_carveout = launch->carveout >= 0,
                                .carveout = launch->carveout >= 0 ? launch->carveout : 0),
        .shape = SMLANE_SHAPE(.dynamic_smem = launch->dynamic_smem),
        .fit = SMLANE_FIT()};
    memcpy(on.shape.grid, launch->grid, sizeof on.shape.grid);
    memcpy(on.shape.block, launch->block, sizeof on.shape.block);
    (void)smlane_occupancy(&on.kernel, &on.shape, &on.fit);
    return on;
}

static double at_least_enough(double occupancy) {
    return occupancy > ENOUGH_OCCUPANCY ? occupancy : ENOUGH_OCCUPANCY;
}

double fit_tail_loss(const launch_fit *on) {
    const double filled = 1 - on->fit.last_wave_idle;
    /* In waves. Blocks that have more of an SM to themselves may run faster. */
    const double tail =
        at_least_enough(on->fit.occupancy * filled) / at_least_enough(on->fit.occupancy);
    return on->fit.waves > 1 ? (tail - filled) / ((double)(on->fit.waves - 1) + tail) : 0;
}

bool fit_is_programs(const launch_fit *on) {
    static const char *const starts[] = {
        "sml_",      "nvjet_",       "nccl",        "triton_",    "volta_",
        "turing_",   "ampere_",      "hopper_",     "sm70_",      "sm75_",
        "sm80_",     "sm86_",        "sm89_",       "sm90_",      "sm100_",
        "sm120_",    "fmha_",        "gemv",        "gemmk1_",    "gemmSN_",
        "splitK",    "nchwTo",       "nhwcTo",      "nhwcAdd",    "implicit_convolve",
        "wgrad_alg", "dgrad_engine", "regular_fft", "vector_fft", nullptr};
    static const char *const parts[] = {
        "cublas", "cudnn", "cutlass",    "cufft",   "cusparse", "cusolver",
        "xmma",   "cub::", "at::native", "flash::", "thrust::", nullptr};
    const char *name = on->launch->name;
    name += strncmp(name, "void ", strlen("void ")) ? 0 : strlen("void ");
    for (const char *const *start = starts; *start; start++)
        if (!strncmp(name, *start, strlen(*start)))
            return false;
    for (const char *const *part = parts; *part; part++)
        if (strstr(name, *part))
            return false;
    /* Whatever its name, a kernel with clusters or with large tiles was tuned as it is. */
    const uint64_t smem = (uint64_t)on->launch->static_smem + on->launch->dynamic_smem;
    return occ_volume(on->launch->cluster) <= 1 && !(on->launch->regs >= 96 && smem >= 16 << 10);
}

typedef struct answer {
    unsigned sms; /* 0 until it is asked */
    double loss;
} answer;

void fit_charge(const scene *at, ledger *to, bool if_alone,
                double (*loss_of)(const scene *at, const launch_fit *on)) {
    answer *answers = cli_allocate(at->trace->kernels.count, sizeof *answers);
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        if (!each->load)
            continue;
        const unsigned sms = context_of(at, each)->sms;
        answer *known = &answers[each->work->kernel];
        if (known->sms != sms) {
            const launch_fit on = fit_of(at, each, sms);
            *known = (answer){sms, on.fit.blocks_per_sm ? loss_of(at, &on) : 0};
        }
        const double own = each->load < each->crowd ? each->load / each->crowd : 1;
        if (known->loss < LEAST_LOSS || (if_alone && own < ALONE))
            continue;
        const double lost = known->loss * each->unexplained;
        each->unexplained -= (float)lost;
        ledger_add(to, (charge){.scene = at,
                                .victim = each,
                                .key = at->trace->kernels.at[each->work->kernel].name,
                                .start = each->work->start,
                                .end = each->work->end,
                                .cost = (trace_ns)(lost * own * (double)run_time(each))});
    }
    free(answers);
}
