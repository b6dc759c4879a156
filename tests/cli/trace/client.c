/* Plays a CUDA program and its driver for `smlane trace`. Each argument names a scene. */
#include <dlfcn.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "smlane.h"
#include "stand_in.h"

#define RECORD(type, kind_name, ...)                                                               \
    stand_in_record(&(CUpti_Activity##type){.kind = CUPTI_ACTIVITY_KIND_##kind_name, __VA_ARGS__}, \
                    sizeof(CUpti_Activity##type))
#define CALL(name, us, ...)                                                                        \
    stand_in_call(CUPTI_DRIVER_TRACE_CBID_##name, &(name##_params){__VA_ARGS__}, ++calls, us)

enum { PRIMARY = 1, INTERNAL = 9 };
static uint32_t calls;

static void start(void) {
    void *library = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    if (!library || !((int (*)(void))dlsym(library, "InitializeInjection"))())
        exit(99);
    RECORD(Device5, DEVICE, .name = "Stand-in", .isCudaVisible = 1, .numMultiprocessors = 132,
           .computeCapabilityMajor = 9);
    RECORD(Context3, CONTEXT, .contextId = PRIMARY, .nullStreamId = STAND_IN_LEGACY);
}

static void run(const char *name, uint32_t context, uint32_t stream, uint64_t at, unsigned us,
                uint32_t graph) {
    RECORD(Kernel10, CONCURRENT_KERNEL, .name = name, .contextId = context, .streamId = stream,
           .start = at, .end = at + us * SML_US, .correlationId = calls, .graphId = graph,
           .gridX = 3, .gridY = 2, .gridZ = 1, .blockX = 64, .blockY = 1, .blockZ = 1,
           .registersPerThread = 16, .dynamicSharedMemory = 1024);
}

static void launch(const char *name, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        CALL(cuLaunchKernel, 0, .hStream = nullptr);
        run(name, PRIMARY, STAND_IN_LEGACY, sml_now(), 0, 0);
    }
}

static uint32_t describe_stream(CUstream stream, uint32_t context) {
    RECORD(Stream, STREAM, .streamId = stand_in_id(stream), .contextId = context,
           .priority = (uint32_t)-2, .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
    return stand_in_id(stream);
}

/* Over a second, with 0.6 s of work. */
static void streams(void) {
    CUstream urgent = (CUstream)&calls;
    const uint32_t id = describe_stream(urgent, PRIMARY);
    const uint64_t base = sml_now() + 10 * SML_SECOND;
    nvtxNameCuStreamA(urgent, "urgent");
    CALL(cuLaunchKernel, 0, .hStream = urgent);
    run("_Z4slowILi4EEvPf", PRIMARY, id, base, 300000, 0);
    CALL(cuLaunchKernel_ptsz, 0, .hStream = nullptr);
    run("quick", PRIMARY, STAND_IN_PER_THREAD, base + 100 * SML_MS, 1000, 0);
    CALL(cuGraphLaunch, 0, .hStream = urgent);
    run("branch", PRIMARY, id, base + 500 * SML_MS, 200000, 2);
    run("branch", PRIMARY, id, base + 550 * SML_MS, 100000, 2);
    run("branch", PRIMARY, INTERNAL, base + 500 * SML_MS, 100000, 2);
    CALL(cuMemcpyHtoDAsync_v2, 0, .hStream = nullptr);
    RECORD(Memcpy6, MEMCPY, .contextId = PRIMARY, .streamId = STAND_IN_LEGACY, .bytes = 4096,
           .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
           .flags = CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC, .start = base + 900 * SML_MS,
           .end = base + SML_SECOND, .correlationId = calls);
    CALL(cuStreamSynchronize, 20000, urgent);
    CALL(cuMemFree_v2, 0, 0);
}

static void ranges(void) {
    nvtxDomainHandle_t other = nvtxDomainCreateA("other");
    const nvtxEventAttributes_t event = {.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                         .message.registered =
                                             nvtxDomainRegisterStringA(other, "crossing")};
    const nvtxRangeId_t loose = nvtxRangeStartA("loose");
    nvtxRangePushW(L"wide \u00e9\u4e2d\U0001F600");
    nvtxDomainRangePushEx(other, &event);
    nvtxRangeEnd(loose);
    nvtxRangePop();
    nvtxDomainRangePop(other);
    nvtxMarkA("mark");
    nvtxRangePop();
    nvtxRangePushA("never ends");
}

/* As each resize does, it renames a stream between its kernels. */
static void rename_often(unsigned count) {
    CUstream stream = (CUstream)&calls;
    const uint32_t id = describe_stream(stream, PRIMARY);
    for (unsigned i = 0; i < count; i++) {
        const char *name = i % 2 ? "odd" : "even";
        nvtxNameCuStreamA(stream, name);
        run(name, PRIMARY, id, sml_now(), 0, 0);
    }
}

static void odd_names(void) {
    static char endless[1 << 20];
    memset(endless, 'x', sizeof endless - 1);
    launch(endless, 1);
    launch("\"</script>\\\n\x1b[31m\xff\xed\xa0\x80 caf\xc3\xa9 %s'", 1);
    launch("", 1);
    nvtxMarkA("\xc3");
}

/* On the stand-in driver. The second layout takes over the first one's streams. */
static void lanes(void) {
    const char *const layouts[] = {"control=8,bulk=rest", "other=8,idle=rest"};
    for (int i = 0; i < 2; i++) {
        smlane_gpu *gpu;
        smlane_job *job;
        if (smlane_open(0, layouts[i], &gpu) != SMLANE_OK)
            exit(98);
        for (unsigned lane = 0; lane < 2; lane++) {
            RECORD(Context3, CONTEXT, .contextId = 2 + lane, .isGreenContext = 1,
                   .numMultiprocessors = lane ? 124 : 8);
            const uint32_t id = describe_stream(smlane_stream(smlane_lane_at(gpu, lane)), 2 + lane);
            if (!i || !lane)
                run(layouts[i], 2 + lane, id, sml_now(), 1, 0);
        }
        if (smlane_job_create(smlane_lane_at(gpu, 0), nullptr, &job) != SMLANE_OK ||
            smlane_job_fire(job, nullptr, nullptr) != SMLANE_BAD_ARGUMENT || smlane_close(gpu))
            exit(97);
    }
}

static void fork_and_exit(void) {
    if (fork() == 0) {
        nvtxMarkA("in the child");
        exit(0);
    }
    (void)wait(nullptr);
}

static void ignore_call(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *details) {
    (void)data, (void)domain, (void)id, (void)details;
}

static void play(const char *scene) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"start", start},
                  {"streams", streams},
                  {"ranges", ranges},
                  {"odd", odd_names},
                  {"lanes", lanes},
                  {"fork", fork_and_exit},
                  {"abort", abort},
                  {"gap", stand_in_leave_gap},
                  {"mismatch", stand_in_refuse_driver}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scene, scenes[i].name) == 0)
            scenes[i].play();
    if (strcmp(scene, "rival") == 0)
        (void)cuptiSubscribe(&(CUpti_SubscriberHandle){0}, ignore_call, nullptr);
    if (strncmp(scene, "rename", strlen("rename")) == 0)
        rename_often((unsigned)strtoul(scene + strlen("rename"), nullptr, 10));
    if (strcmp(scene, "hold") == 0)
        stand_in_hold(true);
    if (strcmp(scene, "pause") == 0)
        sleep(1);
    if (strcmp(scene, "kill") == 0)
        (void)raise(SIGKILL);
    launch("_Z4tinyv", (unsigned)strtoul(scene, nullptr, 10));
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        play(argv[i]);
    return 0;
}
