#include <stdlib.h>
#include <string.h>

#include "trace/format.h"

const char *const format_work_kinds[] = {"kernel", "copy", "fill"};
const char *const format_call_kinds[] = {"launch",      "graph-launch", "transfer",   "sync-device",
                                         "sync-stream", "sync-event",   "wait-event", "allocate",
                                         "free",        "load",         "lazy-load"};
const char *const format_stream_kinds[] = {"non-blocking", "blocking", "legacy", "per-thread",
                                           "internal"};
const char *const format_memories[] = {"device", "pinned", "pageable", "managed"};

#define COPIES(from)                                                                               \
    {"copy " from " to device", "copy " from " to pinned", "copy " from " to pageable",            \
     "copy " from " to managed"}

const char *format_transfer_name(trace_work_kind kind, trace_memory from, trace_memory to) {
    static const char *const copies[][TRACE_MEMORY_KINDS] = {COPIES("device"), COPIES("pinned"),
                                                             COPIES("pageable"), COPIES("managed")};
    return kind == TRACE_FILL ? "fill" : copies[from][to];
}

static size_t length_before_parameters(const char *name) {
    const size_t length = strlen(name);
    int depth = 0;
    for (size_t at = length; at > 1 && name[length - 1] == ')'; at--) {
        depth += (name[at - 1] == ')') - (name[at - 1] == '(');
        if (!depth)
            return at - 1;
    }
    return length;
}

char *format_short_name(const char *name, size_t most) {
    static const char type[] = "void ", more[] = "...";
    if (strncmp(name, type, strlen(type)) == 0)
        name += strlen(type);
    size_t length = length_before_parameters(name);
    if (length <= most)
        return cli_need(strndup(name, length));
    length = most - strlen(more);
    while (length && (name[length] & 0xc0) == 0x80) /* inside a character */
        length--;
    char *cut = cli_need(malloc(length + sizeof more));
    memcpy(mempcpy(cut, name, length), more, sizeof more);
    return cut;
}

const char *trace_work_name(const trace *model, const trace_work *work) {
    return work->kind == TRACE_KERNEL ? model->kernels.at[work->kernel].name
                                      : format_transfer_name(work->kind, work->from, work->to);
}

void *trace_make_room(void *at, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return at;
    *capacity = 2 * count + 16;
    return cli_need(count < TRACE_NONE ? reallocarray(at, *capacity, size) : nullptr);
}

table_entry *trace_entry(trace_table *table, const void *key, size_t length) {
    return cli_need(table_add(table, key, length));
}

void trace_free(trace *model) {
    free(model->processes.at);
    free(model->threads.at);
    free(model->devices.at);
    free(model->lanes.at);
    free(model->contexts.at);
    free(model->streams.at);
    free(model->kernels.at);
    free(model->work.at);
    free(model->calls.at);
    free(model->ranges.at);
    if (model->texts)
        table_free(model->texts);
    free(model->texts);
    *model = (trace){0};
}
