#include "workload.h"

#include <stdlib.h>

void reply_to(const workload *work, const void *request, void *reply) {
    const uint8_t *bytes = request;
    for (size_t i = 0; i < work->reply_bytes; i++) {
        const uint8_t seed = work->request_bytes ? bytes[i % work->request_bytes] : 0;
        ((uint8_t *)reply)[i] = (uint8_t)(seed + i + 1);
    }
}

static void run(workload *work, const void *request, void *reply) {
    unsigned ids[FAKE_MAX_SMS];
    work->sms = fake_sm_ids(ids);
    work->l2_bytes = fake_own_traits().window.num_bytes;
    work->sync_domain = fake_own_traits().domains.default_;
    work->starts++;
    if (work->is_slow)
        fake_pause();
    while (work->held || now() < work->until)
        fake_pause();
    if (work->traps)
        fake_trap();
    for (size_t i = 0; i < work->bytes; i++)
        work->output[i] = work->input[i] + 1;
    if (reply)
        reply_to(work, request, reply);
    work->runs++;
}

void release_soon(workload *work) {
    work->until = now() + 2 * MS;
    work->held = false;
}

static void run_once(void **arguments) {
    run(*(workload **)arguments[0], *(void **)arguments[1], *(void **)arguments[2]);
}

static void serve(void **arguments) {
    fake_post post;
    fake_post_open(&post, *(smlane_port **)arguments[1]);
    while (fake_post_next(&post)) {
        run(*(workload **)arguments[0], post.request, post.reply);
        fake_post_done(&post);
    }
}

static CUlibrary library;

static void load_kernels(void) {
    const size_t pointer = sizeof(void *);
    fake_add_kernel(
        &(fake_kernel){"run_once", run_once, .parameter_bytes = {pointer, pointer, pointer}});
    fake_add_kernel(
        &(fake_kernel){"run_in_clusters", run_once, {pointer, pointer, pointer}, .cluster = 2});
    fake_add_kernel(&(fake_kernel){"serve", serve, .parameter_bytes = {pointer, pointer}});
    /* The first launch may be recorded, and loading is forbidden then. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    assert_cu(cuThreadExchangeStreamCaptureMode(&mode));
    assert_cu(cuLibraryLoadData(&library, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    assert_cu(cuThreadExchangeStreamCaptureMode(&mode));
}

static CUkernel kernel_named(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    CUkernel kernel;
    enter_driver();
    pthread_once(&once, load_kernels);
    assert_cu(cuLibraryGetKernel(&kernel, library, name));
    leave_driver();
    return kernel;
}

CUkernel define_kernel(fake_kernel traits) {
    traits.run = run_once;
    for (size_t i = 0; i < 3; i++)
        traits.parameter_bytes[i] = sizeof(void *);
    fake_add_kernel(&traits);
    return kernel_named(traits.name);
}

smlane_kernel read_kernel(smlane_lane *lane, CUkernel handle) {
    smlane_kernel kernel = SMLANE_KERNEL();
    assert_ok(smlane_read_kernel(lane, handle, &kernel));
    return kernel;
}

void set_attribute(CUkernel handle, CUfunction_attribute attribute, int value) {
    assert_cu(cuKernelSetAttribute(attribute, value, handle, 0));
}

smlane_status launch_checked(const smlane_kernel *kernel, CUstream stream,
                             const smlane_shape *shape, workload *work) {
    void *no_message = nullptr;
    return smlane_launch(kernel, stream, shape, (void *[]){&work, &no_message, &no_message});
}

static void launch_named(const char *name, CUstream stream, unsigned blocks, unsigned threads,
                         void **arguments) {
    CUkernel kernel = kernel_named(name);
    enter_driver();
    assert_cu(cuLaunchKernel((CUfunction)kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments,
                             nullptr));
    leave_driver();
}

void launch_for_job(CUstream stream, workload *work, const smlane_job *job) {
    const void *request = smlane_job_request(job);
    void *reply = smlane_job_reply(job);
    launch_named("run_once", stream, 1, 1, (void *[]){&work, &request, &reply});
}

void launch(CUstream stream, workload *work) {
    launch_for_job(stream, work, nullptr);
}

void launch_in_clusters(CUstream stream, workload *work) {
    void *no_message = nullptr;
    launch_named("run_in_clusters", stream, 2, 1, (void *[]){&work, &no_message, &no_message});
}

void launch_resident(CUstream stream, workload *work, const smlane_job *job, unsigned blocks,
                     unsigned threads) {
    smlane_port *port = smlane_job_port(job);
    launch_named("serve", stream, blocks, threads, (void *[]){&work, &port});
}

void *device_memory(size_t bytes) {
    CUdeviceptr address;
    enter_driver();
    assert_cu(cuMemAlloc(&address, bytes));
    leave_driver();
    return (void *)address;
}

void *pinned_memory(size_t bytes) {
    void *memory;
    enter_driver();
    assert_cu(cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
    leave_driver();
    return memory;
}

void fill(CUstream stream, void *memory, uint8_t value, size_t bytes) {
    enter_driver();
    assert_cu(cuMemsetD8Async((CUdeviceptr)memory, value, bytes, stream));
    leave_driver();
}

void copy(CUstream stream, void *to, const void *from, size_t bytes) {
    enter_driver();
    assert_cu(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream));
    leave_driver();
}

CUgraph wrap_as_child(CUgraph child) {
    CUgraph parent;
    assert_cu(cuGraphCreate(&parent, 0));
    assert_cu(cuGraphAddNode(
        &(CUgraphNode){0}, parent, nullptr, nullptr, 0,
        &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child}));
    return parent;
}

size_t sms_used_by_launching(CUgraph graph, const workload *work) {
    CUgraphExec executable;
    enter_driver();
    assert_cu(cuGraphInstantiateWithFlags(&executable, graph, 0));
    assert_cu(cuGraphLaunch(executable, nullptr));
    assert_cu(cuStreamSynchronize(nullptr));
    leave_driver();
    return work->sms;
}

enum form form_in(void **state) {
    return (enum form)(uintptr_t)*state;
}

bool is_armed(enum form form) {
    return form < PLAIN;
}

static bool is_resident(enum form form) {
    return form == RESIDENT || form == PLAIN_RESIDENT;
}

smlane_job_options options_for(enum form form, smlane_job_options options, workload *work) {
    options.form = is_resident(form) ? SMLANE_JOB_RESIDENT
                   : form == PLAIN   ? SMLANE_JOB_LAUNCHED
                                     : SMLANE_JOB_ARMED;
    work->request_bytes = options.request_bytes;
    work->reply_bytes = options.reply_bytes;
    return options;
}

void record_work(CUstream stream, enum form form, workload *work, const smlane_job *job) {
    if (form == NESTED) /* only kernels go inline */
        fill(stream, smlane_job_reply(job), 0, SMLANE_MAX_MESSAGE);
    if (is_resident(form))
        launch_resident(stream, work, job, 1, 32);
    else
        launch_for_job(stream, work, job);
}

