#include "graph/sequence.h"

#include <stdlib.h>

typedef struct sml_vertex {
    CUgraphNode node;
    size_t waiting; /* for so many nodes */
    size_t turn;
} vertex;

typedef struct sorter {
    sml_sequence *sequence;
    size_t total, open_edges;
    bool has_leaf; /* which nothing later waits for */
    CUgraphNode *dependents;
    CUgraphEdgeData *edges;
} sorter;

static int by_node(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)((const vertex *)a)->node;
    const uintptr_t second = (uintptr_t)((const vertex *)b)->node;
    return (first > second) - (first < second);
}

static vertex *vertex_of(const sml_sequence *sequence, size_t total, CUgraphNode node) {
    return bsearch(&(vertex){.node = node}, sequence->vertices, total, sizeof(vertex), by_node);
}

size_t sml_sequence_turn(const sml_sequence *sequence, CUgraphNode node) {
    return vertex_of(sequence, sequence->count, node)->turn;
}

static smlane_status visit(sorter *self, size_t turn) {
    sml_sequence *sequence = self->sequence;
    CUgraphNode node = sequence->nodes[turn];
    size_t before = 0;
    size_t after = 0;
    SML_TRY_CU(GraphNodeGetDependencies, node, nullptr, nullptr, &before);
    SML_TRY_CU(GraphNodeGetDependentNodes, node, nullptr, nullptr, &after);
    if (after)
        SML_TRY_CU(GraphNodeGetDependentNodes, node, self->dependents, self->edges, &after);
    vertex_of(sequence, self->total, node)->turn = turn;
    self->open_edges -= before;
    bool alone = sequence->count == turn + 1 && !self->open_edges && !self->has_leaf;
    for (size_t i = 0; i < after; i++) {
        alone &=
            self->edges[i].type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT && !self->edges[i].from_port;
        if (--vertex_of(sequence, self->total, self->dependents[i])->waiting == 0)
            sequence->nodes[sequence->count++] = self->dependents[i];
    }
    self->open_edges += after;
    self->has_leaf |= !after;
    sequence->may_cut_after[turn] = alone && after;
    return SMLANE_OK;
}

/* The sorted nodes overwrite the unsorted ones. Ties keep the graph's own order, so two graphs of
 * one shape come out alike. */
static smlane_status sort(sorter *self) {
    sml_sequence *sequence = self->sequence;
    for (size_t i = 0; i < self->total; i++) {
        vertex *at = &sequence->vertices[i];
        at->node = sequence->nodes[i];
        SML_TRY_CU(GraphNodeGetDependencies, at->node, nullptr, nullptr, &at->waiting);
        if (!at->waiting)
            sequence->nodes[sequence->count++] = at->node;
    }
    qsort(sequence->vertices, self->total, sizeof(vertex), by_node);
    for (size_t turn = 0; turn < sequence->count; turn++)
        SML_TRY(visit(self, turn));
    return SMLANE_OK;
}

smlane_status sml_sequence_read(CUgraph graph, sml_sequence *sequence) {
    sorter self = {.sequence = sequence};
    *sequence = (sml_sequence){0};
    SML_TRY(sml_graph_nodes(graph, &sequence->nodes, &self.total));
    const size_t room = self.total + 1;
    sequence->may_cut_after = calloc(room, sizeof(bool));
    sequence->vertices = calloc(room, sizeof(vertex));
    self.dependents = (CUgraphNode *)calloc(room, sizeof(CUgraphNode));
    self.edges = calloc(room, sizeof(CUgraphEdgeData));
    const smlane_status status =
        sequence->may_cut_after && sequence->vertices && self.dependents && self.edges
            ? sort(&self)
            : sml_out_of_memory();
    free(self.edges);
    free((void *)self.dependents);
    if (status)
        sml_sequence_clear(sequence);
    return status;
}

void sml_sequence_clear(sml_sequence *sequence) {
    free((void *)sequence->nodes);
    free(sequence->may_cut_after);
    free(sequence->vertices);
    *sequence = (sml_sequence){0};
}
