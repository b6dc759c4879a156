/* Wrong arguments and calls out of order get an error that says what to do, and do no harm. */
#include "workload.h"

static void null_arguments_to_lanes_are_named(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest"), *other = nullptr;
    smlane_lane *lane = smlane_find(gpu, "a");
    smlane_mark *mark;
    CUstream stream;
    size_t count;
    assert_refused(smlane_device_count(nullptr), "`count`");
    assert_refused(smlane_device_describe(0, nullptr), "`device`");
    assert_refused(smlane_open(0, nullptr, &other), "`layout`");
    assert_refused(smlane_open(0, "a=2", nullptr), "`gpu`");
    assert_refused(smlane_open_specs(0, nullptr, 1, &other), "`specs`");
    assert_refused(smlane_next_stream(nullptr, &stream), "`lane`");
    assert_refused(smlane_next_stream(lane, nullptr), "`stream`");
    assert_refused(smlane_capture_stream(nullptr, &stream), "`lane`");
    assert_refused(smlane_capture_stream(lane, nullptr), "`stream`");
    assert_refused(smlane_confine_capture(nullptr, smlane_stream(lane)), "`lane`");
    assert_refused(smlane_confine_capture(lane, nullptr), "not being captured");
    assert_refused(smlane_wait(nullptr, 0), "`lane`");
    assert_refused(smlane_mark_create(nullptr, &mark), "`work`");
    assert_refused(smlane_mark_create(&SMLANE_WORK(.lane = lane), nullptr), "`mark`");
    assert_refused(smlane_mark_wait(nullptr, 0), "`mark`");
    assert_refused(smlane_lane_after_lane(nullptr, lane), "`lane`");
    assert_refused(smlane_lane_after_lane(lane, nullptr), "`earlier`");
    assert_refused(smlane_lane_after_stream(nullptr, nullptr), "`lane`");
    assert_refused(smlane_stream_after_lane(nullptr, nullptr), "`earlier`");
    assert_refused(smlane_probe(nullptr, nullptr, 0, &count, 0), "`lane`");
    assert_refused(smlane_probe(lane, nullptr, 1, &count, 0), "`ids`");
    assert_refused(smlane_probe(lane, nullptr, 0, nullptr, 0), "`count`");
    assert_ok(smlane_close(gpu));
}

static void null_arguments_to_waits_are_named(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    const smlane_work work = SMLANE_WORK(.lane = smlane_find(gpu, "a"));
    smlane_mark *marks[] = {mark_work(&work), nullptr};
    size_t index;
    assert_refused(smlane_wait_for(nullptr, 0), "`work`");
    assert_refused(smlane_test(nullptr, &(bool){0}), "`work`");
    assert_refused(smlane_test(&work, nullptr), "`done`");
    assert_refused(smlane_mark_test(nullptr, &(bool){0}), "`mark`");
    assert_refused(smlane_mark_test(marks[0], nullptr), "`done`");
    assert_refused(smlane_mark_wait_any(nullptr, 1, 0, &index), "`marks`");
    assert_refused(smlane_mark_wait_any(marks, 0, 0, &index), "at least one mark");
    assert_refused(smlane_mark_wait_any(marks, 2, 0, &index), "`marks[i]`");
    assert_refused(smlane_mark_wait_any(marks, 1, 0, nullptr), "`index`");
    assert_refused(smlane_mark_descriptor(nullptr, &(int){0}), "`mark`");
    assert_refused(smlane_mark_descriptor(marks[0], nullptr), "`descriptor`");
    assert_refused(smlane_lane_latency(nullptr, false, &SMLANE_LATENCY()), "`lane`");
    assert_refused(smlane_lane_latency(work.lane, false, nullptr), "`latency`");
    smlane_mark_destroy(marks[0]);
    assert_ok(smlane_close(gpu));
}

