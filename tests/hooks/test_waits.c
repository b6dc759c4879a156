/* With a wait mode the host never waits inside the driver, where it would spin. */
#include "program.h"

enum way { STREAM, LEGACY, PER_THREAD, EVENT, CONTEXT, NAMED_CONTEXT, DOWNLOAD, WAYS };

static struct {
    probe busy;
    atomic_bool is_preparing, waited_in_driver;
} scene;

static const char *let_go_later(void *unused, unsigned index) {
    (void)unused;
    (void)index;
    while (scene.is_preparing)
        nap(100 * US);
    const uint64_t end = now() + (test_value() ? 5 * MS : PATIENCE);
    while (!fake_is_host_waiting() && now() < end)
        nap(100 * US);
    scene.waited_in_driver = fake_is_host_waiting();
    scene.busy.held = false;
    return nullptr;
}

static CUresult wait_by(enum way way, CUstream stream, CUevent event, CUdeviceptr memory) {
    char byte;
    scene.is_preparing = false;
    switch (way) {
    case STREAM:
    case PER_THREAD:
        return cuStreamSynchronize(stream);
    case LEGACY:
        return cuStreamSynchronize(nullptr);
    case EVENT:
        return cuEventSynchronize(event);
    case CONTEXT:
        return cuCtxSynchronize();
    case NAMED_CONTEXT:
        return cuCtxSynchronize_v2(current());
    default:
        return cuMemcpyDtoH(&byte, memory, 1);
    }
}

/* The test's value says whether it has a mode. */
static void every_wait_follows_the_mode(void **state) {
    (void)state;
    use_device(0);
    const CUdeviceptr memory = new_memory(1);
    CUevent event = new_event();
    for (enum way way = 0; way < WAYS; way++) {
        CUstream stream = way == PER_THREAD ? CU_STREAM_PER_THREAD : new_stream(0);
        scene.is_preparing = true;
        scene.busy.held = true;
        launch_probe(stream, &scene.busy);
        assert_cu(cuEventRecord(event, stream));
        struct crew *crew = start_crew(1, let_go_later, nullptr);
        assert_cu(wait_by(way, stream, event, memory));
        assert_int_equal(scene.busy.runs, way + 1);
        join_crew(crew);
        if (scene.waited_in_driver == (bool)test_value())
            fail_with("way %d of waiting does not follow the mode", way);
    }
}

static void waits_leave_nothing_behind(void **state) {
    (void)state;
    census before = {0};
    use_device(0);
    CUevent event = new_event();
    for (int round = 0; round < 20; round++) {
        probe busy = {.until = now() + MS};
        CUstream stream = new_stream(0);
        launch_probe(stream, &busy);
        assert_cu(cuEventRecord(event, stream));
        assert_cu(round % 2 ? cuEventSynchronize(event) : cuStreamSynchronize(stream));
        assert_cu(cuCtxSynchronize());
        assert_cu(cuStreamDestroy(stream));
        if (round == 9)
            before = take_census(fake_live);
    }
    const census after = take_census(fake_live);
    assert_in_range(after.objects[FAKE_STREAM], 0, before.objects[FAKE_STREAM] + 1);
    assert_in_range(after.objects[FAKE_EVENT], 0, before.objects[FAKE_EVENT] + 1);
}

static void a_wait_for_another_device_ends(void **state) {
    (void)state;
    probe busy = {.held = true};
    use_device(1);
    CUstream stream = new_stream(0);
    CUevent event = new_event();
    launch_probe(stream, &busy);
    assert_cu(cuEventRecord(event, stream));
    CUcontext here = use_device(0);
    let_go_soon(&busy);
    assert_cu(test_value() ? cuEventSynchronize(event) : cuStreamSynchronize(stream));
    assert_true(busy.runs);
    assert_ptr_equal(current(), here);
}

static void a_wait_reports_a_fault(void **state) {
    (void)state;
    probe faulty = {.held = true, .traps = true};
    use_device(0);
    launch_probe(nullptr, &faulty);
    let_go_soon(&faulty);
    assert_int_equal(cuStreamSynchronize(nullptr), CUDA_ERROR_LAUNCH_FAILED);
}

#define IN_MODE(mode)                                                                              \
    HOOK_CASE(every_wait_follows_the_mode, mode, .lanes = "run@" mode "@run=32", .value = true),   \
        HOOK_CASE(waits_leave_nothing_behind, mode, .lanes = "run@" mode "@run=32"),               \
        HOOK_CASE(a_wait_reports_a_fault, mode, .lanes = "run@" mode "@run=32"),                   \
        HOOK_CASE(a_wait_for_another_device_ends, mode "/stream", .lanes = "run@" mode "@run=32",  \
                  .variables = {TWO_DEVICES}),                                                     \
        HOOK_CASE(a_wait_for_another_device_ends, mode "/event", .lanes = "run@" mode "@run=32",   \
                  .variables = {TWO_DEVICES}, .value = true)

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_CASE(every_wait_follows_the_mode, "none", .value = false),
        HOOK_CASE(every_wait_follows_the_mode, "key", .lanes = "a@@a=8:wait=poll", .value = true),
        HOOK_CASE(every_wait_follows_the_mode, "outer", .lanes = "run@poll@run=32;run@@run=8",
                  .value = true),
        IN_MODE("adaptive"),
        IN_MODE("spin"),
        IN_MODE("yield"),
        IN_MODE("block"),
        IN_MODE("poll"),
        IN_MODE("auto"),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
