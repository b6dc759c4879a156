/* The answers that concern one SM, and so need neither a lane nor a GPU. */
#include "base/sized.h"
#include "plan/memo.h"
#include "plan/occupancy.h"

const char *smlane_limit_name(smlane_limit limit) {
    static const char *const names[SMLANE_LIMITS] = {"warps",  "registers", "shared memory",
                                                     "blocks", "barriers",  "launch bounds"};
    return (unsigned)limit < SMLANE_LIMITS ? names[limit] : "unknown";
}

static smlane_status read_block(const smlane_kernel *kernel, unsigned threads, sml_model *model) {
    if (!threads)
        return sml_fail(SMLANE_BAD_ARGUMENT, "a block has at least 1 thread, not 0");
    return sml_model_read(kernel, model);
}

smlane_status smlane_blocks_per_sm(const smlane_kernel *kernel, unsigned threads,
                                   size_t dynamic_smem, unsigned flags, unsigned *blocks) {
    sml_model model;
    SML_NEED(kernel);
    SML_NEED(blocks);
    if (flags & ~(unsigned)SMLANE_NO_CACHING_OVERRIDE)
        return sml_fail(SMLANE_BAD_ARGUMENT, "`flags` is 0 or SMLANE_NO_CACHING_OVERRIDE, not %u",
                        flags);
    SML_TRY(read_block(kernel, threads, &model));
    *blocks = sml_model_blocks(&model, threads, dynamic_smem, nullptr);
    return SMLANE_OK;
}

/* By bisection, since CUDA's own formula forgets the memory that each block has reserved. */
smlane_status smlane_available_smem(const smlane_kernel *kernel, unsigned threads, unsigned blocks,
                                    size_t *bytes) {
    sml_model model;
    SML_NEED(kernel);
    SML_NEED(bytes);
    const sml_question question = {SML_ASKS_SMEM, kernel,
                                   &SMLANE_SHAPE(.grid = {blocks}, .block = {threads}), nullptr};
    if (sml_recall(&question, bytes, sizeof *bytes))
        return SMLANE_OK;
    SML_TRY(read_block(kernel, threads, &model));
    const unsigned most = sml_model_blocks(&model, threads, 0, nullptr);
    if (!blocks || blocks > most)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "an SM holds up to %u blocks of %u threads of this kernel, even "
                        "without dynamic shared memory: ask for 1 or more of those, not %u",
                        most, threads, blocks);
    size_t fits = 0;
    for (size_t too_much = sml_model_most_smem(&model) + 1; too_much - fits > 1;) {
        const size_t tried = fits + (too_much - fits) / 2;
        *(sml_model_blocks(&model, threads, tried, nullptr) >= blocks ? &fits : &too_much) = tried;
    }
    *bytes = fits;
    sml_remember(&question, bytes, sizeof *bytes);
    return SMLANE_OK;
}

/* Of those with the most threads on an SM, the largest: CUDA's choice. */
static smlane_shape search(const sml_model *model, const smlane_block_search *wanted) {
    const unsigned bound = sml_model_most_threads(model);
    unsigned threads =
        wanted->max_threads && wanted->max_threads < bound ? wanted->max_threads : bound;
    smlane_shape best = SMLANE_SHAPE();
    for (unsigned most = 0; threads && most < model->architecture->threads;
         threads = (threads - 1) / SML_WARP_THREADS * SML_WARP_THREADS) {
        const size_t smem =
            wanted->smem_for ? wanted->smem_for(threads, wanted->argument) : wanted->dynamic_smem;
        const unsigned blocks = sml_model_blocks(model, threads, smem, nullptr);
        if (blocks * threads <= most)
            continue;
        most = blocks * threads;
        best = SMLANE_SHAPE(.grid = {blocks * model->kernel->sms, 1, 1}, .block = {threads, 1, 1},
                            .dynamic_smem = smem);
    }
    return best;
}

smlane_status smlane_best_block(const smlane_kernel *kernel, const smlane_block_search *options,
                                smlane_shape *shape) {
    sml_model model;
    smlane_block_search wanted = SMLANE_BLOCK_SEARCH();
    SML_NEED(kernel);
    SML_NEED(shape);
    SML_TRY(sml_model_read(kernel, &model));
    if (options)
        SML_TRY(sml_sized_read(&wanted, sizeof wanted, options, "SMLANE_BLOCK_SEARCH"));
    const sml_question question = {
        SML_ASKS_BEST_BLOCK, kernel,
        &SMLANE_SHAPE(.block = {wanted.max_threads}, .dynamic_smem = wanted.dynamic_smem), nullptr};
    smlane_shape best;
    if (wanted.smem_for || !sml_recall(&question, &best, sizeof best)) {
        best = search(&model, &wanted);
        if (!wanted.smem_for)
            sml_remember(&question, &best, sizeof best);
    }
    if (!best.block[0])
        return sml_fail(SMLANE_UNSUPPORTED,
                        "no block of any size fits: the kernel may have %zu bytes of "
                        "dynamic shared memory at most",
                        model.kernel->limits_smem ? model.kernel->max_dynamic_smem
                                                  : sml_model_most_smem(&model));
    return sml_sized_write(shape, &best, sizeof best, "SMLANE_SHAPE");
}
