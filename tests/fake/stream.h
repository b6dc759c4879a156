/* Work, and the streams that run it or capture it. */
#ifndef FAKE_STREAM_H
#define FAKE_STREAM_H

#include "device.h"

enum { ARGUMENT_BYTES = 512, ANY_QUEUE = 0 };

/* A point in a stream's work, or in that of every stream on a device or in a context. */
struct mark {
    const struct device *device;
    uint64_t queue, position;
    CUcontext context;
    bool is_of_blocking_streams;
};

struct launch {
    CUkernel kernel;
    unsigned grid[3], block[3], shared_bytes;
    fake_traits traits;
    alignas(16) unsigned char arguments[ARGUMENT_BYTES];
};

struct value_operation {
    uint32_t *cell;
    uint32_t value;
    bool waits;
};

/* One operation of a stream or a graph. It owns nothing, so it can be copied. */
struct work {
    CUgraphNodeType type;
    CUcontext context;
    union {
        struct launch launch;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_MEMCPY3D copy;
        CUDA_HOST_NODE_PARAMS host;
        struct value_operation value;
        struct mark awaited;
        struct executable *executable; /* only in a stream, which holds it meanwhile */
        CUdeviceptr freed;
    };
};

struct node_list {
    CUgraphNode *nodes;
    size_t count;
};

struct stream {
    struct object object; /* unused in a legacy stream */
    uint64_t queue;       /* streams with the same one wait for each other */
    struct device *device;
    CUcontext context;
    uint64_t thread; /* that it is the per-thread stream of, or 0 */
    unsigned flags;
    int priority;
    fake_traits traits;
    struct capture *capture;
    struct node_list tail; /* what the next captured node depends on */
};

/* ---- stream.c ---- */

void init_stream(struct stream *stream, const struct context *context);
CUresult create_stream(const struct context *context, unsigned flags, int priority,
                       CUstream *handle);
/* Also reports the device's fault. */
CUresult find_stream(CUstream handle, struct stream **stream);
/* Queues or captures the work, in the stream's context. */
CUresult submit(CUstream handle, struct work work);
/* Whether it is ordered with a legacy stream. */
bool is_blocking(const struct stream *stream);
/* Comes before any action in a stream that is not being captured. */
CUresult keep_default_order(const struct stream *stream);
CUresult await_stream(CUstream handle);

/* ---- variants.c ---- */

CUstream meaning_of_null_stream(void);

/* ---- queue.c ---- */

void enqueue(const struct stream *stream, const struct work *work);
void enqueue_wait(const struct stream *stream, struct mark awaited);
struct mark mark_stream(const struct stream *stream);
struct mark mark_device(const struct device *device);
/* The primary context's takes in its green contexts. */
struct mark mark_context(const struct context *context);
bool is_reached(struct mark mark);
/* Gives the lock up meanwhile. */
void await_mark(struct mark mark);

/* ---- run.c ---- */

/* Gives the lock up meanwhile. `graph` is the run that the work is part of, or NULL. */
struct graph_run;
void run_work(struct device *device, const struct work *work, struct graph_run *graph);
/* For a kernel, which does not hold the lock. */
struct graph_run *running_graph(void);
bool is_in_callback(void);

/* ---- capture.c ---- */

CUstreamCaptureMode thread_capture_mode(void);
CUresult capture_work(struct stream *stream, const struct work *work);
uint64_t capture_id(const struct stream *stream);
/* Later work in the stream joins that capture, behind those nodes. */
CUresult join_capture(struct stream *stream, uint64_t id, const struct node_list *nodes);
void abandon_capture(struct stream *stream);
/* Each of these spoils the captures that forbid the call. */
CUresult refuse_if_capturing(const struct stream *stream);
CUresult refuse_if_device_captures(const struct device *device);
CUresult refuse_if_blocking_capture(const struct stream *legacy);
CUresult refuse_unsafe_call(void);
void add_nodes(struct node_list *list, const struct node_list *more);
void clear_nodes(struct node_list *list);

/* ---- traits.c ---- */

CUresult set_trait(fake_traits *traits, const struct device *device, CUlaunchAttributeID attribute,
                   const CUlaunchAttributeValue *value);

/* ---- memory.c and pointer.c ---- */

struct allocation {
    struct object object;
    const struct device *device;
    CUdeviceptr start;
    size_t bytes;
    CUmemoryPool pool;
    bool synchronizes; /* copies and fills without a stream */
    bool is_freed;     /* but work that was given before may still use it */
};

/* NULL for memory that the driver does not know. */
struct allocation *allocation_at(CUdeviceptr address);
/* Whether the bytes lie in one allocation of the driver's. */
bool is_gpu_memory(CUdeviceptr address, size_t bytes);
CUresult allocate(fake_kind kind, size_t bytes, CUdeviceptr *address);
/* NULL unless the address starts an allocation of that kind which is still to be freed. */
struct allocation *freeable_at(fake_kind kind, CUdeviceptr address);
void finish_free(CUdeviceptr address);
CUmemorytype memory_type(const struct allocation *allocation);

/* ---- kernel.c, launch.c, module.c and twins.c ---- */

struct program {
    struct program *next;
    fake_kernel definition;
    uint64_t starts;
};

/* What a program has set on a kernel. */
struct preferences {
    int dynamic_shared_bytes, carveout;
    bool allows_wide_clusters;
    CUfunc_cache cache;
};

struct library {
    struct object object;
    const char *global;
    uint64_t value; /* of that */
};

struct kernel {
    struct object object;
    CUlibrary library;
    struct program *program;
    bool is_loaded;
    struct preferences preferences[FAKE_MAX_DEVICES];
};

CUresult load_function(CUfunction function);
/* NULL unless it is one of the library's own kernels. */
const fake_kernel *find_twin(const char *name);
/* Checks a launch, and copies its arguments. */
CUresult prepare_launch(const CUDA_KERNEL_NODE_PARAMS *params, const struct device *device,
                        struct launch *launch);
void point_at_arguments(const struct kernel *kernel, struct launch *launch, void **arguments);

/* ---- occupancy.c ---- */

unsigned most_threads(const fake_kernel *definition);
/* 0 for a block that cannot launch. */
unsigned blocks_per_sm(const struct kernel *kernel, const struct device *device, size_t threads,
                       size_t shared_bytes);
/* NULL if the launch does not have it. */
const CUlaunchAttributeValue *launch_attribute(const CUlaunchConfig *config,
                                               CUlaunchAttributeID id);
/* Refuses clusters and cooperative grids that the stream's context cannot hold. */
CUresult check_residency(const struct kernel *kernel, const CUlaunchConfig *config);

#endif
