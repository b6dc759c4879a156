/* The way into every call, by symbol or through cuGetProcAddress. */
#include <cudaTypedefs.h>
#include <string.h>

#include "calls.h"
#include "stream.h"
#include "variants.h"

struct entry {
    const char *name, *symbol;
    void *address;
    int version;
    unsigned traits;
    bool is_per_thread;
};

#define TEXT(symbol) #symbol
#define EXPANDED_TEXT(symbol) TEXT(symbol)
/* _Generic fails to compile unless the function has that version's signature. */
#define ENTRY_ROW(name, suffix, version, traits)                                                   \
    {#name,                                                                                        \
     EXPANDED_TEXT(name##suffix),                                                                  \
     (void *)_Generic(&name##suffix, PFN_##name##_v##version: name##suffix),                       \
     version,                                                                                      \
     traits,                                                                                       \
     false},
#define VARIANT_ROW(name, symbol, version, end, parameters, call)                                  \
    {#name,                                                                                        \
     #symbol #end,                                                                                 \
     (void *)_Generic(&variant_##symbol##end,                                                      \
         PFN_##name##_v##version##end: variant_##symbol##end),                                     \
     version,                                                                                      \
     0,                                                                                            \
     sizeof #end > 1},
static const struct entry entries[] = {FAKE_CALLS(ENTRY_ROW) FAKE_VARIANTS(VARIANT_ROW)};

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static thread_local const struct entry *current_entry;
static thread_local uint64_t thread_calls;

static const struct entry *entry_of(const char *symbol) {
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (strcmp(entries[i].symbol, symbol) == 0)
            return &entries[i];
    give_up("%s has no row in calls.h", symbol);
}

static CUresult admit(const struct entry *entry) {
    struct context *context;
    if (entry->version > settings.driver)
        return violation(CUDA_ERROR_NOT_SUPPORTED, "this driver is too old to have it");
    if (is_in_callback())
        return violation(CUDA_ERROR_NOT_PERMITTED, "a host callback calls the driver");
    REQUIRE(entry->traits & BEFORE_INIT || (is_initialized() && !is_forked_child()),
            CUDA_ERROR_NOT_INITIALIZED);
    if (entry->traits & IN_CONTEXT) {
        TRY(find_current_context(&context));
        TRY(context->device->fault);
    }
    if (entry->traits & UNSAFE)
        TRY(refuse_unsafe_call());
    return entry->traits & FAILS_ITSELF ? CUDA_SUCCESS : injected_failure();
}

CUresult enter_control(void) {
    pthread_mutex_lock(&driver_lock);
    read_environment_once();
    return CUDA_SUCCESS;
}

CUresult enter_call(const struct entry **cached, const char *symbol) {
    (void)enter_control();
    if (!*cached)
        *cached = entry_of(symbol);
    current_entry = *cached;
    thread_calls++;
    return admit(current_entry);
}

void leave(const CUresult *entered) {
    (void)entered;
    current_entry = nullptr;
    pthread_mutex_unlock(&driver_lock);
}

const char *current_call(void) {
    return current_entry ? current_entry->name : nullptr;
}

CUresult injected_failure(void) {
    return failure_for(current_entry->name, current_entry->traits & CLEAN_UP);
}

uint64_t fake_thread_calls(void) {
    return thread_calls;
}

static CUdriverProcAddressQueryResult look_up(const char *name, int version, bool per_thread,
                                              void **address) {
    CUdriverProcAddressQueryResult outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    int newest = 0;
    *address = nullptr;
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (strcmp(entry->name, name) != 0 || entry->version > settings.driver ||
            entry->is_per_thread != per_thread)
            continue;
        outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (entry->version <= version && entry->version > newest) {
            newest = entry->version;
            *address = entry->address;
        }
    }
    if (*address)
        return CU_GET_PROC_ADDRESS_SUCCESS;
    return per_thread ? look_up(name, version, false, address) : outcome;
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *outcome) {
    ENTER();
    VALID(name && address && version <= settings.driver);
    VALID(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    const CUdriverProcAddressQueryResult found =
        look_up(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, address);
    if (outcome)
        *outcome = found;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    ENTER();
    VALID(version);
    *version = settings.driver;
    return CUDA_SUCCESS;
}
