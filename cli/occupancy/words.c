#include "words.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { HANGING = 2 };

char *occ_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = cli_format(format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return text;
}

void occ_join(char **list, const char *separator, char *item) {
    char *longer = occ_text("%s%s%s", *list ? *list : "", *list ? separator : "", item);
    free(*list);
    free(item);
    *list = longer;
}

void occ_print_wrapped(int indent, char *text) {
    cli_print_wrapped(stdout, indent ? "  " : "", indent + HANGING, text);
    free(text);
}

char *occ_sides_text(const unsigned sides[3]) {
    const int count = sides[2] > 1 ? 3 : sides[1] > 1 ? 2 : 1;
    char *text = nullptr;
    for (int i = 0; i < count; i++)
        occ_join(&text, "x", occ_text("%u", sides[i]));
    return text;
}

static void add_archs(char **text, const char *kind, const char *prefix,
                      const cli_arch_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        const cli_arch *arch = &list->archs[i];
        occ_join(text, i ? ", " : " and ",
                 occ_text("%s%s%u%u%.1s", i ? "" : kind, prefix, arch->major, arch->minor,
                          &arch->suffix));
    }
}

char *occ_contents_text(const cli_kernel_list *file) {
    char *text = nullptr;
    add_archs(&text, "code for ", "sm_", &file->code);
    add_archs(&text, "PTX for ", "compute_", &file->ptx);
    return text ? text : occ_text("no GPU code");
}
