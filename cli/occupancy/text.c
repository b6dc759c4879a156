/* A result for people: a table, with what else there is to say under each kernel's row. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "result.h"
#include "words.h"

enum { WIDEST_NAME = 18 };

static void print_heading(const occ_result *result) {
    const smlane_kernel *gpu = &result->target.whole;
    const smlane_shape *shape = &result->request.shape;
    char *line = nullptr, *launch = nullptr;
    if (result->target.device)
        line = occ_text("%s", result->target.device);
    occ_join(&line, ", ", occ_text("sm_%u%u", gpu->major, gpu->minor));
    if (gpu->sms)
        occ_join(&line, ", ", occ_text("%u SM%s", gpu->sms, OCC_PLURAL(gpu->sms)));
    occ_print_wrapped(0, line);
    launch = shape->block[0] ? occ_text("Block %s", occ_sides_text(shape->block))
                             : occ_text("Each kernel's best block");
    if (shape->grid[0])
        occ_join(&launch, ", ", occ_text("grid %s", occ_sides_text(shape->grid)));
    if (shape->cluster[0])
        occ_join(&launch, ", ", occ_text("cluster %s", occ_sides_text(shape->cluster)));
    if (shape->dynamic_smem)
        occ_join(&launch, ", ",
                 occ_text("%zu bytes of dynamic shared memory", shape->dynamic_smem));
    if (gpu->has_carveout)
        occ_join(&launch, ", ", occ_text("carveout %u%%", gpu->carveout));
    occ_print_wrapped(0, launch);
}

/* A name that is too long for its column has a line to itself. */
static void print_row(const occ_kernel *kernel, int width, bool has_sms) {
    const occ_answer *answer = kernel->answer;
    const smlane_fit *fit = &answer->fit;
    const bool too_long = strlen(kernel->name) > (size_t)width;
    if (too_long)
        puts(kernel->name);
    printf("%-*s %4u %6zu %5" PRIu64 " %6u %8.3g%%", width, too_long ? "" : kernel->name,
           answer->kernel.regs, answer->kernel.static_smem, occ_volume(answer->shape.block),
           fit->blocks_per_sm, 100 * fit->occupancy);
    if (answer->whole.sms)
        printf(" %8" PRIu64, answer->whole.resident_blocks);
    else if (has_sms)
        printf(" %8s", "?");
    const char *separator = "  ";
    for (smlane_limit limit = 0; limit < SMLANE_LIMITS; limit++)
        if (fit->limited_by & 1U << limit) {
            printf("%s%s", separator, smlane_limit_name(limit));
            separator = ", ";
        }
    putchar('\n');
}

/* The smallest larger lane that saves a wave, or else the smallest that costs none. */
static char *describe_resizing(const occ_answer *answer, const occ_spread *spread) {
    const smlane_wave_step *smaller = nullptr;
    for (size_t i = 0; i < answer->step_count; i++) {
        const smlane_wave_step *step = &answer->steps[i];
        if (step->sms > spread->sms && step->waves < spread->waves)
            return occ_text("%u SMs need %" PRIu64, step->sms, step->waves);
        if (step->sms < spread->sms && step->waves == spread->waves)
            smaller = step;
    }
    return smaller ? occ_text("%u SMs would do", smaller->sms) : nullptr;
}

static char *describe_spread(const occ_answer *answer, const occ_spread *spread) {
    if (spread->cannot_launch)
        return occ_text("cannot launch: %s", spread->cannot_launch);
    char *text = occ_text("%" PRIu64 " resident", spread->resident_blocks);
    if (answer->shape.cluster[0])
        occ_join(&text, " in ",
                 occ_text("%u cluster%s", spread->resident_clusters,
                          OCC_PLURAL(spread->resident_clusters)));
    if (!spread->waves)
        return text;
    occ_join(&text, ", ",
             occ_text("%" PRIu64 " %swave%s", spread->waves,
                      spread->last_wave_idle > 0 ? "" : "full ", OCC_PLURAL(spread->waves)));
    if (spread->last_wave_idle > 0)
        occ_join(&text, spread->waves > 1 ? ", the last " : ", ",
                 occ_text("%.3g%% idle", 100 * spread->last_wave_idle));
    char *resizing = describe_resizing(answer, spread);
    if (resizing)
        occ_join(&text, "; ", resizing);
    return text;
}

static void print_spread(const occ_answer *answer, const occ_spread *spread) {
    char *line = spread->lane ? occ_text("lane %s", spread->lane) : nullptr;
    occ_join(&line, ", ", occ_text("%u SM%s", spread->sms, OCC_PLURAL(spread->sms)));
    occ_join(&line, ": ", describe_spread(answer, spread));
    occ_print_wrapped(2, line);
}

static void print_remarks(const occ_result *result, const occ_kernel *kernel) {
    const occ_answer *answer = kernel->answer;
    const size_t lanes = smlane_plan_count(result->target.plan);
    if (answer->whole.cannot_launch)
        occ_print_wrapped(2, describe_spread(answer, &answer->whole));
    else if (!lanes && (answer->whole.waves || answer->whole.resident_clusters))
        print_spread(answer, &answer->whole);
    for (size_t i = 0; i < lanes && !answer->whole.cannot_launch; i++)
        print_spread(answer, &answer->lanes[i]);
    for (const occ_note *note = kernel->notes; note; note = note->next)
        occ_print_wrapped(2, occ_text("%s", note->text));
    if (answer->next_step)
        occ_print_wrapped(2, occ_text("next: %s", answer->next_step));
}

static void print_table(const occ_result *result) {
    const bool has_sms = result->target.whole.sms;
    int width = (int)strlen("kernel");
    for (size_t i = 0; i < result->count; i++) {
        const size_t length = strlen(result->kernels[i].name);
        if (length > (size_t)width && length <= WIDEST_NAME)
            width = (int)length;
    }
    printf("\n%-*s regs static block per SM occupancy%s  limited by\n", width, "kernel",
           has_sms ? " resident" : "");
    for (size_t i = 0; i < result->count; i++) {
        print_row(&result->kernels[i], width, has_sms);
        print_remarks(result, &result->kernels[i]);
    }
}

void occ_print_text(const occ_result *result, bool plots) {
    print_heading(result);
    if (result->count)
        print_table(result);
    if (result->notes)
        putchar('\n');
    for (const occ_note *note = result->notes; note; note = note->next)
        occ_print_wrapped(0, occ_text("Note: %s", note->text));
    for (size_t i = 0; plots && i < result->count; i++)
        occ_print_details(result, &result->kernels[i]);
}