static void null_arguments_to_memory_and_graphs_are_named(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_lane *lane = smlane_find(gpu, "a");
    void *memory = device_memory(1);
    CUgraph source = end_capture(capturing(foreign_stream()));
    smlane_graph *graph = nullptr;
    assert_refused(smlane_copy(nullptr, nullptr, memory, "", 1, 0), "`lane`");
    assert_refused(smlane_copy(lane, nullptr, nullptr, memory, 1, 0), "`to`");
    assert_refused(smlane_copy(lane, nullptr, memory, nullptr, 1, 0), "`from`");
    assert_refused(smlane_alloc(nullptr, nullptr, 1, &memory), "`lane`");
    assert_refused(smlane_alloc(lane, nullptr, 1, nullptr), "`memory`");
    assert_refused(smlane_free(nullptr, nullptr, memory), "`lane`");
    assert_refused(smlane_memory_use(nullptr, nullptr, nullptr), "`lane`");
    assert_refused(smlane_pool(lane, nullptr), "`pool`");
    assert_refused(smlane_keep_in_l2(nullptr, memory, 1), "`lane`");
    assert_refused(smlane_keep_in_l2(lane, nullptr, 1), "`memory`");
    assert_refused(smlane_own_sync_domain(nullptr), "`lane`");
    assert_refused(smlane_preload_kernel(nullptr, nullptr), "`gpu`");
    assert_refused(smlane_preload_library(gpu, nullptr), "is NULL");
    assert_refused(smlane_graph_bind(nullptr, source, &graph), "`lane`");
    assert_refused(smlane_graph_bind(lane, nullptr, &graph), "`source`");
    assert_refused(smlane_graph_bind(lane, source, nullptr), "`graph`");
    assert_refused(smlane_graph_launch(nullptr, nullptr), "`graph`");
    assert_refused(smlane_graph_update(nullptr, source), "`graph`");
    assert_refused(smlane_condition_create(lane, nullptr, 0, nullptr), "`condition`");
    assert_refused(smlane_condition_add(lane, nullptr, 0, 0, nullptr, 1), "`bodies`");
    smlane_graph_destroy(graph);
    assert_ok(smlane_close(gpu));
}

