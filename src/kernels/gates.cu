/* The kernels that keep a job armed. */
#include "kernels/answer.h"

enum { MOST_TRIES = 1000, RETRY_NS = 1000 };
enum site { SWITCHING_WORK = 1, LAUNCHING_WORK, STARTING_AGAIN };

/* A call that failed quietly would lose a fire, and a fault reaches the waiter. But a fault ends
 * every lane's work, so the call is tried again first, and leaves its error for the host. */
template <class Call>
static __device__ void insist(const smlane_port &port, site where, Call call) {
    cudaError_t error;
    for (unsigned tries = 1; (error = call()) != cudaSuccess; tries++) {
        smlane_wire_store(&port.mailbox->refusal, tries << 20 | where << 16 | error);
        __threadfence_system();
        if (tries == MOST_TRIES)
            __trap();
        __nanosleep(RETRY_NS);
    }
}

static __device__ void start_again(const smlane_port &port, cudaGraphExec_t next) {
    insist(port, STARTING_AGAIN, [&] {
        return cudaGraphLaunch(next ? next : cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch);
    });
}

static __device__ bool take(const smlane_port &port) {
    smlane_wire_shift shift = port.state->shift;
    uint32_t data = 0;
    const bool fired = smlane_wire_take(port, shift, threadIdx.x, data);
    port.state->request[threadIdx.x] = data;
    if (threadIdx.x == 0) {
        port.state->shift = shift;
        port.state->fired = fired;
    }
    return fired;
}

/* The answer may start early, to hide its own launch behind the work's end. */
static __device__ void await_work() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

static __device__ void set_enabled(const smlane_port &port, const sml_inline_work &work, bool on) {
    if (threadIdx.x < work.count)
        insist(port, SWITCHING_WORK,
               [&] { return cudaGraphKernelNodeSetEnabled(work.nodes[threadIdx.x], on); });
    __syncwarp();
    if (threadIdx.x == 0)
        port.state->work_disabled[work.copy] = !on;
    __threadfence();
}

/* The work is already queued behind this kernel, so a shift ends by switching it off. */
extern "C" __global__ void sml_gate_inline(smlane_port port,
                                           const __grid_constant__ sml_inline_work work) {
    if (port.state->work_disabled[work.copy])
        set_enabled(port, work, true);
    if (!take(port))
        set_enabled(port, work, false);
}

extern "C" __global__ void sml_gate_launch(smlane_port port, cudaGraphExec_t work,
                                           cudaGraphExec_t next) {
    if (!take(port))
        return;
    __threadfence();
    __syncwarp();
    if (threadIdx.x == 0) {
        insist(port, LAUNCHING_WORK,
               [&] { return cudaGraphLaunch(work, cudaStreamGraphFireAndForget); });
        start_again(port, next);
    }
}

extern "C" __global__ void sml_answer_inline(smlane_port port, cudaGraphExec_t next) {
    await_work();
    /* Volatile, so that both loads share a trip to memory instead of one waiting for the branch. */
    const uint32_t fired = *(volatile uint32_t *)&port.state->fired;
    const uint32_t data = *(volatile uint32_t *)&port.state->reply[threadIdx.x];
    smlane_wire_shift shift = port.state->shift;
    shift.served = *(volatile uint32_t *)&port.state->shift.served;
    if (!fired)
        return;
    answer(port, shift, data);
    if (threadIdx.x == 0)
        start_again(port, next);
}
