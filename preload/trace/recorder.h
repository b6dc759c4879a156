/* The parts of the library that `smlane trace` injects. It never prints, and never stops the
 * program: what goes wrong is noted in the spool. */
#ifndef TRACE_RECORDER_H
#define TRACE_RECORDER_H

#include <cupti.h>

#include "base/clock.h"
#include "records.h"

#define TRACE_EXPORT [[gnu::visibility("default")]]

/* ---- spool.c: any thread may call these, and they do nothing without a spool ---- */

/* False if the process is not to be traced. */
bool spool_open(void);
bool spool_is_open(void);
/* `text` may be NULL. */
void spool_add(spool_kind kind, const void *body, size_t body_bytes, const char *text);
#define SPOOL_ADD(kind, body, text) spool_add(kind, &(body), sizeof(body), text)
/* The number by which records refer to a text that repeats. */
uint32_t spool_text(const char *text);
/* The calling thread's id. */
uint32_t spool_thread(void);
void spool_count_dropped(uint64_t records);
/* The first one stays. */
[[gnu::format(printf, 1, 2)]] void spool_note_problem(const char *format, ...);
/* After the last flush, records go straight to the file. */
void spool_flush(bool is_last);

/* ---- cupti.c ---- */

/* clang-format off */
#define CUPTI_CALLS(X)                                                                             \
    X(Subscribe) X(EnableCallback) X(GetResultString) X(GetContextId) X(GetStreamIdEx)             \
    X(SetThreadIdType) X(ActivityRegisterTimestampCallback) X(ActivityRegisterCallbacks)           \
    X(ActivityEnable) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords) X(ActivityFlushAll)
/* clang-format on */
#define CUPTI_FIELD(name) typeof(cupti##name) *(name);
extern struct cupti_calls {
    CUPTI_CALLS(CUPTI_FIELD)
} cupti;

bool cupti_load(void);
/* Notes a failure as the spool's problem. */
bool cupti_check(CUptiResult result, const char *call);
#define CUPTI(name, ...) cupti_check(cupti.name(__VA_ARGS__), "cupti" #name)
/* SPOOL_NO_STREAM if CUPTI does not know it, or is not in use. `context` may be NULL. */
uint32_t cupti_stream_id(CUcontext context, CUstream stream, bool per_thread);

/* ---- start.c ---- */

bool recorder_leaves_out(unsigned part);
/* Whether CUPTI records in this process. */
bool recorder_has_cupti(void);

/* ---- calls.c, activities.c and flusher.c ---- */

/* Subscribes, which fails if another profiler has. */
bool calls_start(void);
bool activities_start(void);
/* The last flush also takes the buffers whose work has not all ended. */
void activities_flush(bool is_last);
/* Flushes from now on: often, at exit, and before a signal ends the process. */
void flusher_start(void);

#endif
