#include "random_layout.h"

static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};

static smlane_spec random_spec(const char *name, unsigned most_sms, unsigned device_sms) {
    static const unsigned clusters[] = {0, 0, 0, 0, 1, 2, 2, 4, 8, 16};
    static const uint64_t units[] = {1,       1000,    1000000, 1000000000,
                                     1 << 10, 1 << 20, 1 << 30, UINT64_C(1) << 40};
    smlane_spec spec = SMLANE_SPEC(.name = name);
    const unsigned sms = 1 + random_below(most_sms);
    if (random_below(4) || sms > device_sms)
        spec.sms = sms;
    else
        spec.percent = 100.0 * sms / device_sms;
    spec.cluster = clusters[random_below(COUNT_OF(clusters))];
    spec.priority = (int)random_below(3) - 1;
    spec.wait = random_below(SMLANE_WAIT_AUTO + 1);
    spec.streams = random_below(4) ? 0 : 1 + random_below(6);
    spec.lends = !random_below(8);
    spec.floor = spec.lends ? random_below(10) : 0;
    spec.borrows = random_below(2);
    spec.period_ns = (uint64_t)random_below(3) * random_below(100000) * 100;
    spec.poll_ns = (uint64_t)random_below(2) * random_below(100000);
    spec.deadline_ns = (uint64_t)random_below(2) * random_below(3600) * units[random_below(4)];
    spec.memory_cap = (uint64_t)random_below(2) * random_below(1000) * units[random_below(8)];
    return spec;
}

random_layout random_layout_for(const smlane_device *device) {
    random_layout layout = {.count = 1 + random_below(COUNT_OF(names))};
    const unsigned most_sms = device->sms * 3 / 2 / (unsigned)layout.count;
    const size_t rest = random_below((unsigned)layout.count * 3 / 2 + 1);
    for (size_t i = 0; i < layout.count; i++) {
        smlane_spec *spec = &layout.specs[i];
        *spec = random_spec(names[i], most_sms, device->sms);
        if (!device->clusters[0] && random_below(20))
            spec->cluster = 0;
        if (i == rest)
            *spec = SMLANE_SPEC(.name = names[i], .rest = true, .cluster = spec->cluster);
    }
    return layout;
}

smlane_plan *try_plan(const smlane_device *device, const random_layout *layout) {
    char text[SMLANE_MAX_LAYOUT + 1];
    smlane_plan *plan = nullptr;
    assert_int_equal(smlane_compose(layout->specs, layout->count, text), SMLANE_OK);
    const smlane_status status = smlane_plan_create(device, text, &plan);
    assert_true(status == SMLANE_OK || status == SMLANE_BAD_LAYOUT);
    return plan;
}
