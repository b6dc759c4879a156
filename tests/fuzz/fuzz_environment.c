/* The environment that a program under `smlane run` gives a child: entries that end with NULs. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "run/hold.h"
#include "run/real.h"
#include "run/variables.h"
#include "support.h"

#define LANES "run@@run=32"

static char **given;

static bool begins(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *value_in(char *const *entries, const char *name) {
    for (; *entries; entries++)
        if (begins(*entries, name))
            return *entries + strlen(name);
    return nullptr;
}

/* In place of libc's. The child is in the lane, and the program's other entries are in order. */
static int check_execve(const char *path, char *const argv[], char *const entries[]) {
    (void)path, (void)argv;
    const char *lanes = value_in(entries, RUN_LANES_VARIABLE "=");
    const char *preloaded = value_in(entries, "LD_PRELOAD=");
    const char *theirs = value_in(given, "LD_PRELOAD=");
    Dl_info self;
    CHECK(lanes && (strcmp(lanes, LANES) == 0 || begins(lanes, LANES RUN_LEVEL_SEPARATOR)));
    CHECK(value_in(entries, RUN_HOLD_VARIABLE "=") && preloaded && dladdr(&given, &self));
    CHECK(strstr(preloaded, RUN_LIBRARY) || strstr(preloaded, self.dli_fname));
    CHECK(!theirs || begins(preloaded, theirs));
    for (char **entry = given; *entry; entry++)
        if (*entry == *entries)
            entries++;
        else
            CHECK(begins(*entry, "LD_PRELOAD=") || begins(*entry, RUN_LANES_VARIABLE "="));
    return 0;
}

/* The hooks call this before they read their variables. */
void *real_libc(const char *name) {
    static const char *const variables[] = {RUN_LANES_VARIABLE, RUN_GPUS_VARIABLE,
                                            RUN_HOLD_VARIABLE, RUN_CONTROL_VARIABLE};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        CHECK(setenv(variables[i], LANES, true) == 0);
    return strcmp(name, "execve") == 0 ? (void *)check_execve : dlsym(RTLD_NEXT, name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t count = 0;
    CHECK((given = (char **)calloc(size + 1, sizeof *given)));
    for (size_t at = 0; at < size; at += strlen(given[count++]) + 1)
        CHECK((given[count] = strndup((const char *)data + at, size - at)));
    CHECK(execve("child", (char *[]){"child", nullptr}, given) == 0);
    while (count)
        free(given[--count]);
    free((void *)given);
    return 0;
}
