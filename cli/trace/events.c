/* Writes work and calls. They pass through a window that puts them nearly in order, so that a
 * stream needs few rows and a truncated file holds the start of the run. */
#include <stdlib.h>

#include "kernels/kernels.h"
#include "trace/convert.h"

enum { WINDOW = 1 << 17, NAME_BYTES = 160, CLOCK_SLACK_NS = 1000000 };

static const char *text_of(const converter *self, uint32_t number) {
    return number < self->now.texts.count ? self->now.texts.at[number] : "";
}

static uint64_t flow_of(const converter *self, uint32_t call) {
    return (uint64_t)self->process << 32 | call;
}

static char *describe_shape(const spool_shape *shape) {
    char *text;
    const int length =
        asprintf(&text, "%ux%ux%u of %ux%ux%u, %u regs, %u B", shape->grid[0], shape->grid[1],
                 shape->grid[2], shape->block[0], shape->block[1], shape->block[2], shape->regs,
                 shape->static_smem + shape->dynamic_smem);
    return cli_need(length < 0 ? nullptr : text);
}

static trace_id place_kernel(converter *self, const spool_shape *shape) {
    const struct {
        trace_id process;
        spool_shape shape;
    } key = {self->process, *shape};
    const trace_id id = TRACE_ENTRY(&self->shapes, key)->number;
    if (id < self->kernels.count)
        return id;
    char *name = cli_need(cli_readable_name(text_of(self, shape->name)));
    write_json(self,
               "{'ph':'M','name':'" FORMAT_DEFINITION "kernel','args':{'id':%u,'name':%j,"
               "'grid':[%u,%u,%u],'block':[%u,%u,%u],'cluster':[%u,%u,%u],'regs':%u,"
               "'static_smem':%u,'dynamic_smem':%u,'carveout':%d,'cooperative':%b}},\n",
               id, name, shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0],
               shape->block[1], shape->block[2], shape->cluster[0], shape->cluster[1],
               shape->cluster[2], shape->regs, shape->static_smem, shape->dynamic_smem,
               shape->carveout, shape->cooperative);
    TRACE_ADD(self->kernels) =
        (written_kernel){format_short_name(name, NAME_BYTES), describe_shape(shape)};
    free(name);
    return id;
}

/* Perfetto cannot show slices that overlap on one track. */
static uint32_t take_row(converter *self, written_stream *stream, const spool_work *work) {
    uint32_t found = stream->first_row, last = TRACE_NONE;
    while (found != TRACE_NONE && self->rows.at[found].free_at > work->start)
        found = self->rows.at[last = found].next;
    if (found == TRACE_NONE) {
        found = (uint32_t)self->rows.count;
        TRACE_ADD(self->rows) = (row){0, TRACE_NONE};
        *(last == TRACE_NONE ? &stream->first_row : &self->rows.at[last].next) = found;
        write_track_name(self, FIRST_LANE_PID + stream->lane, FIRST_ROW_TID + found, stream->label);
    }
    self->rows.at[found].free_at = work->end;
    return FIRST_ROW_TID + found;
}

static void write_work(converter *self, const spool_work *work) {
    const trace_id stream = place_stream(self, work->stream, work->start);
    const trace_id context = place_context(self, work->context, work->start);
    const bool is_kernel = work->kind == TRACE_KERNEL;
    const trace_id kernel = is_kernel ? place_kernel(self, &work->shape) : TRACE_NONE;
    const uint32_t tid = take_row(self, &self->streams.at[stream], work);
    write_event(self, "X", format_work_kinds[work->kind],
                is_kernel ? self->kernels.at[kernel].name
                          : format_transfer_name(work->kind, work->from, work->to),
                FIRST_LANE_PID + self->streams.at[stream].lane, tid, work->start, work->end);
    if (work->call)
        write_json(self, ",'bind_id':%U,'flow_in':true", flow_of(self, work->call));
    if (is_kernel)
        write_json(self, ",'args':{'kernel':%u,'shape':'%s'", kernel,
                   self->kernels.at[kernel].shape);
    else
        write_json(self, ",'args':{'bytes':%U,'from':'%s','to':'%s','async':%b", work->bytes,
                   format_memories[work->from], format_memories[work->to], work->async);
    if (work->graph)
        write_json(self, ",'graph':%u", work->graph);
    write_json(self, ",'stream':%u,'context':%u,'channel':%u}},\n", stream, context, work->channel);
}

static void write_call(converter *self, const spool_call *call) {
    const trace_id thread = place_thread(self, call->thread);
    const trace_id stream = call->stream == SPOOL_NO_STREAM
                                ? TRACE_NONE
                                : place_stream(self, call->stream, call->start);
    write_event(self, "X", format_call_kinds[call->kind], text_of(self, call->name),
                self->now.head.pid, call->thread, call->start, call->end);
    if (format_gives_work(call->kind))
        write_json(self, ",'bind_id':%U,'flow_out':true", flow_of(self, call->id));
    write_json(self, ",'args':{'thread':%u", thread);
    if (stream != TRACE_NONE)
        write_json(self, ",'stream':%u", stream);
    if (call->cpu >= 0)
        write_json(self, ",'cpu_us':%t", (uint64_t)call->cpu);
    write_json(self, "}},\n");
}

/* A call begins with its start too. */
static int latest_first(const void *a, const void *b) {
    return TRACE_COMPARE(((const spool_record *)b)->work.start,
                         ((const spool_record *)a)->work.start);
}

static void drain(converter *self, size_t kept) {
    if (self->now.window.count)
        qsort(self->now.window.at, self->now.window.count, sizeof(spool_record), latest_first);
    for (; self->now.window.count > kept; self->events++) {
        const spool_record *record = &self->now.window.at[--self->now.window.count];
        if (record->kind == SPOOL_WORK)
            write_work(self, &record->work);
        else
            write_call(self, &record->call);
    }
}

/* CUPTI reports a node that was switched off, as an armed job's are between fires, with a start
 * from long before its launch. */
static bool never_ran(const converter *self, const spool_work *work) {
    const spool_name *launch = &self->now.graph_launches[work->call % RECENT_LAUNCHES];
    return work->graph && launch->id == work->call && work->start + CLOCK_SLACK_NS < launch->time;
}

void events_add(converter *self, const spool_record *record) {
    if (record->kind == SPOOL_WORK && never_ran(self, &record->work))
        return;
    if (record->kind == SPOOL_CALL && record->call.kind == TRACE_CALL_GRAPH_LAUNCH)
        self->now.graph_launches[record->call.id % RECENT_LAUNCHES] =
            (spool_name){record->call.start, record->call.id};
    const uint64_t end = record->kind == SPOOL_WORK ? record->work.end : record->call.end;
    if (end > self->now.latest)
        self->now.latest = end;
    TRACE_ADD(self->now.window) = *record;
    if (self->now.window.count == WINDOW)
        drain(self, WINDOW / 2);
}

void events_finish(converter *self) {
    drain(self, 0);
}
