#include "kernels.h"

#include "../../gpu/device.cuh"

static constexpr uint64_t OFF_THE_GPU_NS = 200000;
static __device__ uint32_t device_words[WORDS];
static __constant__ uint32_t constant_words[WORDS];

extern "C" __global__ void mark(uint32_t *marks) {
    mark_sm(marks);
}

extern "C" __global__ void fill(uint32_t *words, pattern with, uint64_t after_ns) {
    stay(after_ns, nullptr);
    for (unsigned i = threadIdx.x; i < with.words; i += blockDim.x)
        words[i] = with.first + i * with.step;
}

extern "C" __global__ void compare(const uint32_t *words, pattern with, uint32_t *result) {
    bool wrong = false;
    for (unsigned i = threadIdx.x; i < with.words; i += blockDim.x)
        wrong |= words[i] != with.first + i * with.step;
    *result = __syncthreads_or(wrong) ? COMPARED_WRONG : COMPARED_RIGHT;
}

extern "C" __global__ void hold(hold_flags *flags, uint64_t limit_ns) {
    stay(limit_ns, &flags->released);
    flags->ended = 1;
}

/* Returns the time that it spent off the GPU. */
static __device__ uint64_t stay_watching(uint64_t ns, const volatile uint32_t *released) {
    const uint64_t start = now();
    uint64_t lost = 0;
    for (uint64_t last = start; last - start < ns && !*released;) {
        const uint64_t time = now();
        lost += time - last > OFF_THE_GPU_NS ? time - last : 0;
        last = time;
    }
    return lost;
}

extern "C" __global__ void meet(meeting of) {
    const uint64_t start = now();
    atomicAdd(of.arrivals, 1);
    while (atomicAdd(of.arrivals, 0) < gridDim.x) {
        if (now() - start > of.patience_ns) {
            of.flags->gave_up = 1;
            return;
        }
    }
    of.flags->met = 1;
    __threadfence_system();
    const uint64_t lost = stay_watching(of.stay_ns, &of.flags->hold.released);
    if (blockIdx.x == 0)
        of.flags->lost_ns = lost;
    of.flags->hold.ended = 1;
}

extern "C" __global__ void transform(uint32_t *words, uint64_t stay_ns) {
    stay(stay_ns, nullptr);
    if (thread_index() < WORDS)
        words[thread_index()] = transformed(words[thread_index()]);
}

void *kernel_address(kernel_name name) {
    void *const addresses[KERNEL_NAMES] = {(void *)mark, (void *)fill, (void *)compare,
                                           (void *)hold, (void *)meet, (void *)transform};
    return addresses[name];
}

cudaError_t mark_in(cudaStream_t stream, uint32_t *marks) {
    mark<<<WIDE_GRID, BLOCK, 0, stream>>>(marks);
    return cudaGetLastError();
}

cudaError_t fill_in(cudaStream_t stream, uint32_t *words, pattern with, uint64_t after_ns) {
    fill<<<1, BLOCK, 0, stream>>>(words, with, after_ns);
    return cudaGetLastError();
}

cudaError_t compare_in(cudaStream_t stream, const uint32_t *words, pattern with, uint32_t *result) {
    compare<<<1, BLOCK, 0, stream>>>(words, with, result);
    return cudaGetLastError();
}

cudaError_t hold_in(cudaStream_t stream, hold_flags *flags, uint64_t limit_ns) {
    flags->released = 0;
    flags->ended = 0;
    hold<<<1, 1, 0, stream>>>(flags, limit_ns);
    return cudaGetLastError();
}

cudaError_t meet_in(cudaStream_t stream, unsigned blocks, size_t shared_bytes, meeting of) {
    meet<<<blocks, 1, shared_bytes, stream>>>(of);
    return cudaGetLastError();
}

cudaError_t transform_in(cudaStream_t stream, uint32_t *words, uint64_t stay_ns) {
    transform<<<stay_ns ? WIDE_GRID : (int)WORDS / BLOCK, BLOCK, 0, stream>>>(words, stay_ns);
    return cudaGetLastError();
}

const void *device_symbol(void) {
    return device_words;
}

const void *constant_symbol(void) {
    return constant_words;
}
