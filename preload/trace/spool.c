/* A process's spool. Records gather in one buffer while the other is written. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/connections.h"
#include "recorder.h"
#include "run/variables.h"
#include "table.h"

enum { BUFFER_BYTES = 4 * SPOOL_MOST_TEXT };

typedef struct buffer {
    size_t used, records;
    char bytes[BUFFER_BYTES];
} buffer;

static buffer buffers[2];
static atomic_bool is_open, has_ended;
static _Atomic uint64_t dropped;
static thread_local uint32_t own_thread;

/* The locks are taken in this order. */
static struct state {
    pthread_mutex_t text_lock, file_lock, buffer_lock;
    trace_table texts;
    int file;
    off_t size;
    bool is_broken; /* a record after a lost one could refer to a lost text */
    spool_head head;
    unsigned filling;
} spool;

/* Writing past the limit would end the program with SIGXFSZ. */
static bool append(const void *bytes, size_t count) {
    struct rlimit limit;
    errno = EFBIG;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)spool.size + count > limit.rlim_cur)
        return false;
    errno = ENOSPC; /* which a short write does not tell */
    if (pwrite(spool.file, bytes, count, spool.size) != (ssize_t)count)
        return false;
    spool.size += (off_t)count;
    return true;
}

static void write_out(buffer *full) {
    if (!spool.is_broken && full->used && !append(full->bytes, full->used)) {
        spool.is_broken = true;
        (void)snprintf(spool.head.problem, sizeof spool.head.problem,
                       "its records could not all be written: %s", strerror(errno));
        (void)!ftruncate(spool.file, spool.size);
    }
    if (spool.is_broken)
        dropped += full->records;
    full->used = full->records = 0;
    spool.head.dropped = dropped;
    spool.head.ended = has_ended;
    (void)!pwrite(spool.file, &spool.head, sizeof spool.head, 0);
}

void spool_flush(bool is_last) {
    if (!is_open)
        return;
    const int their_errno = errno;
    if (is_last)
        has_ended = true;
    pthread_mutex_lock(&spool.file_lock);
    pthread_mutex_lock(&spool.buffer_lock);
    buffer *full = &buffers[spool.filling];
    spool.filling ^= 1;
    pthread_mutex_unlock(&spool.buffer_lock);
    write_out(full);
    pthread_mutex_unlock(&spool.file_lock);
    errno = their_errno;
}

static bool add_if_room(const spool_tag *tag, const void *body, const char *text) {
    const size_t bytes = sizeof *tag + tag->body_bytes + tag->text_bytes;
    pthread_mutex_lock(&spool.buffer_lock);
    buffer *to = &buffers[spool.filling];
    const bool fits = to->used + bytes <= BUFFER_BYTES;
    if (fits) {
        char *at = mempcpy(to->bytes + to->used, tag, sizeof *tag);
        memcpy(mempcpy(at, body, tag->body_bytes), text, tag->text_bytes);
        to->used += bytes;
        to->records++;
    }
    pthread_mutex_unlock(&spool.buffer_lock);
    return fits;
}

void spool_add(spool_kind kind, const void *body, size_t body_bytes, const char *text) {
    text = text ? text : "";
    const spool_tag tag = {kind, (uint16_t)body_bytes, (uint32_t)strnlen(text, SPOOL_MOST_TEXT)};
    while (is_open && !add_if_room(&tag, body, text))
        spool_flush(false);
    if (has_ended)
        spool_flush(false);
}

uint32_t spool_text(const char *text) {
    pthread_mutex_lock(&spool.text_lock);
    table_entry *entry = table_add(&spool.texts, text, strlen(text));
    if (entry && entry->value == TABLE_NONE) {
        const spool_name name = {.id = entry->value = entry->number};
        SPOOL_ADD(SPOOL_TEXT, name, text);
    }
    pthread_mutex_unlock(&spool.text_lock);
    return entry ? entry->number : TABLE_NONE;
}

uint32_t spool_thread(void) {
    if (!own_thread) {
        char text[16] = "";
        const spool_name name = {.id = own_thread = (uint32_t)gettid()};
        (void)prctl(PR_GET_NAME, text);
        SPOOL_ADD(SPOOL_THREAD_NAME, name, text);
    }
    return own_thread;
}

void spool_count_dropped(uint64_t records) {
    dropped += records;
}

void spool_note_problem(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&spool.file_lock);
    if (!*spool.head.problem)
        (void)vsnprintf(spool.head.problem, sizeof spool.head.problem, format, arguments);
    pthread_mutex_unlock(&spool.file_lock);
    va_end(arguments);
    spool_flush(false);
}

/* The child gets a spool of its own if it starts CUDA. */
static void forget_in_child(void) {
    if (is_open)
        (void)close(spool.file);
    is_open = has_ended = false;
    dropped = own_thread = 0;
    buffers[0].used = buffers[0].records = buffers[1].used = buffers[1].records = 0;
    spool = (struct state){0};
}

[[gnu::constructor]] static void watch_for_forks(void) {
    (void)pthread_atfork(nullptr, nullptr, forget_in_child);
}

static bool create(const char *folder) {
    char path[PATH_MAX];
    spool.head = (spool_head){.magic = SPOOL_MAGIC,
                              .began = sml_now(),
                              .pid = (uint32_t)getpid(),
                              .connections = sml_connections_asked(SML_USUAL_CONNECTIONS),
                              .confined = getenv(RUN_LANES_VARIABLE) != nullptr};
    (void)snprintf(spool.head.name, sizeof spool.head.name, "%s", program_invocation_short_name);
    (void)snprintf(path, sizeof path, "%s/%0*llu-XXXXXX", folder, SPOOL_NAME_DIGITS,
                   (unsigned long long)spool.head.began);
    spool.file = mkostemp(path, O_CLOEXEC);
    return spool.file >= 0 && append(&spool.head, sizeof spool.head);
}

bool spool_open(void) {
    const char *folder = getenv(TRACE_FOLDER_VARIABLE);
    pthread_mutex_lock(&spool.file_lock);
    const bool opens = !is_open && folder && create(folder);
    if (opens)
        is_open = true;
    pthread_mutex_unlock(&spool.file_lock);
    if (opens)
        flusher_start();
    return is_open;
}

bool spool_is_open(void) {
    return is_open;
}
