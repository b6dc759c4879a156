/* CUDA's features work in a lane's streams, and stay on its SMs. */
#include "recipes.h"

static void a_feature_stays_inside(void **state) {
    const recipe how = open_for_recipe(case_of(state));
    const task work = make_task(WORDS);
    for (size_t round = 0; round < 4; round++) {
        smlane_lane *in = smlane_lane_at(gpu, round % 2);
        how.give(round < 2 ? smlane_stream(in) : next_stream(in), work);
        assert_runs_in(in, work, how.steps);
    }
}

static void events_order_and_time_work_across_lanes(void **state) {
    (void)state;
    const task first = make_task(WORDS);
    task second = first;
    cudaEvent_t start;
    cudaEvent_t handed_over;
    cudaEvent_t end;
    second.seen = host_words(SM_IDS);
    assert_cuda(cudaEventCreate(&start));
    assert_cuda(cudaEventCreateWithFlags(&handed_over, cudaEventDisableTiming));
    assert_cuda(cudaEventCreate(&end));
    open_layout("a=8,b=rest");
    for (size_t round = 0; round < 4; round++) {
        smlane_lane *from = smlane_lane_at(gpu, round % 2);
        smlane_lane *to = smlane_lane_at(gpu, 1 - round % 2);
        float ms = 0;
        assert_cuda(cudaEventRecord(start, smlane_stream(from)));
        launch_delay(smlane_stream(from), 2 * SML_MS);
        assert_cuda(launch_step(smlane_stream(from), from_to(first, first.in, first.middle)));
        assert_cuda(cudaEventRecord(handed_over, smlane_stream(from)));
        assert_cuda(cudaStreamWaitEvent(smlane_stream(to), handed_over, 0));
        assert_cuda(launch_step(smlane_stream(to), from_to(second, first.middle, first.out)));
        assert_cuda(cudaEventRecord(end, smlane_stream(to)));
        assert_runs_in(to, second, 2);
        assert_marks_are_lane(first.seen, from);
        assert_cuda(cudaEventSynchronize(end));
        assert_cuda(cudaEventElapsedTime(&ms, start, end));
        assert_in_range((uint64_t)(ms * SML_MS), SML_MS, UINT64_MAX);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(events_order_and_time_work_across_lanes),
                                       RECIPE_CASES(a_feature_stays_inside)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
