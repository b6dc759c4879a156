/* Stand-ins for mapped files and for cuobjdump. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "kernels/reader.h"
#include "support.h"

int __real_cli_map(int descriptor, const char *source, cli_bytes *bytes);
int __wrap_cli_map(int descriptor, const char *source, cli_bytes *bytes);
void __real_cli_unmap(cli_bytes bytes);
void __wrap_cli_unmap(cli_bytes bytes);

/* The sanitizer sees a read past the end of a copy, but not of a mapping. */
int __wrap_cli_map(int descriptor, const char *source, cli_bytes *bytes) {
    cli_bytes mapped;
    CLI_TRY(__real_cli_map(descriptor, source, &mapped));
    char *copy = malloc(mapped.size);
    CHECK(copy);
    *bytes = (cli_bytes){memcpy(copy, mapped.data, mapped.size), mapped.size};
    __real_cli_unmap(mapped);
    return CLI_DONE;
}

void __wrap_cli_unmap(cli_bytes bytes) {
    free((void *)bytes.data);
}

static void extract(const char *path, cli_bytes cubin) {
    const int folder = open(path, O_DIRECTORY | O_CLOEXEC);
    fuzz_write(folder, "stdin.1.sm_90.cubin", cubin.data, cubin.size);
    fuzz_write(folder, "k.sm_90.cubin", cubin.data, cubin.size);
    close(folder);
}

/* The input is what it prints, and then the cubin that it extracts. Asked for cubins by name, it
 * prints both. */
int cli_start_dump(int input, const char *folder, const char *option, const char *other,
                   cli_dump *dump) {
    (void)option;
    cli_bytes bytes;
    CLI_TRY(cli_map(input, "the input", &bytes));
    const char *cubin = memmem(bytes.data, bytes.size, ELFMAG, SELFMAG);
    const size_t printed = cubin && other ? (size_t)(cubin - bytes.data) : bytes.size;
    if (other)
        extract(folder, (cli_bytes){bytes.data + printed, bytes.size - printed});
    *dump = (cli_dump){.process = cubin != nullptr, .output = tmpfile()};
    CHECK(dump->output && fwrite(bytes.data, 1, printed, dump->output) == printed);
    CHECK(fseek(dump->output, 0, SEEK_SET) == 0);
    cli_unmap(bytes);
    return CLI_DONE;
}

bool cli_end_dump(cli_dump *dump) {
    (void)fclose(dump->output);
    return dump->process != 0;
}
