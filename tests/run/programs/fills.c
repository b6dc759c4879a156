/* Synchronous fills keep their place in the default stream, and wait as CUDA says. */
#include "transfers.h"

enum { BYTE = 0x5a, HALF_WORD = 0x1234, WORD = 0x12345678 };

static void linear_fill(buffer to) {
    CUDA(cudaMemset(to.words, BYTE, ALL_BYTES));
}

static void pitched_fill(buffer to) {
    for (const columns *part = halves; part < halves + 2; part++)
        CUDA(cudaMemset2D((char *)to.words + part->offset, PITCH, BYTE, part->bytes, SIDE));
}

static void sliced_fill(buffer to) {
    for (const columns *part = halves; part < halves + 2; part++)
        CUDA(cudaMemset3D(slices_of((char *)to.words + part->offset), BYTE,
                          (struct cudaExtent){part->bytes, SLICE_ROWS, SLICES}));
}

static void half_words(buffer to) {
    THROUGH_RUNTIME(cuMemsetD16, 3020, address_of(to), HALF_WORD, 2 * WORDS);
}

static void whole_words(buffer to) {
    THROUGH_RUNTIME(cuMemsetD32, 3020, address_of(to), WORD, WORDS);
}

static void pitched_half_words(buffer to) {
    for (const columns *part = halves; part < halves + 2; part++)
        THROUGH_RUNTIME(cuMemsetD2D16, 3020, address_of(to) + part->offset, PITCH, HALF_WORD,
                        part->bytes / 2, SIDE);
}

static void pitched_whole_words(buffer to) {
    for (const columns *part = halves; part < halves + 2; part++)
        THROUGH_RUNTIME(cuMemsetD2D32, 3020, address_of(to) + part->offset, PITCH, WORD,
                        part->bytes / 4, SIDE);
}

static void every_form_of_fill(void) {
#define FORM(function, word)                                                                       \
    {                                                                                              \
        #function, function, word                                                                  \
    }
    static const struct {
        const char *name;
        void (*fill)(buffer to);
        uint32_t word;
    } forms[] = {FORM(linear_fill, BYTE * 0x01010101U),
                 FORM(pitched_fill, BYTE * 0x01010101U),
                 FORM(sliced_fill, BYTE * 0x01010101U),
                 FORM(half_words, HALF_WORD * 0x10001U),
                 FORM(pitched_half_words, HALF_WORD * 0x10001U),
                 FORM(whole_words, WORD),
                 FORM(pitched_whole_words, WORD)};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        begin_case(forms[i].name);
        for (memory_kind kind = 0; kind < PAGEABLE; kind++) {
            const buffer to = target(kind);
            write_before(to, new_pattern(WORDS));
            forms[i].fill(to);
            expect(holds_afterwards(to, (pattern){forms[i].word, 0, WORDS}),
                   "wrong words in %s memory", memory_names[kind]);
        }
    }
}

static void what_fills_wait_for(void) {
    for (memory_kind to = 0; to < PAGEABLE; to++)
        answer_whether_it_waits("a fill", linear_fill, target(to));
}

void check_fills(void) {
    RUN(every_form_of_fill);
    RUN(what_fills_wait_for);
}
