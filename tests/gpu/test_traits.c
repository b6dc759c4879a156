/* A lane's L2 window and its memory sync domain, as CUDA reads them back. */
#include "graphs.h"

enum { STREAMS = 4, DOMAINS_OF_CUDA = 2 };
static const char layout[] = "a=8:streams=3,b=8:streams=1,c=rest:streams=1";

static int attribute(enum cudaDeviceAttr which) {
    int value = 0;
    assert_cuda(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static size_t l2_limit(void) {
    size_t bytes = 0;
    assert_cuda(cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize));
    return bytes;
}

/* Skips the test if the cache keeps nothing. */
static size_t l2_room(void) {
    const size_t bytes = sml_earlier(attribute(cudaDevAttrMaxPersistingL2CacheSize),
                                     attribute(cudaDevAttrMaxAccessPolicyWindowSize));
    if (!bytes)
        skip();
    return bytes;
}

static cudaLaunchAttributeValue read_back(cudaStream_t stream, cudaLaunchAttributeID which) {
    cudaLaunchAttributeValue value = {0};
    assert_cuda(cudaStreamGetAttribute(stream, which, &value));
    return value;
}

static struct cudaAccessPolicyWindow window_of(cudaStream_t stream) {
    return read_back(stream, cudaLaunchAttributeAccessPolicyWindow).accessPolicyWindow;
}

static unsigned domain_of(cudaStream_t stream) {
    return read_back(stream, cudaLaunchAttributeMemSyncDomainMap).memSyncDomainMap.default_;
}

static void assert_window(struct cudaAccessPolicyWindow window, const void *memory, size_t bytes) {
    assert_int_equal(window.num_bytes, bytes);
    if (!bytes)
        return;
    assert_ptr_equal(window.base_ptr, memory);
    assert_int_equal(window.hitProp, cudaAccessPropertyPersisting);
}

/* One more than lane "a" may have had so far, and one for capturing. */
static void list_streams(cudaStream_t streams[STREAMS], cudaStream_t earlier) {
    streams[0] = smlane_stream(lane("a"));
    streams[1] = earlier;
    streams[2] = next_stream(lane("a"));
    streams[3] = capture_stream(lane("a"));
}

static void assert_windows(const cudaStream_t streams[STREAMS], const void *memory, size_t bytes) {
    for (size_t i = 0; i < STREAMS; i++)
        assert_window(window_of(streams[i]), memory, bytes);
}

/* The same layout gets the same streams back. */
static void reopen(cudaStream_t streams[STREAMS]) {
    open_layout(layout);
    list_streams(streams, next_stream(lane("a")));
}

static void a_window_reaches_every_stream_until_closing(void **state) {
    (void)state;
    const size_t bytes = l2_room();
    const size_t limit_before = l2_limit();
    const task work = make_task(WORDS);
    uint32_t *kept = device_words(bytes / sizeof *kept);
    cudaStream_t streams[STREAMS];
    open_layout(layout);
    cudaStream_t earlier = next_stream(lane("a"));
    assert_ok(smlane_keep_in_l2(lane("a"), kept, bytes));
    list_streams(streams, earlier);
    assert_windows(streams, kept, bytes);
    assert_window(window_of(smlane_stream(lane("b"))), nullptr, 0);
    assert_in_range(l2_limit(), bytes, SIZE_MAX);
    assert_cuda(launch_step(earlier, from_to(work, work.in, kept)));
    assert_cuda(launch_step(earlier, from_to(work, kept, work.out)));
    assert_runs_in(lane("a"), work, 2);
    reopen(streams);
    assert_windows(streams, nullptr, 0);
    assert_int_equal(l2_limit(), limit_before);
}

static void windows_share_the_cache_and_can_be_replaced(void **state) {
    (void)state;
    const size_t half = l2_room() / 2;
    const size_t most = attribute(cudaDevAttrMaxPersistingL2CacheSize);
    char *kept = (char *)device_words(most / sizeof(uint32_t));
    cudaStream_t streams[STREAMS];
    reopen(streams);
    assert_ok(smlane_keep_in_l2(lane("a"), kept, half));
    assert_refused(smlane_keep_in_l2(lane("b"), kept, most - half + 1), SMLANE_NO_RESOURCES,
                   "lane \"b\"");
    assert_ok(smlane_keep_in_l2(lane("b"), kept + half, half));
    assert_ok(smlane_keep_in_l2(lane("a"), kept + KIB, 64 * KIB));
    assert_windows(streams, kept + KIB, 64 * KIB);
    assert_ok(smlane_keep_in_l2(lane("a"), nullptr, 0));
    assert_windows(streams, nullptr, 0);
    assert_window(window_of(smlane_stream(lane("b"))), kept + half, half);
}

static void a_domain_reaches_every_stream_until_closing(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    cudaStream_t streams[STREAMS];
    if (attribute(cudaDevAttrMemSyncDomainCount) <= DOMAINS_OF_CUDA)
        skip();
    open_layout(layout);
    cudaStream_t earlier = next_stream(lane("a"));
    const unsigned usual = domain_of(earlier);
    assert_ok(smlane_own_sync_domain(lane("a")));
    list_streams(streams, earlier);
    for (size_t i = 0; i < STREAMS; i++)
        assert_int_equal(domain_of(streams[i]), DOMAINS_OF_CUDA);
    assert_int_equal(domain_of(smlane_stream(lane("b"))), usual);
    assert_cuda(launch_step(earlier, work));
    assert_runs_in(lane("a"), work, 1);
    reopen(streams);
    for (size_t i = 0; i < STREAMS; i++)
        assert_int_equal(domain_of(streams[i]), usual);
}

static void domains_differ_and_run_out(void **state) {
    (void)state;
    const int domains = attribute(cudaDevAttrMemSyncDomainCount);
    open_layout(layout);
    for (int i = 0; i < 3; i++) {
        smlane_lane *in = smlane_lane_at(gpu, i);
        if (DOMAINS_OF_CUDA + i >= domains) {
            assert_refused(smlane_own_sync_domain(in), SMLANE_UNSUPPORTED, "is left for lane");
            continue;
        }
        assert_ok(smlane_own_sync_domain(in));
        assert_ok(smlane_own_sync_domain(in));
        assert_int_equal(domain_of(smlane_stream(in)), DOMAINS_OF_CUDA + i);
    }
}

static void a_graph_that_moves_in_gets_the_window(void **state) {
    (void)state;
    const task work = make_task(WORDS);
    const size_t bytes = sml_earlier(l2_room(), WORDS * sizeof *work.middle);
    cudaLaunchAttributeValue value = {0};
    cudaGraphNode_t node;
    open_layout(layout);
    assert_ok(smlane_keep_in_l2(lane("a"), work.middle, bytes));
    assert_cuda(launch_step(begin_capture(outside_stream()), work));
    assert_ok(smlane_confine_capture(lane("a"), outside_stream()));
    cudaGraph_t graph = end_capture(outside_stream());
    assert_cuda(cudaGraphGetNodes(graph, &node, &(size_t){1}));
    assert_cuda(
        cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeAccessPolicyWindow, &value));
    assert_window(value.accessPolicyWindow, work.middle, bytes);
    assert_graph_runs_in(lane("a"), bind_graph(lane("a"), graph), work, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(a_window_reaches_every_stream_until_closing),
                                       GPU_TEST(windows_share_the_cache_and_can_be_replaced),
                                       GPU_TEST(a_domain_reaches_every_stream_until_closing),
                                       GPU_TEST(domains_differ_and_run_out),
                                       GPU_TEST(a_graph_that_moves_in_gets_the_window)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
