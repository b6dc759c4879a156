/* Hands out a hook wherever a program looks up a function of the driver's. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "plan/text.h"
#include "real.h"
#include "setting.h"
#include "stop.h"

enum { NAME_BYTES = 128 };

static pthread_mutex_t unknown_lock = PTHREAD_MUTEX_INITIALIZER;
static char unknown_names[SML_ERROR_BYTES];

CUresult on_refused(call *self) {
    run_stop(RUN_FAILED, "it calls %s, whose work cannot be kept in a lane", self->hook->symbol);
}

static CUresult refuse_unknown(void) {
    pthread_mutex_lock(&unknown_lock);
    run_stop(RUN_FAILED,
             "it calls a driver function that this version of smlane cannot keep in a lane, which "
             "is one of these:%s",
             unknown_names);
}

/* Runtimes look up all that they know, so only a call stops the program. */
static void *stand_in_for_unknown(const char *name) {
    pthread_mutex_lock(&unknown_lock);
    sml_writer names = {unknown_names, sizeof unknown_names, strlen(unknown_names)};
    if (!strstr(unknown_names, name))
        sml_write(&names, " %s", name);
    pthread_mutex_unlock(&unknown_lock);
    return (void *)refuse_unknown;
}

static const hook *hook_over(const void *address) {
    for (const hook *each = hooks; each < hooks + HOOK_COUNT; each++)
        if (real_function(each) == address)
            return each;
    return nullptr;
}

/* Whether some version of the function is hooked. */
static bool is_of_hooked_family(const char *name) {
    const size_t length = strcspn(name, "_");
    for (const hook *each = hooks; each < hooks + HOOK_COUNT; each++)
        if (strcspn(each->symbol, "_") == length && memcmp(each->symbol, name, length) == 0)
            return true;
    return false;
}

/* ---- cuGetProcAddress(name, address, version, flags, ...) ---- */

static void *address_with(const call *asked, CUdriverProcAddress_flags flags) {
    void *address = nullptr;
    (void)forward(
        &(call){asked->hook, {asked->at[0], {.pointer = (void *)&address}, asked->at[2], {flags}}});
    return address;
}

CUresult on_lookup(call *self) {
    const char *name = self->at[0].pointer;
    void **address = (void **)self->at[1].pointer;
    RUN_TRY(forward(self));
    if (!*address || !setting_text())
        return CUDA_SUCCESS;
    const hook *known = hook_over(*address);
    if (known)
        *address = known->address;
    else if (is_of_hooked_family(name) ||
             address_with(self, CU_GET_PROC_ADDRESS_LEGACY_STREAM) !=
                 address_with(self, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
        *address = stand_in_for_unknown(name);
    return CUDA_SUCCESS;
}

/* ---- dlsym ---- */

static const hook *hook_named(const char *name) {
    for (const hook *each = hooks; each < hooks + HOOK_COUNT; each++)
        if (strcmp(each->symbol, name) == 0)
            return each;
    return nullptr;
}

static void *in_driver(const char *name) {
    void *driver = real_driver_if_loaded();
    return driver ? real_dlsym()(driver, name) : nullptr;
}

/* A function of the driver's that needs a hook and has none. */
static bool is_unknown(const char *name) {
    char variant[NAME_BYTES];
    (void)snprintf(variant, sizeof variant, "%s_ptsz", name);
    return setting_text() && !hook_named(name) && in_driver(name) &&
           (is_of_hooked_family(name) || strstr(name, "_pt") || in_driver(variant));
}

/* A symbol that the program could not find without this library stays unfound. The last lookup is
 * the one that dlerror() tells of. */
static void *find_in(void *library, const char *name) {
    const hook *named = hook_named(name);
    const bool unknown = is_unknown(name);
    const void *drivers = in_driver(name);
    void *found = real_dlsym()(library == RTLD_NEXT ? RTLD_DEFAULT : library, name);
    if (named && found == named->address && !drivers)
        return real_libc(name);
    if (!found || found != drivers)
        return found;
    return named ? named->address : unknown ? stand_in_for_unknown(name) : found;
}

static void *find_hook(void *library, const char *name) {
    (void)library;
    return in_driver(name) ? hook_named(name)->address : real_libc(name);
}

static void *find_stand_in(void *library, const char *name) {
    (void)library;
    (void)dlerror();
    return stand_in_for_unknown(name);
}

static const struct link_map *library_at(const void *address) {
    Dl_info unused;
    struct link_map *library = nullptr;
    (void)dladdr1(address, &unused, (void **)&library, RTLD_DL_LINKMAP);
    return library;
}

static bool is_searched_before_us(const void *caller) {
    const struct link_map *theirs = library_at(caller);
    for (const struct link_map *each = library_at(hooks); each; each = each->l_prev)
        if (each == theirs)
            return true;
    return false;
}

dlsym_function *choose_dlsym(void *library, const char *name, const void *caller);
dlsym_function *choose_dlsym(void *library, const char *name, const void *caller) {
    if (!name || strncmp(name, "cu", 2) != 0 || name[2] < 'A' || name[2] > 'Z')
        return real_dlsym();
    if (library != RTLD_DEFAULT && library != RTLD_NEXT)
        return find_in;
    const hook *named = hook_named(name);
    if (!named)
        return is_unknown(name) ? find_stand_in : real_dlsym();
    if (library == RTLD_DEFAULT || real_dlsym()(RTLD_DEFAULT, name) == named->address)
        return find_in;
    /* The user has preloaded a wrapper, which may be the one to find. */
    return is_searched_before_us(caller) ? real_dlsym() : find_hook;
}

/* glibc reads the return address to see who asks, so this jumps to its choice and does not call. */
#if defined(__x86_64__)
#define JUMP_TO_CHOICE                                                                             \
    "endbr64; mov (%rsp), %rdx; push %rdi; push %rsi; push %rdx; call choose_dlsym;"               \
    "pop %rdx; pop %rsi; pop %rdi; jmp *%rax;"
#elif defined(__aarch64__)
#define JUMP_TO_CHOICE                                                                             \
    "hint 34; stp x0, x1, [sp, -32]!; str x30, [sp, 16]; mov x2, x30; bl choose_dlsym;"            \
    "mov x16, x0; ldr x30, [sp, 16]; ldp x0, x1, [sp], 32; br x16;"
#endif
__asm__(
    ".pushsection .text; .balign 16; .globl dlsym; .type dlsym, %function; dlsym:" JUMP_TO_CHOICE
    ".size dlsym, . - dlsym; .popsection");
