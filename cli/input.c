#include "input.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

int cli_read_text(FILE *file, const char *source, char *text, size_t capacity) {
    const size_t length = fread(text, 1, capacity - 1, file);
    if (ferror(file))
        return cli_fail(CLI_BAD_INPUT, "cannot read %s: %s", source, strerror(errno));
    /* A string would end there, and silently lose what follows. */
    if (memchr(text, '\0', length))
        return cli_fail(CLI_BAD_INPUT, "%s holds a NUL byte: save it as UTF-8 text, not UTF-16",
                        source);
    text[length] = '\0';
    return CLI_DONE;
}

static bool copy_stream(FILE *from, FILE *to) {
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, from));)
        if (fwrite(block, 1, size, to) != size)
            return false;
    return !ferror(from) && fseek(to, 0, SEEK_SET) == 0;
}

int cli_spool(FILE *stream, const char *source, FILE **copy) {
    FILE *file = tmpfile();
    if (file && copy_stream(stream, file)) {
        *copy = file;
        return CLI_DONE;
    }
    cli_say("cannot copy %s to a temporary file: %s", source, strerror(errno));
    if (file)
        (void)fclose(file);
    return CLI_FAILED;
}

int cli_map(int descriptor, const char *source, cli_bytes *bytes) {
    struct stat facts;
    const void *data = MAP_FAILED;
    if (fstat(descriptor, &facts) == 0)
        data = facts.st_size ? mmap(nullptr, facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                             : "";
    if (data == MAP_FAILED)
        return cli_fail(CLI_BAD_INPUT, "cannot read %s: %s", source, strerror(errno));
    *bytes = (cli_bytes){data, facts.st_size};
    return CLI_DONE;
}

void cli_unmap(cli_bytes bytes) {
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}

const char *cli_skip_spaces(const char *text) {
    static const char no_break[] = "\xC2\xA0";
    for (;; text += strlen(no_break)) {
        text += strspn(text, " \t\n\v\f\r");
        if (strncmp(text, no_break, strlen(no_break)) != 0)
            return text;
    }
}

const char *cli_trim(const char *text, char word[CLI_WORD_BYTES]) {
    const char *start = cli_skip_spaces(text);
    size_t length = 0;
    while (length < CLI_WORD_BYTES && *cli_skip_spaces(start + length))
        length++;
    if (length == CLI_WORD_BYTES)
        return text;
    (void)snprintf(word, CLI_WORD_BYTES, "%.*s", (int)length, start);
    return word;
}
