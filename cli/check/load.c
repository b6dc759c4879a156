/* What each kind of neighbour does. */
#include "load.h"

#include "layout.h"

constexpr uint64_t STEP_NS = SML_MS;
enum {
    BLOCKS_PER_SM = 8, /* enough to leave no room */
    WAVES = 10,
    SMS_PER_SWEEP = 16,
    TRANSFERS = 3,
    ALLOCATIONS = 4,
    ALLOCATION_BYTES = 1 << 20,
    BRANCHES = SML_MOST_CONNECTIONS,
    BRANCH_LENGTH = 2
};

static int burn(const check_load *load, CUstream stream, unsigned blocks, unsigned threads,
                uint32_t block_ns) {
    return check_launch(&load->rig->burn, stream, blocks, threads, (void *[]){&block_ns});
}

static int fill(const check_load *load) {
    return burn(load, load->streams[0], smlane_lane_grant(load->lane)->sms * BLOCKS_PER_SM * WAVES,
                CHECK_BURN_THREADS, STEP_NS / WAVES);
}

static int sweep_memory(const check_load *load) {
    check_device_memory *memory = load->rig->device;
    for (unsigned i = 0; i <= smlane_lane_grant(load->lane)->sms / SMS_PER_SWEEP; i++)
        CLI_TRY(cli_report(smlane_copy(load->lane, nullptr, memory->to, memory->from,
                                       CHECK_SWEEP_BYTES, CHECK_TIMEOUT_NS)));
    return CLI_DONE;
}

static int busy_streams(const check_load *load) {
    for (unsigned i = 0; i < smlane_lane_grant(load->lane)->streams; i++)
        CLI_TRY(burn(load, load->streams[i], 1, CHECK_WARP, STEP_NS));
    return CLI_DONE;
}

static int transfer(const check_load *load) {
    for (int i = 0; i < TRANSFERS; i++)
        CLI_TRY(CHECK_CU(MemcpyAsync, (CUdeviceptr)load->rig->device->to,
                         (CUdeviceptr)load->rig->host->transfer, CHECK_TRANSFER_BYTES,
                         load->streams[0]));
    return CLI_DONE;
}

/* A lane that meets its cap goes on, as a program in it could. */
static int allocate(const check_load *load) {
    const uint64_t cap = smlane_lane_grant(load->lane)->memory_cap;
    const size_t bytes = cap && cap < ALLOCATION_BYTES ? cap : ALLOCATION_BYTES;
    for (int i = 0; i < ALLOCATIONS; i++) {
        void *memory = nullptr;
        const smlane_status status = smlane_alloc(load->lane, nullptr, bytes, &memory);
        if (!cap || status != SMLANE_NO_RESOURCES)
            CLI_TRY(cli_report(status));
        CLI_TRY(burn(load, load->streams[0], 1, CHECK_WARP, STEP_NS / ALLOCATIONS));
        CLI_TRY(cli_report(smlane_free(load->lane, nullptr, memory)));
    }
    return CLI_DONE;
}

static int launch_graph(const check_load *load) {
    return cli_report(smlane_graph_launch(load->graph, nullptr));
}

int check_load_step(const check_load *load) {
    static int (*const steps[CHECK_KINDS])(const check_load *) = {
        [CHECK_COMPUTE] = fill,    [CHECK_MEMORY] = sweep_memory, [CHECK_QUEUES] = busy_streams,
        [CHECK_COPIES] = transfer, [CHECK_ALLOCATION] = allocate, [CHECK_GRAPH] = launch_graph,
        [CHECK_OUTSIDE] = fill};
    return steps[load->kind](load);
}

static int add_branch(const check_load *load, CUgraph graph) {
    uint32_t block_ns = STEP_NS / BRANCH_LENGTH;
    const CUDA_KERNEL_NODE_PARAMS kernel = {.func = load->rig->burn.function,
                                            .gridDimX = 1,
                                            .gridDimY = 1,
                                            .gridDimZ = 1,
                                            .blockDimX = CHECK_WARP,
                                            .blockDimY = 1,
                                            .blockDimZ = 1,
                                            .kernelParams = (void *[]){&block_ns}};
    CUgraphNode nodes[BRANCH_LENGTH];
    for (int i = 0; i < BRANCH_LENGTH; i++)
        CLI_TRY(CHECK_CU(GraphAddKernelNode, &nodes[i], graph, i ? &nodes[i - 1] : nullptr,
                         i ? 1 : 0, &kernel));
    return CLI_DONE;
}

static int bind_wide_graph(check_load *load) {
    CUgraph graph = nullptr;
    int status = CHECK_CU(GraphCreate, &graph, 0);
    for (int i = 0; i < BRANCHES && !status; i++)
        status = add_branch(load, graph);
    if (!status)
        status = cli_report(smlane_graph_bind(load->lane, graph, &load->graph));
    if (graph)
        (void)CHECK_ASK(GraphDestroy, graph);
    return status;
}

int check_load_prepare(check_load *load) {
    load->streams[0] = load->kind == CHECK_OUTSIDE ? load->rig->outside : smlane_stream(load->lane);
    if (load->kind == CHECK_QUEUES)
        for (unsigned i = 1; i < smlane_lane_grant(load->lane)->streams; i++)
            CLI_TRY(cli_report(smlane_next_stream(load->lane, &load->streams[i])));
    return load->kind == CHECK_GRAPH ? bind_wide_graph(load) : CLI_DONE;
}
