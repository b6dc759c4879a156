/* From a request to a result. A library's thousands of kernels have few different figures and
 * fewer curves, so each is worked out and kept once. */
#include "result.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "words.h"

typedef struct finder {
    occ_result *result;
    void *answers, *curves; /* trees of tsearch() */
} finder;

static int compare_curves(const void *one, const void *other) {
    const occ_curve *a = one, *b = other;
    return memcmp(a->steps, b->steps, sizeof a->steps);
}

static const occ_curve *keep_curve(finder *find, occ_curve curve) {
    occ_result *result = find->result;
    const occ_curve **kept = cli_need(tsearch(&curve, &find->curves, compare_curves));
    if (*kept == &curve) {
        curve.index = result->curve_count++;
        *kept = memcpy(cli_allocate(1, sizeof curve), &curve, sizeof curve);
        result->curves[curve.index] = *kept;
    }
    return *kept;
}

/* By what a file tells of a kernel. */
static int compare_answers(const void *one, const void *other) {
    size_t figures[2][7];
    for (int i = 0; i < 2; i++) {
        const smlane_kernel *kernel = &((const occ_answer *)(i ? other : one))->kernel;
        memcpy(figures[i],
               (size_t[]){kernel->regs, kernel->static_smem, kernel->barriers, kernel->max_threads,
                          kernel->cluster[0], kernel->cluster[1], kernel->cluster[2]},
               sizeof figures[i]);
    }
    return memcmp(figures[0], figures[1], sizeof figures[0]);
}

static int find_answer(finder *find, const smlane_kernel *kernel, const occ_answer **found) {
    const occ_target *target = &find->result->target;
    occ_answer *answer = cli_allocate(1, sizeof *answer);
    answer->kernel = *kernel;
    *found = *(occ_answer **)cli_need(tsearch(answer, &find->answers, compare_answers));
    if (*found != answer) {
        free(answer);
        return CLI_DONE;
    }
    CLI_TRY(occ_work_out(&find->result->request, target, answer));
    const occ_trial now = occ_trial_of(&answer->kernel, &answer->shape);
    for (occ_axis axis = 0; axis < OCC_PLOTS; axis++)
        answer->curves[axis] = keep_curve(find, occ_sweep(now, axis, target->ceilings[axis]));
    return CLI_DONE;
}

static smlane_kernel figures_of(const cli_kernel *read, smlane_kernel kernel) {
    if (!read)
        return kernel;
    kernel.regs = read->regs;
    kernel.static_smem = read->static_smem;
    kernel.max_threads = read->max_threads;
    memcpy(kernel.cluster, read->cluster, sizeof kernel.cluster);
    if (read->knows_barriers)
        kernel.barriers = read->barriers;
    return kernel;
}

static int add_kernel(finder *find, const char *name, const cli_kernel *read) {
    occ_result *result = find->result;
    const occ_request *request = &result->request;
    const smlane_kernel figures = figures_of(read, result->target.whole);
    occ_kernel *kernel = &result->kernels[result->count++];
    *kernel = (occ_kernel){.name = occ_text("%s", name),
                           .mangled = read ? occ_text("%s", read->name) : nullptr,
                           .read = read};
    CLI_TRY(find_answer(find, &figures, &kernel->answer));
    const double rounding = 1e-12; /* of a percentage that was divided by 100 */
    const smlane_fit *fit = &kernel->answer->fit;
    kernel->fails = request->has_minimum &&
                    (!fit->blocks_per_sm || fit->occupancy < request->min_occupancy - rounding);
    result->failures += kernel->fails;
    occ_note_kernel(result, kernel);
    return CLI_DONE;
}

static int add_if_chosen(finder *find, const cli_kernel *read) {
    const char *filter = find->result->request.filter;
    char *name = cli_need(cli_readable_name(read->name));
    const bool chosen = !filter || strstr(name, filter) || strstr(read->name, filter);
    const int status = chosen ? add_kernel(find, name, read) : CLI_DONE;
    free(name);
    return status;
}

static int add_kernels(finder *find) {
    occ_result *result = find->result;
    const size_t most = result->request.file ? result->file.count : 1;
    result->kernels = cli_allocate(most, sizeof *result->kernels);
    result->curves = cli_allocate(most, sizeof(const occ_curve *[OCC_PLOTS]));
    if (!result->request.file)
        return add_kernel(find, "kernel", nullptr);
    for (size_t i = 0; i < most; i++)
        CLI_TRY(add_if_chosen(find, &result->file.kernels[i]));
    return CLI_DONE;
}

static void leave(void *kept) {
    (void)kept;
}

int occ_find(occ_result *result) {
    const char *path = result->request.file;
    const smlane_kernel *gpu = &result->target.whole;
    CLI_TRY(occ_choose_target(&result->request, &result->target));
    if (path)
        CLI_TRY(cli_read_kernels(path, gpu->major, gpu->minor, &result->file));
    CLI_TRY(occ_settle_target(path ? &result->file : nullptr, &result->target));
    finder find = {.result = result};
    const int status = add_kernels(&find);
    tdestroy(find.answers, leave);
    tdestroy(find.curves, leave);
    if (status == CLI_DONE)
        occ_note_result(result);
    return status;
}

bool occ_passed(const occ_result *result) {
    return result->count && !result->failures;
}
