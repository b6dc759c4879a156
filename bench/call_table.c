#include "calls.h"

enum { BATCH = 32 };

#define NONE SMLANE_OK
#define ANY(call) ((void)(call), SMLANE_OK) /* for one that returns no status */
#define BOTH(first, second) ((first) == SMLANE_OK ? (second) : SMLANE_DRIVER_ERROR)
#define LIMIT BENCH_TIMEOUT_NS
#define OUT(field) (&s->out.field)
#define ALL_WORK (&SMLANE_WORK(.lane = s->lane))

#define LAUNCH smlane_launch(&s->kernel, nullptr, &SMLANE_SHAPE(.grid = {1}, .block = {1}), nullptr)
#define WAIT smlane_wait(s->lane, LIMIT)
#define COPY(from) smlane_copy(s->lane, nullptr, s->memory, from, CALL_STAGE_BYTES, LIMIT)
#define ALLOC smlane_alloc(s->lane, nullptr, CALL_STAGE_BYTES, OUT(memory))
#define FREE smlane_free(s->lane, nullptr, s->out.memory)
#define PLAN smlane_plan_create(&s->card, s->layouts[0], OUT(plan))
#define UNPLAN ANY(smlane_plan_destroy(s->out.plan))
#define MARK smlane_mark_create(ALL_WORK, OUT(mark))
#define UNMARK ANY(smlane_mark_destroy(s->out.mark))
#define STEP(lane) smlane_step_begin(lane, 0, OUT(stream))
#define BIND smlane_graph_bind(s->lane, s->source, OUT(graph))
#define UNBIND ANY(smlane_graph_destroy(s->out.graph))
#define CAPTURE_STREAM smlane_capture_stream(s->lane, OUT(stream))
#define CAPTURE BOTH(CAPTURE_STREAM, stage_capture(s, s->out.stream))
#define CONDITION smlane_condition_create(s->lane, s->capturing, 0, OUT(number))
#define JOB smlane_job_create(s->lane, nullptr, OUT(job))
#define BEGIN smlane_job_begin(s->out.job, OUT(stream))
#define SET_GRAPH smlane_job_set_graph(s->out.job, s->source)
#define UNJOB smlane_job_destroy(s->out.job)
#define FIRE smlane_job_fire(s->job, nullptr, OUT(ticket))
#define JOB_WAIT smlane_job_wait(s->job, s->out.ticket, nullptr, LIMIT)

/* QUICK(needs, name, call) is timed in batches, and ONE(needs, name, before, call, after) singly.
 * Tuning has a scenario of its own. */
