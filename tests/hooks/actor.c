#include "actor.h"

#include "base/clock.h"

/* clang-format off */
#define CALLS(X)                                                                                   \
    X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuMemsetD8) X(cuMemsetD8Async) X(cuMemcpyDtoH)         \
    X(cuMemcpyDtoHAsync) X(cuEventRecord) X(cuStreamWaitEvent) X(cuStreamQuery)                    \
    X(cuStreamSynchronize) X(cuStreamBeginCapture) X(cuStreamEndCapture) X(cuGraphLaunch)
/* clang-format on */
#define FIELD(name) typeof(name) *(name);

static struct driver {
    CALLS(FIELD)
} variants[2];

static CUcontext context;
static CUdeviceptr device_byte;
static void *pinned_byte;
static CUgraph graph; /* from the end of its capture until its launch */

const char *verb_name(enum verb verb) {
#define VERB_NAME(name) #name,
    return (const char *[]){VERBS(VERB_NAME)}[verb];
}

static struct driver load_driver(cuuint64_t flags) {
#define LOAD(name) entry_point(#name, 13000, flags),
    return (struct driver){CALLS(LOAD)};
}

void prepare_actors(void) {
    variants[false] = load_driver(CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    variants[true] = load_driver(CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    context = current();
    device_byte = new_memory(1);
    assert_cu(cuMemHostAlloc(&pinned_byte, 1, 0));
}

static CUresult launch_graph(const struct driver *driver, CUstream stream) {
    CUgraphExec executable;
    CUresult result = cuGraphInstantiateWithFlags(&executable, graph, 0);
    result = result ? result : driver->cuGraphLaunch(executable, stream);
    result = result ? result : cuGraphExecDestroy(executable);
    return result ? result : cuGraphDestroy(graph);
}

static CUresult download(const struct driver *driver, CUstream stream) {
    if (!stream)
        return driver->cuMemcpyDtoH(pinned_byte, device_byte, 1);
    const CUresult result = driver->cuMemcpyDtoHAsync(pinned_byte, device_byte, 1, stream);
    return result ? result : driver->cuStreamSynchronize(stream);
}

static CUresult make(call *order) {
    const struct driver *driver = &variants[order->is_per_thread];
    CUstream stream = order->stream;
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream, nullptr, 0};
    void *arguments[] = {&order->argument};
    switch (order->verb) {
    case LAUNCH:
        return driver->cuLaunchKernel(order->kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments,
                                      nullptr);
    case LAUNCH_EX:
        return driver->cuLaunchKernelEx(&config, order->kernel, arguments, nullptr);
    case FILL:
        return stream ? driver->cuMemsetD8Async(device_byte, 0, 1, stream)
                      : driver->cuMemsetD8(device_byte, 0, 1);
    case RECORD:
        return driver->cuEventRecord(order->event, stream);
    case WAIT:
        return driver->cuStreamWaitEvent(stream, order->event, 0);
    case QUERY:
        return driver->cuStreamQuery(stream);
    case QUERY_EVENT:
        return cuEventQuery(order->event);
    case SYNC:
        return driver->cuStreamSynchronize(stream);
    case SYNC_EVENT:
        return cuEventSynchronize(order->event);
    case SYNC_CONTEXT:
        return order->is_per_thread ? cuCtxSynchronize_v2(context) : cuCtxSynchronize();
    case DOWNLOAD:
        return download(driver, stream);
    case BEGIN_CAPTURE:
        return driver->cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    case END_CAPTURE:
        return driver->cuStreamEndCapture(stream, &graph);
    case LAUNCH_GRAPH:
        return launch_graph(driver, stream);
    default:
        return cuStreamDestroy(stream);
    }
}

static void *act(void *argument) {
    actor *self = argument;
    const CUresult entered = cuCtxSetCurrent(context);
    while (sem_wait(&self->told) == 0 && self->call.verb != QUIT) {
        self->result = entered ? entered : make(&self->call);
        sem_post(&self->finished);
    }
    return nullptr;
}

void start_actor(actor *self) {
    sem_init(&self->told, false, 0);
    sem_init(&self->finished, false, 0);
    assert_int_equal(pthread_create(&self->thread, nullptr, act, self), 0);
}

void tell(actor *self, call order) {
    self->call = order;
    sem_post(&self->told);
}

bool has_finished(actor *self, uint64_t timeout_ns) {
    const struct timespec end = sml_timespec(now() + timeout_ns);
    return sem_clockwait(&self->finished, CLOCK_MONOTONIC, &end) == 0;
}

void end_actor(actor *self) {
    tell(self, (call){.verb = QUIT});
    pthread_join(self->thread, nullptr);
}
