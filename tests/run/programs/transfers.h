/* The frame in which synchronous copies and fills are checked. */
#ifndef RUN_TEST_TRANSFERS_H
#define RUN_TEST_TRANSFERS_H

#include "runtime.h"

/* WORDS as a square, and as slices of it. Pitched forms take the left columns and then the rest. */
enum {
    SIDE = 128,
    PITCH = SIDE * sizeof(uint32_t),
    SLICES = 4,
    SLICE_ROWS = SIDE / SLICES,
    LEFT_BYTES = 40 * sizeof(uint32_t),
    ALL_BYTES = WORDS * sizeof(uint32_t),
    LARGE_WORDS = 1 << 20
};
static_assert(SIDE * SIDE == WORDS, "the square holds WORDS");

typedef enum memory_kind { DEVICE, MANAGED, PINNED, PAGEABLE, MEMORY_KINDS } memory_kind;
extern const char *const memory_names[MEMORY_KINDS];

typedef struct buffer {
    uint32_t *words; /* LARGE_WORDS of them */
    memory_kind kind;
} buffer;

typedef struct columns {
    size_t offset, bytes;
} columns;
extern const columns halves[2];

buffer source(memory_kind kind);
buffer target(memory_kind kind);
bool is_on_host(buffer memory);
CUdeviceptr address_of(buffer memory);
struct cudaPitchedPtr slices_of(void *start);

/* Where kernels reach the memory, these write it late, in a stream that the call must wait for. */
void write_before(buffer memory, pattern with);
/* The host looks at once; a kernel looks from a stream that must wait for the call. */
bool holds_afterwards(buffer memory, pattern with);
/* Gives the answer whether `call` waits on the host for a kernel in the default stream. */
void answer_whether_it_waits(const char *name, void (*call)(buffer to), buffer to);

#endif
