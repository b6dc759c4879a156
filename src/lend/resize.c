/* Resizing: each lane that changes moves to a partition of the new layout, behind the work so far
 * of all that change. What is slow to make is kept for the next time. */
#include <string.h>

#include "graph/graph.h"
#include "graph/move.h"
#include "job/job.h"
#include "lane/division.h"

constexpr uint64_t STEP_PATIENCE_NS = SML_SECOND;
constexpr uint64_t SPELL_NS = 10 * SML_MS;
constexpr uint64_t RETRY_NS = 20 * SML_US;

typedef struct change {
    smlane_lane *lane;
    smlane_grant grant;
    sml_seat *seat;
    unsigned ended_steps; /* as the resize began */
} change;

typedef struct resizing {
    smlane_gpu *gpu;
    smlane_plan *plan;
    size_t count;
    change changes[SMLANE_MAX_LANES];
} resizing;

static bool differs(uint64_t given, uint64_t usual, uint64_t open) {
    return given != usual && given != open;
}

static smlane_status check_lane(const smlane_grant *open, const smlane_grant *given) {
    if (open->lends || open->borrows || open->shared || given->lends || given->borrows ||
        given->shared)
        return sml_fail(SMLANE_UNSUPPORTED, "lanes that lend, borrow or are shared cannot be "
                                            "resized: close the layout and open another");
    if (strcmp(open->name, given->name) != 0)
        return sml_fail(
            SMLANE_BAD_LAYOUT,
            "a resize keeps the lanes and their order, but has \"%s\" where \"%s\" is open",
            given->name, open->name);
    if (differs(given->priority, SMLANE_PRIORITY_NORMAL, open->priority) ||
        differs(given->wait, SMLANE_WAIT_ADAPTIVE, open->wait) ||
        differs(given->deadline_ns, 0, open->deadline_ns) ||
        differs(given->memory_cap, 0, open->memory_cap) ||
        differs(given->poll_ns, SML_USUAL_POLL_NS, open->poll_ns))
        return sml_fail(
            SMLANE_BAD_LAYOUT,
            "a resize changes only sizes and clusters: leave the other keys of \"%s\" out",
            open->name);
    return SMLANE_OK;
}

static smlane_status check_plan(const smlane_gpu *gpu, const smlane_plan *plan) {
    if (gpu->adopted)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "adopted lanes cannot be resized: let smlane_open() divide the device");
    if (plan->count != gpu->plan->count)
        return sml_fail(SMLANE_BAD_LAYOUT,
                        "a resize keeps the lanes, but has %zu where %zu are open", plan->count,
                        gpu->plan->count);
    for (size_t i = 0; i < plan->count; i++)
        SML_TRY(check_lane(&gpu->plan->lanes[i], &plan->lanes[i]));
    return SMLANE_OK;
}

static smlane_status check_free_to_move(const smlane_lane *lane) {
    const char *pin = lane->armed_jobs
                          ? "it has an armed job: give its jobs the form SMLANE_JOB_LAUNCHED"
                          : lane->pinned_by;
    if (pin)
        return sml_fail(SMLANE_BUSY, "lane \"%s\" would change its SMs, but cannot: %s",
                        lane->grant->name, pin);
    return SMLANE_OK;
}

static smlane_status add_change(resizing *self, size_t index, sml_partition *partition) {
    smlane_lane *lane = &self->gpu->lanes[index];
    change *next = &self->changes[self->count++];
    *next =
        (change){.lane = lane, .grant = self->plan->lanes[index], .ended_steps = lane->ended_steps};
    pthread_mutex_lock(&lane->lock);
    smlane_status status = check_free_to_move(lane);
    if (!status)
        status = sml_lane_seat(lane, partition, &next->seat);
    pthread_mutex_unlock(&lane->lock);
    SML_TRY(status);
    return sml_grant_measured(&next->grant, partition);
}

/* Pieces that are cut first and alike get the same SMs again. */
static smlane_status find_changes(resizing *self) {
    sml_partition *partitions[SMLANE_MAX_LANES];
    const sml_piece *pieces = self->plan->pieces;
    size_t kept = 0;
    while (kept < self->plan->count &&
           memcmp(&pieces[kept], &self->gpu->plan->pieces[kept], sizeof *pieces) == 0)
        kept++;
    if (kept < self->plan->count)
        SML_TRY(sml_divide(self->gpu->device, self->plan, partitions));
    for (size_t i = kept; i < self->plan->count; i++)
        if (partitions[pieces[i].lane] != self->gpu->lanes[pieces[i].lane].partition)
            SML_TRY(add_change(self, pieces[i].lane, partitions[pieces[i].lane]));
    return SMLANE_OK;
}

static void unlock(const resizing *self, size_t count) {
    while (count--)
        pthread_rwlock_unlock(&self->changes[count].lane->staying);
}

static bool lock_between_steps(smlane_lane *lane) {
    if (pthread_rwlock_trywrlock(&lane->staying) != 0)
        return false;
    if (!lane->open_steps)
        return true;
    pthread_rwlock_unlock(&lane->staying);
    return false;
}

static bool has_endless_step(const resizing *self) {
    for (const change *at = self->changes; at < self->changes + self->count; at++)
        if (at->lane->open_steps && at->lane->ended_steps == at->ended_steps)
            return true;
    return false;
}

