/* Collects kernels as they are met, and chooses among those of one name. */
#include <stdlib.h>
#include <string.h>

#include "reader.h"

bool cli_wants_arch(const cli_finds *finds, const cli_arch *arch) {
    return !finds->major || cli_arch_runs_on(arch, finds->major, finds->minor);
}

int cli_add_find(cli_finds *finds, const cli_kernel *kernel, bool linked) {
    cli_add_arch(&finds->code, &kernel->arch);
    if (!cli_wants_arch(finds, &kernel->arch))
        return CLI_DONE;
    if (finds->count == finds->capacity) {
        const size_t capacity = 2 * finds->capacity + 64;
        cli_find *items = reallocarray(finds->items, capacity, sizeof *items);
        if (!items)
            return CLI_OUT_OF_MEMORY();
        finds->items = items;
        finds->capacity = capacity;
    }
    cli_find *find = &finds->items[finds->count++];
    *find = (cli_find){.kernel = *kernel, .linked = linked};
    find->kernel.name = strdup(kernel->name);
    return find->kernel.name ? CLI_DONE : CLI_OUT_OF_MEMORY();
}

/* By name, and then the one to prefer first. */
static int compare_finds(const void *left, const void *right, void *items) {
    const cli_find *a = (cli_find *)items + *(const size_t *)left;
    const cli_find *b = (cli_find *)items + *(const size_t *)right;
    int order = strcmp(a->kernel.name, b->kernel.name);
    if (!order)
        order = (int)cli_arch_rank(&b->kernel.arch) - (int)cli_arch_rank(&a->kernel.arch);
    if (!order)
        order = b->linked - a->linked;
    return order ? order : (a > b) - (a < b);
}

static bool same_figures(const cli_kernel *a, const cli_kernel *b) {
    return a->regs == b->regs && a->static_smem == b->static_smem && a->barriers == b->barriers &&
           a->max_threads == b->max_threads && a->stack == b->stack &&
           !memcmp(a->cluster, b->cluster, sizeof a->cluster);
}

/* Whether `other`, which sorts later, is not worth listing beside `kept`. */
static bool absorbs(cli_find *kept, const cli_find *other, bool for_one_gpu) {
    if (cli_arch_rank(&kept->kernel.arch) != cli_arch_rank(&other->kernel.arch))
        return for_one_gpu;
    if (kept->linked == other->linked)
        return same_figures(&kept->kernel, &other->kernel);
    if (other->kernel.knows_spills) { /* which the linker does not tell */
        kept->kernel.knows_spills = true;
        kept->kernel.spill_stores = other->kernel.spill_stores;
        kept->kernel.spill_loads = other->kernel.spill_loads;
    }
    return true;
}

static void drop_repeats(cli_finds *finds, size_t *order) {
    for (size_t i = 0; i < finds->count; i++)
        order[i] = i;
    qsort_r(order, finds->count, sizeof *order, compare_finds, finds->items);
    for (size_t i = 0; i < finds->count; i++) {
        cli_find *kept = &finds->items[order[i]];
        for (size_t j = i + 1; j < finds->count && !kept->dropped; j++) {
            cli_find *other = &finds->items[order[j]];
            if (strcmp(kept->kernel.name, other->kernel.name) != 0)
                break;
            other->dropped = other->dropped || absorbs(kept, other, finds->major != 0);
        }
    }
}

int cli_choose_finds(cli_finds *finds, cli_kernel_list *list) {
    size_t *order = calloc(finds->count + 1, sizeof *order);
    cli_kernel *kernels = calloc(finds->count + 1, sizeof *kernels);
    if (!order || !kernels) {
        free(order);
        free(kernels);
        return CLI_OUT_OF_MEMORY();
    }
    drop_repeats(finds, order);
    free(order);

    *list = (cli_kernel_list){.kernels = kernels, .code = finds->code};
    for (size_t i = 0; i < finds->count; i++) {
        if (finds->items[i].dropped)
            continue;
        kernels[list->count++] = finds->items[i].kernel;
        finds->items[i].kernel.name = nullptr;
    }
    list->ptx = finds->ptx;
    return CLI_DONE;
}

void cli_free_finds(cli_finds *finds) {
    for (size_t i = 0; i < finds->count; i++)
        free(finds->items[i].kernel.name);
    free(finds->items);
}

void cli_free_kernels(cli_kernel_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->kernels[i].name);
    free(list->kernels);
    *list = (cli_kernel_list){0};
}
