/* The driver calls that matter, timed through CUPTI's callbacks. The runtime's calls come down to
 * these, and all others cost nothing. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "recorder.h"

enum { NO_STREAM = -1, DEFAULT_STREAM = -2 };

typedef struct watched {
    const char *symbol;
    trace_call_kind kind;
    int stream_at; /* an offset in its parameters, or one of the two above */
    bool per_thread;
    uint32_t name;
} watched;

#define ROW(symbol, kind, ...) [CUPTI_DRIVER_TRACE_CBID_##symbol] = {#symbol, kind, __VA_ARGS__},
#define PLAIN(kind, symbol) ROW(symbol, TRACE_CALL_##kind, NO_STREAM, false, 0)
#define WITH_STREAM(kind, symbol, field)                                                           \
    ROW(symbol, TRACE_CALL_##kind, offsetof(symbol##_params, field), false, 0)                     \
    ROW(symbol##_ptsz, TRACE_CALL_##kind, offsetof(symbol##_ptsz_params, field), true, 0)
#define QUEUED(kind, symbol) WITH_STREAM(kind, symbol, hStream)
#define COPY(symbol)                                                                               \
    ROW(symbol, TRACE_CALL_COPY, DEFAULT_STREAM, false, 0)                                         \
    ROW(symbol##_ptds, TRACE_CALL_COPY, DEFAULT_STREAM, true, 0)

/* clang-format off */
static watched calls[] = {
    QUEUED(LAUNCH, cuLaunchKernel) QUEUED(LAUNCH, cuLaunchCooperativeKernel)
    PLAIN(LAUNCH, cuLaunchKernelEx) PLAIN(LAUNCH, cuLaunchKernelEx_ptsz)
    QUEUED(GRAPH_LAUNCH, cuGraphLaunch)

    COPY(cuMemcpy) COPY(cuMemcpyHtoD_v2) COPY(cuMemcpyDtoH_v2) COPY(cuMemcpyDtoD_v2)
    COPY(cuMemcpyDtoA_v2) COPY(cuMemcpyAtoD_v2) COPY(cuMemcpyHtoA_v2) COPY(cuMemcpyAtoH_v2)
    COPY(cuMemcpyAtoA_v2) COPY(cuMemcpy2D_v2) COPY(cuMemcpy2DUnaligned_v2) COPY(cuMemcpy3D_v2)
    COPY(cuMemcpyPeer) COPY(cuMemcpy3DPeer)
    COPY(cuMemsetD8_v2) COPY(cuMemsetD16_v2) COPY(cuMemsetD32_v2)
    COPY(cuMemsetD2D8_v2) COPY(cuMemsetD2D16_v2) COPY(cuMemsetD2D32_v2)
    QUEUED(COPY, cuMemcpyAsync) QUEUED(COPY, cuMemcpyHtoDAsync_v2)
    QUEUED(COPY, cuMemcpyDtoHAsync_v2) QUEUED(COPY, cuMemcpyDtoDAsync_v2)
    QUEUED(COPY, cuMemcpyHtoAAsync_v2) QUEUED(COPY, cuMemcpyAtoHAsync_v2)
    QUEUED(COPY, cuMemcpy2DAsync_v2) QUEUED(COPY, cuMemcpy3DAsync_v2)
    QUEUED(COPY, cuMemcpyPeerAsync) QUEUED(COPY, cuMemcpy3DPeerAsync)
    QUEUED(COPY, cuMemcpyBatchAsync_v2) QUEUED(COPY, cuMemcpy3DBatchAsync_v2)
    QUEUED(COPY, cuMemsetD8Async) QUEUED(COPY, cuMemsetD16Async) QUEUED(COPY, cuMemsetD32Async)
    QUEUED(COPY, cuMemsetD2D8Async) QUEUED(COPY, cuMemsetD2D16Async)
    QUEUED(COPY, cuMemsetD2D32Async)

    PLAIN(SYNC_DEVICE, cuCtxSynchronize) PLAIN(SYNC_DEVICE, cuCtxSynchronize_v2)
    QUEUED(SYNC_STREAM, cuStreamSynchronize) PLAIN(SYNC_EVENT, cuEventSynchronize)
    QUEUED(WAIT_EVENT, cuStreamWaitEvent)

    PLAIN(ALLOCATE, cuMemAlloc_v2) PLAIN(ALLOCATE, cuMemAllocPitch_v2)
    PLAIN(ALLOCATE, cuMemAllocManaged) PLAIN(ALLOCATE, cuMemAllocHost_v2)
    PLAIN(ALLOCATE, cuMemHostAlloc) PLAIN(ALLOCATE, cuMemHostRegister_v2)
    PLAIN(ALLOCATE, cuArrayCreate_v2) PLAIN(ALLOCATE, cuArray3DCreate_v2)
    PLAIN(FREE, cuMemFree_v2) PLAIN(FREE, cuMemFreeHost) PLAIN(FREE, cuMemHostUnregister)
    PLAIN(FREE, cuArrayDestroy)

    PLAIN(LOAD, cuModuleLoad) PLAIN(LOAD, cuModuleLoadData) PLAIN(LOAD, cuModuleLoadDataEx)
    PLAIN(LOAD, cuModuleLoadFatBinary) PLAIN(LOAD, cuLibraryLoadData)
    PLAIN(LOAD, cuLibraryLoadFromFile) PLAIN(LOAD, cuFuncLoad)
};
/* clang-format on */

static bool is_sync(trace_call_kind kind) {
    return kind == TRACE_CALL_SYNC_DEVICE || kind == TRACE_CALL_SYNC_STREAM ||
           kind == TRACE_CALL_SYNC_EVENT;
}

/* The record of their work tells the stream. */
static bool is_launch(trace_call_kind kind) {
    return kind == TRACE_CALL_LAUNCH || kind == TRACE_CALL_COPY;
}

static int64_t cpu_time(void) {
    struct timespec used;
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * (int64_t)SML_SECOND + used.tv_nsec;
}

/* CUPTI's records do not tell a per-thread stream from a blocking one. */
static void note_per_thread_stream(CUcontext context) {
    static thread_local CUcontext noted;
    if (noted == context)
        return;
    noted = context;
    const spool_stream stream = {.id = cupti_stream_id(context, nullptr, true)};
    SPOOL_ADD(SPOOL_PER_THREAD, stream, nullptr);
}

static uint32_t stream_of(const watched *call, const CUpti_CallbackData *data) {
    if (call->stream_at == NO_STREAM || *(CUresult *)data->functionReturnValue != CUDA_SUCCESS)
        return SPOOL_NO_STREAM;
    CUstream stream =
        call->stream_at == DEFAULT_STREAM
            ? nullptr
            : *(const CUstream *)((const char *)data->functionParams + call->stream_at);
    const bool per_thread = stream ? stream == CU_STREAM_PER_THREAD : call->per_thread;
    if (per_thread)
        note_per_thread_stream(data->context);
    if (is_launch(call->kind))
        return SPOOL_NO_STREAM;
    return cupti_stream_id(data->context,
                           per_thread || stream == CU_STREAM_LEGACY ? nullptr : stream, per_thread);
}

static void on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void *given) {
    static thread_local int64_t cpu_before;
    const CUpti_CallbackData *data = given;
    (void)unused;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= sizeof calls / sizeof *calls ||
        !calls[id].symbol)
        return;
    const watched *call = &calls[id];
    if (data->callbackSite == CUPTI_API_ENTER) {
        *data->correlationData = sml_now();
        if (is_sync(call->kind))
            cpu_before = cpu_time();
        return;
    }
    spool_call record = {.cpu = is_sync(call->kind) ? cpu_time() - cpu_before : -1,
                         .start = *data->correlationData,
                         .id = data->correlationId,
                         .name = call->name,
                         .kind = call->kind};
    record.end = sml_now();
    record.thread = spool_thread();
    record.stream = stream_of(call, data);
    SPOOL_ADD(SPOOL_CALL, record, nullptr);
}

static void watch(CUpti_SubscriberHandle subscriber, CUpti_CallbackId id) {
    char name[64];
    watched *call = &calls[id];
    const bool is_needed = call->kind == TRACE_CALL_GRAPH_LAUNCH; /* to place the graph's work */
    if (!call->symbol || (!is_needed && recorder_leaves_out(TRACE_PART_CALLS)) ||
        (is_launch(call->kind) && recorder_leaves_out(TRACE_PART_LAUNCHES)))
        return;
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(call->symbol, "_"), call->symbol);
    call->name = spool_text(name);
    (void)CUPTI(EnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
}

bool calls_start(void) {
    CUpti_SubscriberHandle subscriber;
    if (!CUPTI(Subscribe, &subscriber, on_call, nullptr))
        return false;
    for (CUpti_CallbackId id = 0; id < sizeof calls / sizeof *calls; id++)
        watch(subscriber, id);
    return true;
}
