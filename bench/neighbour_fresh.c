/* A neighbour that launches each kernel once. To CUDA, every copy of a library is new code. */
#include <stdlib.h>

#include "kernels.h"
#include "neighbours.h"

enum {
    COPIES = 48, /* enough for a usual turn */
    STOCK = COPIES * FRESH_KERNELS,
    LAUNCHES_PER_STEP = 8,
    THREADS = 1 << 20,
    BLOCK = 256
};

extern const unsigned char fresh_fatbin[];

typedef struct stock {
    cudaLibrary_t libraries[COPIES];
    cudaKernel_t kernels[STOCK];
    size_t launched;
} stock;

static void load_copy(const neighbour *self, cudaLibrary_t *library, cudaKernel_t *kernels) {
    unsigned count;
    MUST(cudaLibraryLoadData(library, fresh_fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0));
    MUST(cudaLibraryGetKernelCount(&count, *library));
    if (count != FRESH_KERNELS)
        bench_die("the library of fresh kernels has %u, not %d", count, FRESH_KERNELS);
    MUST(cudaLibraryEnumerateKernels(kernels, count, *library));
    if (self->seats->gpu)
        must_smlane(smlane_preload_library(self->seats->gpu, *library));
    else if (self->tuned)
        green_preload(kernels, count);
}

static void stock_up(neighbour *self) {
    stock *fresh = self->own = must_allocate(1, sizeof *fresh);
    for (size_t i = 0; i < COPIES; i++)
        load_copy(self, &fresh->libraries[i], &fresh->kernels[i * FRESH_KERNELS]);
}

static void unload(neighbour *self) {
    stock *fresh = self->own;
    for (size_t i = 0; i < COPIES; i++)
        MUST(cudaLibraryUnload(fresh->libraries[i]));
    free(fresh);
}

static unsigned launch_fresh(neighbour *self, size_t stream) {
    stock *fresh = self->own;
    void *arguments[] = {(void *)&self->memory};
    self->spent = fresh->launched + LAUNCHES_PER_STEP >= STOCK;
    for (int i = 0; i < LAUNCHES_PER_STEP; i++)
        MUST(cudaLaunchKernel(fresh->kernels[fresh->launched++ % STOCK],
                              ((dim3){THREADS / BLOCK, 1, 1}), ((dim3){BLOCK, 1, 1}), arguments, 0,
                              self->seats->bulk[stream]));
    return LAUNCHES_PER_STEP;
}

const neighbour_kind fresh_neighbour = {.streams = 1,
                                        .bytes = THREADS * sizeof(float),
                                        .step = launch_fresh,
                                        .begin = stock_up,
                                        .end = unload};
