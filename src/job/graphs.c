/* The graphs that wrap a job's work.
 *
 *   inline     gate -> work -> answer, which starts the graph again
 *   nested     gate, which launches [work -> answer] and then itself
 *   resident   the user's kernel
 *   plain      fetch -> work -> answer, launched by the host at each fire
 *
 * CUDA leaves it undefined to launch a graph from the host and the GPU at once, and a shift's
 * successor is queued while it runs. So a graph with a gate has two copies: the host launches one,
 * and that goes on in the other. */
#include <stdlib.h>

#include "job/job.h"

typedef struct frame {
    smlane_job *job;
    CUgraph graph;
    CUgraphExec next;  /* what follows a fire; NULL for this graph itself */
    CUgraphNode *work; /* the nodes that the graph had at first */
    size_t count;
} frame;

/* A kernel takes as many of the three arguments as it has parameters. */
static smlane_status add_kernel(const frame *around, CUkernel kernel, void *second_argument,
                                CUgraphNode *node) {
    void *arguments[] = {&around->job->port, second_argument, (void *)&around->next};
    const sml_small_kernel added = {kernel, around->job->lane->partition->context, SML_WARP,
                                    arguments};
    return sml_graph_add_kernel(around->graph, &added, nullptr, nullptr, 0, node);
}

/* An SM changes its split between cache and shared memory only while it is empty, so a poller with
 * little shared memory would shut out every kernel that needs more. */
static smlane_status leave_room_beside(CUgraphNode poller) {
    const CUkernelNodeAttrValue most = {.sharedMemCarveout = CU_SHAREDMEM_CARVEOUT_MAX_SHARED};
    return SML_CU(GraphKernelNodeSetAttribute, poller,
                  CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, &most);
}

static smlane_status add_first(const frame *around, CUkernel kernel, void *second_argument) {
    CUgraphNode first;
    SML_TRY(add_kernel(around, kernel, second_argument, &first));
    if (around->job->armed)
        SML_TRY(leave_room_beside(first));
    for (size_t i = 0; i < around->count; i++) {
        size_t before = 0;
        SML_TRY_CU(GraphNodeGetDependencies, around->work[i], nullptr, nullptr, &before);
        if (before == 0)
            SML_TRY_CU(GraphAddDependencies, around->graph, &first, &around->work[i], nullptr, 1);
    }
    return SMLANE_OK;
}

/* Whether the end of this kernel is the end of all before it, which a programmatic edge into it
 * would leave open. */
static smlane_status ends_its_chain(CUgraphNode node, bool *ends) {
    CUgraphNode before[SML_INLINE_NODES];
    CUgraphEdgeData edges[SML_INLINE_NODES];
    size_t count = SML_INLINE_NODES;
    SML_TRY_CU(GraphNodeGetDependencies, node, before, edges, &count);
    *ends = true;
    for (size_t i = 0; i < count; i++)
        *ends = *ends && edges[i].from_port == CU_GRAPH_KERNEL_NODE_PORT_DEFAULT;
    return SMLANE_OK;
}

static smlane_status add_last(const frame *around, CUkernel kernel, bool may_start_early) {
    const CUgraphEdgeData programmatic = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                          .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    CUgraphNode last;
    CUgraphNode leaf = nullptr;
    SML_TRY(add_kernel(around, kernel, (void *)&around->next, &last));
    for (size_t i = 0; i < around->count; i++) {
        size_t after = 0;
        SML_TRY_CU(GraphNodeGetDependentNodes, around->work[i], nullptr, nullptr, &after);
        if (after == 0 && leaf) {
            may_start_early = false;
            SML_TRY_CU(GraphAddDependencies, around->graph, &around->work[i], &last, nullptr, 1);
        } else if (after == 0) {
            leaf = around->work[i];
        }
    }
    if (may_start_early)
        SML_TRY(ends_its_chain(leaf, &may_start_early));
    return SML_CU(GraphAddDependencies, around->graph, &leaf, &last,
                  may_start_early ? &programmatic : nullptr, 1);
}

static const sml_device *device_of(const frame *around) {
    return around->job->lane->gpu->device;
}

static smlane_status wrap_inline(const frame *around) {
    const sml_device *device = device_of(around);
    sml_inline_work work = {.count = (unsigned)around->count, .copy = !around->next};
    for (size_t i = 0; i < around->count; i++) {
        CUkernelNodeAttrValue value = {.deviceUpdatableKernelNode.deviceUpdatable = 1};
        SML_TRY_CU(GraphKernelNodeSetAttribute, around->work[i],
                   CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value);
        SML_TRY_CU(GraphKernelNodeGetAttribute, around->work[i],
                   CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value);
        work.nodes[i] = value.deviceUpdatableKernelNode.devNode;
    }
    SML_TRY(add_first(around, device->kernels.gate_inline, &work));
    return add_last(around, device->kernels.answer_inline, device->description.major >= 9);
}

static smlane_status wrap_gate(const frame *around) {
    return add_first(around, device_of(around)->kernels.gate_launch,
                     (void *)&around->job->nested.executable);
}

static smlane_status wrap_answer(const frame *around) {
    return add_last(around, device_of(around)->kernels.answer, false);
}

static smlane_status wrap_resident(const frame *around) {
    return leave_room_beside(around->work[0]);
}

static smlane_status wrap_plain(const frame *around) {
    if (around->job->options.request_bytes)
        SML_TRY(add_first(around, device_of(around)->kernels.fetch, nullptr));
    return wrap_answer(around);
}

typedef smlane_status wrapper(const frame *around);

static smlane_status wrap(smlane_job *job, CUgraph graph, wrapper *add) {
    frame around = {.job = job, .graph = graph, .next = job->repeated.executable};
    SML_TRY(sml_graph_nodes(graph, &around.work, &around.count));
    const smlane_status status = add(&around);
    free((void *)around.work);
    return status;
}

/* Around a copy of `work`, or around nothing. */
static smlane_status bind_wrapped(smlane_job *job, sml_binding *binding, CUgraph work,
                                  wrapper *add) {
    CUgraph graph;
    SML_TRY(work ? sml_graph_copy(work, &graph) : SML_CU(GraphCreate, &graph, 0));
    binding->graph = graph;
    SML_TRY(wrap(job, graph, add));
    return sml_binding_finish_alone(binding, job->options.form != SMLANE_JOB_RESIDENT,
                                    job->own_stream);
}

static smlane_status bind_both_copies(smlane_job *job, CUgraph work, wrapper *add) {
    SML_TRY(bind_wrapped(job, &job->repeated, work, add));
    return bind_wrapped(job, &job->launched, work, add);
}

smlane_status sml_job_bind_inline(smlane_job *job, CUgraph work) {
    return bind_both_copies(job, work, wrap_inline);
}

smlane_status sml_job_bind_nested(smlane_job *job, CUgraph work) {
    SML_TRY(bind_wrapped(job, &job->nested, work, wrap_answer));
    return bind_both_copies(job, nullptr, wrap_gate);
}

smlane_status sml_job_bind_resident(smlane_job *job, CUgraph work) {
    return bind_wrapped(job, &job->launched, work, wrap_resident);
}

smlane_status sml_job_bind_plain(smlane_job *job, CUgraph work) {
    job->launched.graph = work;
    if (job->options.form != SMLANE_JOB_RESIDENT)
        SML_TRY(wrap(job, work, wrap_plain));
    return sml_binding_finish(&job->launched, job->lane->channels[0]);
}
