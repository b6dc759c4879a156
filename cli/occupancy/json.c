/* A result for programs. Every field is always there, and null where it is not known. Kernels
 * and curves are printed as they are made, one to a line, as there may be thousands. */
#include <stdlib.h>

#include "result.h"
#include "words.h"

#define FORMAT "smlane-occupancy"
enum { FORMAT_VERSION = 1, STYLE = JSON_REAL_PRECISION(15) };

static json_t *integer_if(bool known, uint64_t value) {
    return known ? json_integer((json_int_t)value) : json_null();
}

static json_t *real_if(bool known, double value) {
    return known ? json_real(value) : json_null();
}

static json_t *sides_json(const unsigned sides[3]) {
    if (!sides[0])
        return json_null();
    return json_pack("[III]", (json_int_t)sides[0], (json_int_t)sides[1], (json_int_t)sides[2]);
}

/* Steals both. */
static json_t *merged(json_t *object, json_t *more) {
    const bool failed = json_object_update(object, more);
    json_decref(more);
    return cli_need(failed ? nullptr : object);
}

static json_t *notes_json(const occ_note *note) {
    json_t *list = json_array();
    for (; note; note = note->next)
        json_array_append_new(list, json_pack("{ss ss}", "id", note->id, "text", note->text));
    return list;
}

static json_t *spread_json(const occ_spread *spread, const smlane_shape *shape) {
    return json_pack("{so so so so so ss?}", "resident_blocks",
                     integer_if(spread->sms, spread->resident_blocks), "resident_clusters",
                     integer_if(spread->sms && shape->cluster[0], spread->resident_clusters),
                     "largest_cluster", integer_if(spread->knows_clusters, spread->largest_cluster),
                     "waves", integer_if(spread->waves, spread->waves), "last_wave_idle",
                     real_if(spread->waves, spread->last_wave_idle), "cannot_launch",
                     spread->cannot_launch);
}

static json_t *lanes_json(const smlane_plan *plan, const occ_answer *answer) {
    json_t *lanes = json_array();
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        const smlane_grant *lane = smlane_plan_lane(plan, i);
        json_array_append_new(
            lanes, merged(json_pack("{ss si}", "name", lane->name, "sms", (int)lane->sms),
                          spread_json(&answer->lanes[i], &answer->shape)));
    }
    return lanes;
}

static json_t *wave_steps_json(const occ_answer *answer) {
    json_t *steps = json_array();
    for (const smlane_wave_step *step = answer->steps; json_array_size(steps) < answer->step_count;
         step++)
        json_array_append_new(steps,
                              cli_need(json_pack("[iI]", (int)step->sms, (json_int_t)step->waves)));
    return steps;
}

static json_t *limited_by_json(const smlane_fit *fit) {
    json_t *names = json_array();
    for (smlane_limit limit = 0; limit < SMLANE_LIMITS; limit++)
        if (fit->limited_by & 1U << limit)
            json_array_append_new(names, json_string(smlane_limit_name(limit)));
    return names;
}

static json_t *figures_json(const occ_kernel *kernel) {
    const smlane_kernel *figures = &kernel->answer->kernel;
    const cli_kernel *read = kernel->read;
    const bool knows_spills = read && read->knows_spills;
    return json_pack("{ss ss? ss? si sI si so so so so}", "name", kernel->name, "mangled_name",
                     kernel->mangled, "arch", read ? read->arch.name : nullptr, "regs",
                     (int)figures->regs, "static_smem", (json_int_t)figures->static_smem,
                     "barriers", (int)figures->barriers, "max_threads",
                     integer_if(figures->max_threads, figures->max_threads), "stack",
                     integer_if(read, read ? read->stack : 0), "spill_stores",
                     integer_if(knows_spills, read ? read->spill_stores : 0), "spill_loads",
                     integer_if(knows_spills, read ? read->spill_loads : 0));
}

