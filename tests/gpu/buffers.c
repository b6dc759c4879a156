#include "buffers.h"

#include <sys/mman.h>

/* Partly registered memory has stripes, so that copies begin and end both in and out of them. */
enum { STRIPE_BYTES = 128 * KIB, STRIPE_PERIOD = 320 * KIB };

const char *const memory_names[] = {
    "device", "pool", "managed", "pinned", "registered", "partly registered", "pageable"};

static void *map_pages(size_t bytes) {
    void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    return pages;
}

static void *allocate(int kind, size_t bytes) {
    void *start = nullptr;
    if (kind == DEVICE) {
        assert_cuda(cudaMalloc(&start, bytes));
    } else if (kind == POOL) {
        assert_ok(smlane_alloc(lane("a"), nullptr, bytes, &start));
        assert_ok(smlane_wait(lane("a"), TIMEOUT));
    } else if (kind == MANAGED) {
        assert_cuda(cudaMallocManaged(&start, bytes, cudaMemAttachGlobal));
    } else if (kind == PINNED) {
        assert_cuda(cudaMallocHost(&start, bytes));
    } else {
        start = map_pages(bytes);
    }
    return start;
}

static size_t count_stripes(buffer memory) {
    return memory.kind == PARTLY_REGISTERED ? memory.bytes / STRIPE_PERIOD
                                            : memory.kind == REGISTERED;
}

buffer make_buffer(int kind, size_t bytes) {
    const buffer made = {kind, allocate(kind, bytes), bytes};
    for (size_t i = 0; i < count_stripes(made); i++)
        assert_cuda(cudaHostRegister(made.start + i * STRIPE_PERIOD,
                                     kind == REGISTERED ? bytes : STRIPE_BYTES,
                                     cudaHostRegisterDefault));
    return made;
}

void free_buffer(buffer memory) {
    for (size_t i = 0; i < count_stripes(memory); i++)
        assert_cuda(cudaHostUnregister(memory.start + i * STRIPE_PERIOD));
    if (memory.kind == POOL)
        assert_ok(smlane_free(lane("a"), nullptr, memory.start));
    else if (memory.kind == DEVICE || memory.kind == MANAGED)
        assert_cuda(cudaFree(memory.start));
    else if (memory.kind == PINNED)
        assert_cuda(cudaFreeHost(memory.start));
    else
        assert_int_equal(munmap(memory.start, memory.bytes), 0);
}

static void move(int kind, void *to, const void *from, size_t bytes) {
    if (kind != DEVICE && kind != POOL) {
        memcpy(to, from, bytes);
        return;
    }
    assert_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    assert_cuda(cudaStreamSynchronize(nullptr)); /* an upload of pageable memory may return early */
}

void write_buffer(buffer to, const void *from, size_t bytes) {
    move(to.kind, to.start, from, bytes);
}

void read_buffer(void *to, buffer from, size_t bytes) {
    move(from.kind, to, from.start, bytes);
}
