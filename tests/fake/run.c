/* Doing one piece of work, on its stream's thread. */
#include <setjmp.h>
#include <string.h>

#include "base/clock.h"
#include "graph.h"

/* A sleep, because sched_yield() loses a whole time slice to every busy process. */
constexpr uint64_t PAUSE_NS = 10 * SML_US;

/* What this thread runs without the lock. */
static thread_local struct {
    struct device *device;
    struct graph_run *graph;
    struct sms sms;
    const fake_kernel *kernel;
    struct work work;
    void *arguments[FAKE_MAX_PARAMETERS];
    jmp_buf stop;
} running;

static uint64_t whole_device_work;

uint64_t fake_whole_device_work(void) {
    LOCKED();
    return whole_device_work;
}

static bool takes_whole_device(const struct work *work) {
    const struct context *context = peek_object(FAKE_CONTEXT, work->context);
    return context && !context->green &&
           (work->type == CU_GRAPH_NODE_TYPE_KERNEL || work->type == CU_GRAPH_NODE_TYPE_MEMSET ||
            work->type == CU_GRAPH_NODE_TYPE_MEMCPY);
}

struct graph_run *running_graph(void) {
    return running.graph;
}

bool is_in_callback(void) {
    return running.work.type == CU_GRAPH_NODE_TYPE_HOST;
}

fake_traits fake_own_traits(void) {
    return running.work.launch.traits;
}

size_t fake_sm_ids(unsigned ids[FAKE_MAX_SMS]) {
    size_t count = 0;
    for (unsigned id = 0; id < FAKE_MAX_SMS; id++)
        if (has_pair(&running.sms, id / PAIR))
            ids[count++] = id;
    return count;
}

void fake_pause(void) {
    const struct timespec pause = sml_timespec(PAUSE_NS);
    nanosleep(&pause, nullptr);
    if (running.device->fault)
        longjmp(running.stop, 1);
}

void fake_trap(void) {
    running.device->fault = CUDA_ERROR_LAUNCH_FAILED;
    longjmp(running.stop, 1);
}

static void apply_value(const struct value_operation *operation) {
    if (!operation->waits)
        __atomic_store_n(operation->cell, operation->value, __ATOMIC_RELEASE);
    else
        while ((int32_t)(__atomic_load_n(operation->cell, __ATOMIC_ACQUIRE) - operation->value) < 0)
            fake_pause();
}

static void perform(const struct work *work) {
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        running.kernel->run(running.arguments);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        memset((void *)work->fill.dst, (int)work->fill.value, work->fill.width);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        memmove((void *)work->copy.dstDevice, (void *)work->copy.srcDevice,
                work->copy.WidthInBytes);
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
        work->host.fn(work->host.userData);
        break;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        apply_value(&work->value);
        break;
    default: /* it only orders other work */
        break;
    }
}

static void perform_unlocked(void) {
    pthread_mutex_unlock(&driver_lock);
    if (setjmp(running.stop) == 0)
        perform(&running.work);
    pthread_mutex_lock(&driver_lock);
}

static bool load_kernel(struct work *work) {
    const struct context *context = find_object(FAKE_CONTEXT, work->context);
    struct kernel *kernel = find_object(FAKE_KERNEL, work->launch.kernel);
    if (!context || !kernel)
        return false;
    running.sms = context->sms;
    running.kernel = &kernel->program->definition;
    point_at_arguments(kernel, &work->launch, running.arguments);
    kernel->is_loaded = true;
    kernel->program->starts++;
    context->device->has_persisting_lines |=
        work->launch.traits.window.hitProp == CU_ACCESS_PROPERTY_PERSISTING;
    return true;
}

static void run_operation(struct device *device, const struct work *work, struct graph_run *graph) {
    running.device = device;
    running.graph = graph;
    running.work = *work;
    whole_device_work += takes_whole_device(work);
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && !load_kernel(&running.work))
        device->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    else
        perform_unlocked();
}

void run_work(struct device *device, const struct work *work, struct graph_run *graph) {
    if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        run_executable(device, work->executable);
    else if (work->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        finish_free(work->freed);
    else if (device->fault)
        return;
    else if (work->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        await_mark(work->awaited);
    else
        run_operation(device, work, graph);
}
