/* Requests fall due at random and go to the lanes in turn. None waits for another's reply, so a
 * slow lane takes no time from the rest. */
#include "requests.h"

#include <stdlib.h>

/* Longer than a request takes alone, so that requests do not slow each other. */
constexpr uint64_t LEAST_GAP_NS = 40 * SML_US;
constexpr uint64_t LONGEST_LOOK_NS = SML_MS;
enum { MOST_SAMPLES = 1000 };

typedef struct client {
    size_t lane;
    check_cell *cell;
    uint32_t awaited; /* the reply, or 0 */
    uint64_t sent_at, watched_ns;
    uint64_t samples[MOST_SAMPLES];
} client;

typedef struct sampler {
    check_rig *rig;
    check_request request;
    size_t count, turns;
    uint64_t looked_at;
    client clients[];
} sampler;

static bool wants_more(const client *one) {
    return !one->cell->starved && one->cell->samples < MOST_SAMPLES;
}

static int send_request(const sampler *self, client *one) {
    check_rig *rig = self->rig;
    smlane_lane *lane = rig->lanes[one->lane];
    uint32_t *reply = &rig->host->lanes[one->lane].reply;
    one->awaited = ++rig->requests;
    one->watched_ns = 0;
    one->sent_at = smlane_now();
    if (self->request == CHECK_UPLOAD)
        CLI_TRY(cli_report(smlane_copy(lane, nullptr, rig->device->upload, rig->host->upload,
                                       CHECK_UPLOAD_BYTES, CHECK_TIMEOUT_NS)));
    return check_launch(&rig->reply, smlane_stream(lane), 1, 1, (void *[]){&reply, &one->awaited});
}

static int send_next(sampler *self) {
    for (size_t tried = 0; tried < self->count; tried++) {
        client *one = &self->clients[self->turns++ % self->count];
        if (!one->awaited && wants_more(one))
            return send_request(self, one);
    }
    return CLI_DONE;
}

static void look_for_reply(const sampler *self, client *one, uint64_t watched_ns) {
    const uint32_t *reply = &self->rig->host->lanes[one->lane].reply;
    if (__atomic_load_n(reply, __ATOMIC_ACQUIRE) == one->awaited)
        one->samples[one->cell->samples++] = smlane_now() - one->sent_at;
    else if ((one->watched_ns += watched_ns) >= CHECK_STARVED_NS)
        one->cell->starved = true;
    else
        return;
    one->awaited = 0;
}

/* Returns whether the round goes on. Time that this thread spent off its core starves nobody. */
static bool look(sampler *self, uint64_t now, bool sending) {
    const uint64_t away_ns = now - self->looked_at;
    bool goes_on = false;
    self->looked_at = now;
    for (client *one = self->clients; one < self->clients + self->count; one++) {
        if (one->awaited)
            look_for_reply(self, one, away_ns < LONGEST_LOOK_NS ? away_ns : LONGEST_LOOK_NS);
        goes_on |= one->awaited || (sending && wants_more(one));
    }
    return goes_on;
}

static int take_samples(sampler *self, uint64_t duration_ns) {
    unsigned short seed[3] = {1, 2, 3};
    uint64_t due = self->looked_at = smlane_now();
    for (const uint64_t end = due + duration_ns;;) {
        const uint64_t now = smlane_now();
        const bool sending = now < end || self->turns < self->count;
        if (!look(self, now, sending))
            return CLI_DONE;
        if (sending && now >= due) {
            due = now + LEAST_GAP_NS + (uint64_t)nrand48(seed) % LEAST_GAP_NS;
            CLI_TRY(send_next(self));
        }
    }
}

static int ascending(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void summarise(client *one) {
    const size_t count = one->cell->samples;
    if (!count)
        return;
    qsort(one->samples, count, sizeof *one->samples, ascending);
    one->cell->p50_ns = one->samples[cli_rank(count, 500)];
    one->cell->p99_ns = one->samples[cli_rank(count, 990)];
}

int check_time_requests(check_rig *rig, check_request request, uint64_t duration_ns,
                        check_cell *const cells[SMLANE_MAX_LANES]) {
    sampler *self = calloc(1, sizeof *self + rig->lane_count * sizeof *self->clients);
    if (!self)
        return CLI_OUT_OF_MEMORY();
    self->rig = rig;
    self->request = request;
    for (size_t i = 0; i < rig->lane_count; i++)
        if (cells[i]) {
            *cells[i] = (check_cell){0};
            self->clients[self->count++] = (client){.lane = i, .cell = cells[i]};
        }
    const int status = take_samples(self, duration_ns);
    for (size_t i = 0; i < self->count; i++)
        summarise(&self->clients[i]);
    free(self);
    return status;
}
