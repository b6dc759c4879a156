/* Plans are cut on a simulated card whose driver takes its SMs from anywhere that it may, to check
 * that each lane still reaches the cluster size that it was promised. */
#include "random_layout.h"

enum { MOST_UNITS = 20 };

/* The free SMs of each unit. A cluster needs all of its SMs in one unit. */
typedef struct card {
    unsigned free[MOST_UNITS];
} card;

static const card cards[] = {
    {{16, 16, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2, 2, 2}},
    {{18, 18, 18, 18, 18, 16, 16, 10}},
    {{18, 18, 16, 16, 16, 16, 16, 16}},
    {{20, 20, 20, 18, 18, 18, 18, 16}},
    {{16, 16, 16, 16, 16, 16, 16, 16}},
    {{12, 12, 12, 12, 12, 12, 12}},
};

static unsigned clusters_in(const card *c, unsigned size) {
    unsigned clusters = 0;
    for (size_t unit = 0; unit < MOST_UNITS; unit++)
        clusters += c->free[unit] / size;
    return clusters;
}

static smlane_device describe(const card *c) {
    return SMLANE_DEVICE(.major = 9, .sms = clusters_in(c, 1),
                         .clusters = {clusters_in(c, 2), clusters_in(c, 4), clusters_in(c, 8),
                                      clusters_in(c, 16)});
}

/* Taking from the fullest unit breaks groups fastest; random choices find the other cases. */
static void take(card *c, unsigned sms, bool from_fullest) {
    unsigned unit = random_below(MOST_UNITS);
    while (c->free[unit] < sms)
        unit = random_below(MOST_UNITS);
    for (unsigned other = 0; from_fullest && other < MOST_UNITS; other++)
        if (c->free[other] > c->free[unit])
            unit = other;
    c->free[unit] -= sms;
}

static void assert_promises_hold(card c, const smlane_plan *plan, bool from_fullest) {
    for (const sml_piece *piece = plan->pieces; piece < plan->pieces + plan->count; piece++) {
        const unsigned promised = plan->lanes[piece->lane].max_cluster;
        assert_true(clusters_in(&c, promised) > 0);
        assert_true(!piece->cluster || piece->cluster == promised);
        unsigned left = piece->cluster ? piece->sms : 0;
        for (; left >= promised && clusters_in(&c, promised); left -= promised)
            take(&c, promised, from_fullest);
        for (; left > 0; left -= 2)
            take(&c, 2, from_fullest);
    }
}

TEST(every_lane_reaches_its_cluster_size_wherever_sms_are_taken) {
    unsigned planned = 0;
    for (unsigned round = 0; round < 6000; round++) {
        const card *c = &cards[round % COUNT_OF(cards)];
        const smlane_device device = describe(c);
        const random_layout layout = random_layout_for(&device);
        smlane_plan *plan = try_plan(&device, &layout);
        for (unsigned attempt = 0; plan && attempt < 4; attempt++)
            assert_promises_hold(*c, plan, attempt == 0);
        planned += plan != nullptr;
        smlane_plan_destroy(plan);
    }
    assert_true(planned > 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lane_reaches_its_cluster_size_wherever_sms_are_taken),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
