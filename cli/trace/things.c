/* What a process has: devices, contexts, streams and threads, and their names over time. */
#include <stdlib.h>
#include <string.h>

#include "trace/convert.h"

thing *thing_of(converter *self, spool_kind kind, uint32_t id) {
    const uint32_t key[] = {kind, id};
    const uint32_t number = TRACE_ENTRY(&self->now.numbers, key)->number;
    if (number == self->now.things.count) {
        thing *made = cli_allocate(1, sizeof *made);
        made->facts.kind = kind;
        made->facts.stream.id = id; /* which comes first in the others too */
        made->namings.at = cli_need(malloc(sizeof(naming)));
        made->namings.count = made->namings.capacity = 1;
        *made->namings.at = (naming){0, nullptr, TRACE_NONE};
        TRACE_ADD(self->now.things) = made;
    }
    return self->now.things.at[number];
}

static size_t count_begun(const thing *which, uint64_t time) {
    size_t low = 0;
    for (size_t high = which->namings.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (which->namings.at[middle].since <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

naming *thing_at(const thing *which, uint64_t time) {
    const size_t begun = count_begun(which, time);
    return &which->namings.at[begun ? begun - 1 : 0];
}

void thing_name(thing *which, uint64_t since, const char *text) {
    const naming added = {since, text, TRACE_NONE};
    naming *before = thing_at(which, since);
    if (before->text == text)
        return;
    if (!before->text) {
        *before = added;
        return;
    }
    const size_t place = count_begun(which, since), later = which->namings.count - place;
    TRACE_ADD(which->namings) = added;
    memmove(which->namings.at + place + 1, which->namings.at + place, later * sizeof added);
    which->namings.at[place] = added;
}

static thing *describe(converter *self, const spool_record *record) {
    thing *described = thing_of(self, record->kind, record->stream.id);
    described->facts = *record;
    described->is_told = true;
    return described;
}

static void learn_from_work(converter *self, const spool_work *work) {
    thing *stream = thing_of(self, SPOOL_STREAM, work->stream);
    thing *context = thing_of(self, SPOOL_CONTEXT, work->context);
    stream->is_seen |= !work->graph;
    stream->has_work = true;
    stream->working_context = work->context;
    if (!context->is_told) /* as its record was dropped */
        context->facts.context.device = work->device;
}

static void learn_name(converter *self, const spool_record *record, const char *text) {
    const uint32_t id = (uint32_t)record->name.id;
    const char *kept = keep_text(self, "%s", text);
    if (record->kind == SPOOL_CONTEXT_NAME)
        trace_entry(&self->now.named_contexts, text, strlen(text))->value = id;
    if (record->kind == SPOOL_TEXT)
        TRACE_ADD(self->now.texts) = kept;
    else if (record->kind == SPOOL_CONTEXT_NAME)
        thing_name(thing_of(self, SPOOL_CONTEXT, id), record->name.time, kept);
    else if (record->kind == SPOOL_STREAM_NAME && id != SPOOL_NO_STREAM)
        thing_name(thing_of(self, SPOOL_STREAM, id), record->name.time, kept);
    else if (record->kind == SPOOL_THREAD_NAME) /* the system's has the time 0, so NVTX's wins */
        thing_name(thing_of(self, SPOOL_THREAD_NAME, id), record->name.time, kept);
}

void things_learn(converter *self, const spool_record *record, const char *text) {
    if (record->kind == SPOOL_DEVICE)
        thing_name(describe(self, record), 0, keep_text(self, "%s", text));
    else if (record->kind == SPOOL_CONTEXT || record->kind == SPOOL_STREAM)
        (void)describe(self, record);
    else if (record->kind == SPOOL_PER_THREAD)
        thing_of(self, SPOOL_STREAM, record->stream.id)->is_per_thread = true;
    else if (record->kind == SPOOL_WORK)
        learn_from_work(self, &record->work);
    else if (record->kind == SPOOL_CALL && record->call.stream != SPOOL_NO_STREAM)
        thing_of(self, SPOOL_STREAM, record->call.stream)->is_seen = true;
    else if (record->kind >= SPOOL_TEXT && record->kind <= SPOOL_STREAM_NAME)
        learn_name(self, record, text);
}
