/* Tells what kind a file is, and whether all of it is there. */
#include <ar.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "need.h"
#include "reader.h"
#include "trace/saved.h"

#define KINDS "a cubin, fatbin, object, library or executable, or a log from `nvcc -Xptxas -v`"

static int cut_short(const cli_finds *finds, cli_bytes bytes, const char *kind) {
    return cli_fail(CLI_BAD_INPUT,
                    "%s is truncated: it is %s that ends early, after %zu bytes. Copy or build it "
                    "again",
                    finds->source, kind, bytes.size);
}

static int read_elf(int descriptor, cli_bytes bytes, cli_finds *finds) {
    if (bytes.size > EI_DATA &&
        (bytes.data[EI_CLASS] != ELFCLASS64 || bytes.data[EI_DATA] != ELFDATA2LSB))
        return cli_fail(CLI_BAD_INPUT, "%s is not 64-bit little-endian code, as CUDA's is",
                        finds->source);
    cli_elf elf;
    if (!cli_open_elf(bytes, &elf))
        return cut_short(finds, bytes, "an ELF file");
    return elf.header.e_machine == EM_CUDA ? cli_read_cubin(&elf, finds)
                                           : cli_read_container(descriptor, finds);
}

/* cuobjdump passes over a member that is incomplete. */
static bool is_whole_archive(cli_bytes bytes) {
    for (size_t at = SARMAG; at < bytes.size; at += at % 2) {
        struct ar_hdr member;
        if (!cli_holds(bytes, at, sizeof member))
            return false;
        memcpy(&member, bytes.data + at, sizeof member);
        char digits[sizeof member.ar_size + 1] = "";
        const size_t size =
            strtoul(memcpy(digits, member.ar_size, sizeof member.ar_size), nullptr, 10);
        if (!cli_holds(bytes, at + sizeof member, size))
            return false;
        at += sizeof member + size;
    }
    return true;
}

static bool is_whole_fatbin(cli_bytes bytes) {
    struct {
        uint32_t magic;
        uint16_t version, size;
        uint64_t contents_size;
    } header;
    if (bytes.size < sizeof header)
        return false;
    memcpy(&header, bytes.data, sizeof header);
    return cli_holds(bytes, header.size, header.contents_size);
}

/* As PowerShell saves it. */
static int read_utf16_log(cli_bytes bytes, cli_finds *finds) {
    if (bytes.size % 2)
        return cli_fail(CLI_BAD_INPUT, "%s is truncated or damaged UTF-16 text", finds->source);
    size_t size;
    char *text = saved_decode(bytes, &size);
    FILE *file = cli_need(fmemopen(text, size, "r"));
    const int status = cli_read_log(file, finds);
    (void)fclose(file);
    free(text);
    return status;
}

static int read_text(FILE *file, cli_bytes bytes, cli_finds *finds) {
    const bool is_utf16 = cli_is_utf16(bytes);
    CLI_TRY(is_utf16 ? read_utf16_log(bytes, finds) : cli_read_log(file, finds));
    if (finds->code.count)
        return CLI_DONE;
    const size_t head = bytes.size < 4096 ? bytes.size : 4096;
    if (memmem(bytes.data, head, "\n.target sm_", strlen("\n.target sm_")))
        return cli_fail(CLI_BAD_INPUT,
                        "%s is PTX, which has no registers yet: compile it with `nvcc -cubin`",
                        finds->source);
    if (!is_utf16 && memchr(bytes.data, 0, head))
        return cli_fail(CLI_BAD_INPUT, "%s is not a CUDA file: give " KINDS, finds->source);
    return cli_fail(CLI_BAD_INPUT,
                    "%s is text with no `ptxas -v` lines for a kernel: give " KINDS
                    ", which writes them to standard error (2>&1)",
                    finds->source);
}

static int read_bytes(FILE *file, cli_bytes bytes, cli_finds *finds) {
    if (!bytes.size)
        return cli_fail(CLI_BAD_INPUT, "%s is empty: give " KINDS " with 2>&1", finds->source);
    if (cli_begins(bytes, ELFMAG))
        return read_elf(fileno(file), bytes, finds);
    if (cli_begins(bytes, ARMAG))
        return is_whole_archive(bytes) ? cli_read_container(fileno(file), finds)
                                       : cut_short(finds, bytes, "a static library");
    if (cli_begins(bytes, "\x50\xed\x55\xba"))
        return is_whole_fatbin(bytes) ? cli_read_container(fileno(file), finds)
                                      : cut_short(finds, bytes, "a fatbin");
    if (cli_begins(bytes, "!<thin>\n"))
        return cli_fail(CLI_BAD_INPUT,
                        "%s is a thin archive: give one of the objects that it names",
                        finds->source);
    return read_text(file, bytes, finds);
}

static int read_regular(FILE *file, cli_finds *finds) {
    cli_bytes bytes;
    CLI_TRY(cli_map(fileno(file), finds->source, &bytes));
    const int status = read_bytes(file, bytes, finds);
    cli_unmap(bytes);
    CLI_TRY(status);
    if (finds->code.count || finds->ptx.count)
        return CLI_DONE;
    return cli_fail(CLI_BAD_INPUT,
                    "%s holds CUDA code but no kernels. With -dlto, give the linked program",
                    finds->source);
}

static int read_stream(FILE *file, cli_finds *finds) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return cli_fail(CLI_BAD_INPUT, "cannot read %s: %s", finds->source, strerror(errno));
    if (S_ISDIR(facts.st_mode))
        return cli_fail(CLI_BAD_INPUT, "%s is a folder: give " KINDS, finds->source);
    /* A device such as /dev/zero has no end, and counts as empty. */
    if (!S_ISFIFO(facts.st_mode) && !S_ISSOCK(facts.st_mode) && !isatty(fileno(file)))
        return read_regular(file, finds);
    FILE *copy;
    CLI_TRY(cli_spool(file, finds->source, &copy));
    const int status = read_regular(copy, finds);
    (void)fclose(copy);
    return status;
}

int cli_read_kernels(const char *path, unsigned major, unsigned minor, cli_kernel_list *list) {
    const bool piped = !strcmp(path, "-");
    FILE *file = piped ? stdin : fopen(path, "re");
    if (!file)
        return cli_fail(CLI_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    cli_finds finds = {.source = saved_name(path), .major = major, .minor = minor};
    int status = read_stream(file, &finds);
    if (!status)
        status = cli_choose_finds(&finds, list);
    cli_free_finds(&finds);
    if (!piped)
        (void)fclose(file);
    return status;
}
