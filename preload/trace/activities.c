/* CUPTI's activity records, which tell what the GPU did, become the spool's. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "recorder.h"

/* CUPTI keeps a buffer until all the work in it has ended, so small ones lose less in a crash. */
enum { BUFFER_KIB = TRACE_LEAST_BUFFER_KIB, BUFFER_BYTES = BUFFER_KIB * 1024 };

static atomic_long spare_buffers;

/* The fields that all of CUPTI's records of work have. */
#define WORK_OF(record, work_kind)                                                                 \
    .kind = (work_kind), .start = (record)->start, .end = (record)->end,                           \
    .device = (record)->deviceId, .context = (record)->contextId, .stream = (record)->streamId,    \
    .call = (record)->correlationId, .graph = (record)->graphId, .channel = (record)->channelID

static void add_work(spool_work work) {
    if (work.start && work.end >= work.start)
        SPOOL_ADD(SPOOL_WORK, work, nullptr);
    else /* it had not ended, or CUPTI could not time it */
        spool_count_dropped(1);
}

static void add_kernel(const CUpti_ActivityKernel10 *kernel) {
    const spool_shape shape = {
        .name = spool_text(kernel->name ? kernel->name : ""),
        .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
        .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
        .cluster = {kernel->clusterX, kernel->clusterY, kernel->clusterZ},
        .regs = kernel->registersPerThread,
        .static_smem = kernel->staticSharedMemory,
        .dynamic_smem = kernel->dynamicSharedMemory,
        .cooperative = kernel->launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE,
        .carveout =
            kernel->isSharedMemoryCarveoutRequested ? kernel->sharedMemoryCarveoutRequested : -1};
    add_work((spool_work){WORK_OF(kernel, TRACE_KERNEL), .shape = shape});
}

static uint8_t memory_of(unsigned kind) {
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED ||
        kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC)
        return TRACE_MEMORY_MANAGED;
    return kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ? TRACE_MEMORY_PAGEABLE
           : kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED ? TRACE_MEMORY_PINNED
                                                       : TRACE_MEMORY_DEVICE;
}

#define ADD_COPY(copy)                                                                             \
    add_work((spool_work){WORK_OF(copy, TRACE_COPY), .bytes = (copy)->bytes,                       \
                          .from = memory_of((copy)->srcKind), .to = memory_of((copy)->dstKind),    \
                          .async = (copy)->flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC})

static void add_fill(const CUpti_ActivityMemset4 *fill) {
    add_work((spool_work){WORK_OF(fill, TRACE_FILL), .bytes = fill->bytes,
                          .to = memory_of(fill->memoryKind),
                          .async = fill->flags & CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC});
}

static void add_device(const CUpti_ActivityDevice5 *given) {
    spool_device device = {.id = given->id,
                           .major = given->computeCapabilityMajor,
                           .minor = given->computeCapabilityMinor,
                           .sms = given->numMultiprocessors};
    memcpy(device.uuid, &given->uuid, sizeof device.uuid);
    if (given->isCudaVisible)
        SPOOL_ADD(SPOOL_DEVICE, device, given->name);
}

static void add_context(const CUpti_ActivityContext3 *given) {
    const spool_context context = {given->contextId, given->deviceId, given->nullStreamId,
                                   given->isGreenContext, given->numMultiprocessors};
    SPOOL_ADD(SPOOL_CONTEXT, context, nullptr);
}

static void add_stream(const CUpti_ActivityStream *given) {
    const trace_stream_kind kind =
        given->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL      ? TRACE_STREAM_LEGACY
        : given->flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT ? TRACE_STREAM_BLOCKING
                                                                   : TRACE_STREAM_NON_BLOCKING;
    const spool_stream stream = {given->streamId, given->contextId, kind, (int32_t)given->priority};
    SPOOL_ADD(SPOOL_STREAM, stream, nullptr);
}

static void add_lazy_load(const CUpti_ActivityOverhead3 *overhead) {
    const bool of_function =
        overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING;
    if (!of_function &&
        overhead->overheadKind != CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING)
        return;
    const spool_call call = {
        .start = overhead->start,
        .end = overhead->end,
        .cpu = -1,
        .name = spool_text(of_function ? "lazy function load" : "lazy module load"),
        .thread = overhead->objectId.pt.threadId,
        .stream = SPOOL_NO_STREAM,
        .kind = TRACE_CALL_LAZY_LOAD};
    SPOOL_ADD(SPOOL_CALL, call, nullptr);
}

static void add_record(const void *record) {
    switch (((const CUpti_Activity *)record)->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        add_kernel(record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        ADD_COPY((const CUpti_ActivityMemcpy6 *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        ADD_COPY((const CUpti_ActivityMemcpyPtoP4 *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        add_fill(record);
        break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        add_device(record);
        break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        add_context(record);
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        add_stream(record);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        add_lazy_load(record);
        break;
    default:
        break;
    }
}

/* Without a buffer, CUPTI drops records and counts them. */
static void lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = atomic_fetch_sub(&spare_buffers, 1) > 0 ? malloc(BUFFER_BYTES) : nullptr;
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    if (!*buffer)
        spare_buffers++;
}

/* CUPTI cannot step over a record that was being written at a forced flush. Those behind it are
 * counted by the room that they take, beyond that of the last good one. */
static void add_records(uint8_t *buffer, size_t used) {
    const uint8_t *last = buffer;
    CUpti_Activity *record = nullptr;
    CUptiResult result;
    while ((result = cupti.ActivityGetNextRecord(buffer, used, &record)) == CUPTI_SUCCESS) {
        add_record(record);
        last = (const uint8_t *)record;
    }
    const size_t room = (size_t)(buffer + used - last) / sizeof(CUpti_ActivityKernel10);
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED && room > 1)
        spool_count_dropped(room - 1);
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t used) {
    (void)context, (void)stream, (void)bytes;
    if (used)
        add_records(buffer, used);
    spare_buffers += buffer != nullptr;
    free(buffer);
}

void activities_flush(bool is_last) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_ended; /* and CUPTI may be gone */
    size_t dropped = 0;
    if (!recorder_has_cupti())
        return;
    pthread_mutex_lock(&lock);
    if (!has_ended) {
        (void)cupti.ActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        (void)cupti.ActivityGetNumDroppedRecords(nullptr, 0, &dropped);
        spool_count_dropped(dropped);
    }
    has_ended |= is_last;
    pthread_mutex_unlock(&lock);
}

static uint64_t tell_time(void) {
    return sml_now();
}

bool activities_start(void) {
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_DEVICE,           CUPTI_ACTIVITY_KIND_CONTEXT,
        CUPTI_ACTIVITY_KIND_STREAM,           CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2,          CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
    const char *kib = getenv(TRACE_BUFFER_VARIABLE);
    spare_buffers = (kib ? strtol(kib, nullptr, 10) : TRACE_USUAL_BUFFER_KIB) / BUFFER_KIB;
    (void)CUPTI(SetThreadIdType, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (!CUPTI(ActivityRegisterTimestampCallback, tell_time) ||
        !CUPTI(ActivityRegisterCallbacks, lend_buffer, take_buffer))
        return false;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        (void)CUPTI(ActivityEnable, kinds[i]);
    if (!recorder_leaves_out(TRACE_PART_CALLS))
        (void)CUPTI(ActivityEnable, CUPTI_ACTIVITY_KIND_OVERHEAD);
    return true;
}
