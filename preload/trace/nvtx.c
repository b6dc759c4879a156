/* NVTX's way in. Each library that uses NVTX hands over its table of functions to be filled, which
 * may be long before CUDA starts. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/names.h"
#include "recorder.h"
#include "table.h"

enum { WIDE_BYTES = 1024 };

/* The handle of a domain or a registered string is its one copy here. */
static const char *keep(const char *text) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static trace_table kept;
    if (!text || !spool_is_open())
        return nullptr;
    pthread_mutex_lock(&lock);
    const table_entry *entry = table_add(&kept, text, strlen(text));
    pthread_mutex_unlock(&lock);
    return entry ? entry->key : nullptr;
}

/* As UTF-8, whatever the locale. */
#define NARROW(wide) narrow((wide), (char[WIDE_BYTES]){0})
static const char *narrow(const wchar_t *wide, char text[WIDE_BYTES]) {
    for (char *at = text; wide && *wide && at < text + WIDE_BYTES - 4; wide++) {
        const uint32_t code = (uint32_t)*wide;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *at++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
        while (more--)
            *at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    return text;
}

#define MESSAGE(event) message_of((event), (char[WIDE_BYTES]){0})
static const char *message_of(const nvtxEventAttributes_t *event, char text[WIDE_BYTES]) {
    if (!event || event->messageType == NVTX_MESSAGE_UNKNOWN)
        return nullptr;
    return event->messageType == NVTX_MESSAGE_TYPE_UNICODE ? narrow(event->message.unicode, text)
                                                           : event->message.ascii;
}

static void add(spool_kind kind, const char *domain, uint64_t key, const char *text) {
    const spool_range range = {sml_now(), key, spool_thread(),
                               domain && strcmp(domain, SML_NVTX_DOMAIN) == 0};
    SPOOL_ADD(kind, range, text);
}

static void mark(const char *domain, const char *text) {
    add(SPOOL_MARK, domain, 0, text);
}

static int push(const char *domain, const char *text) {
    add(SPOOL_PUSH, domain, (uintptr_t)domain, text);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(const char *domain) {
    add(SPOOL_POP, domain, (uintptr_t)domain, nullptr);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static nvtxRangeId_t start(const char *domain, const char *text) {
    static _Atomic nvtxRangeId_t last;
    const nvtxRangeId_t id = ++last;
    add(SPOOL_RANGE_START, domain, id, text);
    return id;
}

static void end(const char *domain, nvtxRangeId_t id) {
    add(SPOOL_RANGE_END, domain, id, nullptr);
}

static void name(spool_kind kind, uint32_t id, const char *text) {
    const spool_name record = {sml_now(), id};
    SPOOL_ADD(kind, record, text);
}

static void name_thread(uint32_t thread, const char *text) {
    name(SPOOL_THREAD_NAME, thread, text);
}

static void name_stream(CUstream stream, const char *text) {
    name(SPOOL_STREAM_NAME, cupti_stream_id(nullptr, stream, false), text);
}

static void name_context(CUcontext context, const char *text) {
    uint32_t id;
    if (recorder_has_cupti() && cupti.GetContextId(context, &id) == CUPTI_SUCCESS)
        name(SPOOL_CONTEXT_NAME, id, text);
}

/* clang-format off */
#define FORMS(type, verb, give)                                                                    \
    static type verb##_a(const char *text) { give verb(nullptr, text); }                              \
    static type verb##_w(const wchar_t *text) { give verb(nullptr, NARROW(text)); }                   \
    static type verb##_ex(const nvtxEventAttributes_t *event) { give verb(nullptr, MESSAGE(event)); } \
    static type verb##_in(const char *domain, const nvtxEventAttributes_t *event) {                \
        give verb(domain, MESSAGE(event));                                                         \
    }
FORMS(void, mark, )
FORMS(int, push, return)
FORMS(nvtxRangeId_t, start, return)
static int pop_plain(void) { return pop(nullptr); }
static void end_plain(nvtxRangeId_t id) { end(nullptr, id); }
static const char *keep_w(const wchar_t *text) { return keep(NARROW(text)); }
static const char *keep_in(const char *domain, const char *text) { return (void)domain, keep(text); }
static const char *keep_w_in(const char *domain, const wchar_t *text) {
    return (void)domain, keep_w(text);
}

#define ROW(module, call, function)                                                                \
    {NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##call, (NvtxFunctionPointer)(function)},
#define ROWS(call, verb)                                                                           \
    ROW(CORE, call##A, verb##_a) ROW(CORE, call##W, verb##_w) ROW(CORE, call##Ex, verb##_ex)       \
    ROW(CORE2, Domain##call##Ex, verb##_in)

typedef struct handler {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} handler;

static const handler for_names[] = {
    ROW(CORE, NameOsThreadA, name_thread) ROW(CUDA, NameCuContextA, name_context)
    ROW(CUDA, NameCuStreamA, name_stream) ROW(CUDART, NameCudaStreamA, name_stream) {0}};
static const handler for_ranges[] = {
    ROWS(Mark, mark) ROWS(RangePush, push) ROWS(RangeStart, start)
    ROW(CORE, RangePop, pop_plain) ROW(CORE2, DomainRangePop, pop)
    ROW(CORE, RangeEnd, end_plain) ROW(CORE2, DomainRangeEnd, end)
    ROW(CORE2, DomainCreateA, keep) ROW(CORE2, DomainCreateW, keep_w)
    ROW(CORE2, DomainRegisterStringA, keep_in) ROW(CORE2, DomainRegisterStringW, keep_w_in) {0}};
/* clang-format on */

static void install(const NvtxExportTableCallbacks *tables, const handler *handlers) {
    for (const handler *each = handlers; each->function; each++) {
        NvtxFunctionTable table;
        unsigned size;
        if (tables->GetModuleFunctionTable(each->module, &table, &size) && each->id <= size &&
            table[each->id])
            *table[each->id] = each->function;
    }
}

TRACE_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find_table) {
    const NvtxExportTableCallbacks *tables = find_table(NVTX_ETID_CALLBACKS);
    if (!tables || !spool_open())
        return 0;
    install(tables, for_names);
    if (!recorder_leaves_out(TRACE_PART_RANGES))
        install(tables, for_ranges);
    return 1;
}
