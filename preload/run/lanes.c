#include "lanes.h"

#include <stdlib.h>

#include "carve.h"
#include "real.h"
#include "sharing.h"
#include "stop.h"
#include "streams.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for opening, closing and counting */
static thread_local bool holds_lock; /* a profiler may call the hooks from inside the driver */
static run_lane *lanes;
static int lane_count;
static atomic_bool is_exiting;

void lanes_start(void) {
    run_must(smlane_device_count(&lane_count));
    if (!(lanes = calloc((size_t)lane_count + 1, sizeof *lanes)))
        run_must(sml_out_of_memory());
    for (run_lane *lane = lanes; lane < lanes + lane_count; lane++) {
        lane->index = (int)(lane - lanes);
        run_must(SML_CU(DeviceGet, &lane->device, lane->index));
    }
}

static void enter(void) {
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

static void leave(void) {
    holds_lock = false;
    pthread_mutex_unlock(&lock);
}

static void note_exit(void) {
    is_exiting = true;
}

/* Registered after the runtime's own handler, so that it runs first. */
static void watch_for_exit(void) {
    (void)atexit(note_exit);
}

static void open_now(run_lane *lane) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sml_device *device;
    smlane_gpu *gpu;
    pthread_once(&once, watch_for_exit);
    run_must(sml_device_get(lane->index, &device));
    sharing_confirm(lane->device, device->description.uuid);
    run_must(carve_lane(device, lane->told_sms, &gpu));
    const sml_partition *partition = gpu->lanes[0].partition;
    run_must(order_start(&lane->order, &gpu->lanes[0]));
    lane->primary = device->primary;
    lane->told_sms = partition->sms;
    lane->green = partition->green;
    lane->context = partition->context;
    lane->open = &gpu->lanes[0];
}

run_lane *lane_open(run_lane *lane) {
    if (!lane || lane->open)
        return lane;
    if (holds_lock)
        return nullptr;
    enter();
    if (!lane->open)
        open_now(lane);
    leave();
    return lane;
}

run_lane *lane_of_device(CUdevice device) {
    for (run_lane *lane = lanes; lane < lanes + lane_count; lane++)
        if (lane->device == device)
            return holds_lock ? nullptr : lane;
    return nullptr;
}

run_lane *lane_of_primary(CUcontext context) {
    for (run_lane *lane = lanes; lane < lanes + lane_count; lane++)
        if (context && lane->primary == context)
            return lane;
    return nullptr;
}

/* A library may have got at the primary context through the driver's private interfaces. */
static run_lane *lane_of_unknown_current(CUcontext current) {
    CUcontext ignored;
    CUgreenCtx green;
    CUdevice device;
    if (holds_lock || run_cu.StreamGetCtx(CU_STREAM_LEGACY, &ignored, &green) != CUDA_SUCCESS ||
        green || sml_cu.CtxGetDevice(&device, current) != CUDA_SUCCESS)
        return nullptr;
    run_lane *lane = lane_open(lane_of_device(device));
    if (!lane || lane->primary != current)
        run_stop(RUN_FAILED, "it uses a CUDA context that was made past smlane's hooks");
    return lane;
}

run_lane *lane_of_context(CUcontext context) {
    if (context)
        return lane_open(lane_of_primary(context));
    if (run_cu.CtxGetCurrent(&context) != CUDA_SUCCESS || !context)
        return nullptr;
    run_lane *lane = lane_of_primary(context);
    return lane ? lane_open(lane) : lane_of_unknown_current(context);
}

run_lane *lane_of_green(CUgreenCtx green) {
    for (run_lane *lane = lanes; lane < lanes + lane_count; lane++)
        if (lane->open && lane->green == green)
            return lane;
    return nullptr;
}

run_lane *lane_of_stream(CUstream stream) {
    CUcontext primary;
    CUgreenCtx green;
    return run_cu.StreamGetCtx(stream, &primary, &green) == CUDA_SUCCESS ? lane_of_green(green)
                                                                         : nullptr;
}

static void close_now(run_lane *lane) {
    const smlane_lane *open = atomic_exchange(&lane->open, nullptr);
    if (!open)
        return;
    sml_device *device = open->gpu->device;
    order_stop(&lane->order);
    (void)smlane_close(open->gpu); /* after a fault too, which is what a reset is for */
    sml_device_forget(device);
    forget_checked_kernels();
}

void lane_close(run_lane *lane) {
    enter();
    close_now(lane);
    leave();
}

void lane_retain(run_lane *lane) {
    enter();
    lane->retains++;
    leave();
    (void)lane_open(lane);
}

/* Closing waits for the device, which an exit must not. */
bool lane_release(run_lane *lane) {
    enter();
    const bool was_held = lane->retains > 0;
    if (was_held && --lane->retains == 0 && !is_exiting)
        close_now(lane);
    leave();
    return was_held;
}

static smlane_status await_device(run_lane *lane, uint64_t timeout_ns) {
    CUevent event;
    SML_TRY_CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING);
    smlane_status status =
        sml_check(run_cu.CtxRecordEvent(lane->primary, event), "cuCtxRecordEvent");
    if (!status)
        status = smlane_wait_for(&SMLANE_WORK(.lane = lane->open, .event = event), timeout_ns);
    (void)sml_cu.EventDestroy(event);
    return status;
}

bool lane_await_device(run_lane *lane, uint64_t timeout_ns) {
    sml_scope scope;
    return !sml_scope_enter(&scope, lane->primary) &&
           !sml_scope_leave(&scope, await_device(lane, timeout_ns));
}

bool lanes_are_idle(uint64_t patience_ns) {
    for (run_lane *lane = lanes; lane < lanes + lane_count; lane++)
        if (lane->open && !lane_await_device(lane, patience_ns))
            return false;
    return true;
}
