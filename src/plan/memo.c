#include "plan/memo.h"

#include <stdatomic.h>
#include <string.h>

enum { SLOT_BITS = 9 };

/* Compared as bytes, so stray padding can cost a hit but never give a wrong answer. */
typedef struct slot {
    atomic_flag in_use; /* whoever finds it set works the answer out instead */
    sml_query query;
    const void *place;
    unsigned char kernel[sizeof(smlane_kernel)], shape[sizeof(smlane_shape)],
        answer[sizeof(smlane_fit)];
} slot;

static slot slots[1 << SLOT_BITS];

static slot *take_slot(const sml_question *question) {
    const smlane_kernel *kernel = question->kernel;
    const smlane_shape *shape = question->shape;
    if (kernel->size != sizeof *kernel || shape->size != sizeof *shape)
        return nullptr;
    const uint64_t mixed = shape->block[0] + ((uint64_t)shape->grid[0] << 11) +
                           ((uint64_t)shape->cluster[0] << 16) + (shape->dynamic_smem << 21) +
                           ((uint64_t)(kernel->regs + kernel->sms * 256) << 40) +
                           ((uint64_t)question->query << 59) + (uintptr_t)kernel->function;
    slot *found = &slots[mixed * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS)];
    return atomic_flag_test_and_set_explicit(&found->in_use, memory_order_acquire) ? nullptr
                                                                                   : found;
}

bool sml_recall(const sml_question *question, void *answer, size_t bytes) {
    slot *held = take_slot(question);
    if (!held)
        return false;
    const bool known =
        held->query == question->query && held->place == question->place &&
        memcmp(held->shape, (const unsigned char *)question->shape, sizeof held->shape) == 0 &&
        memcmp(held->kernel, (const unsigned char *)question->kernel, sizeof held->kernel) == 0;
    if (known)
        memcpy(answer, held->answer, bytes);
    atomic_flag_clear_explicit(&held->in_use, memory_order_release);
    return known;
}

void sml_remember(const sml_question *question, const void *answer, size_t bytes) {
    slot *held = take_slot(question);
    if (!held)
        return;
    held->query = question->query;
    held->place = question->place;
    memcpy(held->kernel, question->kernel, sizeof held->kernel);
    memcpy(held->shape, question->shape, sizeof held->shape);
    memcpy(held->answer, answer, bytes);
    atomic_flag_clear_explicit(&held->in_use, memory_order_release);
}
