/* A graph's shape. */
#include "graph.h"

#include <stdlib.h>

struct graph *create_graph(void) {
    return create_object(FAKE_GRAPH, sizeof(struct graph));
}

static void destroy_node(struct node *node) {
    if (node->inner)
        destroy_graph(node->inner);
    destroy_object(&node->object);
}

void destroy_graph(struct graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++)
        destroy_node(graph->nodes[i]);
    if (graph->next_body)
        destroy_graph(graph->next_body);
    free(graph->nodes);
    free(graph->edges);
    destroy_object(&graph->object);
}

static struct node *append_node(struct graph *graph, const struct work *work) {
    struct node *node = create_object(FAKE_NODE, sizeof *node);
    node->graph = graph;
    node->index = graph->node_count;
    node->work = *work;
    graph->nodes = grown(graph->nodes, graph->node_count, sizeof(struct node *));
    return graph->nodes[graph->node_count++] = node;
}

static void append_edge(struct graph *graph, struct edge edge) {
    graph->edges = grown(graph->edges, graph->edge_count, sizeof edge);
    graph->edges[graph->edge_count++] = edge;
}

static bool is_plain(const CUgraphEdgeData *data) {
    return !data->from_port && !data->to_port && !data->type;
}

static CUresult connect(struct graph *graph, CUgraphNode from_handle, CUgraphNode to_handle,
                        CUgraphEdgeData data) {
    const struct node *from = find_object(FAKE_NODE, from_handle);
    const struct node *to = find_object(FAKE_NODE, to_handle);
    FOUND(from && to);
    if (from->graph != graph || to->graph != graph || from == to)
        return violation(CUDA_ERROR_INVALID_VALUE, "an edge needs two nodes of its own graph");
    if (!is_plain(&data) && (from->work.type != CU_GRAPH_NODE_TYPE_KERNEL ||
                             to->work.type != CU_GRAPH_NODE_TYPE_KERNEL))
        return violation(CUDA_ERROR_INVALID_VALUE, "a programmatic edge needs two kernels");
    for (size_t i = 0; i < graph->edge_count; i++)
        if (graph->edges[i].from == from->index && graph->edges[i].to == to->index)
            return violation(CUDA_ERROR_INVALID_VALUE, "the edge exists already");
    append_edge(graph, (struct edge){from->index, to->index, data});
    return CUDA_SUCCESS;
}

CUresult add_node(struct graph *graph, const struct work *work, const CUgraphNode *dependencies,
                  size_t count, struct node **node) {
    VALID(dependencies || !count);
    *node = append_node(graph, work);
    for (size_t i = 0; i < count; i++)
        TRY(connect(graph, dependencies[i], (*node)->object.handle, (CUgraphEdgeData){0}));
    return CUDA_SUCCESS;
}

bool has_dependents(const struct node *node) {
    for (size_t i = 0; i < node->graph->edge_count; i++)
        if (node->graph->edges[i].from == node->index)
            return true;
    return false;
}

bool any_node(const struct graph *graph, bool (*matches)(const struct node *)) {
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        if (matches(node) || (node->inner && any_node(node->inner, matches)))
            return true;
    }
    return graph->next_body && any_node(graph->next_body, matches);
}

