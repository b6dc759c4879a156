/* Synchronous copies keep their place in the default stream, and wait as CUDA says. */
#include <string.h>

#include "transfers.h"

enum { LINE, SQUARE, CUBE, ARRAY_SHAPES };
static cudaArray_t arrays[ARRAY_SHAPES][2];

static enum cudaMemcpyKind direction(bool to_host, bool from_host) {
    if (from_host)
        return to_host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
    return to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

static enum cudaMemcpyKind between(buffer to, buffer from) {
    return direction(is_on_host(to), is_on_host(from));
}

static void linear(buffer to, buffer from) {
    CUDA(cudaMemcpy(to.words, from.words, ALL_BYTES, between(to, from)));
}

static void large(buffer to, buffer from) {
    CUDA(cudaMemcpy(to.words, from.words, LARGE_WORDS * sizeof *to.words, cudaMemcpyDefault));
}

static void pitched(buffer to, buffer from) {
    for (const columns *part = halves; part < halves + 2; part++)
        CUDA(cudaMemcpy2D((char *)to.words + part->offset, PITCH, (char *)from.words + part->offset,
                          PITCH, part->bytes, SIDE, between(to, from)));
}

static void sliced(buffer to, buffer from) {
    for (const columns *part = halves; part < halves + 2; part++) {
        const struct cudaMemcpy3DParms copy = {.srcPtr = slices_of(from.words),
                                               .srcPos.x = part->offset,
                                               .dstPtr = slices_of(to.words),
                                               .dstPos.x = part->offset,
                                               .extent = {part->bytes, SLICE_ROWS, SLICES},
                                               .kind = between(to, from)};
        CUDA(cudaMemcpy3D(&copy));
    }
}

static void aligned_by_the_driver(buffer to, buffer from) {
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .srcDevice = address_of(from),
                                .srcPitch = PITCH,
                                .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .dstDevice = address_of(to),
                                .dstPitch = PITCH,
                                .WidthInBytes = PITCH,
                                .Height = SIDE};
    THROUGH_RUNTIME(cuMemcpy2D, 3020, &copy);
}

static void peer(buffer to, buffer from) {
    CUDA(cudaMemcpyPeer(to.words, 0, from.words, 0, ALL_BYTES));
}

static void sliced_peer(buffer to, buffer from) {
    const struct cudaMemcpy3DPeerParms copy = {.srcPtr = slices_of(from.words),
                                               .dstPtr = slices_of(to.words),
                                               .extent = {PITCH, SLICE_ROWS, SLICES}};
    CUDA(cudaMemcpy3DPeer(&copy));
}

static void through_symbol(buffer to, buffer from, const void *symbol) {
    CUDA(cudaMemcpyToSymbol(symbol, from.words, ALL_BYTES, 0, direction(false, is_on_host(from))));
    CUDA(cudaMemcpyFromSymbol(to.words, symbol, ALL_BYTES, 0, direction(is_on_host(to), false)));
}

static void through_a_variable(buffer to, buffer from) {
    through_symbol(to, from, device_symbol());
}

static void through_constants(buffer to, buffer from) {
    through_symbol(to, from, constant_symbol());
}

static void through_1d_arrays(buffer to, buffer from) {
    CUarray first = (CUarray)arrays[LINE][0], second = (CUarray)arrays[LINE][1];
    if (is_on_host(from))
        THROUGH_RUNTIME(cuMemcpyHtoA, 3020, first, 0, from.words, ALL_BYTES);
    else
        THROUGH_RUNTIME(cuMemcpyDtoA, 3020, first, 0, address_of(from), ALL_BYTES);
    THROUGH_RUNTIME(cuMemcpyAtoA, 3020, second, LEFT_BYTES, first, 0, ALL_BYTES);
    if (is_on_host(to))
        THROUGH_RUNTIME(cuMemcpyAtoH, 3020, to.words, second, LEFT_BYTES, ALL_BYTES);
    else
        THROUGH_RUNTIME(cuMemcpyAtoD, 3020, address_of(to), second, LEFT_BYTES, ALL_BYTES);
}

static void through_2d_arrays(buffer to, buffer from) {
    cudaArray_t first = arrays[SQUARE][0], second = arrays[SQUARE][1];
    CUDA(cudaMemcpy2DToArray(first, 0, 0, from.words, PITCH, PITCH, SIDE,
                             direction(false, is_on_host(from))));
    CUDA(cudaMemcpy2DArrayToArray(second, LEFT_BYTES, 1, first, 0, 0, PITCH, SIDE,
                                  cudaMemcpyDeviceToDevice));
    CUDA(cudaMemcpy2DFromArray(to.words, PITCH, second, LEFT_BYTES, 1, PITCH, SIDE,
                               direction(is_on_host(to), false)));
}

