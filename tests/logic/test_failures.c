/* Fails each driver call of a scenario in turn, each time in a new process. The failure must end in
 * an error that names the call, or in a fallback that works. The scenario must then succeed, and
 * leave exactly the pools that it leaves without a failure. */
#include <string.h>
#include <sys/mman.h>

#include "trail.h"

#define STEP(call)                                                                                 \
    do {                                                                                           \
        const smlane_status stepped = explained(undisturbed(call));                                \
        if (stepped)                                                                               \
            return stepped;                                                                        \
    } while (0)

/* What a scenario leaves to be cleaned up, wherever it stops. */
struct scene {
    enum form form;
    smlane_gpu *gpu;
    CUgreenCtx greens[2];
    CUgraph graph;
    CUstream capturing;
    smlane_mark *mark;
    CUevent event;
    CUlibrary library;
    void *memory;
    workload work, busy;
    uint64_t accepted_fires;
    smlane_ticket latest_ticket; /* a fire that failed may run, but only if it got one */
};

typedef smlane_status scenario(struct scene *scene);

/* Shared between the processes. */
struct trial {
    scenario *play;
    enum form form;
    unsigned skip;
    bool failed_a_call;
    census pools;
};

/* Where a failure is itself an answer, the error says what that means, and not the call. */
static const struct {
    const char *call;
    smlane_status status;
    const char *words;
} meanings[] = {
    {"cuMemAllocFromPoolAsync", SMLANE_NO_RESOURCES, "out of memory"},
    {"cuFuncGetName", SMLANE_UNSUPPORTED, "a conditional node"},
};

static smlane_status explained(smlane_status status) {
    const char *call = fake_failed_call();
    if (!status)
        return status;
    if (!call)
        fail_with("it failed by itself: %s", smlane_last_error());
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (strcmp(call, meanings[i].call) == 0) {
            assert_status(status, meanings[i].status, meanings[i].words);
            return status;
        }
    if (status == SMLANE_NO_DRIVER)
        assert_contains(smlane_last_error(), "CUDA 13.0");
    else
        assert_status(status, SMLANE_NO_RESOURCES, call);
    return status;
}

/* For scenarios that leave failing the calls of opening to the others. */
static smlane_lane *open_unfailing(struct scene *scene, const char *layout) {
    fake_exempt(true);
    scene->gpu = open_layout(layout);
    fake_exempt(false);
    return smlane_lane_at(scene->gpu, 0);
}

static smlane_status use_lanes(struct scene *scene) {
    smlane_lane *first = smlane_lane_at(scene->gpu, 0), *second = smlane_lane_at(scene->gpu, 1);
    CUstream stream;
    size_t sms = 0;
    STEP(smlane_next_stream(first, &stream));
    STEP(smlane_lane_after_stream(first, nullptr));
    STEP(smlane_next_stream(first, &stream));
    STEP(smlane_lane_after_lane(second, first));
    STEP(smlane_stream_after_lane(nullptr, second));
    STEP(smlane_probe(second, nullptr, 0, &sms, PATIENCE));
    assert_int_equal(sms, smlane_lane_grant(second)->sms);
    STEP(smlane_wait(first, PATIENCE));
    return SMLANE_OK;
}

static smlane_status open_lanes(struct scene *scene) {
    STEP(smlane_open(0, "a=2:streams=3,b=32,c=rest", &scene->gpu));
    return use_lanes(scene);
}

static smlane_status adopt_lanes(struct scene *scene) {
    const smlane_spec specs[] = {SMLANE_SPEC(.name = "a"), SMLANE_SPEC(.name = "b")};
    enter_driver();
    make_greens(0, 16, scene->greens, 2);
    leave_driver();
    STEP(smlane_adopt(scene->greens, specs, 2, &scene->gpu));
    return use_lanes(scene);
}

static smlane_status fire_once(struct scene *scene, smlane_job *job, uint64_t request) {
    STEP(smlane_job_fire(job, &request, &scene->latest_ticket));
    scene->accepted_fires++;
    return SMLANE_OK;
}

