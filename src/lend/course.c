/* A graph as short pieces, each executable at every width. Its first run is timed, on the lane's
 * own SMs, and that decides where it is cut. */
#include <stdlib.h>

#include "graph/cut.h"
#include "graph/move.h"
#include "lend/lend.h"

/* A reclaim waits for two of these, and each costs the borrower a few microseconds. */
constexpr uint64_t PIECE_NS = 300 * SML_US;
constexpr uint64_t TIMING_PATIENCE_NS = SML_SECOND;

typedef struct part {
    sml_lengths lengths;
    CUgraphExec executables[SML_MOST_WIDTHS];
} part;

struct sml_course {
    sml_borrower *borrower;
    CUgraph source; /* until it is cut */
    size_t count;
    size_t *ends;
    part *parts;
};

/* A copy of the source, with stamps at its start, its end, and places where it may be cut. */
typedef struct timing {
    sml_binding binding;
    uint32_t number;
    size_t count;
    size_t ends[SML_MOST_STAMPS];
} timing;

smlane_status sml_course_create(smlane_lane *lane, CUgraph graph, sml_course **course) {
    CUgraph copy = nullptr;
    *course = nullptr;
    if (lane->borrower)
        SML_TRY(sml_graph_copy_if_possible(graph, &copy));
    if (!copy)
        return SMLANE_OK;
    if (!(*course = malloc(sizeof **course))) {
        (void)sml_cu.GraphDestroy(copy);
        return sml_out_of_memory();
    }
    **course = (sml_course){.borrower = lane->borrower, .source = copy};
    return SMLANE_OK;
}

static smlane_status make_executable(const sml_width *width, smlane_lane *lane, CUgraph graph,
                                     CUgraphExec *executable) {
    CUgraphExecUpdateResultInfo outcome;
    sml_binding binding = {.graph = graph};
    SML_TRY(sml_graph_move_to(graph, lane, width->partition));
    if (*executable)
        return SML_CU(GraphExecUpdate, *executable, graph, &outcome);
    const smlane_status status = sml_binding_finish(&binding, width->channel);
    *executable = binding.executable;
    return status;
}

static smlane_status bind_part(const sml_borrower *borrower, CUgraph graph, part *into) {
    for (size_t i = 0; i < borrower->width_count; i++) {
        const sml_width *width = &borrower->widths[i];
        sml_scope scope;
        CUgraph copy;
        SML_TRY(sml_graph_copy(graph, &copy));
        smlane_status status = sml_partition_enter(width->partition, &scope);
        if (!status)
            status = sml_partition_leave(
                width->partition, &scope,
                make_executable(width, borrower->lane, copy, &into->executables[i]));
        (void)sml_cu.GraphDestroy(copy);
        SML_TRY(status);
    }
    return SMLANE_OK;
}

static smlane_status cut_and_bind(const sml_course *self, CUgraph source, CUgraph *graphs) {
    sml_sequence sequence;
    SML_TRY(sml_graph_copy(source, &graphs[0]));
    SML_TRY(sml_sequence_read(graphs[0], &sequence));
    smlane_status status = sml_graph_cut(graphs[0], &sequence, self->ends, self->count, graphs);
    sml_sequence_clear(&sequence);
    for (size_t i = 0; i < self->count && !status; i++)
        status = bind_part(self->borrower, graphs[i], &self->parts[i]);
    return status;
}

static smlane_status bind_parts(const sml_course *self, CUgraph source) {
    CUgraph *graphs = (CUgraph *)calloc(self->count, sizeof(CUgraph));
    if (!graphs)
        return sml_out_of_memory();
    const smlane_status status = cut_and_bind(self, source, graphs);
    for (size_t i = 0; i < self->count; i++)
        if (graphs[i])
            (void)sml_cu.GraphDestroy(graphs[i]);
    free((void *)graphs);
    return status;
}

static void drop_parts(sml_course *self) {
    for (size_t i = 0; self->parts && i < self->count; i++)
        for (size_t width = 0; width < SML_MOST_WIDTHS; width++)
            sml_binding_clear(&(sml_binding){.executable = self->parts[i].executables[width]});
    free(self->parts);
    free(self->ends);
    *self = (sml_course){.borrower = self->borrower, .source = self->source};
}

static smlane_status add_stamp(const sml_borrower *borrower, timing *run, CUgraphNode after,
                               CUgraphNode before) {
    uint64_t *stamp = &borrower->stamps->cuts[run->count + 1];
    CUgraphNode node;
    const sml_small_kernel kernel = {borrower->lane->gpu->device->kernels.stamp,
                                     borrower->lane->partition->context, 1,
                                     (void *[]){(void *)&stamp, &run->number}};
    SML_TRY(sml_graph_add_kernel(run->binding.graph, &kernel, &after, nullptr, 1, &node));
    return SML_CU(GraphAddDependencies, run->binding.graph, &node, &before, nullptr, 1);
}

static smlane_status add_stamps(const sml_borrower *borrower, timing *run,
                                const sml_sequence *sequence) {
    const size_t least_gap = sequence->count / (SML_MOST_STAMPS - 2) + 1;
    for (size_t i = 0, last = 0; i < sequence->count; i++) {
        if (!sequence->may_cut_after[i] || i + 1 - last < least_gap)
            continue;
        SML_TRY(add_stamp(borrower, run, sequence->nodes[i], sequence->nodes[i + 1]));
        run->ends[run->count++] = last = i + 1;
    }
    run->ends[run->count++] = sequence->count;
    return sml_binding_finish(&run->binding, borrower->lane->channels[0]);
}

