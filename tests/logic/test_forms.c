/* Which form a job takes for its work, and that each form runs it. */
#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"
#include "workload.h"

static void each_form_uses_its_own_kernels(void **state) {
    const enum form form = form_in(state);
    struct rig rig = {0};
    open_rig(&rig, form, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    for (uint64_t request = 0; request < 5; request++)
        assert_call(rig.job, request);
    close_rig(&rig);
    assert_int_equal(rig.work.sms, 2);
    assert_int_equal(fake_kernel_starts("sml_gate_inline") > 0, form == INLINE);
    assert_int_equal(fake_kernel_starts("sml_gate_launch") > 0, form == NESTED);
    assert_int_equal(fake_kernel_starts("sml_fetch"), form == PLAIN ? 5 : 0);
}

static void exchange(smlane_job *job, const workload *work, uint8_t seed) {
    /* Of the exact size, so that a sanitizer sees a read past the request. */
    uint8_t *request = work->request_bytes ? malloc(work->request_bytes) : nullptr;
    uint8_t reply[SMLANE_MAX_MESSAGE + 8], expected[sizeof reply];
    for (size_t i = 0; request && i < work->request_bytes; i++)
        request[i] = (uint8_t)(seed + 7 * i);
    memset(reply, 0xEE, sizeof reply);
    memset(expected, 0xEE, sizeof expected);
    reply_to(work, request, expected);
    const smlane_status status = smlane_job_call(job, request, reply, PATIENCE, nullptr);
    free(request);
    assert_status(status, SMLANE_OK, nullptr);
    assert_memory_equal(reply, expected, sizeof reply);
}

static void try_message_sizes(smlane_lane *lane, enum form form, size_t request, size_t reply) {
    workload work = {0};
    const smlane_job_options options =
        SMLANE_JOB_OPTIONS(.io = (smlane_job_io)(request % 3), .request_bytes = request,
                           .reply_bytes = reply, .hold_up_ns = MS);
    smlane_job *job = make_job(lane, form, options, &work);
    exchange(job, &work, (uint8_t)request);
    exchange(job, &work, (uint8_t)~request);
    assert_ok(smlane_job_destroy(job));
    assert_int_equal(work.runs, 2);
}

static void messages_of_every_size_arrive(void **state) {
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    for (size_t bytes = 0; bytes <= SMLANE_MAX_MESSAGE; bytes++)
        try_message_sizes(lane, form_in(state), bytes, bytes);
    try_message_sizes(lane, form_in(state), 0, SMLANE_MAX_MESSAGE);
    try_message_sizes(lane, form_in(state), SMLANE_MAX_MESSAGE, 0);
    assert_ok(smlane_close(gpu));
}

static CUstream begin_job(struct rig *rig, const char *layout) {
    CUstream stream = nullptr;
    const smlane_job_options options =
        options_for(INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &rig->work);
    rig->gpu = open_layout(layout);
    rig->lane = smlane_find(rig->gpu, "a");
    assert_ok(smlane_job_create(rig->lane, &options, &rig->job));
    assert_ok(smlane_job_begin(rig->job, &stream));
    return stream;
}

/* A NULL reason expects it to be armed. */
static void end_and_fire(struct rig *rig, const char *reason) {
    uint64_t fires, armed_fires;
    assert_ok(smlane_job_end(rig->job));
    for (uint64_t request = 1; request <= 4; request++)
        assert_call(rig->job, request);
    smlane_job_counts(rig->job, &fires, &armed_fires);
    assert_int_equal(fires, 4);
    if (reason) {
        assert_contains(smlane_job_why_unarmed(rig->job), reason);
        assert_int_equal(armed_fires, 0);
    } else {
        assert_null(smlane_job_why_unarmed(rig->job));
    }
    close_rig(rig);
}

static void long_work_is_nested(void **state) {
    const unsigned kernels = (unsigned)(uintptr_t)*state;
    workload others = {0};
    struct rig rig = {0};
    CUstream stream = begin_job(&rig, "a=2,b=rest");
    for (unsigned i = 1; i < kernels; i++)
        launch(stream, &others);
    launch_for_job(stream, &rig.work, rig.job);
    end_and_fire(&rig, nullptr);
    assert_int_equal(others.runs, 4 * (kernels - 1));
    assert_int_equal(fake_kernel_starts("sml_gate_launch") > 0, kernels > SML_INLINE_NODES);
}

static void set_on_last_node(CUstream stream, CUkernelNodeAttrID id, CUkernelNodeAttrValue value) {
    CUstreamCaptureStatus status;
    const CUgraphNode *last;
    assert_cu(cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, nullptr, nullptr));
    assert_cu(cuGraphKernelNodeSetAttribute(*last, id, &value));
}

