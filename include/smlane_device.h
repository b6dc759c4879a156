/* smlane for device code: a kernel that stays resident and answers a job's fires.
 *
 *     __global__ void serve(smlane_port *port) {
 *         __shared__ smlane_post post;
 *         smlane_post_open(&post, port);
 *         while (smlane_post_next(&post)) {
 *             ... read post.request, write post.reply ...
 *             smlane_post_done(&post);
 *         }
 *     }
 *
 * Record it as the only work of an SMLANE_JOB_RESIDENT job: one block of at least 32 threads, all
 * of which make every call. The kernel must return when smlane_post_next() says so, which is every
 * few milliseconds, and the library starts it again: keep lasting state in global memory. Read
 * input that changes between fires with ordinary loads, never through __ldg(), textures, constant
 * memory or `const __restrict__` pointers, whose caches are stale until the kernel ends.
 */
#ifndef SMLANE_DEVICE_H
#define SMLANE_DEVICE_H

#include "smlane.h"

/* ---- Shared with the library; not for programs. ----
 *
 * One launch of a job's poller is a shift. A shift serves fires until a successor is queued or its
 * time is up. Messages cross the bus as 8-byte words, each with 4 bytes of data below a tag that
 * names the fire, so a message is its own doorbell and needs no second trip. */

enum { SMLANE_WIRE_VERSION = 1, SMLANE_WIRE_WORDS = SMLANE_MAX_MESSAGE / 4 };

/* Side by side, so that polling for the request keeps the reply's address translated. */
typedef struct smlane_wire_slot {
    /* The tag is 16 bits of ticket above 16 bits of the first shift that may take it. */
    uint64_t request[SMLANE_WIRE_WORDS];
    uint64_t reply[SMLANE_WIRE_WORDS]; /* the tag is the ticket */
} smlane_wire_slot;

/* In mapped host memory. Each side writes cache lines of its own. */
typedef struct smlane_wire_mailbox {
    uint32_t launched, host_line[31]; /* the number of the latest shift that was launched */
    uint32_t leaving, gpu_line[31];   /* the latest shift that may miss a new request */
    uint32_t done, done_line[31];     /* done_base + the latest finished ticket */
    uint32_t refusal, alignment[31];  /* a gate's tries << 20 | its call << 16 | the error */
    smlane_wire_slot slots[SMLANE_MAX_PENDING];
} smlane_wire_mailbox;

typedef struct smlane_wire_shift {
    uint64_t deadline, check_at;
    uint32_t number, served;
    uint8_t running, leaving, answered;
} smlane_wire_shift;

/* In device memory: what one kernel of a job leaves for the next. */
typedef struct smlane_wire_state {
    uint32_t request[SMLANE_WIRE_WORDS], reply[SMLANE_WIRE_WORDS];
    smlane_wire_shift shift;
    uint32_t fired, work_disabled[2]; /* in each copy of the graph */
} smlane_wire_state;

struct smlane_port {
    uint32_t version;
    uint32_t request_words, reply_words; /* at least 1 each */
    uint32_t io;
    uint32_t single; /* launched once for each fire, so there are no shifts */
    uint32_t done_base;
    uint32_t life_ns, check_ns; /* a shift's longest life; how often it looks for a successor */
    smlane_wire_mailbox *mailbox;
    smlane_wire_state *state;
};

#ifdef __CUDACC__

/* The smlane_wire_* functions are called by one whole warp, with the same arguments. */

static __device__ inline uint64_t smlane_wire_now() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return __shfl_sync(~0U, now, 0);
}

static __device__ inline void smlane_wire_store(uint32_t *cell, uint32_t value) {
    asm volatile("st.relaxed.sys.u32 [%0], %1;" ::"l"(cell), "r"(value) : "memory");
}

/* The host rings and then reads `leaving`; a shift writes `leaving` and then looks once more.
 * With a full fence on each side, one of the two sees the other, so no fire is left behind. */
static __device__ inline void smlane_wire_leave(const smlane_port &port, smlane_wire_shift &shift) {
    shift.leaving = 1;
    smlane_wire_store(&port.mailbox->leaving, shift.number);
    asm volatile("fence.sc.sys;" ::: "memory");
}

static __device__ inline uint64_t smlane_wire_look(const smlane_port &port, uint32_t ticket,
                                                   unsigned lane) {
    /* Lanes past the end read the first word again, which costs nothing and needs no branch. */
    const uint64_t *cell = &port.mailbox->slots[ticket % SMLANE_MAX_PENDING]
                                .request[lane < port.request_words ? lane : 0];
    uint64_t word;
    asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(word) : "l"(cell) : "memory");
    return word;
}

