/* Plays random programs over every kind of stream, and compares their order with CUDA's rules. */
#include <stdlib.h>

#include "actor.h"
#include "model.h"

enum { ACTORS = 3, STREAMS = 4, EVENTS = 3, MAX_STEPS = 120 };

typedef struct place {
    model_stream own;
    CUstream handle;
    bool is_captured;
} place;

/* One stream, as one thread names it. */
typedef struct choice {
    actor *actor;
    place *place; /* NULL for the legacy stream */
} choice;

static unsigned short seed[3];
static actor actors[ACTORS];
static place places[ACTORS + STREAMS]; /* per-thread streams come first */
static CUevent events[EVENTS], captured_event;
static kernel_set recorded[EVENTS];

static unsigned roll(unsigned count) {
    return (unsigned)(erand48(seed) * count);
}

static model_stream *model_of(choice chosen) {
    return chosen.place ? &chosen.place->own : legacy_stream();
}

static bool is_usable(const place *candidate) {
    for (const place *each = places; !candidate && each < places + COUNT_OF(places); each++)
        if (each->is_captured && each->own.kind == BLOCKING)
            return false;
    return !candidate || !candidate->is_captured;
}

static choice choose(bool allows_legacy) {
    for (;;) {
        const unsigned who = roll(ACTORS), kind = allows_legacy ? roll(4) : 1 + roll(3);
        place *picked = !kind ? nullptr : &places[kind == 1 ? who : ACTORS + roll(STREAMS)];
        if (is_usable(picked))
            return (choice){&actors[who], picked};
    }
}

/* Picks one of the ways to name the stream. */
static void begin(choice chosen, call order) {
    static const char *const kinds[] = {"legacy", "blocking", "non-blocking"};
    order.is_per_thread = roll(2);
    order.stream = chosen.place ? chosen.place->handle : CU_STREAM_LEGACY;
    if (order.stream == (order.is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY) && roll(2))
        order.stream = nullptr;
    list_step("thread %td: %s%s, %s stream %td as %p, event %p\n", chosen.actor - actors,
              verb_name(order.verb), order.is_per_thread ? " (per-thread variant)" : "",
              kinds[model_of(chosen)->kind], chosen.place ? chosen.place - places : -1,
              (void *)order.stream, (void *)order.event);
    tell(chosen.actor, order);
}

static CUresult finish(choice chosen, CUresult tolerated) {
    if (!has_finished(chosen.actor, PATIENCE))
        fail_program("the call waits for work that it should not", running_kernels());
    if (chosen.actor->result && chosen.actor->result != tolerated) {
        list_step("error %d\n", chosen.actor->result);
        fail_program("the call failed", 0);
    }
    return chosen.actor->result;
}

static void perform(choice chosen, call order) {
    begin(chosen, order);
    finish(chosen, CUDA_SUCCESS);
}

static void release_one_of(kernel_set kernels) {
    unsigned index = roll(MAX_KERNELS);
    while (kernels && !(kernels >> index & 1))
        index = roll(MAX_KERNELS);
    if (kernels)
        release_kernel(index);
    check_order();
}

/* The call must wait for the `least`, and may wait for the `most`. */
static void synchronize(choice chosen, call order, kernel_set least, kernel_set most) {
    bool is_over = false;
    begin(chosen, order);
    while (most & running_kernels() && !(is_over = has_finished(chosen.actor, 200 * US)))
        release_one_of(most & running_kernels());
    assert_cu(is_over ? chosen.actor->result : finish(chosen, CUDA_SUCCESS));
    if (least & unreleased_kernels())
        fail_program("the call returned too early", least & unreleased_kernels());
}

static void query(choice chosen, call order, kernel_set least, kernel_set most) {
    begin(chosen, order);
    const bool is_done = finish(chosen, CUDA_ERROR_NOT_READY) == CUDA_SUCCESS;
    if (is_done && least & unreleased_kernels())
        fail_program("the query misses work", least & unreleased_kernels());
    if (!is_done && !(most & unreleased_kernels()))
        fail_program("the query takes in other work", unreleased_kernels());
}

static void *give_kernel(choice chosen) {
    void *gate = make_gate();
    perform(chosen,
            (call){roll(2) ? LAUNCH : LAUNCH_EX, .kernel = gate_kernel(), .argument = gate});
    return gate;
}

static void launch_step(void) {
    const choice chosen = choose(true);
    launch_in(model_of(chosen), give_kernel(chosen));
}

static void release_step(void) {
    release_one_of(running_kernels());
}

static void fill_step(void) {
    const choice chosen = choose(true);
    perform(chosen, (call){.verb = FILL});
    act_in(model_of(chosen), 0);
}

static void event_step(void) {
    const choice chosen = choose(true);
    const unsigned index = roll(EVENTS);
    const bool records = roll(2);
    perform(chosen, (call){records ? RECORD : WAIT, .event = events[index]});
    act_in(model_of(chosen), records ? 0 : recorded[index]);
    if (records)
        recorded[index] = model_of(chosen)->behind;
}