bool is_one_of_a_kind(const struct node *node) {
    return node->attributes.device_node || node->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
           node->work.type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

static struct graph *copy_graph(const struct graph *original, bool is_inner) {
    struct graph *copy = create_graph();
    copy->is_inner = is_inner;
    for (size_t i = 0; i < original->node_count; i++) {
        const struct node *node = original->nodes[i];
        struct node *added = append_node(copy, &node->work);
        added->original = node->object.handle;
        added->attributes = node->attributes;
        added->taken = added->inner = node->inner ? copy_graph(node->inner, true) : nullptr;
    }
    for (size_t i = 0; i < original->edge_count; i++)
        append_edge(copy, original->edges[i]);
    return copy;
}

CUresult clone_graph(const struct graph *original, struct graph **clone) {
    REQUIRE(!any_node(original, is_one_of_a_kind), CUDA_ERROR_NOT_SUPPORTED);
    *clone = copy_graph(original, false);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *handle, unsigned flags) {
    ENTER();
    VALID(handle && flags == 0);
    *handle = create_graph()->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle) {
    ENTER();
    struct graph *graph = find_object(FAKE_GRAPH, handle);
    FOUND(graph);
    if (graph->is_inner)
        return violation(CUDA_ERROR_INVALID_VALUE, "a node owns the graph");
    destroy_graph(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *handle, CUgraph original_handle) {
    ENTER();
    struct graph *clone;
    const struct graph *original = find_object(FAKE_GRAPH, original_handle);
    FOUND(original);
    VALID(handle);
    TRY(clone_graph(original, &clone));
    *handle = clone->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *handle, CUgraphNode original, CUgraph clone_handle) {
    ENTER();
    const struct graph *clone = find_object(FAKE_GRAPH, clone_handle);
    FOUND(clone && find_object(FAKE_NODE, original));
    VALID(handle);
    for (size_t i = 0; i < clone->node_count; i++)
        if (clone->nodes[i]->original == original) {
            *handle = clone->nodes[i]->object.handle;
            return CUDA_SUCCESS;
        }
    return violation(CUDA_ERROR_INVALID_VALUE, "the graph has no clone of that node");
}

static void remove_edges(struct graph *graph, size_t index) {
    size_t kept = 0;
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct edge edge = graph->edges[i];
        if (edge.from == index || edge.to == index)
            continue;
        edge.from -= edge.from > index;
        edge.to -= edge.to > index;
        graph->edges[kept++] = edge;
    }
    graph->edge_count = kept;
}

CUresult cuGraphDestroyNode(CUgraphNode handle) {
    ENTER();
    struct node *node = find_object(FAKE_NODE, handle);
    FOUND(node);
    struct graph *graph = node->graph;
    if (is_one_of_a_kind(node))
        return violation(CUDA_ERROR_NOT_SUPPORTED, "such a node cannot be destroyed");
    remove_edges(graph, node->index);
    graph->node_count--;
    for (size_t i = node->index; i < graph->node_count; i++) {
        graph->nodes[i] = graph->nodes[i + 1];
        graph->nodes[i]->index = i;
    }
    destroy_node(node);
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    ENTER();
    const struct graph *graph = find_object(FAKE_GRAPH, handle);
    FOUND(graph);
    VALID(count && (!nodes || *count));
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->node_count ? graph->nodes[i]->object.handle : nullptr;
    if (!nodes || graph->node_count < *count)
        *count = graph->node_count;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *data, size_t count) {
    ENTER();
    struct graph *graph = find_object(FAKE_GRAPH, handle);
    FOUND(graph);
    VALID(!count || (from && to));
    for (size_t i = 0; i < count; i++)
        TRY(connect(graph, from[i], to[i], data ? data[i] : (CUgraphEdgeData){0}));
    return CUDA_SUCCESS;
}

static CUresult list_neighbours(CUgraphNode handle, bool later, CUgraphNode *nodes,
                                CUgraphEdgeData *data, size_t *count) {
    const struct node *node = find_object(FAKE_NODE, handle);
    FOUND(node);
    VALID(count && (nodes || !data));
    const struct graph *graph = node->graph;
    size_t found = 0;
    for (size_t i = 0; i < graph->edge_count && (!nodes || found < *count); i++) {
        const struct edge *edge = &graph->edges[i];
        if ((later ? edge->from : edge->to) != node->index)
            continue;
        REQUIRE(!nodes || data || is_plain(&edge->data), CUDA_ERROR_LOSSY_QUERY);
        if (nodes)
            nodes[found] = graph->nodes[later ? edge->to : edge->from]->object.handle;
        if (data)
            data[found] = edge->data;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetDependencies(CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data,
                                    size_t *count) {
    ENTER();
    return list_neighbours(handle, false, nodes, data, count);
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data,
                                      size_t *count) {
    ENTER();
    return list_neighbours(handle, true, nodes, data, count);
}
