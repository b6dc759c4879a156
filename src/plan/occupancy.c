#include "plan/occupancy.h"

#include <cuda_occupancy.h> /* its disclaimer and notice are in licenses/cuda_occupancy.txt */

#include "base/sized.h"
#include "plan/text.h"

enum { REGISTERS = 64 << 10, MOST_REGS = 255, MOST_BARRIERS = 16, KIB = 1024, AMPERE = 8 };

/* Threads and KiB of shared memory in an SM. cuda_occupancy.h has the other limits. */
static const sml_architecture architectures[] = {
    {7, 0, 2048, 96},   {7, 2, 2048, 96},   {7, 5, 1024, 64},   {8, 0, 2048, 164},
    {8, 6, 1536, 100},  {8, 7, 1536, 164},  {8, 8, 1536, 100},  {8, 9, 1536, 100},
    {9, 0, 2048, 228},  {10, 0, 2048, 228}, {10, 1, 1536, 228}, {10, 3, 2048, 228},
    {11, 0, 1536, 228}, {12, 0, 1536, 100}, {12, 1, 1536, 100}, {0}};

static smlane_status refuse_architecture(const smlane_kernel *kernel) {
    sml_writer known = SML_WRITER(256);
    for (const sml_architecture *at = architectures; at->major; at++)
        sml_write(&known, " sm_%u%u", at->major, at->minor);
    return sml_fail(SMLANE_UNSUPPORTED, "the limits of sm_%u%u are unknown: smlane %s knows%s",
                    kernel->major, kernel->minor, SMLANE_VERSION, known.text);
}

smlane_status sml_model_read(const smlane_kernel *kernel, sml_model *model) {
    if (kernel->size != sizeof *kernel) {
        SML_TRY(sml_sized_read(&model->copy, sizeof model->copy, kernel, "SMLANE_KERNEL"));
        kernel = &model->copy;
    }
    const sml_architecture *at = architectures;
    while (at->major && (at->major != kernel->major || at->minor != kernel->minor))
        at++;
    if (!at->major)
        return refuse_architecture(kernel);
    if (kernel->regs > MOST_REGS || kernel->barriers > MOST_BARRIERS)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a kernel has at most %d registers and %d barriers, not %u and %u",
                        MOST_REGS, MOST_BARRIERS, kernel->regs, kernel->barriers);
    if (kernel->carveout > 100 || (kernel->carveout && !kernel->has_carveout))
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a carveout is 0 to 100 percent, with `has_carveout` set; not %u",
                        kernel->carveout);
    model->kernel = kernel;
    model->architecture = at;
    return SMLANE_OK;
}

static size_t reserved_smem(const sml_architecture *architecture) {
    return architecture->major >= AMPERE ? KIB : 0;
}

static size_t smem_per_block(const sml_architecture *architecture) {
    return (size_t)architecture->smem_kib * KIB - reserved_smem(architecture);
}

size_t sml_model_most_smem(const sml_model *model) {
    const size_t most = smem_per_block(model->architecture);
    return most > model->kernel->static_smem ? most - model->kernel->static_smem : 0;
}

unsigned sml_model_most_threads(const sml_model *model) {
    const unsigned bound = model->kernel->max_threads;
    return bound && bound < SML_MOST_THREADS ? bound : SML_MOST_THREADS;
}

static size_t at_most(size_t value, size_t most) {
    return value < most ? value : most;
}

static cudaOccResult ask_nvidia(const sml_model *model, unsigned threads, size_t dynamic_smem) {
    const smlane_kernel *kernel = model->kernel;
    const sml_architecture *architecture = model->architecture;
    const size_t too_much = smem_per_block(architecture) + 1; /* and still fits its ints */
    const cudaOccDeviceProp device = {.computeMajor = (int)architecture->major,
                                      .computeMinor = (int)architecture->minor,
                                      .maxThreadsPerBlock = SML_MOST_THREADS,
                                      .maxThreadsPerMultiprocessor = (int)architecture->threads,
                                      .regsPerBlock = REGISTERS,
                                      .regsPerMultiprocessor = REGISTERS,
                                      .warpSize = SML_WARP_THREADS,
                                      .sharedMemPerBlock = SML_SMEM_WITHOUT_OPT_IN,
                                      .sharedMemPerMultiprocessor =
                                          (size_t)architecture->smem_kib * KIB,
                                      .numSms = 1,
                                      .sharedMemPerBlockOptin = smem_per_block(architecture),
                                      .reservedSharedMemPerBlock = reserved_smem(architecture)};
    const cudaOccFuncAttributes function = {
        .maxThreadsPerBlock = SML_MOST_THREADS,
        .numRegs = (int)kernel->regs,
        .sharedSizeBytes = at_most(kernel->static_smem, too_much),
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = kernel->limits_smem
                                         ? at_most(kernel->max_dynamic_smem, too_much)
                                         : sml_model_most_smem(model),
        .numBlockBarriers = (int)kernel->barriers};
    const cudaOccDeviceState state = {.carveoutConfig = kernel->has_carveout
                                                            ? (int)kernel->carveout
                                                            : SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
    /* It fails only for what sml_model_read() refuses, and for a block of no threads. */
    (void)cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                                  (int)at_most(threads, SML_MOST_THREADS + 1),
                                                  at_most(dynamic_smem, too_much));
    return result;
}

static unsigned limit_of(int blocks) {
    return blocks == INT_MAX ? SMLANE_NO_LIMIT : (unsigned)blocks;
}

[[gnu::flatten]] unsigned sml_model_blocks(const sml_model *model, unsigned threads,
                                           size_t dynamic_smem, unsigned limits[SMLANE_LIMITS]) {
    const cudaOccResult found = ask_nvidia(model, threads, dynamic_smem);
    const unsigned measured =
        model->kernel->max_blocks ? model->kernel->max_blocks : SMLANE_NO_LIMIT;
    /* A live kernel's bound also reflects its registers, which then take the blame. */
    const bool out_of_bounds =
        threads > sml_model_most_threads(model) && found.blockLimitRegs && found.blockLimitWarps;
    if (limits) {
        limits[SMLANE_LIMIT_WARPS] = limit_of(found.blockLimitWarps);
        limits[SMLANE_LIMIT_REGISTERS] = limit_of(found.blockLimitRegs);
        limits[SMLANE_LIMIT_SHARED_MEMORY] = limit_of(found.blockLimitSharedMem);
        limits[SMLANE_LIMIT_BLOCKS] = limit_of(found.blockLimitBlocks);
        limits[SMLANE_LIMIT_BARRIERS] =
            (unsigned)at_most(limit_of(found.blockLimitBarriers), measured);
        limits[SMLANE_LIMIT_LAUNCH_BOUNDS] = out_of_bounds ? 0 : SMLANE_NO_LIMIT;
    }
    return out_of_bounds
               ? 0
               : (unsigned)at_most((unsigned)found.activeBlocksPerMultiprocessor, measured);
}
