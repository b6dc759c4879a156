/* From spools to a trace's file. Each spool is read twice, first for what there is and then for
 * what happened, so that memory does not grow with the length of the run. */
#ifndef CLI_TRACE_CONVERT_H
#define CLI_TRACE_CONVERT_H

#include <dirent.h>

#include "../../preload/trace/records.h"
#include "trace/format.h"

/* A filter for scandir(). */
int convert_is_spool(const struct dirent *entry);
/* Converts all the spools in a folder. `events` counts the work and the calls. */
int convert_folder(const char *folder, const char *command, FILE *to, uint64_t *events);

/* ---- The rest is for its parts ---- */

/* Perfetto shows each lane as a process, with a thread for each row of a stream. Their ids lie
 * above all that Linux gives. */
enum { FIRST_LANE_PID = 5000000, FIRST_ROW_TID = 10000000 };

enum { RECENT_LAUNCHES = 1 << 15 };

typedef struct spool_record {
    spool_kind kind;
    union {
        spool_device device;
        spool_context context;
        spool_stream stream;
        spool_name name;
        spool_work work;
        spool_call call;
        spool_range range;
    };
} spool_record;

/* Things may change lanes, so each has one or more of these. */
typedef struct naming {
    uint64_t since;
    const char *text;
    trace_id id; /* in the file, once it is there */
} naming;

/* A device, context, stream or thread of the process. */
typedef struct thing {
    spool_record facts;
    TRACE_ARRAY(naming) namings; /* the oldest first */
    bool is_told;                /* a record described it */
    bool is_seen;                /* a stream that the program itself has used */
    bool is_per_thread;
    bool has_work; /* a stream, in `working_context` */
    uint32_t working_context;
    struct thing *confinement; /* of a device under `smlane run`: the lane's context */
} thing;

/* One of the tracks of a stream, which has more only where its work overlaps. */
typedef struct row {
    uint64_t free_at;
    uint32_t next;
} row;

typedef struct written_stream {
    const char *label;
    trace_id lane;
    uint32_t first_row;
} written_stream;

typedef struct written_kernel {
    char *name, *shape;
} written_kernel;

typedef struct open_range {
    spool_record begun;
    char *text;
} open_range;

typedef struct converter {
    FILE *to;
    uint64_t origin, events, ranges;
    trace_id process, contexts, threads;
    trace_table texts, devices, lanes, shapes;
    TRACE_ARRAY(written_stream) streams;
    TRACE_ARRAY(written_kernel) kernels;
    TRACE_ARRAY(row) rows;
    struct { /* of the present process */
        spool_head head;
        uint64_t latest;
        trace_table numbers; /* of the things */
        trace_table named_contexts;
        TRACE_ARRAY(void *) things;
        TRACE_ARRAY(const char *) texts;
        TRACE_ARRAY(spool_record) window;
        TRACE_ARRAY(open_range) open;
        spool_name graph_launches[RECENT_LAUNCHES]; /* by their ids */
    } now;
} converter;

/* write.c */
/* As fprintf(), with %s, %d, %u, %U for a uint64_t, %b for a bool, %j for any bytes as a JSON
 * string and %t for a uint64_t of nanoseconds as microseconds. Quotes are written as '. */
void write_json(converter *self, const char *format, ...);
/* Starts an event, up to its duration. */
void write_event(converter *self, const char *phase, const char *category, const char *name,
                 uint32_t pid, uint32_t tid, uint64_t start, uint64_t end);
void write_track_name(converter *self, uint32_t pid, uint32_t tid, const char *name);
[[gnu::format(printf, 2, 3)]] const char *keep_text(converter *self, const char *format, ...);

/* things.c: the first reading. A thing is found by the kind of record that describes it. */
void things_learn(converter *self, const spool_record *record, const char *text);
thing *thing_of(converter *self, spool_kind kind, uint32_t id);
/* The naming that held at a time, or the first if none did yet. */
naming *thing_at(const thing *which, uint64_t time);
void thing_name(thing *which, uint64_t since, const char *text);

/* places.c: each of these writes the definition if the file lacks it. */
void places_settle(converter *self);
trace_id place_context(converter *self, uint32_t id, uint64_t time);
trace_id place_stream(converter *self, uint32_t id, uint64_t time);
trace_id place_thread(converter *self, uint32_t id);

/* events.c and ranges.c: the second reading. */
void events_add(converter *self, const spool_record *record);
void events_finish(converter *self);
void ranges_add(converter *self, const spool_record *record, const char *text);
void ranges_finish(converter *self);

#endif
