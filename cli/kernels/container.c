/* Has cuobjdump take the cubins out of a file. Each is read and removed while it goes on to the
 * next, since those of a large library come to gigabytes. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader.h"

typedef struct unpacking {
    cli_finds *finds;
    int input, folder;
    char folder_path[PATH_MAX];
    char unread[NAME_MAX + 1]; /* the cubin that is being written */
    json_t *by_source;         /* the cubins that are named after a source file: whether twice */
    char complaint[256];
} unpacking;

/* Any number of cubins, with other output between them. */
static int read_cubins(int descriptor, cli_finds *finds) {
    cli_bytes bytes;
    CLI_TRY(cli_map(descriptor, finds->source, &bytes));
    const char *end = bytes.data + bytes.size,
               *at = memmem(bytes.data, bytes.size, ELFMAG, SELFMAG);
    int status = CLI_DONE;
    cli_elf elf;
    do {
        if (!at || !cli_open_elf((cli_bytes){at, end - at}, &elf))
            status = cli_fail(CLI_BAD_INPUT,
                              "a cubin from %s is incomplete: the file is damaged, or the folder "
                              "for temporary files (TMPDIR) is full",
                              finds->source);
        else if (!(status = cli_read_cubin(&elf, finds)))
            at = memmem(at + elf.extent, end - at - elf.extent, ELFMAG, SELFMAG);
    } while (!status && at);
    cli_unmap(bytes);
    return status;
}

static int take_cubin(const unpacking *job, const char *name) {
    const int descriptor = openat(job->folder, name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cli_fail(CLI_FAILED, "cuobjdump did not write %s: %s", name, strerror(errno));
    unlinkat(job->folder, name, 0);
    const int status = read_cubins(descriptor, job->finds);
    close(descriptor);
    return status;
}

static int take_unread(unpacking *job) {
    const int status = *job->unread ? take_cubin(job, job->unread) : CLI_DONE;
    *job->unread = '\0';
    return status;
}

/* "Extracting ELF file    3: stdin.3.sm_90.cubin", and the like for PTX. */
static int read_line(unpacking *job, const char *line) {
    char name[NAME_MAX + 1];
    if (sscanf(line, "Extracting %*[^:]: %255[^ /\n]", name) != 1) {
        if (!*job->complaint && !strstr(line, "cuobjdump warning") && fnmatch("member *", line, 0))
            (void)sscanf(line, "%255[^\n]", job->complaint);
        return CLI_DONE;
    }
    CLI_TRY(take_unread(job));
    if (!fnmatch("*.ptx", name, 0)) {
        cli_arch arch;
        unlinkat(job->folder, name, 0);
        *strrchr(name, '.') = '\0';
        if (strrchr(name, '.') && cli_parse_arch(strrchr(name, '.') + 1, &arch))
            cli_add_arch(&job->finds->ptx, &arch);
    } else if (!fnmatch("stdin.[0-9]*.sm_*", name, 0)) {
        memcpy(job->unread, name, sizeof name);
    } else if (json_object_set_new_nocheck(job->by_source, name,
                                           json_boolean(json_object_get(job->by_source, name)))) {
        return CLI_OUT_OF_MEMORY();
    }
    return CLI_DONE;
}

static int explain_failure(const unpacking *job) {
    if (strstr(job->complaint, "does not contain device code"))
        return cli_fail(CLI_BAD_INPUT, "%s holds no CUDA code: give a file that nvcc compiled",
                        job->finds->source);
    if (!*job->complaint)
        return cli_fail(CLI_FAILED, "cuobjdump was stopped while it read %s", job->finds->source);
    return cli_fail(CLI_BAD_INPUT,
                    "%s may be damaged, or need the cuobjdump of its own CUDA version: %s",
                    job->finds->source, job->complaint);
}

static int unpack_all(unpacking *job) {
    cli_dump dump;
    CLI_TRY(cli_start_dump(job->input, job->folder_path, "-xelf=all", "-xptx=all", &dump));
    char *line = nullptr;
    size_t capacity = 0;
    int status = CLI_DONE;
    while (!status && getline(&line, &capacity, dump.output) > 0)
        status = read_line(job, line);
    free(line);
    const bool succeeded = cli_end_dump(&dump);
    CLI_TRY(status);
    return succeeded ? take_unread(job) : explain_failure(job);
}

static int unpack_to_output(const unpacking *job, const char *option) {
    cli_dump dump;
    CLI_TRY(cli_start_dump(job->input, job->folder_path, option, nullptr, &dump));
    FILE *copy;
    int status = cli_spool(dump.output, "cuobjdump's output", &copy);
    const bool succeeded = cli_end_dump(&dump);
    CLI_TRY(status);
    status = succeeded ? read_cubins(fileno(copy), job->finds) : explain_failure(job);
    (void)fclose(copy);
    return status;
}

/* With -lineinfo or -G, a cubin is named after its source, so those of a/k.cu and b/k.cu have
 * overwritten each other. They are unpacked again, through a link to a pipe. */
static int take_by_source(const unpacking *job) {
    char *option = nullptr;
    size_t size, repeats = 0;
    FILE *text = open_memstream(&option, &size);
    if (!text)
        return CLI_OUT_OF_MEMORY();
    int status = CLI_DONE;
    for (void *at = json_object_iter(job->by_source); at && !status;
         at = json_object_iter_next(job->by_source, at)) {
        const char *name = json_object_iter_key(at);
        if (json_is_false(json_object_iter_value(at)))
            status = take_cubin(job, name);
        else if (unlinkat(job->folder, name, 0) || symlinkat("/dev/stdout", job->folder, name))
            status = cli_fail(CLI_FAILED, "cannot link %s: %s", name, strerror(errno));
        else
            fprintf(text, "%s%s", repeats++ ? "," : "-xelf=", name);
    }
    if (fclose(text) != 0 && !status)
        status = CLI_OUT_OF_MEMORY();
    if (!status && repeats)
        status = unpack_to_output(job, option);
    free(option);
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int unpack_in_new_folder(unpacking *job) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    (void)snprintf(job->folder_path, sizeof job->folder_path, "%s/smlane-XXXXXX", parent);
    if (!mkdtemp(job->folder_path))
        return cli_fail(CLI_FAILED, "cannot make a folder in %s: %s. Set TMPDIR to another", parent,
                        strerror(errno));
    job->folder = open(job->folder_path, O_DIRECTORY | O_CLOEXEC);
    int status = unpack_all(job);
    if (!status)
        status = take_by_source(job);
    close(job->folder);
    nftw(job->folder_path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return status;
}

int cli_read_container(int descriptor, cli_finds *finds) {
    /* An interrupt ends cuobjdump at once, and this program when the folder is gone. */
    sigset_t interrupts, before;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGHUP);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &interrupts, &before);
    unpacking job = {.finds = finds, .input = descriptor, .by_source = json_object()};
    const int status = unpack_in_new_folder(&job);
    json_decref(job.by_source);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return status;
}
