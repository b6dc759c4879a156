/* The twins of the kernels in src/kernels: change both together. */
#include <string.h>

#include "base/clock.h"
#include "graph.h"
#include "kernels/kernels.h"
#include "wire.h"

/* A short stay only spreads blocks over the SMs. A long one is there to be seen running, and a busy
 * test machine can keep the host from looking, so it lasts until the host synchronises. */
static void stay(uint32_t ns) {
    const uint64_t give_up_at = sml_now() + 10 * SML_SECOND;
    while (ns >= SML_MS && !fake_is_host_waiting() && sml_now() < give_up_at)
        fake_pause();
}

static void sml_probe(void **arguments) {
    uint32_t *seen = *(uint32_t **)arguments[0];
    const uint32_t mark = *(uint32_t *)arguments[1];
    unsigned ids[FAKE_MAX_SMS];
    for (size_t count = fake_sm_ids(ids); count--;)
        __atomic_store_n(&seen[ids[count]], mark, __ATOMIC_RELAXED);
    stay(*(uint32_t *)arguments[2]);
}

static void insist(bool succeeded) {
    if (!succeeded)
        fake_trap();
}

static bool take(const smlane_port *port) {
    smlane_wire_shift shift = port->state->shift;
    wire_data data = {0};
    const bool fired = wire_take(port, &shift, data);
    memcpy(port->state->request, data, sizeof data);
    port->state->shift = shift;
    port->state->fired = fired;
    return fired;
}

static void answer(const smlane_port *port) {
    smlane_wire_shift shift = port->state->shift;
    wire_answer(port, &shift, port->state->reply);
    port->state->shift = shift;
    port->state->fired = 0;
}

static void set_enabled(const smlane_port *port, const sml_inline_work *work, bool on) {
    for (unsigned i = 0; i < work->count; i++)
        insist(device_set_enabled(work->nodes[i], on));
    port->state->work_disabled[work->copy] = !on;
}

static void sml_fetch(void **arguments) {
    const smlane_port *port = arguments[0];
    wire_words words = {0};
    wire_look(port, port->state->shift.served + 1, words);
    wire_strip_tags(words, port->state->request);
}

static void sml_gate_inline(void **arguments) {
    const smlane_port *port = arguments[0];
    const sml_inline_work *work = arguments[1];
    if (port->state->work_disabled[work->copy])
        set_enabled(port, work, true);
    if (!take(port))
        set_enabled(port, work, false);
}

static void start_again(CUgraphExec next) {
    insist(device_tail_launch(next ? next : device_current_graph()));
}

static void sml_gate_launch(void **arguments) {
    if (!take(arguments[0]))
        return;
    insist(device_fire_and_forget(*(CUgraphExec *)arguments[1]));
    start_again(*(CUgraphExec *)arguments[2]);
}

static void sml_answer(void **arguments) {
    const smlane_port *port = arguments[0];
    if (!port->single) {
        answer(port);
        return;
    }
    smlane_wire_shift shift = port->state->shift;
    wire_data reply;
    memcpy(reply, port->state->reply, sizeof reply);
    port->state->shift.served++;
    wire_answer(port, &shift, reply);
}

static void sml_answer_inline(void **arguments) {
    const smlane_port *port = arguments[0];
    if (!port->state->fired)
        return;
    answer(port);
    start_again(*(CUgraphExec *)arguments[1]);
}

static bool may_copy(const char *to, const char *from, size_t bytes) {
    LOCKED();
    return (is_gpu_memory((CUdeviceptr)to, bytes) && is_gpu_memory((CUdeviceptr)from, bytes)) ||
           violation(false, "a copy leaves the memory that the GPU can reach");
}

static void sml_copy(void **arguments) {
    char *to = *(char **)arguments[0];
    const char *from = *(char **)arguments[1];
    const size_t bytes = *(size_t *)arguments[2];
    insist(may_copy(to, from, bytes));
    memcpy(to, from, bytes);
    const sml_receipt receipt = *(sml_receipt *)arguments[3];
    /* Downwards, so that no cell is written once the blocks that there are seem done. */
    for (size_t i = SML_COPY_BUS_BLOCKS; receipt.cells && i-- > 0;)
        __atomic_store_n(&receipt.cells[i], receipt.number, __ATOMIC_RELEASE);
}

static void sml_stamp(void **arguments) {
    const uint64_t stamp = sml_now() >> SML_TICK_SHIFT << 32 | *(uint32_t *)arguments[1];
    __atomic_store_n(*(uint64_t **)arguments[0], stamp, __ATOMIC_RELEASE);
}

static void sml_vouch(void **arguments) {
    (void)arguments;
}

static void sml_use_services(void **arguments) {
    insist(*(int *)arguments[0] == 0);
}

#define TWIN(kernel, ...)                                                                          \
    {                                                                                              \
        #kernel, kernel, .parameter_bytes = { __VA_ARGS__ }                                        \
    }

static const fake_kernel twins[] = {
    TWIN(sml_probe, sizeof(uint32_t *), sizeof(uint32_t), sizeof(uint32_t)),
    TWIN(sml_fetch, sizeof(smlane_port)),
    TWIN(sml_gate_inline, sizeof(smlane_port), sizeof(sml_inline_work)),
    TWIN(sml_gate_launch, sizeof(smlane_port), sizeof(CUgraphExec), sizeof(CUgraphExec)),
    TWIN(sml_answer, sizeof(smlane_port)),
    TWIN(sml_answer_inline, sizeof(smlane_port), sizeof(CUgraphExec)),
    TWIN(sml_copy, sizeof(char *), sizeof(char *), sizeof(size_t), sizeof(sml_receipt)),
    TWIN(sml_stamp, sizeof(uint64_t *), sizeof(uint32_t)),
    TWIN(sml_vouch, sizeof(CUcontext)),
    TWIN(sml_use_services, sizeof(int)),
};

const fake_kernel *find_twin(const char *name) {
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (strcmp(twins[i].name, name) == 0)
            return &twins[i];
    return nullptr;
}
