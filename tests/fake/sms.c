/* Which SMs a split takes. The choices reproduce the splits and cluster counts seen on an H100. */
#include "device.h"

static void add_pair(struct sms *sms, unsigned pair) {
    sms->pairs[pair / CHAR_BIT] |= 1U << pair % CHAR_BIT;
}

static void remove_pair(struct sms *sms, unsigned pair) {
    sms->pairs[pair / CHAR_BIT] &= ~(1U << pair % CHAR_BIT);
}

bool has_pair(const struct sms *sms, unsigned pair) {
    return sms->pairs[pair / CHAR_BIT] >> pair % CHAR_BIT & 1;
}

static unsigned count_in(const struct sms *sms, struct group group) {
    unsigned count = 0;
    for (unsigned i = 0; i < group.pairs; i++)
        count += has_pair(sms, group.first_pair + i) * PAIR;
    return count;
}

unsigned count_sms(const struct sms *sms) {
    return count_in(sms, (struct group){0, MAX_PAIRS});
}

void unite_sms(struct sms *sms, const struct sms *more) {
    for (size_t i = 0; i < sizeof sms->pairs; i++)
        sms->pairs[i] |= more->pairs[i];
    if (more->largest_cluster < sms->largest_cluster)
        sms->largest_cluster = more->largest_cluster;
}

static void add_groups(struct device *device, int count, unsigned size) {
    for (; count > 0 && count_sms(&device->sms) + size <= device->profile.sms; count--) {
        const struct group group = {count_sms(&device->sms) / PAIR, size / PAIR};
        device->groups[device->group_count++] = group;
        for (unsigned i = 0; i < group.pairs; i++)
            add_pair(&device->sms, group.first_pair + i);
    }
}

void lay_out_sms(struct device *device) {
    const unsigned *clusters = device->profile.clusters;
    device->sms.largest_cluster = WIDE_GROUP;
    add_groups(device, (int)(clusters[2] - 2 * clusters[3]), GROUP);
    add_groups(device, (int)clusters[3], WIDE_GROUP);
    add_groups(device, (int)(clusters[1] - 2 * clusters[2]), 2 * PAIR);
    add_groups(device, MAX_PAIRS, PAIR);
}

unsigned count_clusters(const struct device *device, const struct sms *sms, unsigned size) {
    unsigned count = 0;
    for (size_t i = 0; i < device->group_count && size <= sms->largest_cluster; i++)
        count += count_in(sms, device->groups[i]) / size;
    return count;
}

/* The most intact group gives first and a lone pair last, which does clusters the most harm. */
static const struct group *next_donor(const struct device *device, const struct sms *left,
                                      unsigned size) {
    const struct group *donor = nullptr;
    unsigned least_damage = UINT_MAX;
    for (size_t i = 0; i < device->group_count; i++) {
        const struct group *group = &device->groups[i];
        const unsigned available = count_in(left, *group);
        const unsigned damage = group->pairs == 1 ? WIDE_GROUP : group->pairs * PAIR - available;
        if (available >= size && damage < least_damage) {
            donor = group;
            least_damage = damage;
        }
    }
    return donor;
}

static void move_sms(struct sms *from, struct sms *to, const struct group *group, unsigned count) {
    for (unsigned pair = group->first_pair; count; pair++)
        if (has_pair(from, pair)) {
            remove_pair(from, pair);
            add_pair(to, pair);
            count -= PAIR;
        }
}

/* Takes up to `wanted` SMs, `size` from one group at a time, and returns how many. */
static unsigned take(const struct device *device, struct sms *left, struct sms *piece,
                     unsigned wanted, unsigned size) {
    unsigned taken = 0;
    for (const struct group *donor;
         taken + size <= wanted && (donor = next_donor(device, left, size)); taken += size)
        move_sms(left, piece, donor, size);
    return taken;
}

bool cut_sms(const struct device *device, struct sms *left, struct cut cut, struct sms *piece) {
    struct sms rest = *left;
    struct sms taken = {.largest_cluster = cut.coscheduled};
    unsigned count = take(device, &rest, &taken, cut.sms, cut.coscheduled);
    if (count && cut.backfill)
        count += take(device, &rest, &taken, cut.sms - count, PAIR);
    if (!count || count != cut.sms || cut.coscheduled > left->largest_cluster)
        return false;
    *left = rest;
    *piece = taken;
    return true;
}