/* On an idle lane, on a busy one, and in one call. */
static smlane_status use_job(struct scene *scene, smlane_job *job, CUstream second_stream) {
    uint64_t reply = 0;
    STEP(fire_once(scene, job, 1));
    scene->busy.held = true;
    launch(second_stream, &scene->busy);
    STEP(fire_once(scene, job, 2));
    scene->busy.held = false;
    STEP(smlane_job_wait(job, scene->latest_ticket, &reply, PATIENCE));
    assert_int_equal(reply, reply_for(2));
    assert_int_equal(scene->work.sms, 2);
    STEP(smlane_job_call(job, &(uint64_t){3}, &reply, PATIENCE, &scene->latest_ticket));
    scene->accepted_fires++;
    assert_int_equal(reply, reply_for(3));
    STEP(smlane_job_destroy(job));
    return SMLANE_OK;
}

/* The other scenarios fail the calls of opening. */
static smlane_status create_job(struct scene *scene, smlane_job **job, CUstream *second_stream) {
    const smlane_job_options options =
        options_for(scene->form, SMLANE_JOB_OPTIONS(WORD_MESSAGES), &scene->work);
    fake_exempt(true);
    scene->gpu = open_layout("a=2,b=rest");
    *second_stream = next_stream(smlane_find(scene->gpu, "a"));
    fake_exempt(false);
    STEP(smlane_job_create(smlane_find(scene->gpu, "a"), &options, job));
    return SMLANE_OK;
}

static smlane_status record_job(struct scene *scene) {
    smlane_job *job = nullptr;
    CUstream stream = nullptr, second_stream = nullptr;
    STEP(create_job(scene, &job, &second_stream));
    STEP(smlane_job_begin(job, &stream));
    record_work(stream, scene->form, &scene->work, job);
    STEP(smlane_job_end(job));
    if (is_armed(scene->form) && smlane_job_why_unarmed(job))
        assert_contains(smlane_job_why_unarmed(job), fake_failed_call());
    return use_job(scene, job, second_stream);
}

