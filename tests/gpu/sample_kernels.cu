#include "device.cuh"
#include "sample_kernels.h"

static __device__ inline unsigned cluster_size() {
    unsigned size = 1;
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
#endif
    return size;
}

static __device__ inline void meet(const meeting &at) {
    if (at.seen)
        mark_sm(at.seen);
    if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
        const volatile uint32_t *arrived = &at.counts->arrived;
        const unsigned blocks = gridDim.x * gridDim.y * gridDim.z;
        atomicAdd(&at.counts->arrived, 1);
        for (const uint64_t start = now(); *arrived < blocks && now() - start < at.patience_ns;) {
        }
        if (*arrived >= blocks)
            atomicAdd(&at.counts->met, 1);
        at.counts->cluster_size = cluster_size();
    }
    __syncthreads(); /* so that the whole block stays on its SM */
}

/* Keeps so many values alive across the barrier of the highest number. */
template <int VALUES, int SHARED_BYTES, int BARRIERS>
static __device__ inline void take_up(volatile float *ballast) {
    float values[VALUES];
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        values[i] = ballast[i];
    asm volatile("bar.sync %0;" : : "n"(BARRIERS - 1) : "memory");
    if constexpr (SHARED_BYTES > 0) {
        __shared__ volatile char bytes[SHARED_BYTES];
        bytes[threadIdx.x % SHARED_BYTES] = 1;
        values[0] += bytes[blockIdx.x % SHARED_BYTES];
    }
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        ballast[i] = values[i];
}

template <int VALUES, int SHARED_BYTES, int BARRIERS> static __global__ void unbounded(meeting at) {
    if (at.ballast)
        take_up<VALUES, SHARED_BYTES, BARRIERS>(at.ballast);
    meet(at);
}

template <int VALUES, int SHARED_BYTES, int BARRIERS, int THREADS>
static __global__ void __launch_bounds__(THREADS) bounded(meeting at) {
    if (at.ballast)
        take_up<VALUES, SHARED_BYTES, BARRIERS>(at.ballast);
    meet(at);
}

#if __CUDA_ARCH__ >= 900
#define IN_CLUSTERS(x, y, z) __cluster_dims__(x, y, z)
#else
#define IN_CLUSTERS(x, y, z)
#endif

template <int X, int Y, int Z> static __global__ void IN_CLUSTERS(X, Y, Z) clustered(meeting at) {
    meet(at);
}

#define SAMPLE(barriers, ...) {#__VA_ARGS__, (const void *)__VA_ARGS__, barriers}
#define FREE(values, bytes, barriers) SAMPLE(barriers, unbounded<values, bytes, barriers>)
#define BOUND(values, bytes, barriers, threads)                                                    \
    SAMPLE(barriers, bounded<values, bytes, barriers, threads>)

const sample samples[] = {FREE(1, 0, 1),
                          FREE(1, 16, 2),
                          FREE(1, 0, 3),
                          FREE(1, 1000, 4),
                          FREE(8, 0, 5),
                          FREE(16, 4096, 6),
                          FREE(24, 0, 7),
                          FREE(29, 100, 8),
                          FREE(1, 0, 9),
                          FREE(36, 12288, 10),
                          FREE(44, 0, 11),
                          FREE(1, 20000, 12),
                          FREE(60, 0, 13),
                          FREE(1, 33000, 14),
                          FREE(76, 128, 15),
                          FREE(1, 0, 16),
                          FREE(1, 4096, 1),
                          FREE(1, 41000, 1),
                          FREE(20, 49152, 1),
                          FREE(28, 1, 1),
                          FREE(52, 7000, 2),
                          FREE(68, 0, 1),
                          FREE(90, 4096, 1),
                          FREE(120, 0, 3),
                          FREE(130, 24576, 1),
                          FREE(170, 0, 1),
                          FREE(250, 512, 16),
                          BOUND(1, 0, 1, 32),
                          BOUND(1, 2048, 4, 100),
                          BOUND(40, 0, 1, 128),
                          BOUND(100, 8192, 2, 256),
                          BOUND(1, 0, 16, 384),
                          BOUND(30, 45000, 8, 640),
                          BOUND(80, 0, 1, 1024)};
const unsigned sample_count = sizeof samples / sizeof *samples;

const sample clustered_samples[] = {SAMPLE(1, clustered<2, 1, 1>), SAMPLE(1, clustered<3, 1, 1>),
                                    SAMPLE(1, clustered<2, 2, 1>), SAMPLE(1, clustered<2, 2, 2>),
                                    SAMPLE(1, clustered<4, 2, 2>)};
