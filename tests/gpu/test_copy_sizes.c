/* Copies of every size and alignment, between every two kinds of memory. */
#include "buffers.h"

enum {
    BUFFER_BYTES = 4 * MIB,
    ALIGNMENTS = 16,
    GUARD_BYTES = 16,
    GUARD = 0xEE,
    MOST_COPIES = 3 * ALIGNMENTS * ALIGNMENTS
};

typedef struct copy {
    size_t to, from, bytes;
} copy;

/* Copies that lie side by side, with guard bytes around each, and are checked together. */
typedef struct batch {
    copy copies[MOST_COPIES];
    size_t count, end;
} batch;

static unsigned char pattern[BUFFER_BYTES];
static unsigned char expected[BUFFER_BYTES];
static unsigned char found[BUFFER_BYTES];

static void add_copy(batch *work, size_t to_offset, size_t from_offset, size_t bytes) {
    const size_t slot = (work->end + GUARD_BYTES + ALIGNMENTS - 1) / ALIGNMENTS * ALIGNMENTS;
    work->copies[work->count++] = (copy){slot + to_offset, slot + from_offset, bytes};
    work->end = slot + ALIGNMENTS + bytes + GUARD_BYTES;
}

static void fail_at_first_difference(const batch *work, buffer to, buffer from) {
    size_t at = 0;
    while (found[at] == expected[at])
        at++;
    const copy *near = &work->copies[work->count - 1];
    while (near > work->copies && near->to > at + GUARD_BYTES)
        near--;
    fail_msg("%zu bytes from %s + %zu to %s + %zu: byte %td is %#x, not %#x", near->bytes,
             memory_names[from.kind], near->from, memory_names[to.kind], near->to,
             (ptrdiff_t)(at - near->to), found[at], expected[at]);
}

static void run_batch(const batch *work, buffer to, buffer from) {
    memset(expected, GUARD, work->end);
    write_buffer(to, expected, work->end);
    for (const copy *one = work->copies; one < work->copies + work->count; one++) {
        memcpy(expected + one->to, pattern + one->from, one->bytes);
        if (smlane_copy(lane("a"), nullptr, to.start + one->to, from.start + one->from, one->bytes,
                        TIMEOUT) != SMLANE_OK)
            fail_msg("%zu bytes from %s + %zu to %s + %zu: %s", one->bytes, memory_names[from.kind],
                     one->from, memory_names[to.kind], one->to, smlane_last_error());
    }
    assert_ok(smlane_wait(lane("a"), TIMEOUT));
    read_buffer(found, to, work->end);
    if (memcmp(found, expected, work->end) != 0)
        fail_at_first_difference(work, to, from);
}

/* Less than a word, about a word, and several, so that heads and tails of every length occur. */
static void copy_small_sizes(buffer to, buffer from) {
    batch work = {0};
    for (size_t to_offset = 0; to_offset < ALIGNMENTS; to_offset++)
        for (size_t from_offset = 0; from_offset < ALIGNMENTS; from_offset++) {
            add_copy(&work, to_offset, from_offset, 1);
            add_copy(&work, to_offset, from_offset, 2 + random_below(32));
            add_copy(&work, to_offset, from_offset, 34 + random_below(3 * KIB));
        }
    run_batch(&work, to, from);
}

/* Whole words, words after a head, quarter words, and single bytes. */
static void copy_large_sizes(buffer to, buffer from) {
    static const size_t offsets[][2] = {{0, 0}, {5, 5}, {3, 11}, {2, 1}};
    static const size_t sizes[] = {3 * MIB + 5, 512 * KIB + 1, 256 * KIB, 16 * KIB - 1};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        batch work = {0};
        for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++)
            add_copy(&work, offsets[i][0], offsets[i][1], sizes[k]);
        run_batch(&work, to, from);
    }
}

static bool may_be_pageable(int kind) {
    return kind == PAGEABLE || kind == PARTLY_REGISTERED;
}

static void copies_arrive_exactly_from(void **state) {
    open_layout("a=8,b=rest");
    const buffer from = make_buffer(case_of(state), BUFFER_BYTES);
    write_buffer(from, pattern, BUFFER_BYTES);
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        if (may_be_pageable(kind) && may_be_pageable(from.kind))
            continue;
        const buffer to = make_buffer(kind, BUFFER_BYTES);
        copy_small_sizes(to, from);
        copy_large_sizes(to, from);
        free_buffer(to);
    }
    read_buffer(found, from, BUFFER_BYTES);
    assert_int_equal(memcmp(found, pattern, BUFFER_BYTES), 0);
    free_buffer(from);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_CASE(copies_arrive_exactly_from, DEVICE),
                                       GPU_CASE(copies_arrive_exactly_from, POOL),
                                       GPU_CASE(copies_arrive_exactly_from, PINNED),
                                       GPU_CASE(copies_arrive_exactly_from, PAGEABLE),
                                       GPU_CASE(copies_arrive_exactly_from, REGISTERED),
                                       GPU_CASE(copies_arrive_exactly_from, PARTLY_REGISTERED),
                                       GPU_CASE(copies_arrive_exactly_from, MANAGED)};
    start_gpu();
    for (size_t i = 0; i < BUFFER_BYTES; i++)
        pattern[i] = random_below(GUARD);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