static void capture_outside(struct scene *scene, const smlane_job *job) {
    CUstream stream = foreign_stream();
    fake_exempt(true);
    assert_cu(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    copy(stream, smlane_job_reply(job), smlane_job_request(job), 1);
    record_work(stream, NESTED, &scene->work, job);
    fake_exempt(true);
    assert_cu(cuStreamEndCapture(stream, &scene->graph));
    assert_cu(cuStreamDestroy(stream));
    fake_exempt(false);
}

static smlane_status move_graph(struct scene *scene) {
    smlane_job *job = nullptr;
    CUstream second_stream = nullptr;
    STEP(create_job(scene, &job, &second_stream));
    capture_outside(scene, job);
    STEP(smlane_job_set_graph(job, scene->graph));
    return use_job(scene, job, second_stream);
}

static smlane_status mark_and_confine(struct scene *scene) {
    CUstream stream = nullptr;
    smlane_lane *lane = open_unfailing(scene, "a=2,b=rest");
    STEP(smlane_next_stream(lane, &stream));
    scene->busy.held = true;
    launch(stream, &scene->busy);
    launch(smlane_stream(lane), &scene->busy);
    STEP(smlane_mark_create(&SMLANE_WORK(.lane = lane), &scene->mark));
    scene->busy.held = false;
    STEP(smlane_mark_wait(scene->mark, PATIENCE));
    assert_int_equal(scene->busy.runs, 2);
    STEP(smlane_capture_stream(lane, &stream));
    scene->capturing = capturing(stream);
    launch(stream, &scene->busy);
    launch(stream, &scene->busy);
    STEP(smlane_confine_capture(smlane_find(scene->gpu, "b"), stream));
    return SMLANE_OK;
}

static smlane_status await_in_every_way(struct scene *scene, smlane_work work, CUstream stream) {
    bool done = true;
    int descriptor;
    scene->busy.held = true;
    launch(stream, &scene->busy);
    enter_driver();
    assert_cu(cuEventRecord(scene->event, stream));
    leave_driver();
    STEP(smlane_test(&work, &done));
    assert_false(done);
    STEP(smlane_mark_create(&work, &scene->mark));
    STEP(smlane_mark_test(scene->mark, &done));
    assert_false(done);
    STEP(smlane_mark_descriptor(scene->mark, &descriptor));
    release_soon(&scene->busy);
    STEP(smlane_wait_for(&work, PATIENCE));
    assert_int_equal(scene->busy.runs, scene->busy.starts);
    STEP(smlane_mark_wait(scene->mark, PATIENCE));
    smlane_mark_destroy(scene->mark);
    scene->mark = nullptr;
    return SMLANE_OK;
}

/* Blocking asks the driver least, which keeps the calls few enough to fail each. */
static smlane_status await_work(struct scene *scene) {
    smlane_lane *lane = open_unfailing(scene, "a=2:wait=block,b=rest");
    CUstream stream = smlane_stream(lane);
    enter_driver();
    assert_cu(cuEventCreate(&scene->event, CU_EVENT_DISABLE_TIMING));
    leave_driver();
    STEP(await_in_every_way(scene, SMLANE_WORK(.lane = lane), stream));
    STEP(await_in_every_way(scene, SMLANE_WORK(.lane = lane, .stream = stream), stream));
    return await_in_every_way(scene, SMLANE_WORK(.lane = lane, .event = scene->event), stream);
}

static smlane_status allocate_and_copy(struct scene *scene) {
    enum { HALF = 600000 }; /* two pieces of a pageable copy */
    static char sent[HALF], received[HALF];
    smlane_lane *lane = open_unfailing(scene, "a=2:memory-cap=2MiB:wait=poll,b=rest");
    size_t used = 0;
    sent[HALF - 1]++;
    STEP(smlane_alloc(lane, nullptr, (size_t)2 * HALF, &scene->memory));
    char *first = scene->memory, *second = first + HALF;
    STEP(smlane_memory_use(lane, &used, nullptr));
    assert_int_equal(used, 2 * HALF);
    STEP(smlane_copy(lane, nullptr, first, sent, HALF, PATIENCE));
    STEP(smlane_copy(lane, smlane_stream(lane), second, first, HALF, PATIENCE));
    STEP(smlane_copy(lane, nullptr, received, second, HALF, PATIENCE));
    assert_int_equal(received[HALF - 1], sent[HALF - 1]);
    STEP(smlane_free(lane, nullptr, scene->memory));
    scene->memory = nullptr;
    return SMLANE_OK;
}

/* A stream whose traits cannot be undone is destroyed. So these two use their lane's whole budget,
 * and the next play makes it again. */
static smlane_status preload_and_set_traits(struct scene *scene) {
    smlane_lane *lane = open_unfailing(scene, "a=2:streams=2,b=rest");
    CUstream stream = smlane_stream(lane);
    CUkernel kernel;
    launch(stream, &scene->busy);
    enter_driver();
    assert_cu(cuStreamSynchronize(stream));
    assert_cu(cuLibraryLoadData(&scene->library, "", nullptr, nullptr, 0, nullptr, nullptr, 0));
    assert_cu(cuLibraryGetKernel(&kernel, scene->library, "run_once"));
    leave_driver();
    assert_int_equal(scene->busy.l2_bytes + scene->busy.sync_domain, 0);
    STEP(smlane_preload_kernel(scene->gpu, kernel));
    STEP(smlane_preload_file(scene->gpu, kernel));
    STEP(smlane_keep_in_l2(lane, scene, 1));
    STEP(smlane_own_sync_domain(lane));
    STEP(smlane_next_stream(lane, &stream));
    STEP(smlane_keep_in_l2(lane, scene, 2));
    return SMLANE_OK;
}

static smlane_status bind_graph(struct scene *scene) {
    smlane_lane *lane = open_unfailing(scene, "a=2:streams=1,b=rest");
    smlane_graph *graph = nullptr;
    CUstream stream = nullptr;
    uint64_t condition = 0;
    CUgraph body;
    STEP(smlane_own_sync_domain(lane));
    STEP(smlane_capture_stream(smlane_find(scene->gpu, "b"), &stream));
    scene->capturing = capturing(stream);
    launch(stream, &scene->busy);
    if (scene->form == NESTED) {
        STEP(smlane_condition_create(lane, stream, 1, &condition));
        STEP(smlane_condition_add(lane, stream, condition, CU_GRAPH_COND_TYPE_IF, &body, 1));
    }
    scene->capturing = nullptr;
    scene->graph = end_capture(stream);
    STEP(smlane_graph_bind(lane, scene->graph, &graph));
    STEP(smlane_graph_update(graph, scene->graph));
    STEP(smlane_graph_launch(graph, nullptr));
    await(scene->busy.runs);
    assert_int_equal(scene->busy.sms, 2);
    smlane_graph_destroy(graph);
    return SMLANE_OK;
}

static smlane_status read_and_launch(struct scene *scene) {
    smlane_lane *lane = open_unfailing(scene, "a=2,b=rest");
    const smlane_shape shape =
        SMLANE_SHAPE(.grid = {4}, .block = {64}, .cluster = {2}, .cooperative = true);
    CUkernel handle = define_kernel((fake_kernel){.name = "read"});
    smlane_kernel kernel = SMLANE_KERNEL();
    smlane_fit fit = SMLANE_FIT();
    unsigned size = 0;
    STEP(smlane_read_kernel(lane, handle, &kernel));
    STEP(smlane_occupancy(&kernel, &shape, &fit));
    assert_int_equal(fit.resident_clusters, 32);
    STEP(smlane_largest_cluster(&kernel, &shape, &size));
    assert_int_equal(size, 2);
    STEP(launch_checked(&kernel, nullptr, &shape, &scene->busy));
    await(scene->busy.runs);
    assert_int_equal(scene->busy.sms, 2);
    return SMLANE_OK;
}

static smlane_status take_step(struct scene *scene, smlane_lane *lane, size_t sms) {
    CUstream stream = nullptr;
    STEP(smlane_step_begin(lane, 0, &stream));
    launch(stream, &scene->busy);
    STEP(smlane_step_end(lane));
    STEP(smlane_wait(lane, PATIENCE));
    assert_int_equal(scene->busy.sms, sms);
    return SMLANE_OK;
}

static smlane_status open_lending(struct scene *scene) {
    STEP(smlane_open(0, "a=16:borrow=yes:wait=block,b=32:floor=8,c=rest", &scene->gpu));
    return take_step(scene, smlane_lane_at(scene->gpu, 0), 40);
}

static smlane_status run_in_pieces(struct scene *scene) {
    static trail path;
    smlane_lane *lane = open_unfailing(scene, "a=48:borrow=yes:wait=block,b=rest:floor=0");
    smlane_graph *graph = nullptr;
    path.count = 0;
    scene->graph = chain(&path, 0, 2, LONG);
    STEP(smlane_graph_bind(lane, scene->graph, &graph));
    STEP(smlane_graph_launch(graph, nullptr));
    STEP(smlane_graph_update(graph, scene->graph));
    STEP(smlane_graph_launch(graph, nullptr));
    STEP(smlane_wait(lane, PATIENCE));
    assert_in_order(&path, 4, 2);
    return SMLANE_OK;
}

static smlane_status resize_lanes(struct scene *scene) {
    static trail path;
    smlane_lane *lane = open_unfailing(scene, "a=16:wait=block,b=rest");
    smlane_graph *graph = nullptr;
    scene->graph = chain(&path, 0, 1, 0);
    STEP(smlane_graph_bind(lane, scene->graph, &graph));
    const smlane_status resized = explained(undisturbed(smlane_resize(scene->gpu, "a=32,b=rest")));
    STEP(smlane_graph_launch(graph, nullptr));
    STEP(take_step(scene, lane, smlane_lane_grant(lane)->sms));
    assert_int_equal(last_print(&path)->sms, resized ? 16 : 32);
    return resized;
}

static smlane_status clean_up(struct scene *scene) {
    scene->busy.held = false;
    smlane_mark_destroy(scene->mark);
    fake_exempt(true);
    if (scene->capturing)
        assert_cu(cuStreamEndCapture(scene->capturing, &scene->graph));
    fake_exempt(false);
    const smlane_status status = explained(undisturbed(smlane_close(scene->gpu)));
    for (size_t i = 0; i < COUNT_OF(scene->greens) && scene->greens[i]; i++)
        assert_cu(cuGreenCtxDestroy(scene->greens[i]));
    if (scene->graph)
        assert_cu(cuGraphDestroy(scene->graph));
    if (scene->event)
        assert_cu(cuEventDestroy(scene->event));
    if (scene->library)
        assert_cu(cuLibraryUnload(scene->library));
    if (scene->memory)
        assert_cu(cuMemFree((CUdeviceptr)scene->memory));
    return status;
}

static smlane_status play(const struct trial *trial) {
    struct scene scene = {.form = trial->form};
    const smlane_status played = trial->play(&scene);
    const smlane_status closed = clean_up(&scene);
    assert_in_range(scene.work.runs, scene.accepted_fires, scene.latest_ticket);
    return played ? played : closed;
}

static void play_without_failure(void *argument) {
    struct trial *trial = argument;
    assert_int_equal(play(trial), SMLANE_OK);
    trial->pools = take_census(fake_live);
}

static void play_with_failure(void *argument) {
    struct trial *trial = argument;
    fake_fail((fake_failure){.threads = FAKE_THIS_THREAD,
                             .skip = trial->skip,
                             .times = 1,
                             .result = CUDA_ERROR_OUT_OF_MEMORY});
    play(trial);
    trial->failed_a_call = fake_failed_call();
    fake_fail((fake_failure){0});
    assert_int_equal(play(trial), SMLANE_OK);
    assert_same_census(take_census(fake_live), trial->pools);
    await(fake_busy_streams() == 0);
    expect_no_violation(nullptr);
}

static void fail_each_call(scenario *chosen, enum form form) {
    struct trial *shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(shared, MAP_FAILED);
    *shared = (struct trial){.play = chosen, .form = form, .failed_a_call = true};
    assert_true(passes_in_child(play_without_failure, shared));
    for (; shared->failed_a_call; shared->skip += one_case_in())
        if (!passes_in_child(play_with_failure, shared))
            fail_with("that was with call %u failing", shared->skip + 1);
    print_message("%u calls failed in turn\n", shared->skip / one_case_in() - 1);
    assert_true(shared->skip > 30);
    munmap(shared, sizeof *shared);
}

static void opening(void **state) {
    (void)state;
    fail_each_call(open_lanes, PLAIN);
}

static void adopting(void **state) {
    (void)state;
    fail_each_call(adopt_lanes, PLAIN);
}

static void recording_and_firing(void **state) {
    fail_each_call(record_job, form_in(state));
}

static void moving_a_graph(void **state) {
    (void)state;
    fail_each_call(move_graph, NESTED);
}

static void marking_and_confining(void **state) {
    (void)state;
    fail_each_call(mark_and_confine, PLAIN);
}

static void waiting(void **state) {
    (void)state;
    fail_each_call(await_work, PLAIN);
}

static void allocating_and_copying(void **state) {
    (void)state;
    fail_each_call(allocate_and_copy, PLAIN);
}

static void preloading_and_setting_traits(void **state) {
    (void)state;
    fail_each_call(preload_and_set_traits, PLAIN);
}

static void binding_a_graph(void **state) {
    fail_each_call(bind_graph, form_in(state));
}

static void reading_and_launching(void **state) {
    (void)state;
    fail_each_call(read_and_launch, PLAIN);
}

static void lending(void **state) {
    (void)state;
    fail_each_call(open_lending, PLAIN);
}

static void cutting_a_graph(void **state) {
    (void)state;
    fail_each_call(run_in_pieces, PLAIN);
}

static void resizing(void **state) {
    (void)state;
    fail_each_call(resize_lanes, PLAIN);
}

static void the_keeper_carries_on_after_a_failure(void **state) {
    (void)state;
    const char *calls[] = {"cuCtxPushCurrent", "cuThreadExchangeStreamCaptureMode",
                           "cuGraphLaunch"};
    struct rig rig = {0};
    open_rig(&rig, INLINE, SMLANE_JOB_OPTIONS(WORD_MESSAGES));
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        fake_fail((fake_failure){calls[i], FAKE_OTHER_THREADS, .times = FAKE_ALWAYS});
        await(fake_failed_call() && fake_busy_streams() == 0);
        fake_fail((fake_failure){0});
        await(fake_busy_streams());
        assert_call(rig.job, i);
    }
    close_rig(&rig);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening),
        cmocka_unit_test(adopting),
        IN_ARMED_FORMS(recording_and_firing),
        TEST_WITH(recording_and_firing, "plain", PLAIN),
        cmocka_unit_test(moving_a_graph),
        cmocka_unit_test(marking_and_confining),
        cmocka_unit_test(waiting),
        cmocka_unit_test(allocating_and_copying),
        cmocka_unit_test(preloading_and_setting_traits),
        TEST_WITH(binding_a_graph, "plain", PLAIN),
        TEST_WITH(binding_a_graph, "with_a_condition", NESTED),
        cmocka_unit_test(reading_and_launching),
        cmocka_unit_test(lending),
        cmocka_unit_test(cutting_a_graph),
        cmocka_unit_test(resizing),
        cmocka_unit_test(the_keeper_carries_on_after_a_failure),
    };
    return RUN_TESTS(tests, arguments);
}
