/* The three parts of a timeline: the GPU's work, the host's calls and NVTX's ranges. */
#include "timeline.h"

#include <stdlib.h>

#include "report.h"

enum { WORK_SPANS = 100000, CALL_SPANS = 30000, RANGE_SPANS = 20000, RANGE_DEPTHS = 4 };

static json_t *stream_name(const trace *from, trace_id stream) {
    return json_string(from->streams.at[stream].name);
}

static json_t *thread_name(const trace *from, trace_id thread) {
    const trace_thread *of = &from->threads.at[thread];
    return *of->name ? json_string(of->name) : json_sprintf("thread %u", (unsigned)of->tid);
}

static json_t *depth_name(const trace *from, trace_id member) {
    return member % RANGE_DEPTHS ? json_string("nested") : thread_name(from, member / RANGE_DEPTHS);
}

static report_event *new_events(size_t count) {
    return cli_allocate(count + 1, sizeof(report_event));
}

static report_events work_events(const trace *from) {
    report_event *events = new_events(from->work.count);
    for (size_t i = 0; i < from->work.count; i++) {
        const trace_work *work = &from->work.at[i];
        events[i] =
            (report_event){work->start,
                           work->end,
                           trace_work_name(from, work),
                           work,
                           work->lane,
                           work->stream,
                           .look = work->kind == TRACE_KERNEL ? REPORT_KERNEL : REPORT_COPY};
    }
    return (report_events){
        from,       events,     from->work.count, from->lanes.count, from->streams.count,
        WORK_SPANS, stream_name};
}

static bool only_queues(trace_call_kind kind) {
    return kind == TRACE_CALL_LAUNCH || kind == TRACE_CALL_GRAPH_LAUNCH ||
           kind == TRACE_CALL_COPY || kind == TRACE_CALL_WAIT_EVENT;
}

static report_events call_events(const trace *from) {
    report_event *events = new_events(from->calls.count);
    for (size_t i = 0; i < from->calls.count; i++) {
        const trace_call *call = &from->calls.at[i];
        events[i] = (report_event){call->start,
                                   call->end,
                                   call->name,
                                   nullptr,
                                   from->threads.at[call->thread].process,
                                   call->thread,
                                   .look = only_queues(call->kind) ? REPORT_CALL : REPORT_WAIT};
    }
    return (report_events){
        from,       events,     from->calls.count, from->processes.count, from->threads.count,
        CALL_SPANS, thread_name};
}

/* A range goes to the first depth of its thread that is free, or else to the last. */
static report_events range_events(const trace *from) {
    const size_t members = from->threads.count * RANGE_DEPTHS;
    report_event *events = new_events(from->ranges.count);
    trace_ns *ends = cli_allocate(members + 1, sizeof *ends);
    for (size_t i = 0; i < from->ranges.count; i++) {
        const trace_range *range = &from->ranges.at[i];
        trace_id member = range->thread * RANGE_DEPTHS;
        while (ends[member] > range->start && (member + 1) % RANGE_DEPTHS)
            member++;
        ends[member] = range->end;
        events[i] = (report_event){range->start,
                                   range->end,
                                   range->name,
                                   nullptr,
                                   from->threads.at[range->thread].process,
                                   member,
                                   .look = REPORT_RANGE};
    }
    free(ends);
    return (report_events){from,    events,      from->ranges.count, from->processes.count,
                           members, RANGE_SPANS, depth_name};
}

typedef struct row_writer {
    const trace *trace;
    report_labels *labels;
    struct {
        json_t *spans;
        trace_ns start;
    } *rows;
} row_writer;

/* Five numbers, with the times as differences, which are short. page/tracks.js reads them. */
static void write_span(const report_span *span, void *argument) {
    row_writer *self = argument;
    const uint32_t row = span->longest->row;
    const json_int_t numbers[] = {span->start - self->rows[row].start, span->end - span->start,
                                  span->end - span->start - span->busy, (json_int_t)span->count,
                                  (json_int_t)report_label(self->labels, self->trace, span)};
    if (!self->rows[row].spans)
        self->rows[row].spans = cli_need(json_array());
    self->rows[row].start = span->start;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (json_array_append_new(self->rows[row].spans, json_integer(numbers[i])))
            exit(CLI_OUT_OF_MEMORY());
}

/* Frees the events. A row without a name is for the rest of its group. */
static json_t *part_json(report_events events, const advice *found, report_labels *labels) {
    const size_t count = events.groups * REPORT_ROWS;
    trace_id *members = report_assign_rows(&events);
    row_writer writer = {events.trace, labels, cli_allocate(count + 1, sizeof *writer.rows)};
    const trace_ns resolution = report_merge(&events, found, write_span, &writer);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        if (writer.rows[i].spans)
            json_array_append_new(
                rows, cli_need(json_pack(
                          "{sI so? so}", "group", (json_int_t)(i / REPORT_ROWS), "name",
                          members[i] == TRACE_NONE ? nullptr
                                                   : events.name_member(events.trace, members[i]),
                          "spans", writer.rows[i].spans)));
    free(writer.rows);
    free(members);
    free(events.at);
    return json_pack("{sI so}", "resolution_ns", (json_int_t)resolution, "rows", rows);
}

json_t *report_timeline_json(const trace *from, const advice *found) {
    report_labels labels = {json_array(), json_array(), json_object(), 0};
    json_t *work = part_json(work_events(from), found, &labels);
    json_t *calls = part_json(call_events(from), found, &labels);
    json_t *ranges = part_json(range_events(from), found, &labels);
    json_decref(labels.indexes);
    return cli_need(json_pack("{so so so so so}", "work", work, "calls", calls, "ranges", ranges,
                              "names", labels.names, "labels", labels.labels));
}