smlane_job *make_job(smlane_lane *lane, enum form form, smlane_job_options options,
                     workload *work) {
    smlane_job *job = nullptr;
    CUstream stream = nullptr;
    options = options_for(form, options, work);
    assert_ok(smlane_job_create(lane, &options, &job));
    assert_ok(smlane_job_begin(job, &stream));
    record_work(stream, form, work, job);
    if (form == PLAIN_RESIDENT)
        setenv("CUDA_LAUNCH_BLOCKING", "1", true);
    assert_ok(smlane_job_end(job));
    unsetenv("CUDA_LAUNCH_BLOCKING");
    const char *why = smlane_job_why_unarmed(job);
    if (is_armed(form) != !why)
        fail_with("the job is not in the form that was meant: %s", why ? why : "it is armed");
    return job;
}

void open_rig(struct rig *rig, enum form form, smlane_job_options options) {
    rig->gpu = open_layout("a=2,b=rest");
    rig->lane = smlane_find(rig->gpu, "a");
    rig->job = make_job(rig->lane, form, options, &rig->work);
}

void close_rig(struct rig *rig) {
    uint64_t fires;
    smlane_job_counts(rig->job, &fires, nullptr);
    assert_ok(smlane_close(rig->gpu));
    assert_int_equal(rig->work.starts, fires);
    assert_int_equal(rig->work.runs, fires);
    assert_int_equal(fake_busy_streams(), 0);
}

uint64_t reply_for(uint64_t request) {
    uint64_t reply;
    reply_to(&(workload){WORD_MESSAGES}, &request, &reply);
    return reply;
}

smlane_ticket fire(smlane_job *job, uint64_t request) {
    smlane_ticket ticket = 0;
    assert_ok(smlane_job_fire(job, &request, &ticket));
    return ticket;
}

void assert_reply(smlane_job *job, smlane_ticket ticket, uint64_t request) {
    uint64_t reply = 0;
    assert_ok(smlane_job_wait(job, ticket, &reply, PATIENCE));
    assert_int_equal(reply, reply_for(request));
}

void assert_call(smlane_job *job, uint64_t request) {
    uint64_t reply = 0;
    assert_ok(smlane_job_call(job, &request, &reply, PATIENCE, nullptr));
    assert_int_equal(reply, reply_for(request));
}

const char *try_call(smlane_job *job, uint64_t request) {
    uint64_t reply = 0;
    if (smlane_job_call(job, &request, &reply, PATIENCE, nullptr) != SMLANE_OK)
        return smlane_last_error();
    return reply == reply_for(request) ? nullptr : "the reply is another request's";
}
