#include "footprint.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

/* Allocators grow in chunks, and a busier moment may come after the warm-up. */
enum { HOST_SLACK = 16 * MIB, GPU_SLACK = 4 * MIB, MOST_PROCESSES = 64 };

/* As in nvml.h, which not every toolkit has. */
typedef struct process_use {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
} process_use;

static int (*list_processes)(void *device, unsigned *count, process_use *uses);
static void *nvml_device;
static unsigned own_pid;
static bool per_process;

static bool start_nvml(void) {
    int (*init)(void);
    int (*find)(const char *uuid, void **device);
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return false;
    *(void **)&init = dlsym(library, "nvmlInit_v2");
    *(void **)&find = dlsym(library, "nvmlDeviceGetHandleByUUID");
    *(void **)&list_processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    return init && find && list_processes && !init() && !find(card.uuid, &nvml_device);
}

static unsigned list_uses(process_use uses[MOST_PROCESSES]) {
    unsigned count = MOST_PROCESSES;
    return list_processes(nvml_device, &count, uses) ? 0 : count;
}

/* -1 unless the pid is listed exactly once. */
static int64_t use_of(unsigned pid) {
    process_use uses[MOST_PROCESSES];
    int64_t bytes = -1;
    unsigned found = 0;
    for (unsigned i = 0, count = list_uses(uses); i < count; i++)
        if (uses[i].pid == pid)
            bytes = found++ ? -1 : (int64_t)uses[i].bytes;
    return bytes;
}

/* In a container NVML may give the host's pids. Ours is the one that shrinks by what we free. */
static bool find_own_pid(void) {
    const int64_t marker_bytes = (int64_t)(4 + getpid() % 16) * 32 * MIB;
    process_use uses[MOST_PROCESSES];
    void *marker;
    assert_cuda(cudaMalloc(&marker, marker_bytes));
    const unsigned count = list_uses(uses);
    assert_cuda(cudaFree(marker));
    for (unsigned i = 0; i < count; i++) {
        own_pid = uses[i].pid;
        const int64_t left = use_of(own_pid);
        if (left > 0 && llabs((int64_t)uses[i].bytes - left - marker_bytes) <= GPU_SLACK)
            return true;
    }
    return false;
}

void start_footprints(void) {
    per_process = start_nvml() && find_own_pid();
}

static int64_t resident_bytes(void) {
    char line[256] = "";
    char *rest;
    malloc_trim(0);
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    strtoll(line, &rest, 10);
    return strtoll(rest, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

static int64_t card_bytes(void) {
    size_t free_bytes = 0;
    size_t total = 0;
    expect_cuda(cudaMemGetInfo(&free_bytes, &total));
    return (int64_t)(total - free_bytes);
}

footprint take_footprint(const char *when) {
    const footprint now = {resident_bytes(), per_process ? use_of(own_pid) : card_bytes()};
    expect(now.host > 0 && now.gpu > 0, "memory cannot be measured");
    printf("memory %s: host %.1f MiB, GPU %.1f MiB (%s)\n", when, (double)now.host / MIB,
           (double)now.gpu / MIB, per_process ? "this process" : "the whole card");
    return now;
}

void expect_no_growth(footprint before, footprint after) {
    expect(after.host <= before.host + HOST_SLACK, "host memory grew");
    if (per_process || !getenv("STRESS_SHARED_CARD"))
        expect(after.gpu <= before.gpu + GPU_SLACK, "GPU memory grew");
    else
        puts("GPU memory is not judged: other processes count in it");
}
