/* What all scenarios share. Any failure ends the program: a benchmark has nothing to recover. */
#ifndef BENCH_H
#define BENCH_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include "base/clock.h"
#include "common.h"
#include "results.h"

typedef struct bench {
    int device;
    smlane_device card;
    size_t samples;    /* 0 leaves it to each mode */
    const char *modes; /* names joined by commas; NULL is all */
    bool left_out;     /* a chosen mode cannot run here, and the user has been told */
    unsigned short random[3];
    results results;
} bench;

typedef struct scenario {
    const char *name, *summary;
    void (*run)(bench *run, const struct scenario *self);
    const void *setup;
} scenario;

[[noreturn, gnu::format(printf, 1, 2)]] void bench_die(const char *format, ...);
void must_cuda(cudaError_t error, const char *call);
void must_driver(CUresult result, const char *name);
void must_smlane(smlane_status status);
#define MUST(call) must_cuda(call, #call)
void *entry_point(const char *name, unsigned version);
#define DRIVER(name, version, ...)                                                                 \
    must_driver(((PFN_##name##_v##version)entry_point(#name, version))(__VA_ARGS__), #name)
void *must_allocate(size_t count, size_t size);
/* As launch_random_fill() leaves it. Waits for the device. */
void *random_device_memory(size_t bytes);

#define CALL_IF_SET(hook, argument) ((hook) ? (hook)(argument) : (void)0)

int bench_attribute(const bench *run, enum cudaDeviceAttr attribute);
void bench_expect_reply(uint32_t request, uint32_t reply, uint32_t expected);
bool bench_wants_mode(const bench *run, const char *mode);
/* Refuses a name in --modes that has given no result. */
int bench_check_modes(const bench *run);
size_t bench_samples(const bench *run, size_t usual);
uint64_t bench_random_between(bench *run, uint64_t low, uint64_t high);
void bench_progress(const char *scenario_name, const char *mode, size_t step, size_t steps);
void bench_progress_end(void);

void sleep_until(uint64_t time);
void spin_until(uint64_t time);
uint64_t cpu_time(clockid_t clock);

/* No request takes this long unless something is broken. */
constexpr uint64_t BENCH_TIMEOUT_NS = 10 * SML_SECOND;

#endif
