/* Choosing a job's form: the fastest that its work and its lane allow. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/move.h"
#include "job/job.h"

enum { GATES_PER_SM = 16 }; /* the fewest blocks that an SM of any supported card holds */

typedef struct survey {
    size_t nodes, kernels, clustered_kernels;
    sml_kernel_node last_kernel;
    const char *obstacle; /* a node that the GPU cannot launch */
} survey;

static smlane_status survey_kernel(CUgraphNode node, survey *work) {
    SML_TRY(sml_kernel_node_read(node, &work->last_kernel));
    work->kernels++;
    work->clustered_kernels += work->last_kernel.cluster[0] || work->last_kernel.cooperative;
    return SMLANE_OK;
}

static smlane_status survey_node(CUgraphNode node, CUgraphNodeType type, void *argument) {
    survey *work = argument;
    work->nodes++;
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return survey_kernel(node, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_GRAPH:
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
        work->obstacle = "a host callback";
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        work->obstacle = "an allocation (give libraries a workspace before recording)";
        break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        work->obstacle = "a conditional node";
        break;
    default:
        work->obstacle = "an event, a semaphore, a stream memory operation or an empty node";
    }
    return SMLANE_OK;
}

static smlane_status check_resident(const survey *work) {
    if (work->nodes != 1 || work->kernels != 1)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a resident job is one kernel and nothing else, but "
                        "%zu operations were recorded",
                        work->nodes);
    const uint64_t blocks = work->last_kernel.blocks;
    const unsigned threads = work->last_kernel.threads;
    if (blocks != 1 || threads < SML_WARP)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "a resident kernel is 1 block of at least %d threads, "
                        "not %llu of %u",
                        SML_WARP, (unsigned long long)blocks, threads);
    return SMLANE_OK;
}

static smlane_status inspect(smlane_job *job, CUgraph graph, survey *work) {
    SML_TRY(sml_graph_walk(graph, survey_node, work));
    if (work->nodes == 0)
        return sml_fail(SMLANE_BAD_ARGUMENT, "the job has no work: launch it on the stream that "
                                             "smlane_job_begin() gives");
    if (job->options.form == SMLANE_JOB_RESIDENT)
        SML_TRY(check_resident(work));
    return sml_graph_move(graph, job->lane);
}

/* In shares of an SM. Pollers that took turns on the SMs would add up their hold-ups. */
static smlane_status measure_poller(const smlane_job *job, const survey *work, unsigned *room) {
    int per_sm = GATES_PER_SM;
    if (job->options.form == SMLANE_JOB_RESIDENT)
        SML_TRY(sml_kernel_node_per_sm(&work->last_kernel, &per_sm));
    *room = per_sm > 1 ? (GATES_PER_SM + per_sm - 1) / per_sm : GATES_PER_SM;
    return SMLANE_OK;
}

/* A queued shift blocks its work queue, so it must have one that no other work needs. */
static smlane_status check_lane_has_room(const smlane_lane *lane, unsigned room) {
    if (!lane->gpu->plan->queues_apart)
        return sml_fail(SMLANE_BUSY, "the lanes share work queues: ask for fewer streams, or raise "
                                     "CUDA_DEVICE_MAX_CONNECTIONS before CUDA starts");
    if (!sml_lane_has_free_stream(lane))
        return sml_fail(
            SMLANE_BUSY,
            "an armed job needs a stream of its own, and lane \"%s\" has used its %u: %s",
            lane->grant->name, lane->grant->streams,
            lane->partition->green
                ? "raise its streams=, or CUDA_DEVICE_MAX_CONNECTIONS before CUDA starts"
                : "lower the other lanes' streams=, or open all=100%");
    if (lane->poller_room + room > lane->grant->sms * GATES_PER_SM)
        return sml_fail(SMLANE_BUSY, "other jobs fill the %u SMs of lane \"%s\": give it more",
                        lane->grant->sms, lane->grant->name);
    return SMLANE_OK;
}

static smlane_status reserve_room(smlane_job *job, const survey *work) {
    smlane_lane *lane = job->lane;
    SML_TRY(measure_poller(job, work, &job->poller_room));
    pthread_mutex_lock(&lane->lock);
    const smlane_status status = check_lane_has_room(lane, job->poller_room);
    if (!status) {
        job->armed = true;
        lane->armed_jobs++;
        lane->poller_room += job->poller_room;
    }
    pthread_mutex_unlock(&lane->lock);
    return status;
}

