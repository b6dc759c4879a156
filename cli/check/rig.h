/* The open layout, with the kernels and memory that the measurements use. All but the layout last
 * until the process ends, since freeing would wait for the device without a timeout. */
#ifndef CHECK_RIG_H
#define CHECK_RIG_H

#include "driver.h"
#include "kernels.h"
#include "result.h"

constexpr uint64_t CHECK_TIMEOUT_NS = 1000 * SML_MS; /* for work that takes milliseconds */

enum {
    CHECK_SWEEP_BYTES = 128 << 20, /* two of these are beyond any L2 cache */
    CHECK_TRANSFER_BYTES = 16 << 20
};

/* Pinned and mapped. */
typedef struct check_host_memory {
    char transfer[CHECK_TRANSFER_BYTES], upload[CHECK_UPLOAD_BYTES];
    struct {
        alignas(128) uint32_t reply;
        uint32_t late;
    } lanes[SMLANE_MAX_LANES];
} check_host_memory;

typedef struct check_device_memory {
    char from[CHECK_SWEEP_BYTES], to[CHECK_SWEEP_BYTES], upload[CHECK_UPLOAD_BYTES];
    uint32_t arrived;
} check_device_memory;

typedef struct check_kernel {
    CUkernel handle;
    CUfunction function;
} check_kernel;

typedef struct check_rig {
    smlane_gpu *gpu;
    size_t lane_count;
    smlane_lane *lanes[SMLANE_MAX_LANES];
    CUcontext context;
    CUlibrary users_code;
    check_kernel reply, burn, meet;
    check_host_memory *host;
    check_device_memory *device;
    CUstream outside;
    uint32_t requests; /* numbers them, so that no reply is taken for another's */
} check_rig;

/* `path` is code to load first, or NULL. A failure here comes before any measurement. */
int check_rig_open(check_rig *rig, int index, const char *path, check_result *result);
int check_rig_equip(check_rig *rig);

int check_launch(const check_kernel *kernel, CUstream stream, unsigned blocks, unsigned threads,
                 void **arguments);
/* The work so far in a lane, or in `stream` if that is not NULL. Waits for it sleep, whatever the
 * layout says. */
smlane_work check_work(smlane_lane *lane, CUstream stream);
int check_drain(const check_rig *rig);

#endif
