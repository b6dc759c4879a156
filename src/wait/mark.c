/* Marks that a program holds, and their descriptors. */
#include "wait/mark.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The keeper serves every mark and job of its device, so it naps where a thread would spin. */
constexpr uint64_t KEEPERS_SPIN_NS = 15 * SML_US;
constexpr uint64_t KEEPERS_LONGEST_NAP_NS = 20 * SML_MS;

typedef struct held_mark {
    smlane_mark mark;
    atomic_bool learnt;
    atomic_int descriptor;
    sml_device *device; /* it outlasts the lane */
    sml_chore chore;
    uint64_t last_seen_busy, checked_at; /* the chore's */
} held_mark;

static held_mark *held(smlane_mark *mark) {
    return (held_mark *)mark;
}

smlane_status smlane_mark_create(const smlane_work *work, smlane_mark **mark) {
    smlane_work read;
    SML_NEED(work);
    SML_NEED(mark);
    SML_TRY(sml_work_read(work, &read));
    held_mark *made = malloc(sizeof *made);
    if (!made)
        return sml_out_of_memory();
    sml_wait wait = sml_wait_from_now(0);
    sml_mark_start(&made->mark, &read, wait.start);
    atomic_init(&made->learnt, false);
    atomic_init(&made->descriptor, -1);
    made->device = read.lane->gpu->device;
    const smlane_status status = sml_mark_place(&made->mark, &read, 0, &wait);
    if (status)
        smlane_mark_destroy(&made->mark);
    else
        *mark = &made->mark;
    return status;
}

static void learn(smlane_mark *mark, uint64_t last_seen_busy) {
    if (last_seen_busy && !atomic_exchange(&held(mark)->learnt, true))
        sml_watch_learn(&mark->watch, last_seen_busy);
}

smlane_status smlane_mark_test(smlane_mark *mark, bool *done) {
    bool found;
    SML_NEED(mark);
    SML_NEED(done);
    SML_TRY(sml_refuse_fork());
    SML_TRY(sml_watch_look(&mark->watch, &found));
    SML_TRY(found ? sml_mark_count(mark, SMLANE_OK) : sml_watch_check_for_fault(&mark->watch));
    *done = found;
    return SMLANE_OK;
}

smlane_status smlane_mark_wait_any(smlane_mark *const *marks, size_t count, uint64_t timeout_ns,
                                   size_t *index) {
    static_assert(offsetof(smlane_mark, watch) == 0, "a mark's address is its watch's");
    SML_NEED(marks);
    SML_NEED(index);
    if (!count)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "there is nothing to wait for: give at least one mark");
    for (size_t i = 0; i < count; i++)
        SML_NEED(marks[i]);
    sml_wait wait = sml_wait_from_now(timeout_ns);
    const smlane_status status = sml_await((const sml_watch *const *)marks, count, &wait);
    for (size_t i = 0; i < count && status; i++)
        (void)sml_mark_count(marks[i], status);
    SML_TRY(status);
    learn(marks[wait.done], wait.last_seen_busy);
    *index = wait.done;
    return sml_mark_count(marks[wait.done], SMLANE_OK);
}

smlane_status smlane_mark_wait(smlane_mark *mark, uint64_t timeout_ns) {
    size_t index;
    SML_NEED(mark);
    return smlane_mark_wait_any(&mark, 1, timeout_ns, &index);
}

static bool is_over(held_mark *self, uint64_t now) {
    bool done;
    if (now == SML_CLOSING || sml_watch_look(&self->mark.watch, &done) != SMLANE_OK)
        return true;
    if (done)
        learn(&self->mark, self->last_seen_busy);
    self->last_seen_busy = now;
    if (done || now - self->checked_at < SML_FAULT_CHECK_NS)
        return done;
    self->checked_at = now;
    return sml_watch_check_for_fault(&self->mark.watch) != SMLANE_OK;
}

static uint64_t tend(void *argument, uint64_t now) {
    held_mark *self = argument;
    if (is_over(self, now)) {
        (void)eventfd_write(self->descriptor, 1);
        return SML_NEVER;
    }
    sml_watch unrung = self->mark.watch; /* the keeper does not hear the bell */
    unrung.rings = false;
    const sml_rest rest = sml_watch_rest(&unrung, now);
    const uint64_t nap =
        rest.sleeps ? sml_earlier(rest.ns, KEEPERS_LONGEST_NAP_NS) : KEEPERS_SPIN_NS;
    const uint64_t grid = UINT64_C(1)
                          << (62 - __builtin_clzll(nap | 2)); /* so that marks share wake-ups */
    return (now + nap) / grid * grid;
}

static smlane_status open_descriptor(held_mark *self) {
    const int opened = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (opened < 0)
        return sml_fail(SMLANE_NO_RESOURCES, "cannot open a descriptor: %s", strerror(errno));
    self->descriptor = opened;
    self->last_seen_busy = 0;
    self->checked_at = sml_now();
    self->chore = (sml_chore){.run = tend, .argument = self, .due = tend(self, self->checked_at)};
    const smlane_status status = self->chore.due == SML_NEVER
                                     ? SMLANE_OK
                                     : sml_keeper_add(&self->device->keeper, &self->chore);
    if (status)
        (void)close(atomic_exchange(&self->descriptor, -1));
    return status;
}

smlane_status smlane_mark_descriptor(smlane_mark *mark, int *descriptor) {
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    SML_NEED(mark);
    SML_NEED(descriptor);
    SML_TRY(sml_refuse_fork());
    pthread_mutex_lock(&opening);
    const smlane_status status =
        held(mark)->descriptor < 0 ? open_descriptor(held(mark)) : SMLANE_OK;
    pthread_mutex_unlock(&opening);
    if (!status)
        *descriptor = held(mark)->descriptor;
    return status;
}

void smlane_mark_destroy(smlane_mark *mark) {
    if (!mark || sml_is_forked)
        return;
    held_mark *self = held(mark);
    if (self->descriptor >= 0) {
        sml_keeper_remove(&self->device->keeper, &self->chore);
        (void)close(self->descriptor);
    }
    if (!sml_device_was_reset(self->device))
        sml_mark_clear(mark);
    free(self);
}
