/* One layout at a time on a device. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "support.h"

enum { RACERS = 6, ROUNDS = 100 };

struct library {
    smlane_status (*open)(int, const char *, smlane_gpu **);
    smlane_status (*close)(smlane_gpu *);
    const char *(*last_error)(void);
};

static const struct library linked = {smlane_open, smlane_close, smlane_last_error};

static struct library load_second_copy(void) {
    void *handle = dlopen(SECOND_COPY, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        fail_with("%s", dlerror());
    const struct library copy = {dlsym(handle, "smlane_open"), dlsym(handle, "smlane_close"),
                                 dlsym(handle, "smlane_last_error")};
    assert_true(copy.open != linked.open);
    return copy;
}

static void a_second_layout_is_told_who_has_the_device(void **state) {
    (void)state;
    smlane_gpu *first = open_layout("holder=2,b=rest"), *second = nullptr;
    assert_fails(smlane_open(0, "c=8,d=rest", &second), SMLANE_BUSY, "holder=2,b=rest");
    assert_contains(smlane_last_error(), "libsmlane.so");
    assert_fails(smlane_open(0, "holder=2,b=rest", &second), SMLANE_BUSY, "holder=2,b=rest");
    assert_null(second);
    assert_lanes_apart(first);
    assert_ok(smlane_close(first));
    assert_ok(smlane_close(open_layout("c=8,d=rest")));
}

static void a_second_copy_holds_the_device_against_the_first(void **state) {
    (void)state;
    const struct library copy = load_second_copy();
    smlane_gpu *theirs = nullptr, *ours = nullptr;
    assert_ok(copy.open(0, "theirs=8,b=rest", &theirs));
    assert_fails(smlane_open(0, "a=rest", &ours), SMLANE_BUSY, "theirs=8");
    assert_contains(smlane_last_error(), "second-copy.so");
    assert_ok(copy.close(theirs));
    assert_ok(smlane_close(open_layout("a=rest")));
}

static void a_second_copy_is_refused(void **state) {
    (void)state;
    const struct library copy = load_second_copy();
    smlane_gpu *ours = open_layout("ours=8,b=rest"), *theirs = nullptr;
    assert_int_equal(copy.open(0, "a=rest", &theirs), SMLANE_BUSY);
    assert_null(theirs);
    assert_contains(copy.last_error(), "ours=8");
    assert_ok(smlane_close(ours));
}

struct race {
    struct library libraries[2];
    pthread_barrier_t step;
    atomic_uint winners[ROUNDS], refused[ROUNDS];
};

static const char *race_to_open(void *argument, unsigned index) {
    struct race *race = argument;
    const struct library *library = &race->libraries[index % 2];
    for (unsigned round = 0; round < ROUNDS; round++) {
        smlane_gpu *gpu = nullptr;
        const smlane_status status = library->open(0, "a=2,b=rest", &gpu);
        race->winners[round] += status == SMLANE_OK;
        race->refused[round] += status == SMLANE_BUSY;
        pthread_barrier_wait(&race->step);
        library->close(gpu);
        pthread_barrier_wait(&race->step);
    }
    return nullptr;
}

static void one_of_racing_threads_wins(void **state) {
    struct race race = {.libraries = {linked, *state ? load_second_copy() : linked}};
    pthread_barrier_init(&race.step, nullptr, RACERS);
    join_crew(start_crew(RACERS, race_to_open, &race));
    for (unsigned round = 0; round < ROUNDS; round++) {
        assert_int_equal(race.winners[round], 1);
        assert_int_equal(race.refused[round], RACERS - 1);
    }
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_layout_is_told_who_has_the_device),
        cmocka_unit_test(a_second_copy_holds_the_device_against_the_first),
        cmocka_unit_test(a_second_copy_is_refused),
        TEST_WITH(one_of_racing_threads_wins, "one_copy", false),
        TEST_WITH(one_of_racing_threads_wins, "two_copies", true),
    };
    return RUN_TESTS(tests, arguments);
}
