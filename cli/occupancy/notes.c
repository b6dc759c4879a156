/* What the figures alone do not say. */
#include <inttypes.h>

#include "result.h"
#include "words.h"

enum { MOST_PORTABLE_STATIC_SMEM = 48 << 10 };

static void add(occ_note **notes, const char *id, const char *text) {
    while (*notes)
        notes = &(*notes)->next;
    *notes = cli_allocate(1, sizeof **notes);
    **notes = (occ_note){id, text, nullptr};
}

static void note_code(const cli_kernel *read, occ_note **notes) {
    if (read->spill_stores || read->spill_loads)
        add(notes, "spills",
            occ_text("spills registers to local memory: %zu bytes of stores and %zu of loads",
                     read->spill_stores, read->spill_loads));
    else if (read->stack && !read->knows_spills)
        add(notes, "stack",
            occ_text("has %zu bytes of stack, which may be spills: the log of -Xptxas -v tells",
                     read->stack));
}

static void note_clusters(const occ_answer *answer, occ_note **notes) {
    if (answer->kernel.cluster[0])
        add(notes, "required-cluster",
            occ_text("requires clusters of %s blocks%s", occ_sides_text(answer->shape.cluster),
                     answer->whole.sms ? "" : ": --device without --sms tells how many fit"));
    if (answer->kernel.non_portable_clusters && !answer->whole.cannot_launch)
        add(notes, "non-portable-cluster",
            "must opt in to its clusters, by cudaFuncAttributeNonPortableClusterSizeAllowed");
}

void occ_note_kernel(const occ_result *result, occ_kernel *kernel) {
    const occ_request *request = &result->request;
    const occ_answer *answer = kernel->answer;
    /* Where the file chose, a kernel is listed for sm_90 and for sm_90a alike. */
    if (!request->kernel.major && !result->target.device && result->file.code.count > 1)
        add(&kernel->notes, "variant", occ_text("is the code for %s", kernel->read->arch.name));
    if (kernel->read)
        note_code(kernel->read, &kernel->notes);
    if (answer->fit.needs_opt_in && !answer->whole.cannot_launch)
        add(&kernel->notes, "opt-in",
            "must opt in to over 48 KiB, by cudaFuncAttributeMaxDynamicSharedMemorySize");
    note_clusters(answer, &kernel->notes);
    if (kernel->fails && !answer->whole.cannot_launch)
        add(&kernel->notes, "below-minimum",
            occ_text("is below the minimum occupancy of %.6g%%", 100 * request->min_occupancy));
}

static void note_numbers(occ_result *result) {
    if (result->request.kernel.static_smem > MOST_PORTABLE_STATIC_SMEM)
        add(&result->notes, "large-static",
            "Over 48 KiB of static shared memory compiles only for a target such as sm_90a. "
            "Dynamic shared memory has no such limit.");
}

static void note_shape(occ_result *result) {
    const smlane_shape *shape = &result->request.shape;
    const uint64_t threads = occ_volume(shape->block), odd = threads % OCC_WARP;
    if (odd && threads < OCC_MOST_THREADS)
        add(&result->notes, "partial-warp",
            occ_text(
                "A block of %" PRIu64 " thread%s is no multiple of %d, so its last warp leaves "
                "%" PRIu64 " idle. One of %" PRIu64 " takes no more room.",
                threads, OCC_PLURAL(threads), OCC_WARP, OCC_WARP - odd, threads - odd + OCC_WARP));
    if (shape->grid[0] && !result->target.whole.sms)
        add(&result->notes, "no-sms", "The waves of a grid need --sms or --device.");
}

static bool holds_code_for(const cli_arch_list *code, const smlane_kernel *gpu) {
    for (size_t i = 0; i < code->count; i++)
        if (code->archs[i].major == gpu->major && code->archs[i].minor == gpu->minor)
            return true;
    return false;
}

static void note_no_kernels(occ_result *result) {
    const smlane_kernel *gpu = &result->target.whole;
    const cli_kernel_list *file = &result->file;
    if (file->count)
        add(&result->notes, "no-match",
            occ_text("Of the file's %zu kernel%s for sm_%u%u, none has `%.64s` in its name.",
                     file->count, OCC_PLURAL(file->count), gpu->major, gpu->minor,
                     result->request.filter));
    else if (holds_code_for(&file->code, gpu))
        add(&result->notes, "no-kernels",
            occ_text("The file's code for sm_%u%u has no kernels.", gpu->major, gpu->minor));
    else
        add(&result->notes, "no-code",
            occ_text("The file holds no code for sm_%u%u. It holds %s.%s Build it with "
                     "-arch=sm_%u%u, or choose another --arch.",
                     gpu->major, gpu->minor, occ_contents_text(file),
                     file->ptx.count ? " PTX has no registers until the driver compiles it." : "",
                     gpu->major, gpu->minor));
}

static void note_file(occ_result *result) {
    const smlane_kernel *gpu = &result->target.whole;
    const cli_arch *other = nullptr;
    bool unlinked = false, guessed = false, unshared = false;
    for (size_t i = 0; i < result->count; i++) {
        const cli_kernel *read = result->kernels[i].read;
        if (read->arch.major != gpu->major || read->arch.minor != gpu->minor)
            other = &read->arch;
        unlinked |= read->unlinked;
        unshared |= read->knows_spills && read->barriers && !read->static_smem;
        guessed |= !read->knows_barriers && !result->request.kernel.barriers;
    }
    if (other)
        add(&result->notes, "other-arch",
            occ_text("Some kernels have no code for sm_%u%u itself, and run that for %s.",
                     gpu->major, gpu->minor, other->name));
    if (unlinked)
        add(&result->notes, "unlinked",
            "The code is relocatable: linking may add registers and shared memory.");
    if (unshared)
        add(&result->notes, "maybe-unlinked",
            "The log gives no static shared memory for a kernel that synchronises. With -rdc, "
            "ptxas leaves it out: add -Xnvlink -v.");
    if (guessed)
        add(&result->notes, "unknown-barriers",
            "The file does not tell every kernel's barriers. If they use several, give "
            "--barriers.");
}

void occ_note_result(occ_result *result) {
    if (!result->count)
        note_no_kernels(result);
    if (result->request.file)
        note_file(result);
    else
        note_numbers(result);
    note_shape(result);
}
