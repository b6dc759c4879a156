#include "trail.h"

static void leave_print(void **arguments) {
    trail *path = *(trail **)arguments[0];
    const uint64_t ns = *(uint64_t *)arguments[2];
    footprint print = {.number = *(unsigned *)arguments[1]};
    unsigned ids[FAKE_MAX_SMS];
    if (path->running++)
        path->overlapped = true;
    print.sms = (unsigned)fake_sm_ids(ids);
    for (unsigned i = 0; i < print.sms; i++)
        print.on[ids[i]] = true;
    if (ns)
        nap(ns);
    path->prints[path->count % MOST_PRINTS] = print;
    path->count++;
    path->running--;
}

static CUkernel kernel;

static void load_kernel(void) {
    CUlibrary library;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    fake_add_kernel(
        &(fake_kernel){"leave_print", leave_print,
                       .parameter_bytes = {sizeof(trail *), sizeof(unsigned), sizeof(uint64_t)}});
    assert_cu(cuThreadExchangeStreamCaptureMode(&mode));
    assert_cu(cuLibraryLoadData(&library, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    assert_cu(cuThreadExchangeStreamCaptureMode(&mode));
    assert_cu(cuLibraryGetKernel(&kernel, library, "leave_print"));
}

void tread(CUstream stream, trail *path, unsigned number, uint64_t ns) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    enter_driver();
    pthread_once(&once, load_kernel);
    assert_cu(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, stream,
                             (void *[]){&path, &number, &ns}, nullptr));
    leave_driver();
}

CUgraph chain(trail *path, unsigned first, unsigned count, uint64_t ns) {
    CUstream stream = capturing(foreign_stream());
    for (unsigned i = 0; i < count; i++)
        tread(stream, path, first + i, ns);
    CUgraph graph = end_capture(stream);
    assert_cu(cuStreamDestroy(stream));
    return graph;
}

const footprint *last_print(const trail *path) {
    assert_true(path->count > 0);
    return &path->prints[(path->count - 1) % MOST_PRINTS];
}

void assert_in_order(const trail *path, size_t count, unsigned period) {
    assert_int_equal(path->count, count);
    assert_false(path->overlapped);
    for (size_t i = count > MOST_PRINTS ? count - MOST_PRINTS : 0; i < count; i++)
        assert_int_equal(path->prints[i % MOST_PRINTS].number, i % period);
}

footprint sms_of(smlane_lane *lane) {
    unsigned ids[FAKE_MAX_SMS];
    footprint print = {0};
    size_t count = 0;
    assert_ok(smlane_probe(lane, ids, COUNT_OF(ids), &count, PATIENCE));
    assert_ok(smlane_wait(lane, PATIENCE));
    for (; print.sms < count; print.sms++)
        print.on[ids[print.sms]] = true;
    return print;
}

unsigned common_sms(const footprint *one, const footprint *other) {
    unsigned count = 0;
    for (size_t i = 0; i < FAKE_MAX_SMS; i++)
        count += one->on[i] && other->on[i];
    return count;
}

smlane_graph *bind_to(smlane_lane *lane, CUgraph source) {
    smlane_graph *graph = nullptr;
    assert_ok(smlane_graph_bind(lane, source, &graph));
    return graph;
}

void run_graph(smlane_lane *lane, smlane_graph *graph) {
    assert_ok(smlane_graph_launch(graph, nullptr));
    assert_ok(smlane_wait(lane, PATIENCE));
}

smlane_job *job_of(smlane_lane *lane, CUgraph source, smlane_job_options options) {
    smlane_job *job = nullptr;
    assert_ok(smlane_job_create(lane, &options, &job));
    assert_ok(smlane_job_set_graph(job, source));
    return job;
}

CUstream begin_step(smlane_lane *lane, unsigned flags) {
    CUstream stream = nullptr;
    assert_ok(smlane_step_begin(lane, flags, &stream));
    return stream;
}

void step(smlane_lane *lane, trail *path, unsigned number, uint64_t ns) {
    tread(begin_step(lane, 0), path, number, ns);
    assert_ok(smlane_step_end(lane));
}

footprint stepped_on(smlane_lane *lane, unsigned flags) {
    static trail path;
    const size_t before = path.count;
    tread(begin_step(lane, flags), &path, 0, 0);
    assert_ok(smlane_step_end(lane));
    assert_ok(smlane_wait(lane, PATIENCE));
    assert_int_equal(path.count, before + 1);
    return *last_print(&path);
}

void occupy(smlane_lane *lane, workload *work) {
    work->held = true;
    launch(begin_step(lane, 0), work);
    assert_ok(smlane_step_end(lane));
}

void release(smlane_lane *lane, workload *work) {
    work->held = false;
    assert_ok(smlane_wait(lane, PATIENCE));
}

smlane_lending lending_of(smlane_lane *lane) {
    smlane_lending lending = SMLANE_LENDING();
    assert_ok(smlane_lane_lending(lane, &lending));
    return lending;
}
