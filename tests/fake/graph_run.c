/* Running an executable graph, and what its kernels can do to graphs. */
#include "graph.h"

enum { MAX_FIRE_AND_FORGET = 120, MAX_TAIL = 255 };

struct launches {
    struct executable *graphs[MAX_TAIL];
    size_t count;
};

/* A graph is complete once its fire-and-forget launches are. Its tail launches come after that. */
struct graph_run {
    struct executable *executable;
    struct launches forgotten, tail;
};

static void run_all(struct device *device, const struct launches *launches) {
    for (size_t i = 0; i < launches->count; i++)
        run_executable(device, launches->graphs[i]);
}

/* Returns the last tail launch, if any, so that a graph which starts itself again is a loop. */
static struct executable *run_once(struct device *device, struct executable *executable) {
    struct graph_run run = {.executable = executable};
    const struct schedule *schedule = &executable->schedules[executable->runs++ % ORDERS];
    for (size_t i = 0; i < schedule->count; i++)
        if (!schedule->steps[i].disabled)
            run_work(device, &schedule->steps[i].work, &run);
    run_all(device, &run.forgotten);
    release_executable(executable);
    struct executable *last = run.tail.count ? run.tail.graphs[--run.tail.count] : nullptr;
    run_all(device, &run.tail);
    return last;
}

void run_executable(struct device *device, struct executable *executable) {
    while (executable)
        executable = run_once(device, executable);
}

static bool is_device_graph(const struct executable *executable) {
    return executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
}

CUgraphExec device_current_graph(void) {
    LOCKED();
    const struct graph_run *run = running_graph();
    return run && is_device_graph(run->executable) ? run->executable->object.handle : nullptr;
}

static bool lists(const struct launches *launches, const struct executable *executable) {
    for (size_t i = 0; i < launches->count; i++)
        if (launches->graphs[i] == executable)
            return true;
    return false;
}

static bool launch(CUgraphExec handle, bool as_tail) {
    LOCKED();
    struct graph_run *run = running_graph();
    struct executable *executable = find_object(FAKE_EXECUTABLE, handle);
    if (!executable)
        return false;
    if (!run || !is_device_graph(run->executable) || !is_device_graph(executable))
        return violation(false, "only a device graph launches graphs, and only device graphs");
    if (!executable->uploaded)
        return violation(false, "a graph is launched that was never uploaded");
    if (executable->launches)
        return violation(false, "a graph is launched from both sides, which could be at once");
    if (lists(&run->forgotten, executable) || lists(&run->tail, executable) ||
        (executable == run->executable && !as_tail))
        return violation(false, "a graph is launched while its last launch runs");
    struct launches *launches = as_tail ? &run->tail : &run->forgotten;
    if (launches->count == (as_tail ? MAX_TAIL : MAX_FIRE_AND_FORGET))
        return violation(false, "a graph launches too many others");
    launches->graphs[launches->count++] = executable;
    executable->holders++;
    return true;
}

bool device_fire_and_forget(CUgraphExec handle) {
    return launch(handle, false);
}

bool device_tail_launch(CUgraphExec handle) {
    return launch(handle, true);
}

static struct step *step_of(const struct schedule *schedule, CUgraphDeviceNode node) {
    for (size_t i = 0; node && i < schedule->count; i++)
        if (schedule->steps[i].device_node == node)
            return &schedule->steps[i];
    return nullptr;
}

/* Driver 580 gives a cluster or cooperative kernel a wrong grid when it is switched on again. */
static bool set_enabled(struct step *step, bool enabled) {
    if (step->is_clustered)
        return violation(false, "a cluster or cooperative kernel is switched off");
    step->disabled = !enabled;
    return true;
}

bool device_set_enabled(CUgraphDeviceNode node, bool enabled) {
    LOCKED();
    const struct executable *executable;
    FOR_EACH(FAKE_EXECUTABLE, executable) {
        struct step *in_one_order = step_of(&executable->schedules[OLDEST_FIRST], node);
        struct step *in_the_other = step_of(&executable->schedules[NEWEST_FIRST], node);
        if (in_one_order && in_the_other)
            return set_enabled(in_one_order, enabled) && set_enabled(in_the_other, enabled);
    }
    return violation(false, "no executable graph has that device-updatable node");
}
