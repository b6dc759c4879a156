#include "bench.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels.h"

#define MODE_SEPARATORS ", \t\r\n"

void bench_die(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    bench_progress_end();
    cli_say("%s", message);
    _exit(CLI_FAILED); /* the load's thread may be inside CUDA, which exit() would tear down */
}

void must_cuda(cudaError_t error, const char *call) {
    if (error != cudaSuccess)
        bench_die("%s: %s", call, cudaGetErrorString(error));
}

void *entry_point(const char *name, unsigned version) {
    void *address = nullptr;
    MUST(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, nullptr));
    if (!address)
        bench_die("the driver lacks %s", name);
    return address;
}

void must_driver(CUresult result, const char *name) {
    if (result != CUDA_SUCCESS)
        bench_die("%s failed with error %d", name, (int)result);
}

void must_smlane(smlane_status status) {
    if (status != SMLANE_OK)
        bench_die("%s", smlane_last_error());
}

void *must_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        bench_die("out of memory");
    return memory;
}

void *random_device_memory(size_t bytes) {
    void *memory;
    MUST(cudaMalloc(&memory, bytes));
    launch_random_fill(nullptr, memory, bytes);
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    return memory;
}

int bench_attribute(const bench *run, enum cudaDeviceAttr attribute) {
    int value;
    MUST(cudaDeviceGetAttribute(&value, attribute, run->device));
    return value;
}

void bench_expect_reply(uint32_t request, uint32_t reply, uint32_t expected) {
    if (reply != expected)
        bench_die("request %u got the wrong result: %u, not %u", request, reply, expected);
}

bool bench_wants_mode(const bench *run, const char *mode) {
    if (!run->modes)
        return true;
    for (const char *at = run->modes; *at; at += strspn(at, MODE_SEPARATORS)) {
        const size_t length = strcspn(at, MODE_SEPARATORS);
        if (length == strlen(mode) && strncasecmp(at, mode, length) == 0)
            return true;
        at += length;
    }
    return false;
}

/* A call's name stands for all its sizes, which follow a slash. */
static bool is_result_of(const char *mode, const char *name, size_t length) {
    return strncasecmp(name, mode, length) == 0 && (!mode[length] || mode[length] == '/');
}

int bench_check_modes(const bench *run) {
    for (const char *at = run->modes; at && *(at += strspn(at, MODE_SEPARATORS));) {
        const size_t length = strcspn(at, MODE_SEPARATORS);
        const row *found = run->results.first;
        while (found && !is_result_of(found->mode, at, length))
            found = found->next;
        if (!found)
            return cli_fail(
                CLI_BAD_INPUT,
                "no chosen scenario has the mode `%.*s`: leave --modes out to see them all",
                (int)sml_earlier(length, 64), at);
        at += length;
    }
    return CLI_DONE;
}

size_t bench_samples(const bench *run, size_t usual) {
    return run->samples ? run->samples : usual;
}

uint64_t bench_random_between(bench *run, uint64_t low, uint64_t high) {
    return low + (uint64_t)(erand48(run->random) * (double)(high - low));
}

void bench_progress(const char *scenario_name, const char *mode, size_t step, size_t steps) {
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K%s: %3zu%%  %s", scenario_name, 100 * step / steps, mode);
    else if (step == 0 || 4 * step / steps != 4 * (step - 1) / steps)
        fprintf(stderr, "%s: %zu%%\n", scenario_name, 100 * step / steps);
}

void bench_progress_end(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

void sleep_until(uint64_t time) {
    const struct timespec until = sml_timespec(time);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
    }
}

void spin_until(uint64_t time) {
    while (sml_now() < time) {
    }
}

uint64_t cpu_time(clockid_t clock) {
    struct timespec used;
    clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * SML_SECOND + (uint64_t)used.tv_nsec;
}
