#include "transfers.h"

const char *const memory_names[MEMORY_KINDS] = {"device", "managed", "pinned", "pageable"};
const columns halves[2] = {{0, LEFT_BYTES}, {LEFT_BYTES, PITCH - LEFT_BYTES}};

static buffer allocate_once(uint32_t **words, memory_kind kind) {
    const size_t bytes = LARGE_WORDS * sizeof **words;
    if (!*words && kind == MANAGED)
        CUDA(cudaMallocManaged((void **)words, bytes, cudaMemAttachGlobal));
    else if (!*words)
        *words = kind == DEVICE   ? device_memory(bytes)
                 : kind == PINNED ? host_memory(bytes)
                                  : calloc(1, bytes);
    return (buffer){*words, kind};
}

buffer source(memory_kind kind) {
    static uint32_t *words[MEMORY_KINDS];
    return allocate_once(&words[kind], kind);
}

buffer target(memory_kind kind) {
    static uint32_t *words[MEMORY_KINDS];
    return allocate_once(&words[kind], kind);
}

bool is_on_host(buffer memory) {
    return memory.kind >= PINNED;
}

CUdeviceptr address_of(buffer memory) {
    return (uintptr_t)memory.words;
}

struct cudaPitchedPtr slices_of(void *start) {
    return (struct cudaPitchedPtr){start, PITCH, PITCH, SLICE_ROWS};
}

/* A per-thread default stream is ordered with the legacy one, and that with blocking ones. */
static cudaStream_t ordered_stream(stream_kind blocking) {
    return streams[PER_THREAD_BUILD ? LEGACY : blocking];
}

void write_before(buffer memory, pattern with) {
    if (memory.kind == PAGEABLE)
        write_pattern(memory.words, with);
    else
        CUDA(fill_in(ordered_stream(BLOCKING), memory.words, with, SLOW / 4));
}

bool holds_afterwards(buffer memory, pattern with) {
    if (!is_on_host(memory)) {
        CUDA(compare_in(ordered_stream(OTHER_BLOCKING), memory.words, with, result));
        return compared_right();
    }
    const bool at_once = has_pattern(memory.words, with);
    CUDA(cudaDeviceSynchronize());
    return at_once && has_pattern(memory.words, with);
}

void answer_whether_it_waits(const char *name, void (*call)(buffer to), buffer to) {
    call(to); /* a first call may load a kernel, which waits */
    CUDA(hold_in(nullptr, held, 30 * SLOW));
    call(to);
    answer("%s to %s memory waits: %u", name, memory_names[to.kind], held->ended);
    release();

    CUDA(hold_in(streams[NON_BLOCKING], held, HOLD_LIMIT));
    call(to);
    CUDA(cudaStreamSynchronize(nullptr));
    expect(!held->ended, "%s to %s memory waited for a non-blocking stream", name,
           memory_names[to.kind]);
    release();
}
