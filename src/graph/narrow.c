/* CUDA gives each parallel branch of a graph a work queue, whatever lane needs it. So the nodes are
 * dealt into a few chains, in the order in which they could start, and each chain is made serial.
 */
#include <stdlib.h>

#include "graph/move.h"
#include "graph/sequence.h"

/* How many nodes of each chain are sure to come before. */
typedef struct progress {
    uint32_t after[SML_MOST_CONNECTIONS];
} progress;

typedef struct chain {
    size_t last; /* its turn in the sequence */
    uint32_t length;
} chain;

typedef struct narrowing {
    CUgraph graph;
    const sml_sequence *sequence;
    progress *nodes;
    CUgraphNode *dependencies;
    CUgraphEdgeData *edges;
    unsigned width, chain_count;
    chain chains[SML_MOST_CONNECTIONS];
} narrowing;

/* The newest chain that it follows anyway, or else a new one, or else the oldest. */
static unsigned choose_chain(narrowing *self, const progress *next) {
    unsigned followed = self->chain_count;
    unsigned oldest = 0;
    for (unsigned i = 0; i < self->chain_count; i++) {
        const chain *at = &self->chains[i];
        if (next->after[i] == at->length &&
            (followed == self->chain_count || at->last > self->chains[followed].last))
            followed = i;
        if (at->last < self->chains[oldest].last)
            oldest = i;
    }
    if (followed < self->chain_count)
        return followed;
    return self->chain_count < self->width ? self->chain_count++ : oldest;
}

static void inherit(progress *later, const progress *earlier) {
    for (size_t i = 0; i < SML_MOST_CONNECTIONS; i++)
        if (later->after[i] < earlier->after[i])
            later->after[i] = earlier->after[i];
}

static smlane_status place(narrowing *self, size_t turn) {
    const CUgraphNode *nodes = self->sequence->nodes;
    progress *next = &self->nodes[turn];
    size_t count = 0;
    SML_TRY_CU(GraphNodeGetDependencies, nodes[turn], nullptr, nullptr, &count);
    if (count)
        SML_TRY_CU(GraphNodeGetDependencies, nodes[turn], self->dependencies, self->edges, &count);
    for (size_t i = 0; i < count; i++)
        inherit(next, &self->nodes[sml_sequence_turn(self->sequence, self->dependencies[i])]);
    const unsigned index = choose_chain(self, next);
    chain *joined = &self->chains[index];
    if (next->after[index] != joined->length) {
        SML_TRY_CU(GraphAddDependencies, self->graph, &nodes[joined->last], &nodes[turn], nullptr,
                   1);
        inherit(next, &self->nodes[joined->last]);
    }
    *joined = (chain){turn, joined->length + 1};
    next->after[index] = joined->length;
    return SMLANE_OK;
}

static smlane_status narrow(CUgraph graph, unsigned width);

static smlane_status narrow_child(CUgraphNode node, unsigned width) {
    CUgraphNodeType type;
    CUgraph child;
    SML_TRY_CU(GraphNodeGetType, node, &type);
    if (type != CU_GRAPH_NODE_TYPE_GRAPH)
        return SMLANE_OK;
    SML_TRY_CU(GraphChildGraphNodeGetGraph, node, &child);
    return narrow(child, width);
}

static smlane_status deal(narrowing *self) {
    for (size_t turn = 0; turn < self->sequence->count; turn++)
        SML_TRY(place(self, turn));
    for (size_t i = 0; i < self->sequence->count && self->chain_count; i++)
        SML_TRY(narrow_child(self->sequence->nodes[i], self->width / self->chain_count));
    return SMLANE_OK;
}

static smlane_status narrow(CUgraph graph, unsigned width) {
    sml_sequence sequence;
    narrowing self = {.graph = graph,
                      .sequence = &sequence,
                      .width = (unsigned)sml_earlier(width, SML_MOST_CONNECTIONS)};
    SML_TRY(sml_sequence_read(graph, &sequence));
    const size_t room = sequence.count + 1;
    self.nodes = calloc(room, sizeof(progress));
    self.dependencies = (CUgraphNode *)calloc(room, sizeof(CUgraphNode));
    self.edges = calloc(room, sizeof(CUgraphEdgeData));
    const smlane_status status =
        self.nodes && self.dependencies && self.edges ? deal(&self) : sml_out_of_memory();
    free(self.edges);
    free((void *)self.dependencies);
    free(self.nodes);
    sml_sequence_clear(&sequence);
    return status;
}

smlane_status sml_graph_narrow_anyway(CUgraph graph, const smlane_lane *lane) {
    return narrow(graph, lane->grant->streams);
}

smlane_status sml_graph_narrow(CUgraph graph, const smlane_lane *lane) {
    return sml_needs_narrowing(lane->partition) ? sml_graph_narrow_anyway(graph, lane) : SMLANE_OK;
}