static void hold_back(const resizing *self, bool steps, bool calls) {
    for (size_t i = 0; i < self->count; i++) {
        self->changes[i].lane->holds_steps_back = steps;
        self->changes[i].lane->holds_calls_back = calls;
    }
}

/* All or none, so that one lane's long step holds up no other lane. Busy lanes are hardly ever
 * between steps at once, so new steps wait as soon as those so far are seen to end. Nothing tells
 * whether a call will end, so new calls wait only in spells. */
static smlane_status lock_all(const resizing *self) {
    bool steps_end = false;
    for (const uint64_t start = sml_now();; sml_sleep(RETRY_NS)) {
        size_t locked = 0;
        while (locked < self->count && lock_between_steps(self->changes[locked].lane))
            locked++;
        if (locked == self->count)
            return SMLANE_OK;
        unlock(self, locked);
        const uint64_t waited = sml_now() - start;
        steps_end = steps_end || !has_endless_step(self);
        hold_back(self, steps_end, steps_end && waited / SPELL_NS % 2 == 0);
        if (waited > STEP_PATIENCE_NS)
            return sml_fail(
                SMLANE_BUSY,
                "lane \"%s\" has been in a step or a call for a second: resize between them",
                self->changes[locked].lane->grant->name);
    }
}

/* No graph or job comes or goes meanwhile, as that too needs the lane to stay. */
static smlane_status prepare(const change *next) {
    smlane_lane *lane = next->lane;
    SML_TRY(check_free_to_move(lane));
    SML_TRY(sml_traits_change(next->seat->channel->stream, &(sml_traits){0}, &lane->traits));
    for (smlane_graph *graph = lane->graphs; graph; graph = graph->next)
        SML_TRY(sml_binding_prepare(&graph->binding, lane, &next->grant, next->seat));
    for (smlane_job *job = lane->jobs; job; job = job->next)
        if (job->stage == SML_JOB_READY)
            SML_TRY(sml_binding_prepare(&job->launched, lane, &next->grant, next->seat));
    return SMLANE_OK;
}

/* Through the first of the new streams, so that the calls do not grow with the square of the lanes.
 */
static smlane_status order(const resizing *self) {
    if (!self->count)
        return SMLANE_OK;
    sml_channel *first = self->changes[0].seat->channel;
    for (const change *old = self->changes; old < self->changes + self->count; old++)
        SML_TRY(sml_channel_follow(first, old->lane->channels[0]));
    SML_TRY_CU(EventRecord, first->event, first->stream);
    for (const change *next = self->changes + 1; next < self->changes + self->count; next++)
        SML_TRY(sml_channel_await(next->seat->channel, first->event));
    return SMLANE_OK;
}

static void move(smlane_plan *plan, const change *next) {
    smlane_lane *lane = next->lane;
    smlane_grant *grant = &plan->lanes[lane->grant - plan->lanes];
    for (smlane_graph *graph = lane->graphs; graph; graph = graph->next)
        sml_binding_switch(&graph->binding, lane->partition, next->seat->partition);
    for (smlane_job *job = lane->jobs; job; job = job->next)
        if (job->stage == SML_JOB_READY)
            sml_binding_switch(&job->launched, lane->partition, next->seat->partition);
    sml_lane_move(lane, next->seat);
    grant->sms = next->grant.sms;
    grant->max_cluster = next->grant.max_cluster;
}

/* Nothing else takes more than one lane's lock but in the order of their addresses. */
static void for_each_lock(const resizing *self, int (*action)(pthread_mutex_t *)) {
    for (size_t index = 0; index < self->plan->count; index++)
        for (size_t i = 0; i < self->count; i++)
            if (self->changes[i].lane == &self->gpu->lanes[index])
                (void)action(&self->changes[i].lane->lock);
}

static smlane_status apply(const resizing *self) {
    for (size_t i = 0; i < self->count; i++)
        SML_TRY(prepare(&self->changes[i]));
    for_each_lock(self, pthread_mutex_lock);
    const smlane_status status = order(self);
    for (size_t i = 0; i < self->count && !status; i++)
        move(self->gpu->plan, &self->changes[i]);
    if (!status)
        memcpy(self->gpu->plan->pieces, self->plan->pieces, sizeof self->plan->pieces);
    for_each_lock(self, pthread_mutex_unlock);
    return status;
}

static smlane_status resize(resizing *self) {
    SML_TRY(check_plan(self->gpu, self->plan));
    SML_TRY(find_changes(self));
    const smlane_status locked = lock_all(self);
    hold_back(self, false, false);
    SML_TRY(locked);
    const smlane_status status = apply(self);
    unlock(self, self->count);
    return status;
}

smlane_status smlane_resize(smlane_gpu *gpu, const char *layout) {
    resizing self;
    sml_scope scope;
    SML_NEED(gpu);
    self.gpu = gpu;
    self.count = 0;
    SML_TRY(smlane_plan_create(&gpu->device->description, layout, &self.plan));
    smlane_status status = sml_device_enter(gpu->device, &scope);
    if (!status) {
        pthread_mutex_lock(&gpu->resize_lock);
        status = sml_scope_leave(&scope, resize(&self));
        pthread_mutex_unlock(&gpu->resize_lock);
    }
    smlane_plan_destroy(self.plan);
    return status;
}