static json_t *one_sm_json(const occ_answer *answer) {
    const smlane_fit *fit = &answer->fit;
    return json_pack(
        "{so so si si sf so sb so so so ss?}", "block", sides_json(answer->shape.block), "cluster",
        sides_json(answer->shape.cluster), "blocks_per_sm", (int)fit->blocks_per_sm, "warps_per_sm",
        (int)fit->warps_per_sm, "occupancy", fit->occupancy, "limited_by", limited_by_json(fit),
        "needs_opt_in", fit->needs_opt_in, "available_dynamic_smem",
        integer_if(fit->blocks_per_sm, answer->available_smem), "best_block",
        integer_if(answer->best_block, answer->best_block), "best_occupancy",
        real_if(answer->best_block, answer->best_occupancy), "next_step", answer->next_step);
}

static json_t *kernel_json(const occ_result *result, size_t index) {
    const occ_kernel *kernel = &result->kernels[index];
    const occ_answer *answer = kernel->answer;
    json_t *object = merged(figures_json(kernel), one_sm_json(answer));
    merged(object, spread_json(&answer->whole, &answer->shape));
    return merged(object, json_pack("{so so so s{si si si}}", "wave_steps", wave_steps_json(answer),
                                    "lanes", lanes_json(result->target.plan, answer), "notes",
                                    notes_json(kernel->notes), "curves", "block",
                                    (int)answer->curves[OCC_THREADS]->index, "regs",
                                    (int)answer->curves[OCC_REGS]->index, "smem",
                                    (int)answer->curves[OCC_SMEM]->index));
}

static json_t *curve_json(const occ_result *result, size_t index) {
    const occ_curve *curve = result->curves[index];
    json_t *steps = json_array();
    for (const occ_step *step = curve->steps; step < curve->steps + curve->count; step++)
        json_array_append_new(
            steps, json_pack("[iii]", (int)step->last, (int)step->blocks, (int)step->warps));
    return steps;
}

static json_t *head_json(const occ_result *result) {
    const occ_request *request = &result->request;
    const occ_target *target = &result->target;
    const smlane_kernel *gpu = &target->whole;
    return json_pack(
        "{ss si so ss? so si sI sI so so so so so}", "format", FORMAT, "format_version",
        FORMAT_VERSION, "arch", json_sprintf("sm_%u%u", gpu->major, gpu->minor), "device",
        target->device, "sms", integer_if(gpu->sms, gpu->sms), "max_warps_per_sm",
        (int)target->max_warps, "max_smem_per_block", (json_int_t)target->ceilings[OCC_SMEM],
        "dynamic_smem", (json_int_t)request->shape.dynamic_smem, "carveout",
        integer_if(gpu->has_carveout, gpu->carveout), "grid", sides_json(request->shape.grid),
        "min_occupancy", real_if(request->has_minimum, request->min_occupancy), "passed",
        request->has_minimum ? json_boolean(occ_passed(result)) : json_null(), "notes",
        notes_json(result->notes));
}

/* Steals the reference. A failed write is reported by cli_flush(). */
static void print_value(json_t *value) {
    char *text = cli_need(json_dumps(value, STYLE | JSON_ENCODE_ANY));
    (void)fputs(text, stdout);
    free(text);
    json_decref(value);
}

static void print_list(const occ_result *result, const char *key, size_t count,
                       json_t *(*item)(const occ_result *, size_t)) {
    printf("  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        printf("%s\n    ", i ? "," : "");
        print_value(item(result, i));
    }
    printf("%s]", count ? "\n  " : "");
}

void occ_print_json(const occ_result *result) {
    json_t *head = cli_need(head_json(result)), *value;
    const char *key;
    printf("{\n");
    json_object_foreach(head, key, value) {
        printf("  \"%s\": ", key);
        print_value(json_incref(value));
        printf(",\n");
    }
    json_decref(head);
    print_list(result, "kernels", result->count, kernel_json);
    printf(",\n");
    print_list(result, "curves", result->curve_count, curve_json);
    printf("\n}\n");
}