enum { BUILT_IN_CLUSTER, LAUNCH_CLUSTER, COOPERATIVE };

/* Inline work is switched off between shifts, which the driver gets wrong for these. */
static void kernels_whose_blocks_cooperate_are_nested(void **state) {
    const uintptr_t kind = (uintptr_t)*state;
    workload other = {0};
    struct rig rig = {0};
    CUstream stream = begin_job(&rig, "a=2,b=rest");
    (kind == BUILT_IN_CLUSTER ? launch_in_clusters : launch)(stream, &other);
    if (kind == LAUNCH_CLUSTER)
        set_on_last_node(stream, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                         (CUkernelNodeAttrValue){.clusterDim = {1, 1, 1}});
    if (kind == COOPERATIVE)
        set_on_last_node(stream, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                         (CUkernelNodeAttrValue){.cooperative = 1});
    launch_for_job(stream, &rig.work, rig.job);
    end_and_fire(&rig, nullptr);
    assert_int_equal(other.runs, 4);
    assert_int_equal(fake_kernel_starts("sml_gate_inline"), 0);
}

static void order_streams(CUstream earlier, CUstream later) {
    CUevent event;
    enter_driver();
    assert_cu(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    assert_cu(cuEventRecord(event, earlier));
    assert_cu(cuStreamWaitEvent(later, event, 0));
    assert_cu(cuEventDestroy(event));
    leave_driver();
}

/* Both branches start the graph and end it. The one outside the lane makes the reply. */
static void branches_all_run_in_the_lane_before_the_reply(void **state) {
    CUstream side = foreign_stream();
    workload branch = {0};
    struct rig rig = {0};
    CUstream stream = begin_job(&rig, "a=2,b=rest");
    order_streams(stream, side);
    if (*state)
        fill(side, smlane_job_reply(rig.job), 0, 1);
    launch(stream, &branch);
    launch_for_job(side, &rig.work, rig.job);
    order_streams(side, stream);
    assert_ok(smlane_job_end(rig.job));
    for (smlane_ticket ticket = 1; ticket <= 8; ticket++) {
        branch.held = true;
        fire(rig.job, ticket);
        await(branch.starts == ticket);
        assert_fails(smlane_job_wait(rig.job, ticket, nullptr, 0), SMLANE_TIMEOUT, nullptr);
        branch.held = false;
        assert_reply(rig.job, ticket, ticket);
    }
    close_rig(&rig);
    assert_int_equal(branch.runs, 8);
    assert_int_equal(rig.work.sms, 2);
}

static CUgraph graph_being_recorded(CUstream stream) {
    CUstreamCaptureStatus status;
    CUgraph graph;
    assert_cu(cuStreamGetCaptureInfo(stream, &status, nullptr, &graph, nullptr, nullptr, nullptr));
    return graph;
}

static void add_node(CUgraph graph, CUgraphNodeParams params) {
    CUgraphNode node;
    assert_cu(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &params));
}

