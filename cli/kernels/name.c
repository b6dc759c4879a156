#include <stdlib.h>
#include <string.h>

#include "kernels.h"

/* <cxxabi.h> is for C++ alone. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* Relocatable code puts __nv_static_LENGTH_FILE_ before the name of a static kernel. */
static const char *skip_file_tag(const char *name) {
    static const char start[] = "__nv_static_";
    if (strncmp(name, start, strlen(start)) != 0)
        return name;
    char *tag;
    const size_t length = strtoul(name + strlen(start), &tag, 10);
    return length < strlen(tag) && tag[length + 1] == '_' ? tag + length + 2 : name;
}

char *cli_readable_name(const char *mangled) {
    const char *name = skip_file_tag(mangled);
    /* It also takes types, and would turn a kernel `f` into "float". */
    char *readable =
        strncmp(name, "_Z", 2) ? nullptr : __cxa_demangle(name, nullptr, nullptr, nullptr);
    return readable ? readable : strdup(name);
}
