#include "trace/advice.h"

#include <stdlib.h>
#include <string.h>

#include "trace/rules/rule.h"

#define RULE_ADDRESS(name) &rule_##name,
static const rule *const rules[] = {ADVICE_RULES(RULE_ADDRESS) nullptr};

static int by_rank(const void *left, const void *right) {
    const advice_finding *a = left, *b = right;
    if (a->cost_ns != b->cost_ns)
        return a->cost_ns > b->cost_ns ? -1 : 1;
    return a->rule == b->rule ? strcmp(a->subject, b->subject) : strcmp(a->rule, b->rule);
}

advice advice_find(const struct trace *model) {
    advice found = {0};
    ledger charges = {0};
    survey *all = survey_create(model);
    for (const rule *const *each = rules; *each; each++) {
        for (const scene *at = all->scenes; at < all->scenes + all->count; at++)
            if (at->task_count)
                (*each)->find(at, &charges);
        ledger_settle(&charges, *each, &found);
    }
    survey_destroy(all);
    if (found.count)
        qsort(found.findings, found.count, sizeof *found.findings, by_rank);
    return found;
}

void advice_free(advice *found) {
    for (size_t i = 0; i < found->count; i++) {
        free(found->findings[i].subject);
        free(found->findings[i].evidence);
        free(found->findings[i].cure);
        free(found->findings[i].lane_name);
    }
    free(found->findings);
    *found = (advice){0};
}