static smlane_status prepare_timing(const sml_course *self, timing *run) {
    sml_partition *home = self->borrower->lane->partition;
    sml_sequence sequence;
    sml_scope scope;
    SML_TRY(sml_graph_copy(self->source, &run->binding.graph));
    SML_TRY(sml_sequence_read(run->binding.graph, &sequence));
    smlane_status status = sml_partition_enter(home, &scope);
    if (!status)
        status = sml_partition_leave(home, &scope, add_stamps(self->borrower, run, &sequence));
    sml_sequence_clear(&sequence);
    return status;
}

static smlane_status plan_parts(sml_course *self, const timing *run) {
    const uint64_t *stamps = self->borrower->stamps->cuts;
    self->ends = calloc(run->count, sizeof *self->ends);
    self->parts = calloc(run->count, sizeof *self->parts);
    if (!self->ends || !self->parts)
        return sml_out_of_memory();
    for (size_t i = 0; i < run->count; i++) {
        const uint64_t ns = sml_ns_between(stamps[i], stamps[i + 1]);
        const uint64_t so_far = self->count ? self->parts[self->count - 1].lengths.ns[0] : 0;
        /* A crumb would cost more as a piece than it adds to its neighbour. */
        if (!self->count ||
            (so_far + ns > PIECE_NS &&
             sml_earlier(so_far, ns + (i + 1 < run->count ? PIECE_NS : 0)) > PIECE_NS / 8))
            self->count++;
        self->parts[self->count - 1].lengths.ns[0] += ns;
        self->ends[self->count - 1] = run->ends[i];
    }
    return bind_parts(self, self->source);
}

/* A long graph is waited for as long as it gets on. */
static smlane_status await_stamps(const sml_borrower *borrower, const timing *run) {
    const uint32_t *numbers = (const uint32_t *)borrower->stamps->cuts; /* a stamp's first half */
    const sml_ticket last = {&numbers[2 * run->count], run->number};
    for (size_t reached = 0;;) {
        const size_t before = reached;
        sml_wait wait = sml_wait_from_now(borrower->stuck ? 0 : TIMING_PATIENCE_NS);
        const smlane_status status = sml_await_ticket(borrower->lane, &last, &wait);
        while (reached < run->count &&
               sml_ticket_reached(&(sml_ticket){&numbers[2 * (reached + 1)], run->number}))
            reached++;
        if (status != SMLANE_TIMEOUT || reached == before)
            return status;
    }
}

/* If it stands still for long, the next run is timed instead. */
static smlane_status run_timed(sml_course *self, timing *run, bool *launched) {
    sml_borrower *borrower = self->borrower;
    CUstream stream;
    run->number = ++borrower->timed_runs;
    SML_TRY(prepare_timing(self, run));
    uint64_t *last = &borrower->stamps->cuts[run->count];
    SML_TRY(sml_piece_begin(borrower, nullptr, &stream));
    SML_TRY(sml_launch_stamp(borrower, stream, borrower->stamps->cuts, run->number));
    SML_TRY(sml_channel_launch(borrower->widths[borrower->width].channel, run->binding.executable));
    *launched = true;
    SML_TRY(sml_launch_stamp(borrower, stream, last, run->number));
    SML_TRY(sml_piece_end(borrower, nullptr));
    /* The run is under way, so a failure from here on only leaves the graph uncut. */
    if (await_stamps(borrower, run) || plan_parts(self, run)) {
        drop_parts(self);
        return SMLANE_OK;
    }
    (void)sml_cu.GraphDestroy(self->source);
    self->source = nullptr;
    return SMLANE_OK;
}

static smlane_status run_first(sml_course *self, bool *launched) {
    timing *run = calloc(1, sizeof *run);
    if (!run)
        return sml_out_of_memory();
    const smlane_status status = run_timed(self, run, launched);
    sml_binding_clear(&run->binding);
    free(run);
    return status;
}

smlane_status sml_course_run(sml_course *self, bool *launched) {
    if (self->source)
        return run_first(self, launched);
    for (part *next = self->parts; next < self->parts + self->count; next++) {
        CUstream stream;
        SML_TRY(sml_piece_begin(self->borrower, &next->lengths, &stream));
        const size_t width = self->borrower->width;
        SML_TRY(
            sml_channel_launch(self->borrower->widths[width].channel, next->executables[width]));
        *launched = next + 1 == self->parts + self->count;
        SML_TRY(sml_piece_end(self->borrower, &next->lengths));
    }
    return SMLANE_OK;
}

smlane_status sml_course_update(sml_course *self, CUgraph graph) {
    CUgraph old = self->source;
    if (!old)
        return bind_parts(self, graph);
    SML_TRY(sml_graph_copy(graph, &self->source));
    (void)sml_cu.GraphDestroy(old);
    return SMLANE_OK;
}

void sml_course_destroy(sml_course *self) {
    if (!self)
        return;
    const bool locked = pthread_mutex_lock(&self->borrower->turn) == 0; /* or this thread has it */
    for (size_t i = 0; i < SML_PIECES_AHEAD; i++)
        self->borrower->records[i].lengths = nullptr;
    if (locked)
        pthread_mutex_unlock(&self->borrower->turn);
    drop_parts(self);
    if (self->source)
        (void)sml_cu.GraphDestroy(self->source);
    free(self);
}
