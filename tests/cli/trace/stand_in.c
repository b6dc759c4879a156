#include "stand_in.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { SLOT_BYTES = 256, MOST_BUFFERS = 1024, MOST_HANDLES = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer {
    uint8_t *start;
    size_t bytes, used;
} buffers[MOST_BUFFERS];
static size_t buffer_count, lost;
static bool is_held, refuses_driver, enabled[CUPTI_ACTIVITY_KIND_COUNT],
    watched[CUPTI_DRIVER_TRACE_CBID_SIZE];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_CallbackFunc subscribed;

static void deliver(void) {
    for (size_t i = 0; i < buffer_count; i++)
        complete(nullptr, 0, buffers[i].start, buffers[i].bytes, buffers[i].used);
    buffer_count = 0;
}

static struct buffer *find_room(void) {
    size_t most_records;
    if (buffer_count && buffers[buffer_count - 1].used < buffers[buffer_count - 1].bytes)
        return &buffers[buffer_count - 1];
    if (!is_held)
        deliver();
    struct buffer *added = &buffers[buffer_count];
    added->used = 0;
    request(&added->start, &added->bytes, &most_records);
    buffer_count += added->start != nullptr;
    return added->start ? added : nullptr;
}

void stand_in_record(const void *record, size_t bytes) {
    if (!enabled[((const CUpti_Activity *)record)->kind])
        return;
    pthread_mutex_lock(&lock);
    struct buffer *to = find_room();
    if (to) {
        memcpy(to->start + to->used, record, bytes);
        to->used += SLOT_BYTES;
    }
    lost += !to;
    pthread_mutex_unlock(&lock);
}

void stand_in_hold(int holds) {
    pthread_mutex_lock(&lock);
    is_held = holds;
    pthread_mutex_unlock(&lock);
}

void stand_in_leave_gap(void) {
    enabled[CUPTI_ACTIVITY_KIND_INVALID] = true;
    stand_in_record(&(CUpti_Activity){CUPTI_ACTIVITY_KIND_INVALID}, sizeof(CUpti_Activity));
}

void stand_in_refuse_driver(void) {
    refuses_driver = true;
}

void stand_in_call(CUpti_CallbackId id, const void *parameters, uint32_t number, unsigned us) {
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                               .functionParams = parameters,
                               .functionReturnValue = &(CUresult){CUDA_SUCCESS},
                               .context = (CUcontext)&lock,
                               .correlationData = &(uint64_t){0},
                               .correlationId = number};
    if (!watched[id])
        return;
    subscribed(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    if (us)
        usleep(us);
    data.callbackSite = CUPTI_API_EXIT;
    subscribed(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

uint32_t stand_in_id(const void *handle) {
    static const void *handles[MOST_HANDLES];
    uint32_t place = 0;
    while (handles[place] && handles[place] != handle)
        place++;
    handles[place] = handle;
    return STAND_IN_FIRST_ID + place;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    *subscriber = userdata;
    if (refuses_driver)
        return CUPTI_ERROR_NOT_INITIALIZED;
    if (subscribed)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscribed = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    (void)subscriber;
    watched[cbid] = enable && domain == CUPTI_CB_DOMAIN_DRIVER_API;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result ? "CUPTI_ERROR_UNKNOWN" : "CUPTI_SUCCESS";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *contextId) {
    *contextId = stand_in_id(context);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
                               uint32_t *streamId) {
    *streamId = stream            ? stand_in_id(stream)
                : perThreadStream ? STAND_IN_PER_THREAD
                                  : STAND_IN_LEGACY;
    return stream || context ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_STREAM;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    return type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    return funcTimestamp() ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + SLOT_BYTES : buffer;
    *record = (CUpti_Activity *)next;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    return (*record)->kind ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId,
                                              size_t *dropped) {
    pthread_mutex_lock(&lock);
    *dropped = context || streamId ? 0 : lost;
    lost -= *dropped;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    pthread_mutex_lock(&lock);
    if (!is_held || flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
        deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
