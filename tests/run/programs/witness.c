/* Tells where kernels ran that cannot say so themselves. CUDA loads it through
 * CUDA_INJECTION64_PATH, and at exit it writes $SMLANE_WITNESS/PID: the format's line, then
 *
 *   TIMES context ID SMS                    SMS is 0 unless the context is a green one
 *   TIMES kernel CONTEXT launched|graph NAME
 *   TIMES trouble TEXT                      records may be missing
 *   1 end
 */
#include <cupti.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 4 << 20 };

typedef struct fact {
    char text[200];
    unsigned long times;
} fact;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *facts;
static FILE *output;
static pid_t owner;

int InitializeInjection(void);

static int compare_facts(const void *one, const void *other) {
    return strcmp(((const fact *)one)->text, ((const fact *)other)->text);
}

[[gnu::format(printf, 1, 2)]] static void note(const char *format, ...) {
    fact *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        abort();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh->text, sizeof fresh->text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    fact *known = *(fact **)tsearch(fresh, &facts, compare_facts);
    known->times++;
    pthread_mutex_unlock(&lock);
    if (known != fresh)
        free(fresh);
}

#define CUPTI(call) note_failure(call, #call)
static void note_failure(CUptiResult result, const char *call) {
    if (result != CUPTI_SUCCESS)
        note("trouble %s gave error %d", call, (int)result);
}

static void note_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONTEXT) {
        const CUpti_ActivityContext3 *context = (const void *)record;
        note("context %u %d", context->contextId,
             context->isGreenContext ? context->numMultiprocessors : 0);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel10 *kernel = (const void *)record;
        note("kernel %u %s %s", kernel->contextId, kernel->graphId ? "graph" : "launched",
             kernel->name ? kernel->name : "unnamed");
    }
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t valid_bytes) {
    (void)bytes;
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS)
        note_record(record);
    size_t dropped = 0;
    cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped)
        note("trouble %zu records were dropped", dropped);
    free(buffer);
}

static void write_fact(const void *node, VISIT visit, int depth) {
    (void)depth;
    const fact *known = *(fact *const *)node;
    if (visit == postorder || visit == leaf)
        fprintf(output, "%lu %s\n", known->times, known->text);
}

static void finish(void) {
    if (getpid() != owner) /* a forked child has no CUDA */
        return;
    CUPTI(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    pthread_mutex_lock(&lock);
    twalk(facts, write_fact);
    pthread_mutex_unlock(&lock);
    fputs("1 end\n", output);
    fclose(output);
}

int InitializeInjection(void) {
    const char *folder = getenv("SMLANE_WITNESS");
    char path[PATH_MAX];
    owner = getpid();
    snprintf(path, sizeof path, "%s/%d", folder ? folder : ".", (int)owner);
    output = fopen(path, "we");
    if (!output)
        return 0;
    fputs("smlane-witness 1\n", output);
    fflush(output);
    CUPTI(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
    CUPTI(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONTEXT));
    CUPTI(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    atexit(finish);
    return 1;
}