void sml_job_release_room(smlane_job *job) {
    smlane_lane *lane = job->lane;
    pthread_mutex_lock(&lane->lock);
    if (job->armed) {
        job->armed = false;
        lane->armed_jobs--;
        lane->poller_room -= job->poller_room;
    }
    pthread_mutex_unlock(&lane->lock);
}

static smlane_status reset_port(smlane_job *job) {
    job->port.single = !job->armed;
    job->memory->page->port = job->port;
    return SML_CU(MemsetD8Async, (CUdeviceptr)job->port.state, 0, sizeof *job->port.state,
                  job->own_stream);
}

/* A cluster or cooperative kernel that is switched off and on again from the device comes back with
 * its grid multiplied by the cluster size (seen on driver 580). */
static bool fits_inline(const survey *work) {
    return work->kernels == work->nodes && work->nodes <= SML_INLINE_NODES &&
           !work->clustered_kernels;
}

static smlane_status bind_armed(smlane_job *job, CUgraph graph, const survey *work) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (job->options.form == SMLANE_JOB_LAUNCHED)
        return sml_fail(SMLANE_UNSUPPORTED, "its form is SMLANE_JOB_LAUNCHED");
    if (blocking && strtol(blocking, nullptr, 10) != 0)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "CUDA_LAUNCH_BLOCKING is set, so nothing can be queued");
    if (job->lane->lender)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "its lane lends, and a poller would keep an SM from the borrower");
    if (job->lane->borrower && !job->options.keeps_width && job->options.form == SMLANE_JOB_ARMED)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "its lane borrows, so it runs in pieces: set keeps_width to arm it");
    if (work->obstacle)
        return sml_fail(SMLANE_UNSUPPORTED,
                        "its work holds %s; only kernels, copies and fills can "
                        "be armed",
                        work->obstacle);
    SML_TRY(reserve_room(job, work));
    SML_TRY(sml_job_seat(job));
    SML_TRY(reset_port(job));
    if (job->options.form == SMLANE_JOB_RESIDENT)
        return sml_job_bind_resident(job, graph);
    SML_TRY(sml_device_load(job->lane->gpu->device, SML_GATES));
    if (fits_inline(work) && sml_job_bind_inline(job, graph) == SMLANE_OK)
        return SMLANE_OK;
    sml_job_unbind(job);
    const smlane_status status = sml_job_bind_nested(job, graph);
    if (status)
        sml_describe("the GPU cannot launch its work, which happens with copies of pageable memory "
                     "or arrays and with dynamic parallelism: %s",
                     smlane_last_error());
    return status;
}

/* Sets `graph` to NULL if a binding has taken it over. */
static smlane_status bind(smlane_job *job, CUgraph *graph) {
    survey work = {0};
    SML_TRY(inspect(job, *graph, &work));
    if (bind_armed(job, *graph, &work) == SMLANE_OK)
        return SMLANE_OK;
    (void)snprintf(job->why_unarmed, sizeof job->why_unarmed, "%s", smlane_last_error());
    sml_job_unbind(job);
    sml_job_release_room(job);
    SML_TRY(reset_port(job));
    SML_TRY_CU(StreamSynchronize, job->own_stream);
    SML_TRY(sml_channel_check_live(job->lane->channels[0], job->lane->grant->name));
    SML_TRY(sml_graph_narrow(*graph, job->lane));
    job->uses_main_stream = true;
    CUgraph taken = *graph;
    *graph = nullptr;
    return sml_job_bind_plain(job, taken);
}

static smlane_status bind_in_lane(smlane_job *job, CUgraph *graph) {
    sml_scope scope;

    SML_TRY(sml_partition_enter(job->lane->partition, &scope));
    SML_TRY(sml_partition_leave(job->lane->partition, &scope, bind(job, graph)));
    if (job->armed)
        return sml_shift_keep(job);
    if (job->options.keeps_width || job->options.form == SMLANE_JOB_RESIDENT)
        return SMLANE_OK;
    return sml_course_create(job->lane, job->launched.graph, &job->course);
}

static smlane_status prepare(smlane_job *job, CUgraph work) {
    const smlane_status status = bind_in_lane(job, &work);
    if (work)
        (void)sml_cu.GraphDestroy(work);
    if (status) {
        sml_job_unbind(job);
        sml_job_release_room(job);
        return status;
    }
    job->stage = SML_JOB_READY;
    return SMLANE_OK;
}

smlane_status sml_job_prepare(smlane_job *job, CUgraph work) {
    sml_lane_stay(job->lane);
    return sml_lane_let_go(job->lane, prepare(job, work));
}
