#include "support.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

int expect_no_violation(void **state) {
    (void)state;
    const char *violation = fake_take_violation();
    if (violation)
        fail_with("a rule of the driver was broken: %s", violation);
    return 0;
}

static thread_local fake_thread_state noted;

void note_thread_state(void) {
    noted = fake_this_thread();
}

smlane_status check_thread_state(smlane_status status, const char *file, int line) {
    const fake_thread_state state = fake_this_thread();
    if (state.context != noted.context || state.context_depth != noted.context_depth)
        fail_at(file, line, "the call changed the current context");
    if (state.capture_mode != noted.capture_mode)
        fail_at(file, line, "the call changed the capture mode");
    return status;
}

uint64_t now(void) {
    return sml_now();
}

void nap(uint64_t ns) {
    const struct timespec length = sml_timespec(ns);
    nanosleep(&length, nullptr);
}

void use_two_devices(void) {
    smlane_device devices[2] = {SMLANE_DEVICE(), SMLANE_DEVICE()};
    assert_ok(smlane_profile("h100-sxm", &devices[0]));
    devices[1] =
        SMLANE_DEVICE(.name = "Smaller", .major = 9, .sms = 60, .clusters = {30, 14, 7, 3});
    fake_set_devices(devices, 2);
}

void use_device_without_clusters(void) {
    fake_set_devices(&SMLANE_DEVICE(.name = "Older", .major = 8, .sms = 108), 1);
}

bool is_newer_driver(void) {
    int version;
    assert_cu(cuDriverGetVersion(&version));
    return version >= 13010;
}

void enter_driver(void) {
    static thread_local CUcontext primary;
    fake_exempt(true);
    if (!primary) {
        assert_cu(cuInit(0));
        assert_cu(cuDevicePrimaryCtxRetain(&primary, 0));
    }
    assert_cu(cuCtxPushCurrent(primary));
}

void leave_driver(void) {
    assert_cu(cuCtxPopCurrent(nullptr));
    fake_exempt(false);
}

static size_t count_descriptors(void) {
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        fail_with("cannot list the open files");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

census take_census(size_t (*count)(fake_kind)) {
    census taken = {.retains = fake_primary_retains(0), .descriptors = count_descriptors()};
    for (fake_kind kind = 0; kind < FAKE_OWNED_KINDS; kind++)
        taken.objects[kind] = count(kind);
    return taken;
}

void assert_same_census(census seen, census expected) {
    for (fake_kind kind = 0; kind < FAKE_OWNED_KINDS; kind++)
        if (seen.objects[kind] != expected.objects[kind])
            fail_with("%s: %zu instead of %zu", fake_kind_name(kind), seen.objects[kind],
                      expected.objects[kind]);
    assert_int_equal(seen.retains, expected.retains);
    assert_int_equal(seen.descriptors, expected.descriptors);
}

smlane_gpu *open_layout(const char *layout) {
    smlane_gpu *gpu = nullptr;
    assert_ok(smlane_open(0, layout, &gpu));
    return gpu;
}

CUstream next_stream(smlane_lane *lane) {
    CUstream stream = nullptr;
    assert_ok(smlane_next_stream(lane, &stream));
    return stream;
}

CUstream foreign_stream(void) {
    CUstream stream;
    enter_driver();
    assert_cu(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0));
    leave_driver();
    return stream;
}

CUstream capture_stream(smlane_lane *lane) {
    CUstream stream = nullptr;
    assert_ok(smlane_capture_stream(lane, &stream));
    return stream;
}

CUstream capturing(CUstream stream) {
    enter_driver();
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    leave_driver();
    return stream;
}

CUgraph end_capture(CUstream stream) {
    CUgraph graph;
    enter_driver();
    assert_cu(cuStreamEndCapture(stream, &graph));
    leave_driver();
    return graph;
}

smlane_mark *mark_work(const smlane_work *work) {
    smlane_mark *mark = nullptr;
    assert_ok(smlane_mark_create(work, &mark));
    return mark;
}

static void mark_sms_taken(smlane_lane *lane, bool *taken) {
    unsigned ids[FAKE_MAX_SMS];
    size_t count = 0;
    assert_ok(smlane_probe(lane, ids, COUNT_OF(ids), &count, PATIENCE));
    assert_int_equal(count, smlane_lane_grant(lane)->sms);
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || ids[i - 1] < ids[i]);
        assert_false(taken[ids[i]]);
        taken[ids[i]] = true;
    }
}

void assert_lanes_apart(smlane_gpu *gpu) {
    bool taken[FAKE_MAX_SMS] = {0};
    for (size_t i = 0; i < smlane_plan_count(smlane_gpu_plan(gpu)); i++)
        mark_sms_taken(smlane_lane_at(gpu, i), taken);
}

CUdevResource device_sms(CUdevice device) {
    CUdevResource all;
    assert_cu(cuInit(0));
    assert_cu(cuDeviceGetDevResource(device, &all, CU_DEV_RESOURCE_TYPE_SM));
    return all;
}

CUgreenCtx make_green(CUdevice device, CUdevResource *resources, unsigned count) {
    CUdevResourceDesc descriptor;
    CUgreenCtx green;
    assert_cu(cuDevResourceGenerateDesc(&descriptor, resources, count));
    assert_cu(cuGreenCtxCreate(&green, descriptor, device, CU_GREEN_CTX_DEFAULT_STREAM));
    return green;
}

void make_greens(CUdevice device, unsigned sms, CUgreenCtx *greens, unsigned count) {
    CUdevResource pieces[SMLANE_MAX_LANES];
    const CUdevResource all = device_sms(device);
    unsigned made = count;
    assert_cu(cuDevSmResourceSplitByCount(pieces, &made, &all, nullptr, 0, sms));
    assert_int_equal(made, count);
    for (unsigned i = 0; i < count; i++)
        greens[i] = make_green(device, &pieces[i], 1);
}

CUcontext context_of(CUgreenCtx green) {
    CUcontext context;
    assert_cu(cuCtxFromGreenCtx(&context, green));
    return context;
}

typedef struct member {
    struct crew *crew;
    unsigned index;
    pthread_t thread;
    char complaint[256];
} member;

struct crew {
    thread_body *body;
    void *argument;
    pthread_barrier_t start;
    unsigned count;
    member members[];
};

static void *run_member(void *argument) {
    member *self = argument;
    pthread_barrier_wait(&self->crew->start);
    const char *complaint = self->crew->body(self->crew->argument, self->index);
    if (complaint)
        snprintf(self->complaint, sizeof self->complaint, "thread %u: %s", self->index, complaint);
    return nullptr;
}

struct crew *start_crew(unsigned count, thread_body *body, void *argument) {
    struct crew *made = test_malloc(sizeof *made + count * sizeof *made->members);
    *made = (struct crew){.body = body, .argument = argument, .count = count};
    pthread_barrier_init(&made->start, nullptr, count);
    for (unsigned i = 0; i < count; i++) {
        member *added = &made->members[i];
        *added = (member){.crew = made, .index = i};
        assert_int_equal(pthread_create(&added->thread, nullptr, run_member, added), 0);
    }
    return made;
}

void join_crew(struct crew *crew) {
    for (unsigned i = 0; i < crew->count; i++)
        pthread_join(crew->members[i].thread, nullptr);
    for (unsigned i = 0; i < crew->count; i++)
        if (*crew->members[i].complaint)
            fail_with("%s", crew->members[i].complaint);
    pthread_barrier_destroy(&crew->start);
    test_free(crew);
}