/* CUDA does not say whether a query or a sync is an action, so it may or may not take in what the
 * next one would wait for. Programs do count on that from a sync of the legacy stream. */
static void query_step(void) {
    const choice chosen = choose(true);
    const model_stream *stream = model_of(chosen);
    const unsigned index = roll(EVENTS);
    if (roll(3))
        query(chosen, (call){.verb = QUERY}, stream->behind, next_behind(stream));
    else
        query(chosen, (call){QUERY_EVENT, .event = events[index]}, recorded[index],
              recorded[index]);
}

static void sync_step(void) {
    const choice chosen = choose(true);
    const model_stream *stream = model_of(chosen);
    const kernel_set next = next_behind(stream), all = unreleased_kernels();
    const unsigned index = roll(EVENTS), kind = roll(8);
    if (kind < 3)
        synchronize(chosen, (call){.verb = SYNC}, chosen.place ? stream->behind : next, next);
    else if (kind < 5)
        synchronize(chosen, (call){.verb = DOWNLOAD}, next, next);
    else if (kind < 7)
        synchronize(chosen, (call){SYNC_EVENT, .event = events[index]}, recorded[index],
                    recorded[index]);
    else
        synchronize(chosen, (call){.verb = SYNC_CONTEXT}, all, all);
}

static void link_captured(choice from, choice to) {
    perform(from, (call){RECORD, .event = captured_event});
    perform(to, (call){WAIT, .event = captured_event});
}

/* The kernel goes to a second stream that joins the capture, while a third works on. */
static void capture_step(void) {
    const choice origin = choose(false);
    perform(origin, (call){.verb = BEGIN_CAPTURE});
    origin.place->is_captured = true;
    const choice branch = roll(2) ? choose(false) : origin;
    link_captured(origin, branch);
    branch.place->is_captured = true;
    launch_step();
    const void *gate = give_kernel(branch);
    link_captured(branch, origin);
    perform(origin, (call){.verb = END_CAPTURE});
    origin.place->is_captured = branch.place->is_captured = false;
    const choice launcher = choose(true);
    perform(launcher, (call){.verb = LAUNCH_GRAPH});
    launch_in(model_of(launcher), gate);
}

static void open_place(size_t index) {
    const bool blocks = index < ACTORS || roll(3);
    places[index] = (place){.own.kind = blocks ? BLOCKING : NON_BLOCKING};
    places[index].handle =
        index < ACTORS ? CU_STREAM_PER_THREAD : new_stream(blocks ? 0 : CU_STREAM_NON_BLOCKING);
    if (index < ACTORS)
        start_actor(&actors[index]);
}

/* A stream or a thread ends, with whatever work it has, and another takes its place. */
static void replace_step(void) {
    const choice chosen = choose(false);
    const size_t index = chosen.place - places;
    if (index < ACTORS) {
        list_step("thread %zu ends\n", index);
        end_actor(chosen.actor);
    } else {
        perform(chosen, (call){.verb = DESTROY});
    }
    open_place(index);
}

static void play(unsigned number) {
    static void (*const steps[])(void) = {launch_step,  launch_step,  launch_step, launch_step,
                                          release_step, release_step, fill_step,   event_step,
                                          event_step,   event_step,   query_step,  query_step,
                                          sync_step,    capture_step, replace_step};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        places[i].own.behind = 0;
    for (size_t i = 0; i < EVENTS; i++)
        recorded[i] = 0;
    reset_model();
    list_step("program %u\n", number);
    for (unsigned i = 0; i < MAX_STEPS && kernels_made() + 2 <= MAX_KERNELS; i++) {
        steps[roll(COUNT_OF(steps))]();
        check_order();
    }
    while (unreleased_kernels())
        release_step();
}

/* SMLANE_TEST_PROGRAMS asks for a longer search. */
static void random_programs_keep_their_order(void **state) {
    (void)state;
    const char *asked = getenv("SMLANE_TEST_PROGRAMS");
    const unsigned programs = asked ? strtoul(asked, nullptr, 10) : test_value();
    seed[2] = (unsigned short)test_value();
    use_device(0);
    gate_kernel();
    prepare_actors();
    captured_event = new_event();
    for (size_t i = 0; i < EVENTS; i++)
        events[i] = new_event();
    for (size_t i = 0; i < COUNT_OF(places); i++)
        open_place(i);
    for (unsigned i = 0; i < programs; i++)
        play(i);
}

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_CASE(random_programs_keep_their_order, "alone", .is_alone = true, .value = 10),
        HOOK_CASE(random_programs_keep_their_order, "confined", .value = 40),
        HOOK_CASE(random_programs_keep_their_order, "adaptive", .lanes = "run@adaptive@run=32",
                  .value = 8),
        HOOK_CASE(random_programs_keep_their_order, "block", .lanes = "run@block@run=32",
                  .value = 7),
        HOOK_CASE(random_programs_keep_their_order, "poll", .lanes = "run@poll@run=32", .value = 6),
    };
    return RUN_HOOK_TESTS(tests, arguments);
}
