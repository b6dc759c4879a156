#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "common.h"

size_t cli_character_bytes(const unsigned char *at) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return 1;
    const size_t bytes = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    uint32_t code = *at & 0x7f >> bytes;
    for (size_t i = 1; i < bytes; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code < least[bytes] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : bytes;
}

static char *make_printable(char *text, bool keeps_lines) {
    char *to = text;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t bytes = cli_character_bytes(at);
        if (!bytes || (*at < ' ' && !(keeps_lines && *at == '\n')) || *at == 0x7f ||
            (at[0] == 0xc2 && at[1] < 0xa0))
            *to++ = '?';
        else
            to = (char *)memmove(to, at, bytes) + bytes;
        at += bytes ? bytes : 1;
    }
    *to = '\0';
    return text;
}

char *cli_make_printable(char *text) {
    return make_printable(text, false);
}

void cli_say(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "smlane: %s\n", make_printable(message, true));
}

int cli_report(smlane_status status) {
    if (status == SMLANE_OK)
        return CLI_DONE;
    const bool bad_input =
        status == SMLANE_BAD_ARGUMENT || status == SMLANE_BAD_LAYOUT || status == SMLANE_NO_DEVICE;
    return cli_fail(bad_input ? CLI_BAD_INPUT : CLI_FAILED, "%s", smlane_last_error());
}

int cli_flush(void) {
    if (fflush(stdout) != 0)
        return cli_fail(CLI_FAILED, "cannot write to standard output: %s", strerror(errno));
    if (ferror(stdout))
        return cli_fail(CLI_FAILED, "cannot write to standard output");
    return CLI_DONE;
}

int cli_print_json(json_t *value) {
    /* 15 digits print 0.98 as it was meant, where the default of 17 shows the binary error. */
    const bool printed =
        value && json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0;
    json_decref(value);
    if (printed)
        putchar('\n');
    CLI_TRY(cli_flush());
    return printed ? CLI_DONE : cli_fail(CLI_FAILED, "cannot express the result as JSON");
}

void cli_print_wrapped(FILE *to, const char *label, int margin, const char *text) {
    for (int used = (int)strlen(label); *text; used = margin, label = "") {
        const size_t room = (size_t)(CLI_COLUMNS - used);
        const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : nullptr;
        const int length = (int)(space ? (size_t)(space - text) : strlen(text));
        fprintf(to, "%*s%.*s\n", used, label, length, text);
        text += length + (space != nullptr);
    }
}

void cli_add_to_list(char *list, size_t capacity, const char *word) {
    const size_t used = strlen(list);
    (void)snprintf(list + used, capacity - used, "%s%s", used ? ", " : "", word);
}
