/* Nothing here takes a lock, since a caller may hold the loader's. Threads that race store the same
 * values. */
#include "real.h"

#include <dlfcn.h>

run_driver run_cu;
static void *_Atomic driver;
static void *_Atomic functions[HOOK_COUNT];

dlsym_function *real_dlsym(void) {
    static dlsym_function *_Atomic found;
    if (!found)
        found = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return found;
}

/* The linker sends the library's own calls of dlsym here. */
void *__wrap_dlsym(void *library, const char *name);
void *__wrap_dlsym(void *library, const char *name) {
    return real_dlsym()(library, name);
}

void *real_libc(const char *name) {
    void *volatile found = real_dlsym()(RTLD_NEXT, name); /* no tail call: "next" is after this */
    return found;
}

void *real_libc_once(void *_Atomic *found, const char *name) {
    if (!*found)
        *found = real_libc(name);
    return *found;
}

/* AddressSanitizer's library refuses to run after a preloaded one, which could hide its hooks. Ours
 * pass calls on to it. ASAN_OPTIONS still holds, and so does a program's own function. */
RUN_EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

static void *find_driver(int flags) {
    if (driver)
        return driver;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | flags);
    for (size_t i = 0; library && i < HOOK_COUNT; i++)
        functions[i] = real_dlsym()(library, hooks[i].symbol);
    (void)dlerror();
    if (library)
        driver = library;
    return library;
}

void *real_driver_if_loaded(void) {
    return find_driver(RTLD_NOLOAD);
}

void *real_function(const hook *hooked) {
    return find_driver(0) ? functions[hooked - hooks] : nullptr;
}

bool real_is_known(void) {
    return driver != nullptr;
}

#define FIND(name, version) SML_TRY(sml_driver_find("cu" #name, version, (void *)&run_cu.name));

smlane_status real_start(void) {
    SML_TRY(sml_driver_start());
    RUN_DRIVER_CALLS(FIND)
    return SMLANE_OK;
}
