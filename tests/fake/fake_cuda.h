/* Controls the stand-in libcuda.so.1, which tests logic and clean-up. No timing comes from it.
 *
 * A program that is not linked to it sets it up through the environment, read at the first call:
 *
 *   SMLANE_FAKE_DRIVER    13.0 (default), 13.2, 12.8, ...
 *   SMLANE_FAKE_DEVICES   built-in profiles joined by commas (default h100-sxm), or `none`
 *   SMLANE_FAKE_FAIL      N fails the Nth call, cuName the first of that name, cuName:N its Nth
 *
 * It also reads CUDA_DEVICE_MAX_CONNECTIONS and CUDA_INJECTION64_PATH, and says that MPS is enabled
 * while the file $CUDA_MPS_PIPE_DIRECTORY/control exists. Every function here is thread-safe. */
#ifndef FAKE_CUDA_H
#define FAKE_CUDA_H

#include <cuda.h>
#include <limits.h>

#include "smlane_device.h"

/* ---- The machine: set it before cuInit() ---- */

enum { FAKE_MAX_DEVICES = 8, FAKE_MAX_SMS = 512 };

void fake_set_driver(int version);
/* Takes each one's name, compute capability, SMs and clusters. */
void fake_set_devices(const smlane_device *devices, size_t count);
/* Streams of primary contexts take turns at so few work queues, in place of one each. */
void fake_set_queues(unsigned count);
/* What cuMemGetInfo() says is free, at any time. It limits no allocation. */
void fake_set_free_memory(size_t bytes);

/* A made-up driver of this version has a new function, cuLaunchNovelty, and a new signature of
 * cuLaunchKernel, whose symbol is cuLaunchKernel_v99. Both have per-thread variants. */
enum { FAKE_FUTURE_DRIVER = 99000 };
typedef CUresult (*fake_novel_launch)(CUstream stream, CUfunction function, void **arguments);

/* ---- Violations ----
 *
 * Breaking a rule that a correct program never breaks is a violation, which is also printed. What a
 * program may try in order to find out, such as cloning a graph, only returns an error. */

/* The first since the last call, or NULL. The text lasts until this thread calls again. */
const char *fake_take_violation(void);

/* ---- Failing calls ---- */

#define FAKE_ALWAYS UINT_MAX

typedef enum fake_threads { FAKE_ANY_THREAD, FAKE_THIS_THREAD, FAKE_OTHER_THREADS } fake_threads;

typedef struct fake_failure {
    const char *call; /* "cuMemAlloc", or NULL for any call that is not clean-up */
    fake_threads threads;
    unsigned skip, times; /* so many matching calls succeed, and then so many fail */
    CUresult result;      /* 0 stands for CUDA_ERROR_UNKNOWN */
} fake_failure;

/* Replaces the last order, so one with no `times` ends the failures. */
void fake_fail(fake_failure failure);
/* The call that this order failed last, or NULL. */
const char *fake_failed_call(void);
/* While exempt, this thread's calls neither fail nor count: for a test's own. */
void fake_exempt(bool exempt);

/* ---- Looking inside ---- */

typedef enum fake_kind {
    FAKE_GREEN_CONTEXT,
    FAKE_STREAM,
    FAKE_EVENT,
    FAKE_LIBRARY,
    FAKE_HOST_MEMORY,
    FAKE_DEVICE_MEMORY,
    FAKE_GRAPH,
    FAKE_EXECUTABLE,
    FAKE_POOL,
    FAKE_OWNED_KINDS, /* a program has no call that destroys the rest */
    FAKE_CONTEXT = FAKE_OWNED_KINDS,
    FAKE_DESCRIPTOR,
    FAKE_KERNEL,
    FAKE_NODE,
    FAKE_GRAPH_MEMORY,
    FAKE_REGISTERED_MEMORY,
    FAKE_CONDITION,
    FAKE_KINDS
} fake_kind;

const char *fake_kind_name(fake_kind kind);
size_t fake_live(fake_kind kind);
size_t fake_created(fake_kind kind);
unsigned fake_primary_retains(int device);
/* Driver calls that this thread has made. */
uint64_t fake_thread_calls(void);
/* The work queues that the context has to itself. One that asked when too few were left has none,
 * and its streams take turns on two that all such contexts share. */
unsigned fake_balanced_queues(CUgreenCtx green);
/* Streams, destroyed ones too, with work that is queued or running. */
size_t fake_busy_streams(void);
/* The operations that they hold. */
size_t fake_queued_work(void);
/* Busy streams that do not wait for another stream. */
size_t fake_running_streams(void);
/* Whether a thread is inside a driver call that waits for the GPU. */
bool fake_is_host_waiting(void);
/* Kernels, copies and fills that have started outside every green context. */
uint64_t fake_whole_device_work(void);
/* Whether a kernel with a persisting window has run since the L2 cache was last reset. */
bool fake_has_persisting_lines(int device);

/* What a library must leave as it found it. */
typedef struct fake_thread_state {
    CUcontext context;
    unsigned context_depth;
    CUstreamCaptureMode capture_mode;
} fake_thread_state;

fake_thread_state fake_this_thread(void);

/* ---- Kernels: host functions, called once for each launch ---- */

enum { FAKE_MAX_PARAMETERS = 8 };

typedef struct fake_kernel {
    const char *name; /* cuLibraryGetKernel() finds it by this, and adds it to any library */
    void (*run)(void **arguments);
    size_t parameter_bytes[FAKE_MAX_PARAMETERS];
    unsigned cluster; /* as with __cluster_dims__ */
    int stack_bytes;
    unsigned regs, barriers, static_shared_bytes;
    unsigned max_threads; /* as with __launch_bounds__ */
} fake_kernel;

/* The name must last. */
void fake_add_kernel(const fake_kernel *kernel);
uint64_t fake_kernel_starts(const char *name);
/* Gives the library and its module one global variable. The name must last. */
void fake_set_global(CUlibrary library, const char *name);

/* The rest is for kernels to call. */

/* The SMs of the context that the kernel runs in, ascending. Returns their count. */
size_t fake_sm_ids(unsigned ids[FAKE_MAX_SMS]);
/* The launch attributes that the kernel has from its stream or its node. */
typedef struct fake_traits {
    CUaccessPolicyWindow window;
    CUlaunchMemSyncDomainMap domains;
} fake_traits;

fake_traits fake_own_traits(void);
/* A loop that waits must call this: it gives the core up, and ends the kernel after a fault. */
void fake_pause(void);
/* Faults the device, for good. */
[[noreturn]] void fake_trap(void);

/* The twins of smlane_post and its functions. */
typedef struct fake_post {
    uint32_t request[SMLANE_WIRE_WORDS], reply[SMLANE_WIRE_WORDS];
    smlane_port port;
    smlane_wire_shift shift;
} fake_post;

void fake_post_open(fake_post *post, const smlane_port *port);
bool fake_post_next(fake_post *post);
void fake_post_done(fake_post *post);

#endif
