/* What a graph's nodes do, and in which context. */
#include <string.h>

#include "graph.h"

CUresult find_node(CUgraphNode handle, CUgraphNodeType type, struct node **node) {
    *node = find_object(FAKE_NODE, handle);
    FOUND(*node);
    if ((*node)->work.type != type)
        return violation(CUDA_ERROR_INVALID_VALUE, "the node is of another type");
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type) {
    ENTER();
    const struct node *node = find_object(FAKE_NODE, handle);
    FOUND(node);
    VALID(type);
    *type = node->work.type;
    return CUDA_SUCCESS;
}

/* `ctx` counts only beside `kern`: with `func`, the node goes to the current context. */
CUresult kernel_work(const CUDA_KERNEL_NODE_PARAMS *params, struct work *work) {
    struct context *context;
    VALID(params);
    TRY(!params->func && params->ctx ? find_context(params->ctx, &context)
                                     : find_current_context(&context));
    *work = (struct work){.type = CU_GRAPH_NODE_TYPE_KERNEL, .context = context->object.handle};
    return prepare_launch(params, context->device, &work->launch);
}

static CUresult newer_kernel_work(const CUDA_KERNEL_NODE_PARAMS_v3 *params, struct work *work) {
    CUDA_KERNEL_NODE_PARAMS older;
    static_assert(sizeof older == sizeof *params, "the two versions have the same fields");
    return kernel_work(memcpy(&older, params, sizeof older), work);
}

static CUresult add_work(CUgraphNode *handle, CUgraph graph_handle, const CUgraphNode *dependencies,
                         size_t count, const struct work *work) {
    struct node *node;
    struct graph *graph = find_object(FAKE_GRAPH, graph_handle);
    FOUND(graph);
    VALID(handle);
    TRY(add_node(graph, work, dependencies, count, &node));
    *handle = node->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *params) {
    ENTER();
    struct work work;
    TRY(kernel_work(params, &work));
    return add_work(handle, graph, dependencies, count, &work);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *params) {
    ENTER();
    struct node *node;
    VALID(params);
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    struct launch *launch = &node->work.launch;
    const struct kernel *kernel = find_object(FAKE_KERNEL, launch->kernel);
    FOUND(kernel);
    point_at_arguments(kernel, launch, node->arguments);
    *params = (CUDA_KERNEL_NODE_PARAMS){.func = (CUfunction)launch->kernel,
                                        .gridDimX = launch->grid[0],
                                        .gridDimY = launch->grid[1],
                                        .gridDimZ = launch->grid[2],
                                        .blockDimX = launch->block[0],
                                        .blockDimY = launch->block[1],
                                        .blockDimZ = launch->block[2],
                                        .sharedMemBytes = launch->shared_bytes,
                                        .kernelParams = node->arguments,
                                        .kern = launch->kernel,
                                        .ctx = node->work.context};
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS *params) {
    ENTER();
    struct node *node;
    struct work work; /* apart, since the arguments may point into the node */
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    TRY(kernel_work(params, &work));
    work.launch.traits = node->work.launch.traits;
    node->work = work;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode handle, CUDA_MEMSET_NODE_PARAMS *params) {
    ENTER();
    struct node *node;
    VALID(params);
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_MEMSET, &node));
    *params = node->work.fill;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode handle, CUDA_MEMCPY3D *params) {
    ENTER();
    struct node *node;
    VALID(params);
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_MEMCPY, &node));
    *params = node->work.copy;
    return CUDA_SUCCESS;
}

static CUresult set_fill(struct work *work, const CUDA_MEMSET_NODE_PARAMS_v2 *fill) {
    struct context *context;
    REQUIRE(fill->elementSize == 1 && fill->height == 1, CUDA_ERROR_NOT_SUPPORTED);
    TRY(find_context(fill->ctx, &context));
    work->fill = (CUDA_MEMSET_NODE_PARAMS){fill->dst, fill->pitch, fill->value, 1, fill->width, 1};
    work->context = fill->ctx;
    return CUDA_SUCCESS;
}

