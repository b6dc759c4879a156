/* Works out which lane each context and stream is in, and defines them in the file. */
#include <stdlib.h>
#include <string.h>

#include "../../src/base/names.h"
#include "trace/convert.h"

#define WHOLE_LANE "(whole device)"
#define DEFINITION(kind) "{'ph':'M','name':'" FORMAT_DEFINITION kind "','args':{'id':%u,"

/* What a name from the library says. */
typedef struct label {
    const char *lane, *role; /* either may be NULL */
    unsigned sms;
    bool balanced;
} label;

static label read_label(converter *self, const char *text) {
    if (!text || strncmp(text, SML_NAME_START, strlen(SML_NAME_START)) != 0)
        return (label){0};
    const char *lane = text + strlen(SML_NAME_START), *role = strstr(lane, ": ");
    const char *size = *lane == ' ' ? strstr(lane + 1, " (") : nullptr;
    char *unit;
    const unsigned long sms = size ? strtoul(size + 2, &unit, 10) : 0;
    if (!sms || sms > UINT16_MAX || strncmp(unit, " SMs", 4) != 0)
        return (label){.role = role == lane ? role + 2 : nullptr};
    return (label){keep_text(self, "%.*s", (int)(size - lane - 1), lane + 1),
                   role ? role + 2 : nullptr, (unsigned)sms,
                   strstr(unit, SML_NAME_OWN_QUEUES) != nullptr};
}

static bool has_role(const label *given, const char *role) {
    return given->role && strncmp(given->role, role, strlen(role)) == 0;
}

static thing *device_of(converter *self, const thing *context) {
    return thing_of(self, SPOOL_DEVICE, context->facts.context.device);
}

/* CUPTI describes a green context's stream as the primary context's, so this goes by its work, by
 * its name, or by the lane of `smlane run`. */
static thing *context_of(converter *self, const thing *stream, const char *text) {
    if (stream->has_work)
        return thing_of(self, SPOOL_CONTEXT, stream->working_context);
    const label given = read_label(self, text);
    const table_entry *named =
        given.lane && given.role
            ? table_find(&self->now.named_contexts, text, (size_t)(given.role - 2 - text))
            : nullptr;
    thing *told =
        thing_of(self, SPOOL_CONTEXT, named ? named->value : stream->facts.stream.context);
    thing *confinement = device_of(self, told)->confinement;
    return !named && confinement ? confinement : told;
}

static unsigned sms_of(converter *self, const thing *context) {
    const spool_context *facts = &context->facts.context;
    const unsigned sms = facts->green ? facts->sms : device_of(self, context)->facts.device.sms;
    return sms ? sms : 1;
}

