/* A program of its own, since loading dynamic parallelism may widen every lane for good. */
#include "parent_kernels.h"
#include "sms.h"

enum { SHARED_SMS = 2 };

static sm_set reach_of_kernels(smlane_lane *in, uint32_t *seen) {
    launch_mark_sms(smlane_stream(in), seen);
    assert_ok(smlane_wait(in, TIMEOUT));
    return take_marks(seen);
}

static sm_set reach_of_children(smlane_lane *in, uint32_t *seen) {
    uint32_t *error = host_words(1);
    *error = cudaErrorUnknown;
    assert_cuda(launch_parent(smlane_stream(in), seen, error));
    assert_ok(smlane_wait(in, TIMEOUT));
    assert_cuda((cudaError_t)*error);
    return take_marks(seen);
}

static bool probe_is_truthful(smlane_lane *in, bool with_children) {
    const smlane_grant *grant = smlane_lane_grant(in);
    uint32_t *seen = host_words(SM_IDS);

    print_message("lane \"%s\", granted %u SMs\n", grant->name, grant->sms);
    if (with_children) { /* CUDA does not confine them, so they are only shown */
        const sm_set children = reach_of_children(in, seen);
        print_sms("child kernels", &children);
    }
    const sm_set kernels = reach_of_kernels(in, seen);
    print_sms("other kernels", &kernels);
    const sm_set probed = probe_sms(in);
    print_sms("the probe", &probed);
    return kernels.count == probed.count && is_within(&kernels, &probed) &&
           probed.count >= grant->sms && probed.count <= grant->sms + SHARED_SMS;
}

/* Every lane is printed before any is judged. */
static int count_false_probes(const char *when, bool with_children) {
    int count = 0;
    print_message("%s dynamic parallelism:\n", when);
    for (size_t i = 0; i < smlane_plan_count(smlane_gpu_plan(gpu)); i++)
        count += !probe_is_truthful(smlane_lane_at(gpu, i), with_children);
    return count;
}

/* It must come first. */
static void the_probe_follows_lanes_that_were_open(void **state) {
    (void)state;
    open_layout("a=2,b=8,c=rest");
    const int before = count_false_probes("before", false);
    const int after = count_false_probes("after", true);
    assert_int_equal(before, 0);
    assert_int_equal(after, 0);
}

static void the_probe_tells_the_truth_in_a_later_layout(void **state) {
    (void)state;
    open_layout("a=16,b=rest");
    assert_int_equal(count_false_probes("opened after", true), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(the_probe_follows_lanes_that_were_open),
                                       GPU_TEST(the_probe_tells_the_truth_in_a_later_layout)};
    force_lazy_loading();
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