static void null_arguments_to_jobs_are_named(void **state) {
    (void)state;
    struct rig rig = {0};
    smlane_job *job;
    CUstream stream;
    open_rig(&rig, INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    assert_refused(smlane_job_create(nullptr, nullptr, &job), "`lane`");
    assert_refused(smlane_job_create(rig.lane, nullptr, nullptr), "`job`");
    assert_refused(smlane_job_begin(nullptr, &stream), "`job`");
    assert_refused(smlane_job_begin(rig.job, nullptr), "`stream`");
    assert_refused(smlane_job_end(nullptr), "`job`");
    assert_refused(smlane_job_set_graph(nullptr, nullptr), "`job`");
    assert_refused(smlane_job_set_graph(rig.job, nullptr), "`graph`");
    assert_refused(smlane_job_fire(nullptr, nullptr, nullptr), "`job`");
    assert_refused(smlane_job_wait(nullptr, 1, nullptr, 0), "`job`");
    assert_refused(smlane_job_call(nullptr, nullptr, nullptr, 0, nullptr), "`job`");
    assert_refused(smlane_job_fire(rig.job, nullptr, nullptr), "a request of 8 bytes");
    assert_refused(smlane_job_call(rig.job, nullptr, nullptr, 0, nullptr), "a request of 8 bytes");
    close_rig(&rig);
    assert_int_equal(rig.work.runs, 0);
}

static void null_handles_give_nothing(void **state) {
    (void)state;
    uint64_t fires = 1, armed_fires = 1;
    assert_ok(smlane_close(nullptr));
    assert_ok(smlane_job_destroy(nullptr));
    smlane_mark_destroy(nullptr);
    assert_null(smlane_gpu_plan(nullptr));
    assert_null(smlane_find(nullptr, "a"));
    assert_null(smlane_lane_at(nullptr, 0));
    assert_null(smlane_whole(nullptr));
    assert_null(smlane_lane_grant(nullptr));
    assert_null(smlane_green_context(nullptr));
    assert_null(smlane_stream(nullptr));
    assert_null(smlane_job_request(nullptr));
    assert_null(smlane_job_reply(nullptr));
    assert_null(smlane_job_port(nullptr));
    assert_contains(smlane_job_why_unarmed(nullptr), "NULL");
    smlane_job_counts(nullptr, &fires, &armed_fires);
    assert_int_equal(fires + armed_fires, 0);
}

static void a_missing_lane_lists_those_there_are(void **state) {
    (void)state;
    smlane_gpu *gpu = open_layout("control=2,train=rest");
    assert_null(smlane_find(gpu, "contrl"));
    assert_contains(smlane_last_error(), "control, train");
    assert_null(smlane_find(gpu, nullptr));
    assert_contains(smlane_last_error(), "`name`");
    assert_null(smlane_lane_at(gpu, 2));
    assert_contains(smlane_last_error(), "has 2");
    assert_ok(smlane_close(gpu));
}

static void bad_options_name_the_limits(void **state) {
    (void)state;
    const struct {
        smlane_job_options options;
        const char *words;
    } bad[] = {
        {{0}, "SMLANE_JOB_OPTIONS"},
        {SMLANE_JOB_OPTIONS(.form = 3), "SMLANE_JOB_*"},
        {SMLANE_JOB_OPTIONS(.io = -1), "SMLANE_IO_*"},
        {SMLANE_JOB_OPTIONS(.request_bytes = SMLANE_MAX_MESSAGE + 1), "128 bytes"},
        {SMLANE_JOB_OPTIONS(.reply_bytes = SIZE_MAX), "128 bytes"},
        {SMLANE_JOB_OPTIONS(.hold_up_ns = MS - 1), "1 ms"},
        {SMLANE_JOB_OPTIONS(.hold_up_ns = 1000 * MS + 1), "1 s"},
    };
    smlane_gpu *gpu = open_layout("a=2,b=rest");
    smlane_job *job = nullptr;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(smlane_job_create(smlane_find(gpu, "a"), &bad[i].options, &job),
                       bad[i].words);
    assert_null(job);
    assert_ok(smlane_close(gpu));
}

static CUstream begin(smlane_job *job) {
    CUstream stream = nullptr;
    assert_ok(smlane_job_begin(job, &stream));
    return stream;
}

static void create_job(struct rig *rig, enum form form) {
    const smlane_job_options options =
        options_for(form, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &rig->work);
    rig->gpu = open_layout("a=2,b=rest");
    rig->lane = smlane_find(rig->gpu, "a");
    assert_ok(smlane_job_create(rig->lane, &options, &rig->job));
}

static void assert_still_usable(struct rig *rig, enum form form) {
    record_work(begin(rig->job), form, &rig->work, rig->job);
    assert_ok(smlane_job_end(rig->job));
    assert_call(rig->job, 1);
    close_rig(rig);
}

static void calls_out_of_order_name_the_right_one(void **state) {
    (void)state;
    struct rig rig = {0};
    uint64_t request = 0;
    CUgraph graph;
    CUstream stream;
    create_job(&rig, INLINE);
    assert_cu(cuGraphCreate(&graph, 0));
    assert_contains(smlane_job_why_unarmed(rig.job), "no work");
    assert_refused(smlane_job_fire(rig.job, &request, nullptr), "smlane_job_begin()");
    assert_refused(smlane_job_end(rig.job), "smlane_job_begin()");
    launch_for_job(begin(rig.job), &rig.work, rig.job);
    assert_refused(smlane_job_begin(rig.job, &stream), "smlane_job_end()");
    assert_refused(smlane_job_set_graph(rig.job, graph), "smlane_job_end()");
    assert_refused(smlane_job_call(rig.job, &request, nullptr, 0, nullptr), "smlane_job_end()");
    assert_ok(smlane_job_end(rig.job));
    assert_refused(smlane_job_end(rig.job), "not being recorded");
    assert_refused(smlane_job_begin(rig.job, &stream), "another job");
    assert_refused(smlane_job_set_graph(rig.job, graph), "another job");
    assert_call(rig.job, 1);
    assert_refused(smlane_job_wait(rig.job, 0, nullptr, 0), "no fire 0");
    assert_refused(smlane_job_wait(rig.job, 2, nullptr, 0), "no fire 2");
    close_rig(&rig);
}

static void an_empty_recording_is_refused(void **state) {
    (void)state;
    struct rig rig = {0};
    create_job(&rig, INLINE);
    begin(rig.job);
    assert_refused(smlane_job_end(rig.job), "no work");
    assert_still_usable(&rig, INLINE);
}

static void a_resident_job_is_one_block_of_one_kernel(void **state) {
    (void)state;
    struct rig rig = {0};
    create_job(&rig, RESIDENT);
    launch_resident(begin(rig.job), &rig.work, rig.job, 2, 32);
    assert_refused(smlane_job_end(rig.job), "not 2 of 32");
    launch_resident(begin(rig.job), &rig.work, rig.job, 1, 31);
    assert_refused(smlane_job_end(rig.job), "not 1 of 31");
    record_work(begin(rig.job), NESTED, &rig.work, rig.job);
    assert_refused(smlane_job_end(rig.job), "2 operations");
    assert_still_usable(&rig, RESIDENT);
}

static void a_spoiled_recording_is_explained(void **state) {
    (void)state;
    struct rig rig = {0};
    create_job(&rig, INLINE);
    assert_int_equal(cuStreamSynchronize(begin(rig.job)), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_non_null(fake_take_violation());
    assert_fails(smlane_job_end(rig.job), SMLANE_DRIVER_ERROR, "synchronise before");
    assert_still_usable(&rig, INLINE);
}

static void closing_ends_a_recording(void **state) {
    (void)state;
    struct rig rig = {0};
    create_job(&rig, INLINE);
    launch(begin(rig.job), &rig.work);
    close_rig(&rig);
    assert_int_equal(fake_live(FAKE_GRAPH), 0);
}

static void a_lane_that_is_being_captured_is_left_alone(void **state) {
    struct rig rig = {0};
    CUgraph graph;
    size_t count;
    open_rig(&rig, form_in(state), SMLANE_JOB_OPTIONS());
    assert_cu(cuStreamBeginCapture(smlane_stream(rig.lane), CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_refused(smlane_wait(rig.lane, PATIENCE), "end the capture");
    assert_refused(smlane_probe(rig.lane, nullptr, 0, &count, PATIENCE), "end the capture");
    assert_refused(smlane_job_fire(rig.job, nullptr, nullptr), "end the capture");
    assert_cu(cuStreamEndCapture(smlane_stream(rig.lane), &graph));
    assert_cu(cuGraphGetNodes(graph, nullptr, &count));
    assert_int_equal(count, 0);
    close_rig(&rig);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_arguments_to_lanes_are_named),
        cmocka_unit_test(null_arguments_to_waits_are_named),
        cmocka_unit_test(null_arguments_to_memory_and_graphs_are_named),
        cmocka_unit_test(null_arguments_to_jobs_are_named),
        cmocka_unit_test(null_handles_give_nothing),
        cmocka_unit_test(a_missing_lane_lists_those_there_are),
        cmocka_unit_test(bad_options_name_the_limits),
        cmocka_unit_test(calls_out_of_order_name_the_right_one),
        cmocka_unit_test(an_empty_recording_is_refused),
        cmocka_unit_test(a_resident_job_is_one_block_of_one_kernel),
        cmocka_unit_test(a_spoiled_recording_is_explained),
        cmocka_unit_test(closing_ends_a_recording),
        IN_EVERY_FORM(a_lane_that_is_being_captured_is_left_alone),
    };
    return RUN_TESTS(tests, arguments);
}
