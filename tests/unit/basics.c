/* The part of support.h that needs only the public API. */
#include "support.h"

const smlane_device h100 = {.size = sizeof h100,
                            .major = 9,
                            .sms = 132,
                            .clusters = {66, 30, 15, 7},
                            .connections = 8,
                            .driver = 13000};
const smlane_device a100 = {.size = sizeof a100, .major = 8, .sms = 108, .connections = 8};

smlane_plan *must_plan(const smlane_device *device, const char *layout) {
    smlane_plan *plan = nullptr;
    if (smlane_plan_create(device, layout, &plan) != SMLANE_OK)
        fail_msg("`%s` was refused: %s", layout, smlane_last_error());
    return plan;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text);
}

unsigned random_below(unsigned limit) {
    static uint64_t seed = 1;
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(seed >> 33) % limit;
}
