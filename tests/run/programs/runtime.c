#include "runtime.h"

const char *const stream_names[STREAM_KINDS] = {"stream 0",
                                                "the legacy stream",
                                                "the per-thread stream",
                                                "a blocking stream",
                                                "another blocking stream",
                                                "a non-blocking stream",
                                                "another non-blocking stream"};
cudaStream_t streams[STREAM_KINDS] = {nullptr, cudaStreamLegacy, cudaStreamPerThread};
uint32_t *marks, *other_marks, *result;
hold_flags *held;

bool expect_success(cudaError_t error, const char *call, int line) {
    if (error == cudaSuccess)
        return true;
    cudaGetLastError(); /* or the next launch would be blamed too */
    return expect(false, "line %d: %.*s gave %s", line, (int)strcspn(call, ","), call,
                  cudaGetErrorName(error));
}

static void *needed(void *pointer) {
    if (!pointer)
        exit(1);
    return pointer;
}

void *entry_point(const char *name, unsigned version) {
    /* The per-thread forms are no older than this. */
    const unsigned asked = version < 7000 ? 7000 : version;
    void *address = nullptr;
    CUDA(cudaGetDriverEntryPointByVersion(name, &address, asked, cudaEnableDefault, nullptr));
    expect(address, "the driver lacks %s", name);
    return needed(address);
}

void start_runtime(void) {
    marks = host_memory(SM_IDS * sizeof *marks);
    other_marks = host_memory(SM_IDS * sizeof *marks);
    result = host_memory(sizeof *result);
    held = host_memory(sizeof *held);
    for (stream_kind kind = BLOCKING; kind < STREAM_KINDS; kind++)
        CUDA(cudaStreamCreateWithFlags(
            &streams[kind], kind < NON_BLOCKING ? cudaStreamDefault : cudaStreamNonBlocking));
    /* A lazy load would wait for a held kernel. */
    for (kernel_name name = 0; name < KERNEL_NAMES; name++)
        CUDA(cudaFuncGetAttributes(&(struct cudaFuncAttributes){0}, kernel_address(name)));

    CUDA(mark_in(nullptr, marks));
    CUDA(cudaDeviceSynchronize());
    expect_whole_lane(marks, "the first kernel");
}

void run_case(const char *name, void (*function)(void)) {
    if (!marks)
        start_runtime();
    begin_case(name);
    function();
    release();
}

bool are_ordered(stream_kind one, stream_kind other) {
    const stream_kind meant = PER_THREAD_BUILD ? PER_THREAD : LEGACY;
    one = one == DEFAULT ? meant : one;
    other = other == DEFAULT ? meant : other;
    return one == other || (one == LEGACY && other < NON_BLOCKING) ||
           (other == LEGACY && one < NON_BLOCKING);
}

int attribute(enum cudaDeviceAttr which) {
    int value = 0;
    CUDA(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

void *host_memory(size_t bytes) {
    void *memory = nullptr;
    CUDA(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
    return memset(needed(memory), 0, bytes);
}

void *device_memory(size_t bytes) {
    void *memory = nullptr;
    CUDA(cudaMalloc(&memory, bytes));
    CUDA(cudaMemset(needed(memory), 0, bytes));
    CUDA(cudaStreamSynchronize(nullptr));
    return memory;
}

pattern new_pattern(unsigned words) {
    static uint32_t first;
    return (pattern){++first, 2654435761U, words};
}

bool has_pattern(const uint32_t *words, pattern with) {
    for (unsigned i = 0; i < with.words; i++)
        if (words[i] != with.first + i * with.step)
            return false;
    return true;
}

void write_pattern(uint32_t *words, pattern with) {
    for (unsigned i = 0; i < with.words; i++)
        words[i] = with.first + i * with.step;
}

void release(void) {
    held->released = 1;
    CUDA(cudaDeviceSynchronize());
}

bool compared_right(void) {
    CUDA(cudaDeviceSynchronize());
    const bool right = *result == COMPARED_RIGHT;
    *result = 0;
    return right;
}

size_t whole_sm_bytes(void) {
    const int bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    CUDA(cudaFuncSetAttribute(kernel_address(MEET), cudaFuncAttributeMaxDynamicSharedMemorySize,
                              bytes));
    return bytes;
}

meeting new_meeting(uint64_t patience_ns, uint64_t stay_ns) {
    return (meeting){device_memory(sizeof(uint32_t)), patience_ns, stay_ns,
                     host_memory(sizeof(meeting_flags))};
}

bool all_met(meeting of) {
    CUDA(cudaDeviceSynchronize());
    return of.flags->met && !of.flags->gave_up;
}