static trace_id place_device(converter *self, const thing *device) {
    const spool_device *facts = &device->facts.device;
    const char *name = thing_at(device, 0)->text;
    char uuid[48] = "GPU";
    for (unsigned i = 0; i < sizeof facts->uuid; i++)
        (void)snprintf(uuid + strlen(uuid), 4, "%s%02x",
                       i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", facts->uuid[i]);
    table_entry *entry = TRACE_ENTRY(&self->devices, facts->uuid);
    if (entry->value == TABLE_NONE)
        write_json(self,
                   DEFINITION("device") "'name':%j,'uuid':%j,'major':%u,'minor':%u,'sms':%u}},\n",
                   entry->number, name ? name : "an unknown GPU", uuid, facts->major, facts->minor,
                   facts->sms ? facts->sms : 1);
    return entry->value = entry->number;
}

static trace_id place_lane(converter *self, const thing *context, const label *lane, bool named) {
    const thing *device = device_of(self, context);
    const trace_id device_id = place_device(self, device);
    const uintptr_t key[] = {self->process, device_id, (uintptr_t)lane->lane, lane->sms};
    table_entry *entry = TRACE_ENTRY(&self->lanes, key);
    if (entry->value != TABLE_NONE)
        return entry->number;
    const unsigned told =
        device->confinement ? sms_of(self, device->confinement) : device->facts.device.sms;
    write_json(self,
               DEFINITION("lane") "'name':%j,'process':%u,'device':%u,'sms':%u,'told_sms':%u,"
                                  "'green':%b,'named':%b,'balanced':%b}},\n",
               entry->number, lane->lane, self->process, device_id, lane->sms, told ? told : 1,
               context->facts.context.green, named, lane->balanced);
    write_track_name(self, FIRST_LANE_PID + entry->number, 0,
                     keep_text(self, "%s: %u SMs, %s %u", lane->lane, lane->sms,
                               self->now.head.name, self->now.head.pid));
    return entry->value = entry->number;
}

static bool names_a_lane(const label *given) {
    return given->lane && strcmp(given->lane, WHOLE_LANE) != 0;
}

static trace_id lane_of_context(converter *self, const thing *context, uint64_t time) {
    const char *text = thing_at(context, time)->text;
    label lane = {.sms = sms_of(self, context)};
    if (!context->facts.context.green) {
        lane.lane = keep_text(self, WHOLE_LANE);
        return place_lane(self, context, &lane, false);
    }
    const label given = read_label(self, text);
    if (names_a_lane(&given))
        return place_lane(self, context, &given, true);
    lane.lane = text ? text : keep_text(self, "green context %u", context->facts.context.id);
    return place_lane(self, context, &lane, false);
}

trace_id place_context(converter *self, uint32_t id, uint64_t time) {
    const thing *context = thing_of(self, SPOOL_CONTEXT, id);
    if (thing_at(context, time)->id != TRACE_NONE)
        return thing_at(context, time)->id;
    const trace_id lane = lane_of_context(self, context, time);
    write_json(self, DEFINITION("context") "'lane':%u,'sms':%u,'green':%b}},\n", self->contexts,
               lane, sms_of(self, context), context->facts.context.green);
    return thing_at(context, time)->id = self->contexts++;
}

static trace_stream_kind kind_of(const thing *stream, const thing *context, const label *given,
                                 bool is_named) {
    if (has_role(given, SML_ROLE_LEGACY) ||
        stream->facts.stream.id == context->facts.context.legacy_stream)
        return TRACE_STREAM_LEGACY;
    if (has_role(given, SML_ROLE_PER_THREAD) || stream->is_per_thread)
        return TRACE_STREAM_PER_THREAD;
    if (has_role(given, SML_ROLE_BLOCKING))
        return TRACE_STREAM_BLOCKING;
    if (!stream->is_seen && !is_named)
        return TRACE_STREAM_INTERNAL;
    return stream->facts.stream.kind % TRACE_STREAM_KINDS;
}

static const char *name_of(converter *self, const char *text, const label *given, uint32_t id) {
    if (text && !given->role)
        return text;
    const bool is_telling = given->lane && given->role && !has_role(given, "stream") &&
                            !has_role(given, SML_ROLE_LEGACY);
    return is_telling ? keep_text(self, "stream %u, %s", id, given->role)
                      : keep_text(self, "stream %u", id);
}

trace_id place_stream(converter *self, uint32_t id, uint64_t time) {
    const thing *stream = thing_of(self, SPOOL_STREAM, id);
    const naming named = *thing_at(stream, time);
    if (named.id != TRACE_NONE)
        return named.id;
    const thing *context = context_of(self, stream, named.text);
    const label given = read_label(self, named.text);
    const trace_id lane = names_a_lane(&given) ? place_lane(self, context, &given, true)
                                               : lane_of_context(self, context, time);
    const trace_id context_id = place_context(self, context->facts.context.id, time);
    const char *kind = format_stream_kinds[kind_of(stream, context, &given, named.text != nullptr)];
    const char *name = name_of(self, named.text, &given, id);
    const trace_id placed = (trace_id)self->streams.count;
    write_json(self,
               DEFINITION("stream") "'name':%j,'lane':%u,'context':%u,'kind':'%s','priority':%d,"
                                    "'of_job':%b}},\n",
               placed, name, lane, context_id, kind, stream->facts.stream.priority,
               has_role(&given, SML_ROLE_JOB));
    TRACE_ADD(self->streams) =
        (written_stream){keep_text(self, "%s (%s)", name, kind), lane, TRACE_NONE};
    return thing_at(stream, time)->id = placed;
}

trace_id place_thread(converter *self, uint32_t id) {
    naming *named = thing_at(thing_of(self, SPOOL_THREAD_NAME, id), UINT64_MAX);
    if (named->id != TRACE_NONE)
        return named->id;
    const char *name = named->text ? named->text : "thread";
    write_json(self, DEFINITION("thread") "'name':%j,'process':%u,'tid':%u}},\n", self->threads,
               name, self->process, id);
    write_track_name(self, self->now.head.pid, id, name);
    return named->id = self->threads++;
}

typedef struct stream_naming {
    naming named; /* first, since it begins with its time */
    const thing *stream;
} stream_naming;

/* A green context is in the lane of its named streams, and a lane is there even if it is idle. */
static void settle_stream(converter *self, const thing *stream, const naming *named) {
    const label given = read_label(self, named->text);
    if (!names_a_lane(&given) || !stream->is_told)
        return;
    thing *context = context_of(self, stream, named->text);
    if (has_role(&given, SML_ROLE_LEGACY))
        device_of(self, context)->confinement = context;
    if (context->facts.context.green && given.role)
        thing_name(context, named->since,
                   keep_text(self, "%.*s", (int)(given.role - 2 - named->text), named->text));
    (void)place_lane(self, context, &given, true);
}

static int earliest_first(const void *a, const void *b) {
    return TRACE_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void places_settle(converter *self) {
    TRACE_ARRAY(stream_naming) all = {0};
    for (size_t i = 0; i < self->now.things.count; i++) {
        const thing *stream = self->now.things.at[i];
        for (size_t at = stream->namings.count; stream->facts.kind == SPOOL_STREAM && at--;)
            TRACE_ADD(all) = (stream_naming){stream->namings.at[at], stream};
    }
    if (all.count)
        qsort(all.at, all.count, sizeof *all.at, earliest_first);
    for (size_t i = 0; i < all.count; i++)
        settle_stream(self, all.at[i].stream, &all.at[i].named);
    free(all.at);
}
