#include "calls.h"

extern const unsigned char late_fatbin[];

enum { LANE_SMS = 2 };

smlane_status stage_launch(const call_stage *s, CUstream stream) {
    const PFN_cuLaunchKernel_v4000 launch = entry_point("cuLaunchKernel", 4000);
    for (size_t i = 0; i < s->kernels; i++)
        must_driver(launch(s->function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr),
                    "cuLaunchKernel");
    return SMLANE_OK;
}

smlane_status stage_capture(call_stage *s, CUstream stream) {
    DRIVER(cuStreamBeginCapture, 10010, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    s->capturing = stream;
    return stage_launch(s, stream);
}

/* NULL if a failed call has spoilt the capture. */
static CUgraph end_capture(call_stage *s) {
    const PFN_cuStreamEndCapture_v10000 end = entry_point("cuStreamEndCapture", 10000);
    CUgraph graph = nullptr;
    if (s->capturing)
        end(s->capturing, &graph);
    s->capturing = nullptr;
    return graph;
}

smlane_status stage_drop_capture(call_stage *s) {
    CUgraph graph = end_capture(s);
    if (graph)
        DRIVER(cuGraphDestroy, 10000, graph);
    return SMLANE_OK;
}

static void load_work(call_stage *s) {
    DRIVER(cuLibraryLoadData, 12000, &s->library, late_fatbin, nullptr, nullptr, 0, nullptr,
           nullptr, 0);
    DRIVER(cuLibraryGetKernel, 12000, &s->handle, s->library, "late_kernel");
    DRIVER(cuLibraryGetModule, 12000, &s->module, s->library);
    DRIVER(cuKernelGetFunction, 12000, &s->function, s->handle);
    DRIVER(cuMemAlloc, 3020, (CUdeviceptr *)&s->memory, (size_t)2 * CALL_STAGE_BYTES);
    DRIVER(cuStreamCreate, 2000, &s->outside, CU_STREAM_NON_BLOCKING);
    stage_capture(s, s->outside);
    s->source = end_capture(s);
}

static smlane_status plan_layouts(call_stage *s, bool lending) {
    for (unsigned char i = 0; i < s->lanes && i < SMLANE_MAX_LANES; i++) {
        const bool last = i + 1U == s->lanes;
        snprintf(s->names[i], sizeof s->names[i], "l%u", i);
        s->unsized[i] = SMLANE_SPEC(.name = s->names[i]);
        s->specs[i] = SMLANE_SPEC(.name = s->names[i], .sms = last ? 0 : LANE_SMS, .rest = last,
                                  .lends = lending && i == 0, .borrows = lending && last);
    }
    s->specs[0].sms = 2 * LANE_SMS;
    SML_TRY(smlane_compose(s->specs, s->lanes, s->layouts[1]));
    s->specs[0].sms = LANE_SMS;
    SML_TRY(smlane_compose(s->specs, s->lanes, s->layouts[0]));
    s->card = SMLANE_DEVICE();
    SML_TRY(smlane_device_describe(s->device, &s->card));
    return smlane_plan_create(&s->card, s->layouts[0], &s->plan);
}

static void make_contexts(call_stage *s) {
    CUdevResource all, groups[SMLANE_MAX_LANES];
    unsigned count = (unsigned)s->lanes;
    DRIVER(cuDeviceGetDevResource, 12040, s->device, &all, CU_DEV_RESOURCE_TYPE_SM);
    DRIVER(cuDevSmResourceSplitByCount, 12040, groups, &count, &all, nullptr,
           CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, LANE_SMS);
    for (unsigned i = 0; i < count; i++) {
        CUdevResourceDesc description;
        DRIVER(cuDevResourceGenerateDesc, 12040, &description, &groups[i], 1);
        DRIVER(cuGreenCtxCreate, 12040, &s->contexts[i], description, s->device,
               CU_GREEN_CTX_DEFAULT_STREAM);
    }
}

smlane_status stage_open_layout(call_stage *s) {
    return smlane_open(s->device, s->layouts[0], &s->gpu);
}

smlane_status stage_close_layout(call_stage *s) {
    smlane_gpu *gpu = s->gpu;
    s->gpu = nullptr;
    return gpu ? smlane_close(gpu) : SMLANE_OK;
}

static smlane_status use_lanes(call_stage *s) {
    for (size_t i = 0; i < s->lanes; i++) {
        smlane_lane *lane = smlane_lane_at(s->gpu, i);
        stage_launch(s, smlane_stream(lane));
        SML_TRY(smlane_mark_create(&SMLANE_WORK(.lane = lane), &s->marks[i]));
        SML_TRY(smlane_wait(lane, BENCH_TIMEOUT_NS));
    }
    s->kernel = SMLANE_KERNEL();
    s->shape = SMLANE_SHAPE(.grid = {1000}, .block = {256});
    return smlane_read_kernel(s->lane, s->handle, &s->kernel);
}

static smlane_status place_work(call_stage *s) {
    SML_TRY(smlane_graph_bind(s->lane, s->source, &s->graph));
    SML_TRY(smlane_job_create(s->lane, nullptr, &s->job));
    return smlane_job_set_graph(s->job, s->source);
}

smlane_status stage_open(call_stage *s, call_needs needs) {
    load_work(s);
    SML_TRY(plan_layouts(s, needs == NEEDS_LENDING));
    if (needs == NEEDS_CONTEXTS)
        make_contexts(s);
    if (needs < NEEDS_LAYOUT)
        return SMLANE_OK;
    SML_TRY(stage_open_layout(s));
    s->lane = smlane_lane_at(s->gpu, 0);
    s->last = smlane_lane_at(s->gpu, s->lanes - 1);
    return needs == NEEDS_LANES ? use_lanes(s) : needs == NEEDS_WORK ? place_work(s) : SMLANE_OK;
}

void stage_close(call_stage *s) {
    stage_drop_capture(s);
    if (stage_close_layout(s) != SMLANE_OK)
        cli_say("%s", smlane_last_error());
    for (size_t i = 0; i < s->lanes; i++) {
        smlane_mark_destroy(s->marks[i]);
        if (s->contexts[i])
            DRIVER(cuGreenCtxDestroy, 12040, s->contexts[i]);
    }
    smlane_plan_destroy(s->plan);
    DRIVER(cuGraphDestroy, 10000, s->source);
    DRIVER(cuStreamDestroy, 4000, s->outside);
    DRIVER(cuMemFree, 3020, (CUdeviceptr)s->memory);
    DRIVER(cuLibraryUnload, 12000, s->library);
}