// clang-format off
#define CALL_LIST \
    QUICK(DEVICE, version, ANY(smlane_version())) \
    QUICK(DEVICE, status_name, ANY(smlane_status_name(SMLANE_FAULT))) \
    QUICK(DEVICE, status_meaning, ANY(smlane_status_meaning(SMLANE_FAULT))) \
    QUICK(DEVICE, last_error, ANY(smlane_last_error())) \
    QUICK(DEVICE, priority_name, ANY(smlane_priority_name(SMLANE_PRIORITY_HIGH))) \
    QUICK(DEVICE, wait_mode_name, ANY(smlane_wait_mode_name(SMLANE_WAIT_AUTO))) \
    QUICK(DEVICE, limit_name, ANY(smlane_limit_name(SMLANE_LIMIT_BLOCKS))) \
    QUICK(DEVICE, now, ANY(smlane_now())) \
    QUICK(DEVICE, bucket_end_ns, ANY(smlane_bucket_end_ns(SMLANE_BUCKETS / 2))) \
    QUICK(DEVICE, device_count, smlane_device_count(OUT(integer))) \
    ONE(DEVICE, device_describe, NONE, smlane_device_describe(s->device, &s->card), NONE) \
    QUICK(DEVICE, profile_name, ANY(smlane_profile_name(0))) \
    QUICK(DEVICE, profile, smlane_profile("h100-sxm", &SMLANE_DEVICE())) \
    ONE(DEVICE, compose, NONE, smlane_compose(s->specs, s->lanes, s->out.text), NONE) \
    ONE(DEVICE, plan_create, NONE, PLAN, UNPLAN) \
    ONE(DEVICE, plan_destroy, PLAN, UNPLAN, NONE) \
    QUICK(DEVICE, plan_count, ANY(smlane_plan_count(s->plan))) \
    QUICK(DEVICE, plan_lane, ANY(smlane_plan_lane(s->plan, s->lanes - 1))) \
    QUICK(DEVICE, plan_queues_apart, ANY(smlane_plan_queues_apart(s->plan))) \
    QUICK(DEVICE, plan_place, smlane_plan_place(s->plan, s->lanes - 1, &SMLANE_KERNEL())) \
    ONE(DEVICE, open, NONE, stage_open_layout(s), stage_close_layout(s)) \
    ONE(DEVICE, open_specs, NONE, smlane_open_specs(s->device, s->specs, s->lanes, &s->gpu), \
        stage_close_layout(s)) \
    ONE(DEVICE, close, stage_open_layout(s), stage_close_layout(s), NONE) \
    ONE(DEVICE, release, BOTH(stage_open_layout(s), stage_close_layout(s)), \
        smlane_release(s->device), NONE) \
    ONE(CONTEXTS, adopt, NONE, smlane_adopt(s->contexts, s->unsized, s->lanes, &s->gpu), \
        stage_close_layout(s)) \
    ONE(LAYOUT, resize, NONE, smlane_resize(s->gpu, s->layouts[++s->resizes % 2]), NONE) \
    ONE(LAYOUT, step_begin, NONE, STEP(s->lane), smlane_step_end(s->lane)) \
    ONE(LAYOUT, step_end, STEP(s->lane), smlane_step_end(s->lane), NONE) \
    ONE(LENDING, step_lending, NONE, BOTH(STEP(s->lane), smlane_step_end(s->lane)), WAIT) \
    ONE(LENDING, step_borrowing, NONE, BOTH(STEP(s->last), smlane_step_end(s->last)), \
        smlane_wait(s->last, LIMIT)) \
    QUICK(LENDING, announce, smlane_announce(s->lane, sml_now() + SML_SECOND)) \
    QUICK(LENDING, lane_lending, smlane_lane_lending(s->last, &SMLANE_LENDING())) \
    QUICK(LANES, gpu_device, ANY(smlane_gpu_device(s->gpu))) \
    QUICK(LANES, gpu_plan, ANY(smlane_gpu_plan(s->gpu))) \
    QUICK(LANES, find, ANY(smlane_find(s->gpu, s->names[s->lanes - 1]))) \
    QUICK(LANES, lane_at, ANY(smlane_lane_at(s->gpu, s->lanes - 1))) \
    QUICK(LANES, whole, ANY(smlane_whole(s->gpu))) \
    QUICK(LANES, lane_grant, ANY(smlane_lane_grant(s->lane))) \
    QUICK(LANES, green_context, ANY(smlane_green_context(s->lane))) \
    QUICK(LANES, stream, ANY(smlane_stream(s->lane))) \
    ONE(LANES, lane_after_lane, LAUNCH, smlane_lane_after_lane(s->last, s->lane), WAIT) \
    ONE(LANES, lane_after_stream, stage_launch(s, s->outside), \
        smlane_lane_after_stream(s->lane, s->outside), WAIT) \
    ONE(LANES, stream_after_lane, LAUNCH, smlane_stream_after_lane(s->outside, s->lane), WAIT) \
    ONE(LANES, probe, NONE, smlane_probe(s->lane, s->out.ids, 256, OUT(size), LIMIT), NONE) \
    ONE(LANES, copy, NONE, COPY(s->memory + CALL_STAGE_BYTES), WAIT) \
    ONE(LANES, copy_pageable, NONE, COPY(s->out.pageable), WAIT) \
    ONE(LANES, alloc, NONE, ALLOC, FREE) \
    ONE(LANES, free, ALLOC, FREE, NONE) \
    QUICK(LANES, memory_use, smlane_memory_use(s->lane, OUT(size), OUT(size))) \
    QUICK(LANES, pool, smlane_pool(s->lane, OUT(pool))) \
    ONE(LANES, preload_kernel, NONE, smlane_preload_kernel(s->gpu, s->handle), NONE) \
    ONE(LANES, preload_file, NONE, smlane_preload_file(s->gpu, s->handle), NONE) \
    ONE(LANES, preload_function, NONE, smlane_preload_function(s->gpu, s->function), NONE) \
    ONE(LANES, preload_module, NONE, smlane_preload_module(s->gpu, s->module), NONE) \
    ONE(LANES, preload_library, NONE, smlane_preload_library(s->gpu, s->library), NONE) \
    ONE(LANES, read_kernel, NONE, smlane_read_kernel(s->lane, s->handle, &s->kernel), NONE) \
    ONE(LANES, read_function, NONE, smlane_read_function(s->lane, s->function, &s->kernel), NONE) \
    QUICK(LANES, occupancy, smlane_occupancy(&s->kernel, &s->shape, &SMLANE_FIT())) \
    QUICK(LANES, blocks_per_sm, smlane_blocks_per_sm(&s->kernel, 256, 0, 0, OUT(count))) \
    QUICK(LANES, available_smem, smlane_available_smem(&s->kernel, 256, 2, OUT(size))) \
    QUICK(LANES, largest_cluster, smlane_largest_cluster(&s->kernel, &s->shape, OUT(count))) \
    QUICK(LANES, best_block, smlane_best_block(&s->kernel, nullptr, &SMLANE_SHAPE())) \
    QUICK(LANES, wave_steps, \
          smlane_wave_steps(&s->kernel, &s->shape, s->out.steps, 256, OUT(size))) \
    QUICK(LANES, check_launch, smlane_check_launch(&s->kernel, &s->shape)) \
    QUICK(LANES, parameter_size, smlane_parameter_size(&s->kernel, 0, OUT(size))) \
    ONE(LANES, launch, NONE, LAUNCH, WAIT) \
    ONE(LANES, wait, LAUNCH, WAIT, NONE) \
    ONE(LANES, wait_idle, NONE, WAIT, NONE) \
    ONE(LANES, wait_for, LAUNCH, smlane_wait_for(ALL_WORK, LIMIT), NONE) \
    QUICK(LANES, test, smlane_test(ALL_WORK, OUT(done))) \
    ONE(LANES, mark_create, LAUNCH, MARK, BOTH(WAIT, UNMARK)) \
    QUICK(LANES, mark_test, smlane_mark_test(s->marks[0], OUT(done))) \
    ONE(LANES, mark_wait, BOTH(LAUNCH, MARK), smlane_mark_wait(s->out.mark, LIMIT), UNMARK) \
    QUICK(LANES, mark_wait_any, smlane_mark_wait_any(s->marks, s->lanes, LIMIT, OUT(size))) \
    ONE(LANES, mark_descriptor, BOTH(LAUNCH, MARK), \
        smlane_mark_descriptor(s->out.mark, OUT(integer)), BOTH(WAIT, UNMARK)) \
    ONE(LANES, mark_destroy, MARK, UNMARK, NONE) \
    ONE(LANES, lane_latency, ANY(s->out.latency.size = sizeof s->out.latency), \
        smlane_lane_latency(s->lane, false, OUT(latency)), NONE) \
    QUICK(LANES, next_stream, smlane_next_stream(s->lane, OUT(stream))) \
    ONE(LANES, keep_in_l2, NONE, smlane_keep_in_l2(s->lane, s->memory, CALL_STAGE_BYTES), \
        smlane_keep_in_l2(s->lane, nullptr, 0)) \
    ONE(LANES, own_sync_domain, NONE, smlane_own_sync_domain(s->lane), NONE) \
    ONE(LANES, capture_stream, NONE, CAPTURE_STREAM, NONE) \
    ONE(WORK, graph_bind, NONE, BIND, UNBIND) \
    ONE(WORK, graph_launch, NONE, smlane_graph_launch(s->graph, nullptr), WAIT) \
    ONE(WORK, graph_update, NONE, smlane_graph_update(s->graph, s->source), NONE) \
    QUICK(WORK, graph_keep_width, smlane_graph_keep_width(s->graph)) \
    ONE(WORK, graph_destroy, BIND, UNBIND, NONE) \
    ONE(WORK, job_create, NONE, JOB, UNJOB) \
    ONE(WORK, job_begin, JOB, BEGIN, UNJOB) \
    ONE(WORK, job_end, BOTH(BOTH(JOB, BEGIN), stage_launch(s, s->out.stream)), \
        smlane_job_end(s->out.job), UNJOB) \
    ONE(WORK, job_set_graph, JOB, SET_GRAPH, UNJOB) \
    ONE(WORK, job_destroy, BOTH(JOB, SET_GRAPH), UNJOB, NONE) \
    ONE(WORK, job_fire, NONE, FIRE, JOB_WAIT) \
    ONE(WORK, job_wait, FIRE, JOB_WAIT, NONE) \
    ONE(WORK, job_call, NONE, smlane_job_call(s->job, nullptr, nullptr, LIMIT, nullptr), NONE) \
    QUICK(WORK, job_request, ANY(smlane_job_request(s->job))) \
    QUICK(WORK, job_reply, ANY(smlane_job_reply(s->job))) \
    QUICK(WORK, job_port, ANY(smlane_job_port(s->job))) \
    QUICK(WORK, job_why_unarmed, ANY(smlane_job_why_unarmed(s->job))) \
    QUICK(WORK, job_counts, ANY(smlane_job_counts(s->job, OUT(number), nullptr))) \
    ONE(WORK, confine_capture, stage_capture(s, s->outside), \
        smlane_confine_capture(s->lane, s->outside), stage_drop_capture(s)) \
    ONE(WORK, condition_create, CAPTURE, CONDITION, stage_drop_capture(s)) \
    ONE(WORK, condition_add, BOTH(CAPTURE, CONDITION), \
        smlane_condition_add(s->lane, s->capturing, s->out.number, CU_GRAPH_COND_TYPE_IF, \
                             OUT(body), 1), stage_drop_capture(s))
// clang-format on

#define QUICK(needs, name, call) ROW(needs, name, BATCH, NONE, call, NONE)
#define ONE(needs, name, before, call, after) ROW(needs, name, 1, before, call, after)

#define ROW(needs, name, batch, before, call, after)                                               \
    static smlane_status sample_##name(call_stage *s) {                                            \
        SML_TRY(before);                                                                           \
        const uint64_t start = sml_now();                                                          \
        for (int i = 0; i < (batch); i++)                                                          \
            SML_TRY(call);                                                                         \
        s->taken_ns = sml_now() - start;                                                           \
        return after;                                                                              \
    }
CALL_LIST
#undef ROW

#define ROW(needs, name, batch, before, call, after) {#name, NEEDS_##needs, batch, sample_##name},
const timed_call timed_calls[] = {CALL_LIST{0}};
