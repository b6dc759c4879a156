/* The stand-in itself: it answers as an H100 was seen to, and notices when a rule is broken. */
#include <dlfcn.h>

#include "workload.h"

#define FINE CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING

#define assert_violates(call, words)                                                               \
    do {                                                                                           \
        assert_int_not_equal(call, CUDA_SUCCESS);                                                  \
        assert_contains(fake_take_violation(), words);                                             \
    } while (0)

typedef struct split {
    CUdevResource pieces[66], remainder;
    unsigned count;
} split;

static split split_device(unsigned flags, unsigned sms, unsigned count) {
    const CUdevResource all = device_sms(0);
    split made = {.count = count};
    assert_cu(
        cuDevSmResourceSplitByCount(made.pieces, &made.count, &all, &made.remainder, flags, sms));
    return made;
}

static void splits_give_the_cards_counts(void **state) {
    (void)state;
    const unsigned seen[][3] = {{8, 15, 12}, {16, 8, 4}, {24, 5, 12}, {32, 4, 4},
                                {40, 3, 12}, {64, 2, 4}, {72, 1, 60}, {128, 1, 4}};
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        const split made = split_device(0, seen[i][0], 66);
        assert_int_equal(made.count, seen[i][1]);
        assert_int_equal(made.remainder.sm.smCount, seen[i][2]);
    }
    assert_int_equal(split_device(FINE, 2, 66).count, 66);
    assert_int_equal(split_device(0, 2, 1).pieces[0].sm.smCount, 8);
}

static CUstream stream_in(CUgreenCtx green) {
    CUstream stream;
    assert_cu(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    return stream;
}

/* One block to an SM. */
static int clusters_in(CUstream stream, unsigned size) {
    const int shared_bytes = 200 * 1024;
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {size, 1, 1}};
    const CUlaunchConfig config = {size, 1, 1, 32, 1, 1, shared_bytes, stream, &cluster, 1};
    CUlibrary library;
    CUkernel kernel;
    int count;
    enter_driver();
    assert_cu(cuLibraryLoadData(&library, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    assert_cu(cuLibraryGetKernel(&kernel, library, "sml_probe"));
    assert_cu(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes,
                                   kernel, 0));
    assert_cu(
        cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, kernel, 0));
    assert_cu(cuOccupancyMaxActiveClusters(&count, (CUfunction)kernel, &config));
    leave_driver();
    return count;
}

static void assert_clusters(CUdevResource *resources, unsigned count, const int expected[4]) {
    CUstream stream = stream_in(make_green(0, resources, count));
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(clusters_in(stream, 2U << i), expected[i]);
}

