/* A program on the driver API alone, which finds its functions in every way that there is. */
#include "driver.h"

#include <dlfcn.h>

#define TEXT_OF(name) #name

typedef struct lookup {
    void *(*find_symbol)(void *library, const char *symbol);
    void *library;
    /* Or one of these two. */
    PFN_cuGetProcAddress_v11030 old_resolver;
    PFN_cuGetProcAddress_v12000 resolver;
    int version;
    cuuint64_t flags;
} lookup;

static void *open_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!expect(library, "there is no driver"))
        exit(1);
    return library;
}

static void *resolve(const lookup *way, const char *name, int version) {
    void *address = nullptr;
    if (way->resolver)
        way->resolver(name, &address, version, way->flags, nullptr);
    else if (way->old_resolver)
        way->old_resolver(name, &address, version, way->flags);
    return address;
}

static void *find(const lookup *way, const char *name, const char *symbol, int newest) {
    void *address = way->find_symbol
                        ? way->find_symbol(way->library, symbol)
                        : resolve(way, name, way->version < newest ? way->version : newest);
    if (!address && !way->find_symbol) /* it is younger than the version */
        address = resolve(way, name, newest);
    expect(address, "%s was not found", symbol);
    if (!address)
        exit(1);
    return address;
}

static driver find_all(const lookup *way) {
    /* cuda.h's macros turn a name into its symbol. */
#define FIND(name, newest) .name = (typeof(name) *)find(way, #name, TEXT_OF(name), newest),
    return (driver){DRIVER_CALLS(FIND).per_thread =
                        way->find_symbol
                            ? PER_THREAD_BUILD
                            : way->flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM};
}

static void exercise_primary(const char *name, driver cu) {
    CUcontext primary;
    begin_case(name);
    if (SUCCEEDS(cu.cuInit(0)) && SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&primary, 0)) &&
        SUCCEEDS(cu.cuCtxSetCurrent(primary)))
        exercise(&cu);
}

static driver by_dlsym(void *library) {
    return find_all(&(lookup){.find_symbol = dlsym, .library = library});
}

static void by_symbols(void) {
#ifdef LINKED_TO_THE_DRIVER
#define LINK(name, newest) .name = (name),
    exercise_primary("linked", (driver){DRIVER_CALLS(LINK).per_thread = PER_THREAD_BUILD});
#endif
    exercise_primary("dlsym", by_dlsym(open_driver()));
    exercise_primary("dlsym with RTLD_DEFAULT", by_dlsym(RTLD_DEFAULT));
    exercise_primary("dlsym with RTLD_NEXT", by_dlsym(RTLD_NEXT));
}

static lookup by_resolver(int version, cuuint64_t flags) {
    lookup way = {.version = version, .flags = flags};
    way.old_resolver = (PFN_cuGetProcAddress_v11030)dlsym(open_driver(), "cuGetProcAddress");
    if (version == 12000) /* the resolver gives itself out too */
        way.resolver = (PFN_cuGetProcAddress_v12000)resolve(&way, "cuGetProcAddress", version);
    if (version > 12000)
        way.resolver = (PFN_cuGetProcAddress_v12000)dlsym(open_driver(), "cuGetProcAddress_v2");
    return way;
}

static void by_addresses(void) {
    static const int versions[] = {7000, 11030, 12000, 13000};
    static const cuuint64_t flags[] = {CU_GET_PROC_ADDRESS_DEFAULT,
                                       CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                                       CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM};
    static char name[64];
    for (size_t v = 0; v < COUNT_OF(versions); v++) {
        for (size_t f = 0; f < COUNT_OF(flags); f++) {
            const lookup way = by_resolver(versions[v], flags[f]);
            snprintf(name, sizeof name, "version %d with flags %d", versions[v], (int)flags[f]);
            exercise_primary(name, find_all(&way));
        }
    }
}

static CUresult create_context(CUcontext *context, int version) {
    const lookup way = by_resolver(version, CU_GET_PROC_ADDRESS_DEFAULT);
    void *create = find(&way, "cuCtxCreate", "cuCtxCreate", version);
    if (version < 11040)
        return ((PFN_cuCtxCreate_v3020)create)(context, 0, 0);
    if (version < 12050)
        return ((PFN_cuCtxCreate_v11040)create)(context, nullptr, 0, CU_CTX_SCHED_BLOCKING_SYNC, 0);
    return ((PFN_cuCtxCreate_v12050)create)(context, nullptr, 0, 0);
}

/* The primary context is never asked for. */
static void in_own_contexts(void) {
    static const int versions[] = {3020, 11040, 13000};
    static char name[64];
    const driver cu = by_dlsym(open_driver());
    SUCCEEDS(cu.cuInit(0));
    for (size_t v = 0; v < COUNT_OF(versions); v++) {
        CUcontext own;
        snprintf(name, sizeof name, "cuCtxCreate of version %d", versions[v]);
        begin_case(name);
        if (SUCCEEDS(create_context(&own, versions[v]))) {
            exercise(&cu);
            SUCCEEDS(cu.cuCtxDestroy(own));
        }
    }
}

/* libc's own dlsym, which no preloaded library replaces. */
static void past_the_hooks(void) {
    const lookup way = {.find_symbol = (void *(*)(void *, const char *))dlvsym(
                            dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.34"),
                        .library = open_driver()};
    if (!expect(way.find_symbol, "libc has no dlsym of that version"))
        return;
    exercise_primary("dlvsym", find_all(&way));
    puts("launched");
}

int main(int argc, char **argv) {
    static const group groups[] = {{"symbols", by_symbols},
                                   {"addresses", by_addresses},
                                   {"contexts", in_own_contexts},
                                   {"unhooked", past_the_hooks}};
    return run_groups(argc, argv, groups, COUNT_OF(groups));
}
