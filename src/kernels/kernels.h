/* The library's kernels, as the host launches them. */
#ifndef SML_KERNELS_H
#define SML_KERNELS_H

#include "smlane_device.h"

/*   probe(seen, mark, uint32_t stay_ns)     seen[SM id] = mark, and each block stays that long
 *   fetch(port)                             takes a fire that was rung before the launch
 *   answer(port)                            ends a fire
 *   copy(to, from, bytes, sml_receipt)      in blocks of SML_COPY_THREADS
 *   stamp(uint64_t *, uint32_t number)      writes the time, in ticks, above the number
 *   vouch(CUcontext)                        does nothing; its node says where a conditional runs */
#define SML_KERNEL_LIST(X) X(probe) X(fetch) X(answer) X(copy) X(stamp) X(vouch)

/* A module of their own: launching graphs from the device costs 36 MiB as soon as it is loaded.
 *
 *   gate_inline(port, sml_inline_work)      polls; the work's nodes follow in its graph
 *   gate_launch(port, work, next)           polls, and launches the work's own graph, then `next`
 *   answer_inline(port, next)               ends a fire, and launches `next`
 *
 * `work` and `next` are executable graphs. A null `next` stands for the kernel's own. */
#define SML_GATE_LIST(X) X(gate_inline) X(gate_launch) X(answer_inline)

/* Another, for preloading: use_services(int never) could call printf, assert and malloc. */
#define SML_SERVICE_LIST(X) X(use_services)

enum {
    SML_COPY_THREADS = 256,
    SML_COPY_UNROLL = 4, /* words that a thread has on their way at once */
    SML_COPY_WORD = 16,
    /* Enough to fill the bus. More would only queue up ahead of other lanes' copies. */
    SML_COPY_BUS_BLOCKS = 16,
    SML_WARP = 32,
    SML_TICK_SHIFT = 6, /* a tick is 64 ns */
    SML_PROBE_IDS = 1000,
    /* Every hand-over between shifts walks through the disabled nodes, so few may be inline. */
    SML_INLINE_NODES = 16
};

/* If there are cells, each block writes the number to its own when it is done. */
typedef struct sml_receipt {
    uint32_t *cells;
    uint32_t number;
} sml_receipt;

typedef struct sml_inline_work {
    struct CUgraphDeviceUpdatableNode_st *nodes[SML_INLINE_NODES];
    unsigned count;
    unsigned copy; /* of the graph that has these nodes: 0 or 1 */
} sml_inline_work;

#ifndef __CUDACC__
extern const unsigned char sml_kernels_fatbin[], sml_gates_fatbin[], sml_services_fatbin[];
#endif

#endif
