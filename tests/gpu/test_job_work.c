/* What a job's work may be, and that it stays in its lane. */
#include <string.h>

#include "graphs.h"
#include "jobs.h"

/* With pauses, so that the work also goes through being switched off and on. */
static void call_times(smlane_job *job, int times) {
    for (int i = 0; i < times; i++) {
        assert_ok(smlane_job_call(job, nullptr, nullptr, TIMEOUT, nullptr));
        spin_for(i % 2 * 4 * SML_MS);
    }
}

static cudaGraph_t capture_outside(uint32_t *seen, bool as_child) {
    launch_mark_sms(begin_capture(cudaStreamPerThread), seen);
    cudaGraph_t graph = end_capture(cudaStreamPerThread);
    return as_child ? nest(graph) : graph;
}

static void a_graph_from_elsewhere_moves_into_the_lane(void **state) {
    (void)state;
    uint32_t *seen = host_words(SM_IDS);
    open_layout("a=8,b=rest");
    for (int kind = 0; kind < 12; kind++) {
        const smlane_job_options options =
            SMLANE_JOB_OPTIONS(.form = kind & 1 ? SMLANE_JOB_LAUNCHED : SMLANE_JOB_ARMED);
        smlane_lane *in = kind < 8 ? smlane_lane_at(gpu, kind / 4) : smlane_whole(gpu);
        cudaGraph_t graph = capture_outside(seen, kind & 2);
        smlane_job *job;
        assert_ok(smlane_job_create(in, &options, &job));
        assert_ok(smlane_job_set_graph(job, graph));
        assert_cuda(cudaGraphDestroy(graph));
        if (!(kind & 1) && kind < 8)
            assert_armed(job);
        call_times(job, 4);
        assert_ok(smlane_job_destroy(job));
        assert_marks_are_lane(seen, in);
    }
}

static void every_kind_of_grid_keeps_its_size(void **state) {
    (void)state;
    open_layout("a=8,b=rest");
    for (grid_kind kind = 0; kind < GRID_KINDS; kind++) {
        if (!card.clusters[0] && (kind == GRID_CLUSTER || kind == GRID_BUILT_IN_CLUSTER))
            continue;
        uint32_t *blocks = device_words(1);
        cudaStream_t stream;
        smlane_job *job = begin_job(lane("a"), SMLANE_JOB_ARMED, &stream);
        assert_cuda(launch_grid(stream, kind, 8, blocks));
        assert_cuda(launch_grid(stream, kind, 8, blocks));
        assert_ok(smlane_job_end(job));
        assert_armed(job);
        call_times(job, 10);
        assert_ok(smlane_job_destroy(job));
        assert_int_equal(read_device_word(blocks), 10 * 2 * 8);
    }
}

/* The jobs hold up for a second, so a kernel that had to wait for their shifts would time out. */
static void shared_memory_is_left_beside_armed_jobs(void **state) {
    (void)state;
    const smlane_job_options options = SMLANE_JOB_OPTIONS(.hold_up_ns = SML_SECOND);
    uint32_t *blocks = device_words(1);
    open_layout("a=2,b=rest");
    for (shape form = 0; form <= RESIDENT; form += RESIDENT / 2) {
        const test_job jobs[] = {make_job(lane("a"), form, options, nullptr, nullptr),
                                 make_job(lane("a"), form, options, nullptr, nullptr)};
        spin_for(SML_MS);
        for (unsigned bytes = 0; bytes <= 48 << 10; bytes += 4 << 10) {
            assert_cuda(launch_with_shared(smlane_stream(lane("a")), bytes, blocks));
            assert_ok(smlane_wait(lane("a"), 100 * SML_MS));
        }
        finish_job(jobs[0]);
        finish_job(jobs[1]);
    }
    assert_int_equal(read_device_word(blocks), 3 * 13);
}

static void a_device_sync_waits_for_fires(void **state) {
    (void)state;
    uint32_t *words = host_words(2);
    open_layout("a=2,b=rest");
    for (words[0] = 0; words[0] < 2; words[0]++) {
        cudaStream_t stream;
        smlane_job *job =
            begin_job(lane("a"), words[0] ? SMLANE_JOB_LAUNCHED : SMLANE_JOB_ARMED, &stream);
        launch_delay(stream, 20 * SML_MS);
        launch_transform(stream, &words[0], &words[1], 1, nullptr);
        assert_ok(smlane_job_end(job));
        assert_ok(smlane_job_fire(job, nullptr, nullptr));
        assert_cuda(cudaDeviceSynchronize());
        assert_int_equal(words[1], transformed(words[0]));
    }
}