static void add_condition(CUgraph graph) {
    CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    params.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){.type = CU_GRAPH_COND_TYPE_IF, .size = 1};
    enter_driver();
    assert_cu(cuCtxGetCurrent(&params.conditional.ctx));
    assert_cu(cuGraphConditionalHandleCreate(&params.conditional.handle, graph,
                                             params.conditional.ctx, 1,
                                             CU_GRAPH_COND_ASSIGN_DEFAULT));
    leave_driver();
    add_node(graph, params);
}

static void count_callback(void *calls) {
    ++*(atomic_uint *)calls;
}

static void record_callback(CUstream stream) {
    static atomic_uint calls;
    assert_cu(cuLaunchHostFunc(stream, count_callback, &calls));
}

static void record_allocation(CUstream stream) {
    CUdeviceptr memory;
    enter_driver();
    assert_cu(cuMemAllocAsync(&memory, 64, stream));
    leave_driver();
}

static void record_empty_node(CUstream stream) {
    add_node(graph_being_recorded(stream), (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

static void record_pageable_copy(CUstream stream) {
    static char pageable[2];
    copy(stream, &pageable[0], &pageable[1], 1);
}

static void block_launches(CUstream stream) {
    (void)stream;
    setenv("CUDA_LAUNCH_BLOCKING", "1", true);
}

static const struct obstacle {
    const char *layout;
    void (*record)(CUstream);
    const char *reason;
} obstacles[] = {
    {"a=2,b=rest", record_callback, "a host callback"},
    {"a=2,b=rest", record_allocation, "an allocation"},
    {"a=2,b=rest", record_empty_node, "an empty node"},
    {"a=2,b=rest", record_pageable_copy, "pageable memory"},
    {"a=2:streams=1,b=rest", nullptr, "raise its streams="},
    {"a=2:streams=4,b=rest:streams=64", nullptr, "share work queues"},
    {"a=2,b=rest", block_launches, "CUDA_LAUNCH_BLOCKING"},
};

static void an_unarmed_job_says_why_and_still_fires(void **state) {
    (void)state;
    for (const struct obstacle *each = obstacles; each < obstacles + COUNT_OF(obstacles); each++) {
        struct rig rig = {0};
        CUstream stream = begin_job(&rig, each->layout);
        if (each->record)
            each->record(stream);
        launch_for_job(stream, &rig.work, rig.job);
        end_and_fire(&rig, each->reason);
        assert_int_equal(fake_live(FAKE_GRAPH) + fake_live(FAKE_EXECUTABLE), 0);
    }
}

static void a_conditional_node_must_be_built_in_the_lane(void **state) {
    (void)state;
    struct rig rig = {0};
    uint64_t condition = 0;
    CUgraph body;
    CUstream stream = begin_job(&rig, "a=2,b=rest");
    add_condition(graph_being_recorded(stream));
    assert_fails(smlane_job_end(rig.job), SMLANE_UNSUPPORTED, "smlane_condition_add()");
    assert_ok(smlane_job_begin(rig.job, &stream));
    assert_ok(smlane_condition_create(rig.lane, stream, 1, &condition));
    assert_ok(smlane_condition_add(rig.lane, stream, condition, CU_GRAPH_COND_TYPE_IF, &body, 1));
    launch_for_job(stream, &rig.work, rig.job);
    end_and_fire(&rig, "a conditional node");
    assert_int_equal(fake_live(FAKE_GRAPH) + fake_live(FAKE_EXECUTABLE), 0);
}

static smlane_job *make_large_resident_job(smlane_lane *lane, workload *work) {
    const smlane_job_options options =
        options_for(RESIDENT, SMLANE_JOB_OPTIONS(WORD_MESSAGES), work);
    smlane_job *job = nullptr;
    CUstream stream = nullptr;
    assert_ok(smlane_job_create(lane, &options, &job));
    assert_ok(smlane_job_begin(job, &stream));
    launch_resident(stream, work, job, 1, 1024);
    assert_ok(smlane_job_end(job));
    assert_call(job, 1);
    return job;
}

/* An SM holds two blocks of 1,024 threads. */
static void a_poller_that_does_not_fit_the_lane_is_unarmed(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2:streams=6,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    workload work[6] = {0};
    smlane_job *fitting = nullptr;
    for (size_t i = 0; i < 4; i++) {
        fitting = make_large_resident_job(lane, &work[i]);
        assert_null(smlane_job_why_unarmed(fitting));
    }
    assert_contains(smlane_job_why_unarmed(make_large_resident_job(lane, &work[4])), "the 2 SMs");
    assert_ok(smlane_job_destroy(fitting));
    assert_null(smlane_job_why_unarmed(make_large_resident_job(lane, &work[5])));
    assert_ok(smlane_close(gpu));
}

static void a_launched_job_never_polls(void **state) {
    (void)state;
    struct rig rig = {0};
    open_rig(&rig, PLAIN, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_contains(smlane_job_why_unarmed(rig.job), "SMLANE_JOB_LAUNCHED");
    assert_call(rig.job, 1);
    await(fake_busy_streams() == 0);
    nap(A_WHILE);
    assert_int_equal(fake_busy_streams(), 0);
    close_rig(&rig);
}

/* Outside any lane: the work, and a copy that carries its reply to the job. */
static CUgraph capture_work(struct rig *rig, bool copies) {
    CUstream stream = foreign_stream();
    void *scratch = device_memory(sizeof(uint64_t));
    CUgraph graph;
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch_for_job(stream, &rig->work, rig->job);
    if (copies) {
        copy(stream, scratch, smlane_job_reply(rig->job), sizeof(uint64_t));
        fill(stream, smlane_job_reply(rig->job), 0, sizeof(uint64_t));
        copy(stream, smlane_job_reply(rig->job), scratch, sizeof(uint64_t));
    }
    assert_cu(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void create_empty_job(struct rig *rig) {
    const smlane_job_options options =
        options_for(INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &rig->work);
    rig->gpu = open_layout("a=8,b=rest");
    assert_ok(smlane_job_create(smlane_find(rig->gpu, "a"), &options, &rig->job));
}

enum { KERNEL_GRAPH, MIXED_GRAPH, CHILD_GRAPH };

static void a_graph_is_copied_into_the_lane(void **state) {
    const uintptr_t shape = (uintptr_t)*state;
    struct rig rig = {0};
    create_empty_job(&rig);
    CUgraph graph = capture_work(&rig, shape != KERNEL_GRAPH);
    graph = shape == CHILD_GRAPH ? wrap_as_child(graph) : graph;
    assert_ok(smlane_job_set_graph(rig.job, graph));
    assert_null(smlane_job_why_unarmed(rig.job));
    assert_call(rig.job, 1);
    assert_int_equal(rig.work.sms, 8);
    assert_ok(smlane_job_destroy(rig.job));
    assert_int_equal(sms_used_by_launching(graph, &rig.work), 132);
    assert_ok(smlane_close(rig.gpu));
}

static void a_graph_that_cannot_be_copied_is_refused(void **state) {
    (void)state;
    struct rig rig = {0};
    create_empty_job(&rig);
    CUgraph graph = capture_work(&rig, false);
    add_condition(graph);
    assert_fails(smlane_job_set_graph(rig.job, graph), SMLANE_UNSUPPORTED,
                 "smlane_condition_add()");
    CUstream stream = capturing(foreign_stream());
    record_allocation(stream);
    graph = end_capture(stream);
    assert_fails(smlane_job_set_graph(rig.job, graph), SMLANE_UNSUPPORTED, "smlane_job_begin()");
    graph = capture_work(&rig, false);
    assert_ok(smlane_job_set_graph(rig.job, graph));
    assert_cu(cuGraphDestroy(graph));
    assert_call(rig.job, 1);
    close_rig(&rig);
}

static const char *make_and_use_jobs(void *lane, unsigned index) {
    for (uint64_t round = 0; round < 20; round++) {
        workload work = {0};
        const smlane_job_options options =
            options_for((enum form)index, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &work);
        smlane_job *job;
        CUstream stream;
        if (smlane_job_create(lane, &options, &job) || smlane_job_begin(job, &stream))
            return smlane_last_error();
        record_work(stream, (enum form)index, &work, job);
        const char *complaint = smlane_job_end(job) ? smlane_last_error() : try_call(job, round);
        if (smlane_wait(lane, PATIENCE) || smlane_job_destroy(job) || complaint)
            return complaint ? complaint : smlane_last_error();
    }
    return nullptr;
}

static void threads_make_jobs_in_one_lane_at_once(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    join_crew(start_crew(PLAIN + 1, make_and_use_jobs, smlane_find(gpu, "a")));
    assert_ok(smlane_close(gpu));
}

static void the_first_armed_job_loads_the_gates_when_it_is_created(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    smlane_job *job = nullptr;
    workload work = {0};
    launch(smlane_stream(lane), &work); /* loads the test's own kernels */
    const size_t before = fake_created(FAKE_LIBRARY);
    assert_ok(smlane_job_create(lane, &SMLANE_JOB_OPTIONS(.form = SMLANE_JOB_LAUNCHED), &job));
    assert_ok(smlane_job_create(lane, &SMLANE_JOB_OPTIONS(.form = SMLANE_JOB_RESIDENT), &job));
    assert_int_equal(fake_created(FAKE_LIBRARY), before);
    assert_ok(smlane_job_create(lane, nullptr, &job));
    assert_int_equal(fake_created(FAKE_LIBRARY), before + 1);
    make_job(smlane_find(gpu, "b"), INLINE, SMLANE_JOB_OPTIONS(), &work);
    assert_int_equal(fake_created(FAKE_LIBRARY), before + 1);
    assert_ok(smlane_close(gpu));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        IN_EVERY_FORM(each_form_uses_its_own_kernels),
        IN_EVERY_FORM(messages_of_every_size_arrive),
        TEST_WITH(long_work_is_nested, "just_short", SML_INLINE_NODES),
        TEST_WITH(long_work_is_nested, "just_long", SML_INLINE_NODES + 1),
        TEST_WITH(kernels_whose_blocks_cooperate_are_nested, "built_in", BUILT_IN_CLUSTER),
        TEST_WITH(kernels_whose_blocks_cooperate_are_nested, "at_launch", LAUNCH_CLUSTER),
        TEST_WITH(kernels_whose_blocks_cooperate_are_nested, "cooperative", COOPERATIVE),
        TEST_WITH(branches_all_run_in_the_lane_before_the_reply, "inline", false),
        TEST_WITH(branches_all_run_in_the_lane_before_the_reply, "nested", true),
        cmocka_unit_test(an_unarmed_job_says_why_and_still_fires),
        cmocka_unit_test(a_conditional_node_must_be_built_in_the_lane),
        cmocka_unit_test(a_poller_that_does_not_fit_the_lane_is_unarmed),
        cmocka_unit_test(a_launched_job_never_polls),
        TEST_WITH(a_graph_is_copied_into_the_lane, "kernel", KERNEL_GRAPH),
        TEST_WITH(a_graph_is_copied_into_the_lane, "mixed", MIXED_GRAPH),
        TEST_WITH(a_graph_is_copied_into_the_lane, "child", CHILD_GRAPH),
        cmocka_unit_test(a_graph_that_cannot_be_copied_is_refused),
        cmocka_unit_test(threads_make_jobs_in_one_lane_at_once),
        cmocka_unit_test(the_first_armed_job_loads_the_gates_when_it_is_created),
    };
    return RUN_TESTS(tests, arguments);
}