/* Looks for a successor, and starts to leave when it is time. */
static __device__ inline void smlane_wire_keep_time(const smlane_port &port,
                                                    smlane_wire_shift &shift) {
    const uint64_t now = smlane_wire_now();
    /* Just after a reply is when a request is least likely, and so the time to hand over, unless
     * fires come so fast that each would wait for this trip. */
    if (now + (shift.answered ? port.check_ns - port.check_ns / 32 : 0) >= shift.check_at) {
        const uint32_t launched = *(volatile uint32_t *)&port.mailbox->launched;
        if (__any_sync(~0U, (int32_t)(launched - shift.number) > 0))
            shift.deadline = 0;
        shift.check_at = now + port.check_ns;
    }
    shift.answered = 0;
    if (now >= shift.deadline && !shift.leaving)
        smlane_wire_leave(port, shift);
}

/* Waits for the next fire and gives each lane its word of the request; false ends the shift. */
static __device__ inline bool smlane_wire_take(const smlane_port &port, smlane_wire_shift &shift,
                                               unsigned lane, uint32_t &data) {
    const uint32_t ticket = shift.served + 1;
    if (port.single) { /* the host rang before it launched */
        data = (uint32_t)smlane_wire_look(port, ticket, lane);
        return shift.running = !shift.running;
    }
    if (!shift.running)
        shift = {smlane_wire_now() + port.life_ns, 0, shift.number + 1, shift.served, 1, 0, 0};
    for (bool arrived = false; !arrived;) {
        smlane_wire_keep_time(port, shift);
        const uint64_t until = shift.check_at < shift.deadline ? shift.check_at : shift.deadline;
        for (bool due = false; !due && !arrived;) {
            uint64_t now;
            asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
            const uint64_t word = smlane_wire_look(port, ticket, lane);
            const bool rung = (uint16_t)(word >> 48) == (uint16_t)ticket;
            data = (uint32_t)word;
            if (__all_sync(~0U, rung && (int16_t)(shift.number - (uint32_t)(word >> 32)) >= 0))
                return true;
            arrived = __all_sync(~0U, rung); /* for a later shift */
            due = __any_sync(~0U, now >= until);
        }
        if (shift.leaving)
            break;
    }
    smlane_wire_store(&port.mailbox->leaving, shift.number);
    shift.running = 0;
    return false;
}

/* Ends the fire that was taken, with each lane's word of the reply. */
static __device__ inline void smlane_wire_answer(const smlane_port &port, smlane_wire_shift &shift,
                                                 unsigned lane, uint32_t data) {
    const uint32_t ticket = ++shift.served;
    if (port.io != SMLANE_IO_MESSAGES)
        asm volatile("fence.acq_rel.sys;" ::: "memory");
    if (lane < port.reply_words) {
        uint64_t *slot = port.mailbox->slots[ticket % SMLANE_MAX_PENDING].reply;
        const uint64_t word = (uint64_t)ticket << 32 | data;
        asm volatile("st.relaxed.sys.u64 [%0], %1;" ::"l"(slot + lane), "l"(word) : "memory");
    }
    if (lane == 0)
        smlane_wire_store(&port.mailbox->done, port.done_base + ticket);
    shift.answered = 1;
}

static __device__ inline unsigned smlane_wire_thread() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/* ---- For programs ---- */

/* Declare it __shared__. Cast the two messages to your own types. */
struct smlane_post {
    __align__(16) uint32_t request[SMLANE_WIRE_WORDS];
    __align__(16) uint32_t reply[SMLANE_WIRE_WORDS];
    smlane_port port; /* the library's, from here on */
    smlane_wire_shift shift;
};

static __device__ inline void smlane_post_open(smlane_post *post, const smlane_port *port) {
    const unsigned thread = smlane_wire_thread();
    if (thread < SMLANE_WIRE_WORDS)
        post->reply[thread] = 0;
    if (thread == 0) {
        post->port = *port;
        if (post->port.version != SMLANE_WIRE_VERSION)
            __trap();
        post->shift = post->port.state->shift;
    }
    __syncthreads();
}

/* Waits for a fire. What was written before the fire is then visible to the whole block. */
static __device__ inline bool smlane_post_next(smlane_post *post) {
    const unsigned thread = smlane_wire_thread();
    bool fired = false;
    if (thread < 32) {
        const smlane_port port = post->port;
        smlane_wire_shift shift = post->shift;
        uint32_t data = 0;
        fired = smlane_wire_take(port, shift, thread, data);
        post->request[thread] = data;
        __syncwarp();
        if (thread == 0) {
            post->shift = shift;
            if (!fired)
                port.state->shift = shift;
        }
    }
    return __syncthreads_or(fired);
}

/* Sends the reply. What the block has written is then visible to whoever waits for the fire. */
static __device__ inline void smlane_post_done(smlane_post *post) {
    const unsigned thread = smlane_wire_thread();
    __syncthreads();
    if (thread < 32) {
        smlane_wire_shift shift = post->shift;
        smlane_wire_answer(post->port, shift, thread, post->reply[thread]);
        __syncwarp();
        if (thread == 0)
            post->shift = shift;
        __syncwarp();
    }
}

#endif
#endif