static void clusters_fit_as_on_the_card(void **state) {
    (void)state;
    const struct {
        unsigned flags, sms;
        int piece[4], remainder[4];
    } seen[] = {
        {FINE, 2, {1, 0, 0, 0}, {65, 29, 14, 7}},
        {0, 8, {4, 2, 1, 0}, {62, 28, 14, 7}},
        {0, 32, {16, 8, 4, 0}, {50, 22, 11, 4}},
        {0, 64, {32, 16, 8, 0}, {34, 14, 7, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        split made = split_device(seen[i].flags, seen[i].sms, 1);
        assert_clusters(made.pieces, 1, seen[i].piece);
        assert_clusters(&made.remainder, 1, seen[i].remainder);
    }
    split pairs = split_device(FINE, 2, 66), groups = split_device(0, 8, 66);
    assert_clusters(pairs.pieces, 65, (int[]){65, 0, 0, 0});
    assert_clusters(&groups.remainder, 1, (int[]){6, 0, 0, 0});
}

static void splits_cannot_be_mixed_or_split_again(void **state) {
    (void)state;
    split first = split_device(0, 8, 1), second = split_device(0, 8, 2);
    CUdevResource mixed[] = {first.pieces[0], second.pieces[1]};
    CUdevResource with_remainder[] = {first.pieces[0], first.remainder};
    CUdevResourceDesc descriptor;
    assert_violates(cuDevResourceGenerateDesc(&descriptor, mixed, 2), "different splits");
    assert_violates(
        cuDevSmResourceSplitByCount(nullptr, &first.count, &first.remainder, nullptr, 0, 8),
        "split again");
    if (is_newer_driver())
        assert_violates(cuDevResourceGenerateDesc(&descriptor, with_remainder, 2), "alignments");
    else
        assert_cu(cuDevResourceGenerateDesc(&descriptor, with_remainder, 2));
}

static void *address_of(const char *name, int version) {
    void *address = nullptr;
    assert_cu(cuGetProcAddress(name, &address, version, 0, nullptr));
    return address;
}

static void entry_points_go_by_version(void **state) {
    (void)state;
    void *address;
    assert_ptr_equal(address_of("cuMemAlloc", 13000), dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    assert_non_null(address_of("cuGreenCtxCreate", 12040));
    assert_null(address_of("cuGreenCtxCreate", 12030));
    assert_null(address_of("cuNoSuchCall", 13000));
    assert_int_equal(cuGetProcAddress("cuDevSmResourceSplit", &address, 13010, 0, nullptr),
                     is_newer_driver() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
}

static const char *make_current(void *context, unsigned index) {
    (void)index;
    return cuCtxSetCurrent(context) ? "it cannot be made current" : nullptr;
}

static void a_green_context_is_for_one_thread_at_a_time(void **state) {
    (void)state;
    CUgreenCtx green;
    make_greens(0, 8, &green, 1);
    join_crew(start_crew(1, make_current, context_of(green)));
    assert_cu(cuCtxSetCurrent(context_of(green)));
    assert_null(fake_take_violation());
    join_crew(start_crew(1, make_current, context_of(green)));
    assert_contains(fake_take_violation(), "two threads");
}

static void missing_contexts_and_stale_handles_are_noticed(void **state) {
    (void)state;
    CUgreenCtx green;
    CUevent event;
    make_greens(0, 8, &green, 1);
    assert_violates(cuEventCreate(&event, 0), "no context is current");
    CUstream destroyed = stream_in(green), orphaned = stream_in(green);
    assert_cu(cuStreamDestroy(destroyed));
    assert_violates(cuStreamQuery(destroyed), "was destroyed");
    assert_cu(cuGreenCtxDestroy(green));
    assert_violates(cuStreamQuery(orphaned), "was destroyed");
    assert_violates(cuGreenCtxDestroy(green), "was destroyed");
}

static CUgraph capture_kernel(CUstream stream, workload *work, CUgraphNode *node) {
    CUgraph graph;
    size_t count = 1;
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(stream, work);
    assert_cu(cuStreamEndCapture(stream, &graph));
    assert_cu(cuGraphGetNodes(graph, node, &count));
    return graph;
}

static size_t sms_used(CUgraph graph, CUstream stream, const workload *work) {
    CUgraphExec executable;
    assert_cu(cuGraphInstantiateWithFlags(&executable, graph, 0));
    assert_cu(cuGraphLaunch(executable, stream));
    assert_cu(cuStreamSynchronize(stream));
    return work->sms;
}

static void a_graph_runs_where_its_nodes_were_made(void **state) {
    (void)state;
    CUgreenCtx green;
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS params;
    workload work = {0};
    make_greens(0, 8, &green, 1);
    CUgraph graph = capture_kernel(foreign_stream(), &work, &node);
    enter_driver();
    assert_cu(cuGraphKernelNodeGetParams(node, &params));
    params.ctx = context_of(green);
    assert_cu(cuGraphKernelNodeSetParams(node, &params));
    assert_int_equal(sms_used(graph, stream_in(green), &work), 132);
    params.func = nullptr;
    assert_cu(cuGraphKernelNodeSetParams(node, &params));
    assert_int_equal(sms_used(graph, nullptr, &work), 8);
    leave_driver();
}

static void a_device_updatable_graph_is_one_of_a_kind(void **state) {
    (void)state;
    const CUkernelNodeAttrValue updatable = {.deviceUpdatableKernelNode.deviceUpdatable = 1};
    CUgraphNode node;
    CUgraphExec first, second;
    workload work = {0};
    CUgraph clone, graph = capture_kernel(foreign_stream(), &work, &node);
    enter_driver();
    assert_cu(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                            &updatable));
    assert_int_equal(cuGraphClone(&clone, graph), CUDA_ERROR_NOT_SUPPORTED);
    assert_cu(cuGraphInstantiateWithFlags(&first, graph, 0));
    assert_violates(cuGraphInstantiateWithFlags(&second, graph, 0), "twice");
    assert_violates(cuGraphLaunch(first, nullptr), "upload");
    leave_driver();
}

static void allocating_spoils_a_capture(void **state) {
    (void)state;
    CUstream stream = foreign_stream();
    CUdeviceptr memory;
    CUgraph graph;
    enter_driver();
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    assert_violates(cuMemAlloc(&memory, 8), "spoils a capture");
    assert_int_equal(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_int_equal(fake_live(FAKE_GRAPH), 0);
    leave_driver();
}

static const char *free_memory(void *memory, unsigned index) {
    (void)index;
    const bool freed = cuMemFree((CUdeviceptr)memory) == CUDA_SUCCESS;
    return freed && fake_busy_streams() == 0 ? nullptr : "it did not wait for the device";
}

static void freeing_waits_for_the_whole_device(void **state) {
    (void)state;
    workload stuck = {.held = true};
    launch(foreign_stream(), &stuck);
    struct crew *crew = start_crew(1, free_memory, device_memory(8));
    nap(A_WHILE);
    stuck.held = false;
    join_crew(crew);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_give_the_cards_counts),
        cmocka_unit_test(clusters_fit_as_on_the_card),
        cmocka_unit_test(splits_cannot_be_mixed_or_split_again),
        cmocka_unit_test(entry_points_go_by_version),
        cmocka_unit_test(a_green_context_is_for_one_thread_at_a_time),
        cmocka_unit_test(missing_contexts_and_stale_handles_are_noticed),
        cmocka_unit_test(a_graph_runs_where_its_nodes_were_made),
        cmocka_unit_test(a_device_updatable_graph_is_one_of_a_kind),
        cmocka_unit_test(allocating_spoils_a_capture),
        cmocka_unit_test(freeing_waits_for_the_whole_device),
    };
    return RUN_TESTS(tests, arguments);
}
