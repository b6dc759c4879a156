/* Setting up the sample kernels, and launching them with and without the library. */
#ifndef TEST_SAMPLES_H
#define TEST_SAMPLES_H

#include "mismatches.h"
#include "sample_kernels.h"

#define ALL_SMEM (-1)
#define NO_CARVEOUT cudaSharedmemCarveoutDefault
constexpr uint64_t PATIENCE_NS =
    200 * SML_MS; /* at a meeting that all blocks should reach at once */

typedef struct settings {
    int max_dynamic_smem, carveout;
    enum cudaFuncCache cache;
    bool non_portable;
} settings;

/* In place of start_gpu(). */
void start_samples(void);
/* Lanes of 2, 8, 16 and 32 SMs, and the rest. */
void open_assorted_lanes(void);
enum { ASSORTED_LANES = 6 };
/* The last is the whole device. */
smlane_lane *assorted_lane(unsigned index);

int device_attribute(enum cudaDeviceAttr attribute);
struct cudaFuncAttributes attributes_of(const sample *of);
CUfunction function_of(const sample *of);
/* What a block can opt in to. */
int most_dynamic_smem(const sample *of);
void apply(const sample *to, settings wanted);
settings random_settings(const sample *of);
/* Mostly within the kernel's limit, and often next to it. */
size_t random_dynamic_smem(settings within);

smlane_kernel read_sample(smlane_lane *in, const sample *which);
/* Opts in to all shared memory first. */
smlane_kernel read_opted_in(smlane_lane *in, const sample *which, bool non_portable);
smlane_fit fit_of(const smlane_kernel *kernel, const smlane_shape *shape);
unsigned volume(const unsigned sides[3]);
/* For messages. It lasts until the next call. */
const char *describe(const smlane_kernel *kernel, const smlane_shape *shape);

/* Its counts start at 0. There is one at a time. */
meeting new_meeting(uint64_t patience_ns);
/* Waits for the lane first. */
attendance attendance_in(smlane_lane *in);
/* With no check, in the main stream of the kernel's lane. */
CUresult launch_by_driver(const smlane_kernel *kernel, const smlane_shape *shape, meeting at);
/* Each notes a mismatch unless it is so. */
void expect_all_meet(const smlane_kernel *kernel, const smlane_shape *shape);
void expect_both_refuse(const smlane_kernel *kernel, const smlane_shape *shape);

#endif
