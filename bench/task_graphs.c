/* Requests that are graphs: a chain of tiny kernels, each of which replies to the one before it,
 * and a sum over a table. */
#include <stdlib.h>

#include "kernels.h"
#include "request.h"

enum { KERNELS = 20, CELL_BYTES = 4096, TABLE_BYTES = 8 << 20 };

typedef struct graph_work {
    uint32_t *cells; /* on the device */
    cudaGraphExec_t executable;
    smlane_graph *bound;
} graph_work;

static void open_graph(requester *from, void *cells, size_t bytes,
                       void (*give)(const requester *from, uint32_t *cells)) {
    graph_work *self = from->own = must_allocate(1, sizeof *self);
    smlane_lane *lane = from->seats->lane;
    self->cells = cells;
    if (from->variant == OWN_SYNC_DOMAIN)
        must_smlane(smlane_own_sync_domain(lane));
    if (from->variant == KEPT_IN_L2)
        must_smlane(smlane_keep_in_l2(lane, cells, bytes));
    MUST(cudaStreamBeginCapture(from->seats->critical, cudaStreamCaptureModeThreadLocal));
    give(from, cells);
    MUST(cudaStreamEndCapture(from->seats->critical, &from->graph));
    if (lane)
        must_smlane(smlane_graph_bind(lane, from->graph, &self->bound));
    else
        MUST(cudaGraphInstantiate(&self->executable, from->graph, 0));
}

static void close_graph(requester *from) {
    graph_work *self = from->own;
    if (self->bound)
        smlane_graph_destroy(self->bound);
    else
        MUST(cudaGraphExecDestroy(self->executable));
    MUST(cudaGraphDestroy(from->graph));
    MUST(cudaFree(self->cells));
    free(self);
}

static void launch_graph(const requester *from) {
    const graph_work *self = from->own;
    from->mailbox->extra = from->request;
    if (self->bound)
        must_smlane(smlane_graph_launch(self->bound, nullptr));
    else
        MUST(cudaGraphLaunch(self->executable, from->seats->critical));
}

static void give_chain(const requester *from, uint32_t *cells) {
    for (int i = 0; i < KERNELS; i++)
        launch_reply_from_memory(from->seats->critical,
                                 i == 0 ? &from->mailbox->extra : &cells[i - 1],
                                 i == KERNELS - 1 ? &from->mailbox->reply : &cells[i]);
}

static void open_chain(requester *from) {
    open_graph(from, random_device_memory(CELL_BYTES), CELL_BYTES, give_chain);
}

static void check_chain(const requester *from) {
    uint32_t reply = from->request;
    for (int i = 0; i < KERNELS; i++)
        reply = reply_to(reply);
    requester_expect(from, reply);
}

const task chain_task = {launch_graph, check_chain, nullptr, open_chain, close_graph};

static void give_sum(const requester *from, uint32_t *table) {
    launch_sum_reply(from->seats->critical, table, TABLE_BYTES, table + TABLE_BYTES / sizeof *table,
                     &from->mailbox->extra, &from->mailbox->reply);
}

/* The table counts up from 0, and the running total lies behind it. */
static void open_sum(requester *from) {
    char *memory = random_device_memory(TABLE_BYTES + CELL_BYTES);
    launch_count(nullptr, (uint32_t *)memory, TABLE_BYTES, 0);
    MUST(cudaMemset(memory + TABLE_BYTES, 0, CELL_BYTES));
    MUST(cudaDeviceSynchronize());
    open_graph(from, memory, TABLE_BYTES, give_sum);
}

static void check_sum(const requester *from) {
    const uint64_t words = TABLE_BYTES / sizeof(uint32_t);
    requester_expect(from, reply_to(from->request) + (uint32_t)(words * (words - 1) / 2));
}

const task sum_task = {launch_graph, check_sum, nullptr, open_sum, close_graph};