static void work_that_needs_every_sm_runs_beside_armed_jobs(void **state) {
    (void)state;
    uint32_t *blocks = device_words(1);
    open_layout("a=2,b=rest");
    for (int i = 0; i < 3; i++)
        assert_armed(
            make_job(lane("a"), ONE_KERNEL_EACH, SMLANE_JOB_OPTIONS(), nullptr, nullptr).job);
    for (int i = 0; i < 20; i++) {

        assert_cuda(launch_grid(smlane_stream(lane("a")), GRID_COOPERATIVE, 2, blocks));
        assert_ok(smlane_wait(lane("a"), TIMEOUT));

        spin_for(random_below(3 * SML_MS));
    }
    assert_int_equal(read_device_word(blocks), 40);
}

static void an_allocation_is_launched_and_says_so(void **state) {
    (void)state;
    uint32_t *words = host_words(2);
    uint32_t *scratch;
    cudaStream_t stream;
    open_layout("a=2,b=rest");
    smlane_job *job = begin_job(lane("a"), SMLANE_JOB_ARMED, &stream);
    assert_cuda(cudaMallocAsync((void **)&scratch, sizeof *scratch, stream));
    launch_transform(stream, &words[0], scratch, 1, nullptr);
    launch_transform(stream, scratch, &words[1], 1, nullptr);
    assert_cuda(cudaFreeAsync(scratch, stream));
    assert_ok(smlane_job_end(job));
    assert_non_null(strstr(smlane_job_why_unarmed(job), "allocation"));
    for (words[0] = 0; words[0] < 3; words[0]++) {
        call_times(job, 1);
        assert_int_equal(words[1], transformed(transformed(words[0])));
    }
}

static void a_pageable_copy_is_still_a_job(void **state) {
    (void)state;
    static uint32_t pageable;
    uint32_t *word = device_words(1);
    cudaStream_t stream;
    open_layout("a=2,b=rest");
    smlane_job *job = begin_job(lane("a"), SMLANE_JOB_ARMED, &stream);
    assert_cuda(cudaMemcpyAsync(word, &pageable, sizeof pageable, cudaMemcpyHostToDevice, stream));
    assert_ok(smlane_job_end(job));
    for (pageable = 1; pageable < 4; pageable++) {
        call_times(job, 1);
        assert_int_equal(read_device_word(word), pageable);
    }
}

static void bad_recordings_are_refused_and_can_be_repeated(void **state) {
    (void)state;
    uint32_t *runs = device_words(1);
    cudaStream_t stream;
    open_layout("a=2,b=rest");
    smlane_job *job = begin_job(lane("a"), SMLANE_JOB_RESIDENT, &stream);
    assert_refused(smlane_job_end(job), SMLANE_BAD_ARGUMENT, "no work");

    assert_ok(smlane_job_begin(job, &stream));
    assert_int_not_equal(cudaStreamSynchronize(stream), cudaSuccess);
    assert_refused(smlane_job_end(job), SMLANE_DRIVER_ERROR, "recording failed");
    cudaGetLastError();

    assert_ok(smlane_job_begin(job, &stream));
    launch_resident_transform(stream, smlane_job_port(job), 2, 32, nullptr, nullptr, runs);
    assert_refused(smlane_job_end(job), SMLANE_BAD_ARGUMENT, "1 block");

    assert_ok(smlane_job_begin(job, &stream));
    launch_resident_transform(stream, smlane_job_port(job), 1, 40, nullptr, nullptr, runs);
    assert_ok(smlane_job_end(job));
    call_times(job, 3);
    assert_ok(smlane_job_destroy(job));
    assert_int_equal(read_device_word(runs), 3);
    begin_job(lane("a"), SMLANE_JOB_ARMED, &stream); /* closing ends a recording */
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(a_graph_from_elsewhere_moves_into_the_lane),
                                       GPU_TEST(every_kind_of_grid_keeps_its_size),
                                       GPU_TEST(shared_memory_is_left_beside_armed_jobs),
                                       GPU_TEST(a_device_sync_waits_for_fires),
                                       GPU_TEST(work_that_needs_every_sm_runs_beside_armed_jobs),
                                       GPU_TEST(an_allocation_is_launched_and_says_so),
                                       GPU_TEST(a_pageable_copy_is_still_a_job),
                                       GPU_TEST(bad_recordings_are_refused_and_can_be_repeated)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
