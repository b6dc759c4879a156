/* Pageable memory passes through a ring of pinned slots, so the CPU and the GPU copy at once. */
#include <string.h>

#include "memory/copy.h"

enum { SLOTS = 4, PIECE_BYTES = 512 << 10, LINE_BYTES = 128 };

/* The kernel's own receipts say when it is done with one: a ticket would lengthen a short copy. */
typedef struct sml_slot {
    uint32_t receipts[SML_COPY_BUS_BLOCKS];
    uint32_t uses, blocks; /* this and the next are of the last use */
    CUstream stream;
    alignas(LINE_BYTES) char data[PIECE_BYTES + SML_COPY_WORD];
} slot;

typedef struct transfer {
    const sml_staged_copy *copy;
    sml_wait *wait;
    slot *slots[SLOTS]; /* those that it takes in turn */
    size_t slot_count;
} transfer;

typedef struct piece {
    size_t offset, bytes;
    slot *slot;
    char *staged;
} piece;

static piece piece_at(const transfer *self, size_t index) {
    slot *its = self->slots[index % self->slot_count];
    const size_t offset = index * PIECE_BYTES;
    /* Aligned like the other side, so that the kernel moves whole words. */
    return (piece){offset, sml_earlier(self->copy->bytes - offset, PIECE_BYTES), its,
                   its->data + self->copy->reachable % SML_COPY_WORD};
}

static smlane_status await_slot(const transfer *self, const slot *used) {
    for (size_t i = 0; i < used->blocks; i++)
        SML_TRY(sml_await_ticket(self->copy->lane, &(sml_ticket){&used->receipts[i], used->uses},
                                 self->wait));
    return SMLANE_OK;
}

static smlane_status send(const transfer *self, size_t index) {
    const sml_staged_copy *copy = self->copy;
    const piece one = piece_at(self, index);
    const CUdeviceptr near = (CUdeviceptr)one.staged;
    const CUdeviceptr far = copy->reachable + one.offset;
    const sml_copy step = {copy->to ? near : far,
                           copy->to ? far : near,
                           one.bytes,
                           true,
                           {one.slot->receipts, one.slot->uses + 1}};
    SML_TRY(await_slot(self, one.slot));
    if (copy->from)
        memcpy(one.staged, copy->from + one.offset, one.bytes);
    for (size_t i = one.slot->blocks; i < SML_COPY_BUS_BLOCKS; i++)
        one.slot->receipts[i] = one.slot->uses; /* or it could fall so far behind that it wraps */
    SML_TRY(sml_copy_launch(copy->lane, copy->stream, step));
    one.slot->uses++;
    one.slot->stream = copy->stream;
    one.slot->blocks = sml_copy_blocks(copy->lane, &step);
    return SMLANE_OK;
}

static smlane_status receive(const transfer *self, size_t index) {
    const piece one = piece_at(self, index);
    SML_TRY(await_slot(self, one.slot));
    memcpy(self->copy->to + one.offset, one.staged, one.bytes);
    return SMLANE_OK;
}

static smlane_status allocate(sml_staging *ring) {
    void *memory;
    SML_TRY_CU(MemHostAlloc, &memory, SLOTS * sizeof(slot), CU_MEMHOSTALLOC_DEVICEMAP);
    ring->slots = memset(memory, 0, SLOTS * sizeof(slot));
    return SMLANE_OK;
}

static bool is_free(const slot *one) {
    bool reached = true;
    for (size_t i = 0; i < one->blocks && reached; i++)
        reached = sml_ticket_reached(&(sml_ticket){&one->receipts[i], one->uses});
    return reached;
}

/* Free ones first, then the stream's own. Another stream's may be stuck, and so are the last
 * resort. */
static void choose_slots(transfer *self, slot *all) {
    bool free_ones[SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        if ((free_ones[i] = is_free(&all[i])))
            self->slots[self->slot_count++] = &all[i];
    for (size_t i = 0; i < SLOTS; i++)
        if (!free_ones[i] && all[i].stream == self->copy->stream)
            self->slots[self->slot_count++] = &all[i];
    if (!self->slot_count)
        self->slots[self->slot_count++] = all;
}

static smlane_status run(transfer *self, sml_staging *ring) {
    const size_t pieces = (self->copy->bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    if (!ring->slots)
        SML_TRY(allocate(ring));
    choose_slots(self, ring->slots);
    const size_t lag = self->copy->to ? self->slot_count - 1 : 0;
    for (size_t step = 0; step < pieces + lag; step++) {
        if (step < pieces)
            SML_TRY(send(self, step));
        if (self->copy->to && step >= lag)
            SML_TRY(receive(self, step - lag));
    }
    return SMLANE_OK;
}

smlane_status sml_copy_staged(const sml_staged_copy *copy, uint64_t timeout_ns) {
    sml_wait wait = sml_wait_from_now(timeout_ns);
    sml_staging *ring = &copy->lane->channels[0]->staging;
    const struct timespec end =
        sml_timespec(wait.start + sml_earlier(timeout_ns, UINT64_MAX - wait.start));
    if (pthread_mutex_clocklock(&ring->lock, CLOCK_MONOTONIC, &end) != 0)
        return sml_fail(SMLANE_TIMEOUT,
                        "another pageable copy in lane \"%s\" did not finish within %llu us",
                        copy->lane->grant->name, (unsigned long long)(timeout_ns / SML_US));
    const smlane_status status = run(&(transfer){.copy = copy, .wait = &wait}, ring);
    pthread_mutex_unlock(&ring->lock);
    return status;
}
