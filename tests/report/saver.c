/* Prints what `smlane bench --json` would for samples of 1 to N us, with a tuning that has a best
 * point. The tuner is replaced, as only the writing is under test. */
#include <stdlib.h>

#include "tuning.h"

static const smlane_point points[] = {
    {"critical=shared,bulk=shared", 0, 0, false, false, 50, 1, 20000, 90000, 700000, 1},
    {"critical=8,bulk=rest", 8, 124, false, true, 150, 0, 10500, 12250, 800000, 0.93}};

smlane_status smlane_tune(const smlane_tuning *tuning, smlane_curve **curve) {
    (void)tuning;
    *curve = nullptr;
    return SMLANE_OK;
}

const smlane_point *smlane_curve_point(const smlane_curve *curve, size_t index) {
    (void)curve;
    return index < sizeof points / sizeof *points ? &points[index] : nullptr;
}

const smlane_point *smlane_curve_best(const smlane_curve *curve) {
    return smlane_curve_point(curve, 1);
}

void bench_die(const char *format, ...) {
    exit(cli_fail(CLI_FAILED, "%s", format));
}

void must_smlane(smlane_status status) {
    if (cli_report(status))
        exit(CLI_FAILED);
}

void *must_allocate(size_t count, size_t size) {
    return calloc(count, size);
}

void bench_progress(const char *scenario_name, const char *mode, size_t step, size_t steps) {
    (void)scenario_name, (void)mode, (void)step, (void)steps;
}

void bench_progress_end(void) {}

int main(int argc, char **argv) {
    results all = {0};
    smlane_device card = SMLANE_DEVICE();
    char layout[SMLANE_MAX_LAYOUT + 1];
    must_smlane(smlane_device_describe(0, &card));
    for (int i = 1; i < argc; i++) {
        const size_t count = strtoul(argv[i], nullptr, 10);
        row *line = results_add(&all, "ramp", argv[i], count);
        for (size_t us = count; us; us--)
            row_add_sample(line, us * SML_US);
    }
    tuning_choose("ramp", SMLANE_TUNING(.period_ns = SML_MS, .p99_ns = 20 * SML_US), layout);
    const int status = cli_print_json(results_json(&all, &card));
    results_free(&all);
    return status;
}
