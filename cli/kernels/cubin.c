/* A cubin's kernels. `cuobjdump -res-usage` leaves out barriers, launch bounds and clusters, and
 * does not say when shared memory includes the reserve. `cuobjdump -elf` tells all that, by the
 * names used here, but takes a hundred times as long. */
#include <stdlib.h>
#include <string.h>

#include "reader.h"

enum {
    STO_ENTRY = 0x10,
    EIFMT_SVAL = 4,
    EIATTR_MAX_THREADS = 0x05,
    EIATTR_REQNTID = 0x10,
    EIATTR_FRAME_SIZE = 0x11,
    EIATTR_MIN_STACK_SIZE = 0x12,
    EIATTR_REGCOUNT = 0x2f,
    EIATTR_CTA_PER_CLUSTER = 0x3d,
    EIATTR_NUM_BARRIERS = 0x4c,
    EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET = 0x09,
};

typedef struct attribute {
    unsigned id;
    uint32_t values[3];
} attribute;

typedef struct cubin {
    const cli_elf *elf;
    size_t symbol_count;
    cli_kernel *kernels; /* by symbol; only kernels have names */
} cubin;

/* Each has a format, an id, and 16 bits that are its value or the size of the values after it. */
static bool next_attribute(cli_bytes *rest, attribute *next) {
    struct {
        uint8_t format, id;
        uint16_t value;
    } head;
    if (rest->size < sizeof head)
        return false;
    memcpy(&head, rest->data, sizeof head);
    const size_t size = head.format == EIFMT_SVAL ? head.value : 0;
    if (!cli_holds(*rest, sizeof head, size))
        return false;
    *next = (attribute){head.id, {head.value}};
    memcpy(next->values, rest->data + sizeof head,
           size < sizeof next->values ? size : sizeof next->values);
    *rest = (cli_bytes){rest->data + sizeof head + size, rest->size - sizeof head - size};
    return true;
}

static cli_bytes contents_of(const cli_elf *elf, const char *section) {
    return cli_elf_contents(elf, cli_elf_find(elf, section));
}

static cli_arch arch_of(const cli_elf *elf) {
    const unsigned flags = elf->header.e_flags;
    if (elf->header.e_ident[EI_ABIVERSION] < 8)
        return cli_make_arch(flags & 0xff, flags & 0x800 ? 'a' : '\0');

    const unsigned version = flags >> 8 & 0xff;
    bool specific = flags & 0x8; /* before CUDA 13 */
    attribute each;
    for (cli_bytes rest = contents_of(elf, ".nv.compat"); next_attribute(&rest, &each);)
        specific |= each.id == EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET && each.values[0];
    if (specific)
        return cli_make_arch(version, 'a');

    /* Only the recorded command line names a family. */
    const cli_arch family = cli_make_arch(version, 'f');
    const cli_bytes tools = contents_of(elf, ".note.nv.tkinfo");
    const bool named = memmem(tools.data, tools.size, family.name, strlen(family.name));
    return named ? family : cli_make_arch(version, '\0');
}

static cli_kernel *kernel_at(const cubin *file, size_t symbol) {
    return symbol < file->symbol_count && file->kernels[symbol].name ? &file->kernels[symbol]
                                                                     : nullptr;
}

static void read_shared_attributes(const cubin *file) {
    attribute each;
    for (cli_bytes rest = contents_of(file->elf, ".nv.info"); next_attribute(&rest, &each);) {
        cli_kernel *kernel = kernel_at(file, each.values[0]);
        const uint32_t value = each.values[1];
        const bool is_stack = each.id == EIATTR_FRAME_SIZE || each.id == EIATTR_MIN_STACK_SIZE;
        if (kernel && each.id == EIATTR_REGCOUNT)
            kernel->regs = value;
        /* Recursion leaves the whole stack's size unknown. */
        else if (kernel && is_stack && value != UINT32_MAX && value > kernel->stack)
            kernel->stack = value;
    }
}