static CUresult set_copy(struct work *work, const CUDA_MEMCPY_NODE_PARAMS *params) {
    struct context *context;
    const CUDA_MEMCPY3D *copy = &params->copyParams;
    REQUIRE(copy->srcDevice && copy->dstDevice && copy->Height == 1 && copy->Depth == 1,
            CUDA_ERROR_NOT_SUPPORTED);
    TRY(find_context(params->copyCtx, &context));
    work->copy = *copy;
    work->context = params->copyCtx;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemsetNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *fill,
                              CUcontext context) {
    ENTER();
    struct work work = {.type = CU_GRAPH_NODE_TYPE_MEMSET};
    VALID(fill);
    TRY(set_fill(&work, &(CUDA_MEMSET_NODE_PARAMS_v2){fill->dst, fill->pitch, fill->value,
                                                      fill->elementSize, fill->width, fill->height,
                                                      context}));
    return add_work(handle, graph, dependencies, count, &work);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext context) {
    ENTER();
    struct work work = {.type = CU_GRAPH_NODE_TYPE_MEMCPY};
    VALID(copy);
    TRY(set_copy(&work, &(CUDA_MEMCPY_NODE_PARAMS){.copyCtx = context, .copyParams = *copy}));
    return add_work(handle, graph, dependencies, count, &work);
}

static CUresult set_work(struct work *work, const CUgraphNodeParams *params) {
    work->type = params->type;
    if (params->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return newer_kernel_work(&params->kernel, work);
    if (params->type == CU_GRAPH_NODE_TYPE_MEMSET)
        return set_fill(work, &params->memset);
    REQUIRE(params->type == CU_GRAPH_NODE_TYPE_MEMCPY, CUDA_ERROR_NOT_SUPPORTED);
    return set_copy(work, &params->memcpy);
}

CUresult cuGraphNodeSetParams(CUgraphNode handle, CUgraphNodeParams *params) {
    ENTER();
    struct node *node;
    VALID(params);
    TRY(find_node(handle, params->type, &node));
    struct work work = node->work; /* apart, since the arguments may point into the node */
    TRY(set_work(&work, params));
    node->work = work;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph *graph) {
    ENTER();
    struct node *node;
    VALID(graph);
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_GRAPH, &node));
    *graph = node->inner->object.handle;
    return CUDA_SUCCESS;
}

static CUresult add_child(struct node *node, CUgraph handle) {
    const struct graph *child = find_object(FAKE_GRAPH, handle);
    FOUND(child);
    TRY(clone_graph(child, &node->inner));
    node->inner->is_inner = true;
    node->taken = node->inner;
    node->work.type = CU_GRAPH_NODE_TYPE_GRAPH;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddNode(CUgraphNode *handle, CUgraph graph_handle, const CUgraphNode *dependencies,
                        const CUgraphEdgeData *data, size_t count, CUgraphNodeParams *params) {
    ENTER();
    struct work work = {.type = CU_GRAPH_NODE_TYPE_EMPTY};
    struct node *node;
    struct graph *graph = find_object(FAKE_GRAPH, graph_handle);
    FOUND(graph);
    VALID(handle && params);
    for (size_t i = 0; data && i < count; i++)
        REQUIRE(!data[i].type, CUDA_ERROR_NOT_SUPPORTED);
    const bool is_child = params->type == CU_GRAPH_NODE_TYPE_GRAPH;
    const bool is_conditional = params->type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
    if (!is_child && !is_conditional && params->type != work.type)
        TRY(set_work(&work, params));
    TRY(add_node(graph, &work, dependencies, count, &node));
    *handle = node->object.handle;
    if (is_child)
        return add_child(node, params->graph.graph);
    return is_conditional ? add_bodies(node, &params->conditional) : CUDA_SUCCESS;
}
