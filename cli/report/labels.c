#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "timeline.h"

/* Names are whole until they add up to so much, and are cut from then on. */
enum { WHOLE_NAMES_BYTES = 2 << 20, CUT_NAME_BYTES = 120, KEY_BYTES = 128 };

static json_t *name_json(report_labels *known, const char *name) {
    known->name_bytes += strlen(name);
    if (known->name_bytes <= WHOLE_NAMES_BYTES || strlen(name) <= CUT_NAME_BYTES)
        return json_string(name);
    char *cut = format_short_name(name, CUT_NAME_BYTES);
    json_t *text = json_string(cut);
    free(cut);
    return text;
}

/* A kernel's shape, the bytes of a copy, or null. */
static json_t *details_json(const trace *from, const trace_work *work) {
    if (!work)
        return json_null();
    if (work->kernel == TRACE_NONE)
        return json_real((double)work->bytes);
    const trace_kernel *kernel = &from->kernels.at[work->kernel];
    const uint32_t *grid = kernel->grid, *block = kernel->block;
    return json_pack("[[III] [III] II]", (json_int_t)grid[0], (json_int_t)grid[1],
                     (json_int_t)grid[2], (json_int_t)block[0], (json_int_t)block[1],
                     (json_int_t)block[2], (json_int_t)kernel->regs,
                     (json_int_t)kernel->static_smem + kernel->dynamic_smem);
}

/* Gives the index that `key` has in `list`. For a new key that is the list's end. */
static size_t index_of(report_labels *known, const char *key, const json_t *list) {
    if (!json_object_get(known->indexes, key))
        json_object_set_new(known->indexes, key, json_integer((json_int_t)json_array_size(list)));
    return (size_t)json_integer_value(cli_need(json_object_get(known->indexes, key)));
}

static size_t name_index(report_labels *known, const char *name) {
    char key[KEY_BYTES];
    (void)snprintf(key, sizeof key, "%p", (const void *)name);
    const size_t index = index_of(known, key, known->names);
    if (index == json_array_size(known->names))
        json_array_append_new(known->names, cli_need(name_json(known, name)));
    return index;
}

size_t report_label(report_labels *known, const trace *from, const report_span *span) {
    const report_event *event = span->longest;
    const trace_work *work = span->count == 1 ? event->work : nullptr;
    const size_t name = name_index(known, event->name);
    char key[KEY_BYTES];
    (void)snprintf(key, sizeof key, "%zu %d %" PRIu32 " %" PRIu64, name, (int)event->look,
                   work ? work->kernel : TRACE_NONE, work ? work->bytes : 0);
    const size_t index = index_of(known, key, known->labels);
    if (index == json_array_size(known->labels))
        json_array_append_new(known->labels,
                              cli_need(json_pack("[Iio]", (json_int_t)name, (int)event->look,
                                                 details_json(from, work))));
    return index;
}
