#include "tuning.h"

constexpr uint64_t BUDGET_NS = 20 * SML_SECOND;
enum { FORMAT_VERSION = 1 };

static json_t *finished;

static double in_us(uint64_t ns) {
    return (double)ns / SML_US;
}

static bool show_progress(double done, const char *layout, void *scenario_name) {
    bench_progress(scenario_name, layout, 1 + (size_t)(done * 99), 100);
    return true;
}

static void print_curve(const smlane_curve *curve) {
    const smlane_point *at;
    fprintf(stderr, "  %7s %7s %9s %9s %7s %5s  layout\n", "samples", "missed", "p50 us", "p99 us",
            "bulk", "meets");
    for (size_t i = 0; (at = smlane_curve_point(curve, i)); i++)
        fprintf(stderr, "  %7zu %7zu %9.1f %9.1f %7.3f %5s  %s\n", (size_t)at->samples,
                (size_t)at->missed, in_us(at->p50_ns), in_us(at->p99_ns), at->bulk_share,
                at->meets ? "yes" : "no", at->layout);
}

static const smlane_point *shortest_tail(const smlane_curve *curve) {
    const smlane_point *nearest = smlane_curve_point(curve, 0);
    const smlane_point *at;
    if (!nearest)
        bench_die("the tuner measured no layout");
    for (size_t i = 1; (at = smlane_curve_point(curve, i)); i++)
        if (at->p99_ns < nearest->p99_ns)
            nearest = at;
    return nearest;
}

static json_t *count_json(unsigned count) {
    return count ? json_integer(count) : json_null();
}

static json_t *target_json(uint64_t ns) {
    return ns ? json_real(in_us(ns)) : json_null();
}

static json_t *point_json(const smlane_point *at, bool best) {
    return json_pack("{ss so so sb sb sb sI sI sf sf sf sf}", "layout", at->layout, "critical_sms",
                     count_json(at->critical_sms), "bulk_told_sms", count_json(at->bulk_told_sms),
                     "lends", at->lends, "meets", at->meets, "best", best, "samples",
                     (json_int_t)at->samples, "missed", (json_int_t)at->missed, "p50_us",
                     in_us(at->p50_ns), "p99_us", in_us(at->p99_ns), "bulk_p99_us",
                     in_us(at->bulk_p99_ns), "bulk_share", at->bulk_share);
}

static void keep_result(const char *scenario_name, const smlane_tuning *tuning,
                        const smlane_curve *curve) {
    smlane_device card = SMLANE_DEVICE();
    must_smlane(smlane_device_describe(tuning->device, &card));
    json_t *points = json_array();
    const smlane_point *best = smlane_curve_best(curve), *at;
    for (size_t i = 0; (at = smlane_curve_point(curve, i)); i++)
        json_array_append_new(points, point_json(at, at == best));
    if (!finished)
        finished = json_array();
    json_array_append_new(
        finished, json_pack("{ss si ss ss so sf sb so so ss? so}", "format", "smlane-tuning",
                            "format_version", FORMAT_VERSION, "scenario", scenario_name, "device",
                            card.name, "driver", json_string(cli_driver_version(&card)),
                            "period_us", in_us(tuning->period_ns), "unannounced",
                            tuning->unannounced, "target_p99_us", target_json(tuning->p99_ns),
                            "target_bulk_p99_us", target_json(tuning->bulk_p99_ns), "why_none",
                            best ? nullptr : smlane_last_error(), "points", points));
}

json_t *tuning_take_results(void) {
    json_t *taken = finished;
    finished = nullptr;
    return taken;
}

void tuning_choose(const char *scenario_name, smlane_tuning tuning,
                   char layout[SMLANE_MAX_LAYOUT + 1]) {
    smlane_curve *curve;
    tuning.budget_ns = BUDGET_NS;
    tuning.progress = show_progress;
    tuning.argument = (void *)scenario_name;
    const uint64_t start = sml_now();
    must_smlane(smlane_tune(&tuning, &curve));
    bench_progress_end();
    fprintf(stderr, "%s: tuning for a p99 of %.1f us took %.1f s\n", scenario_name,
            in_us(tuning.p99_ns), (double)(sml_now() - start) / SML_SECOND);
    print_curve(curve);
    keep_result(scenario_name, &tuning, curve);
    const smlane_point *best = smlane_curve_best(curve);
    snprintf(layout, SMLANE_MAX_LAYOUT + 1, "%s", (best ? best : shortest_tail(curve))->layout);
    fprintf(stderr, "%s: %s`tuned` is %s%s\n", scenario_name,
            best ? "" : "no layout meets the target, so ", best ? "" : "the nearest, ", layout);
    smlane_curve_destroy(curve);
}