static void read_own_attributes(cli_bytes rest, cli_kernel *kernel) {
    for (attribute each; next_attribute(&rest, &each);) {
        if (each.id == EIATTR_NUM_BARRIERS)
            kernel->barriers = each.values[0];
        else if (each.id == EIATTR_MAX_THREADS || each.id == EIATTR_REQNTID)
            kernel->max_threads = each.values[0] * each.values[1] * each.values[2];
        else if (each.id == EIATTR_CTA_PER_CLUSTER &&
                 each.values[0] * each.values[1] * each.values[2] > 1)
            memcpy(kernel->cluster, each.values, sizeof kernel->cluster);
    }
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* A kernel's sections point to its code, and that to its symbol. */
static void read_section(const cubin *file, Elf64_Shdr section) {
    const char *name = cli_elf_string(file->elf->section_names, section.sh_name);
    const bool is_code = starts_with(name, ".text.");
    const Elf64_Shdr code = is_code ? section : cli_elf_section(file->elf, section.sh_info);
    cli_kernel *kernel = kernel_at(file, cli_symbol_of_code(code));
    if (!kernel)
        return;
    if (is_code) { /* where older toolkits keep these two */
        kernel->regs |= code.sh_info >> 24;
        kernel->barriers |= code.sh_flags >> 20 & 0x1f;
    } else if (starts_with(name, ".nv.info.")) {
        read_own_attributes(cli_elf_contents(file->elf, section), kernel);
    } else if (starts_with(name, ".nv.shared.")) {
        const bool has_reserve = kernel->arch.major >= 9 && section.sh_size >= CLI_RESERVED_SMEM;
        kernel->static_smem = section.sh_size - (has_reserve ? CLI_RESERVED_SMEM : 0);
    }
}

static void name_kernels(const cubin *file, Elf64_Shdr table, const cli_arch *arch) {
    const cli_elf *elf = file->elf;
    const cli_bytes symbols = cli_elf_contents(elf, table);
    const cli_bytes names = cli_elf_contents(elf, cli_elf_section(elf, table.sh_link));
    for (size_t i = 0; i < file->symbol_count; i++) {
        const Elf64_Sym symbol = cli_elf_symbol(symbols, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & STO_ENTRY &&
            symbol.st_shndx != SHN_UNDEF)
            file->kernels[i] = (cli_kernel){.name = (char *)cli_elf_string(names, symbol.st_name),
                                            .arch = *arch,
                                            .knows_barriers = true,
                                            .unlinked = elf->header.e_type == ET_REL};
    }
}

static int add_kernels(const cubin *file, cli_finds *finds) {
    for (size_t i = 0; i < file->symbol_count; i++) {
        const cli_kernel *kernel = kernel_at(file, i);
        if (kernel && (!kernel->regs || !*kernel->name))
            return cli_fail(CLI_BAD_INPUT,
                            "%s is damaged, or in a form that is not known: a kernel for %s has "
                            "no name or no registers. Give a build log with `ptxas -v` lines",
                            finds->source, kernel->arch.name);
        if (kernel)
            CLI_TRY(cli_add_find(finds, kernel, !kernel->unlinked));
    }
    return CLI_DONE;
}

int cli_read_cubin(const cli_elf *elf, cli_finds *finds) {
    const cli_arch arch = arch_of(elf);
    if (!cli_wants_arch(finds, &arch) && cli_has_arch(&finds->code, &arch))
        return CLI_DONE;

    const Elf64_Shdr table = cli_elf_find(elf, ".symtab");
    cubin file = {elf, cli_elf_contents(elf, table).size / sizeof(Elf64_Sym), nullptr};
    file.kernels = calloc(file.symbol_count + 1, sizeof *file.kernels);
    if (!file.kernels)
        return CLI_OUT_OF_MEMORY();
    name_kernels(&file, table, &arch);
    for (size_t i = 0; i < elf->section_count; i++)
        read_section(&file, cli_elf_section(elf, i));
    read_shared_attributes(&file);
    int status = CLI_DONE;
    if (elf->header.e_type == ET_REL)
        status = cli_count_unlinked_smem(elf, cli_elf_contents(elf, table), file.kernels);
    if (!status)
        status = add_kernels(&file, finds);
    free(file.kernels);
    return status;
}