static void through_3d_arrays(buffer to, buffer from) {
    cudaArray_t first = arrays[CUBE][0], second = arrays[CUBE][1];
    struct cudaMemcpy3DParms copies[] = {
        {.dstArray = first, .srcPtr = slices_of(from.words)},
        {.dstArray = second, .dstPos = {1, 1, 1}, .srcArray = first},
        {.dstPtr = slices_of(to.words), .srcArray = second, .srcPos = {1, 1, 1}}};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        copies[i].extent = (struct cudaExtent){SIDE, SLICE_ROWS, SLICES};
        copies[i].kind = direction(i == 2 && is_on_host(to), i == 0 && is_on_host(from));
        CUDA(cudaMemcpy3D(&copies[i]));
    }
}

/* They have room for the offsets. */
static void allocate_arrays(void) {
    static const struct cudaExtent extents[ARRAY_SHAPES] = {
        {WORDS + SIDE, 0, 0}, {2 * SIDE, SIDE + 1, 0}, {SIDE + 1, SLICE_ROWS + 1, SLICES + 1}};
    const struct cudaChannelFormatDesc word = {32, 0, 0, 0, cudaChannelFormatKindUnsigned};
    for (size_t shape = 0; shape < ARRAY_SHAPES; shape++)
        for (size_t i = 0; i < 2; i++)
            CUDA(cudaMalloc3DArray(&arrays[shape][i], &word, extents[shape], 0));
}

typedef struct form {
    const char *name;
    void (*copy)(buffer to, buffer from);
    enum { ANY_PAIR, LIKE_TO_LIKE, ON_THE_DEVICE } pairs;
} form;

static void check_copy(const form *way, buffer to, buffer from) {
    const unsigned words = way->copy == large ? LARGE_WORDS : WORDS;
    const pattern with = new_pattern(words);
    write_before(from, with);
    write_before(to, new_pattern(words));
    way->copy(to, from);
    if (is_on_host(from)) /* the call is done with it */
        from.words[0] = from.words[words - 1] = 0;
    expect(holds_afterwards(to, with), "wrong words from %s to %s memory", memory_names[from.kind],
           memory_names[to.kind]);
}

static void every_form_of_copy(void) {
#define FORM(function, pairs)                                                                      \
    {                                                                                              \
        #function, function, pairs                                                                 \
    }
    static const form forms[] = {FORM(linear, ANY_PAIR),
                                 FORM(large, ANY_PAIR),
                                 FORM(pitched, ANY_PAIR),
                                 FORM(sliced, ANY_PAIR),
                                 FORM(aligned_by_the_driver, ON_THE_DEVICE),
                                 FORM(peer, ON_THE_DEVICE),
                                 FORM(sliced_peer, ON_THE_DEVICE),
                                 FORM(through_a_variable, LIKE_TO_LIKE),
                                 FORM(through_constants, LIKE_TO_LIKE),
                                 FORM(through_1d_arrays, LIKE_TO_LIKE),
                                 FORM(through_2d_arrays, LIKE_TO_LIKE),
                                 FORM(through_3d_arrays, LIKE_TO_LIKE)};
    allocate_arrays();
    for (const form *way = forms; way < forms + COUNT_OF(forms); way++) {
        begin_case(way->name);
        const memory_kind end = way->pairs == ON_THE_DEVICE ? DEVICE + 1 : MEMORY_KINDS;
        for (memory_kind from = 0; from < end; from++)
            for (memory_kind to = 0; to < end; to++)
                if (to == from || way->pairs == ANY_PAIR)
                    check_copy(way, target(to), source(from));
    }
}

/* cuMemcpy2D may refuse pitches that the driver did not choose, and the runtime's copy may not. */
static void rows_with_odd_pitches(void) {
    enum { WIDTH = 31, ROWS = 7, FROM_PITCH = 33, TO_PITCH = 37 };
    unsigned char sent[ROWS * FROM_PITCH], got[ROWS * TO_PITCH];
    void *from = source(DEVICE).words, *to = target(DEVICE).words;
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = (unsigned char)i;
    CUDA(cudaMemcpy(from, sent, sizeof sent, cudaMemcpyHostToDevice));
    CUDA(cudaMemcpy2D(to, TO_PITCH, from, FROM_PITCH, WIDTH, ROWS, cudaMemcpyDeviceToDevice));
    CUDA(cudaMemcpy(got, to, sizeof got, cudaMemcpyDeviceToHost));
    for (size_t row = 0; row < ROWS; row++)
        expect(memcmp(&got[row * TO_PITCH], &sent[row * FROM_PITCH], WIDTH) == 0,
               "row %zu is wrong", row);
}

static void copy_from_the_device(buffer to) {
    linear(to, source(DEVICE));
}

static void what_copies_wait_for(void) {
    for (memory_kind to = 0; to < MEMORY_KINDS; to++)
        answer_whether_it_waits("a copy", copy_from_the_device, target(to));
}

void check_copies(void) {
    RUN(every_form_of_copy);
    RUN(rows_with_odd_pitches);
    RUN(what_copies_wait_for);
}
