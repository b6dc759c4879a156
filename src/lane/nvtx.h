/* Names and ranges for profilers, through NVTX. */
#ifndef SML_NVTX_H
#define SML_NVTX_H

#include <stdatomic.h>

#include "base/names.h"
#include "lane/lane.h"

enum { SML_LABEL_BYTES = SMLANE_MAX_NAME + 32 };

/* Set once a profiler has answered, which is by the time that a lane has started. */
extern struct nvtxDomainRegistration_st *_Atomic sml_nvtx_domain;

/* Names a stream in one of the lane's own partitions, and that partition's green context. */
void sml_name_home(const smlane_lane *lane, const sml_partition *partition, CUstream stream,
                   const char *role);
/* Names any other stream of the lane. */
void sml_name_stream(const smlane_lane *lane, CUstream stream, const char *role);
/* Names a job's stream, and writes the label for its fires. */
void sml_name_job(const smlane_lane *lane, CUstream stream, char label[SML_LABEL_BYTES]);
/* For a stream of `smlane run` that stands in for another kind. */
void sml_name_stand_in(CUstream stream, const char *role);

static inline bool sml_is_profiled(void) {
    return atomic_load_explicit(&sml_nvtx_domain, memory_order_relaxed) != nullptr;
}

/* Only where sml_is_profiled(). */
void sml_range_push(const char *verb, const char *label);
void sml_range_pop(void);

/* The status of `call`, made inside a range. Without a profiler it costs one branch. */
#define SML_IN_RANGE(verb, label, call)                                                            \
    (sml_is_profiled() ? (sml_range_push(verb, label), sml_range_end(call)) : (call))

static inline smlane_status sml_range_end(smlane_status status) {
    sml_range_pop();
    return status;
}

#endif
