/* Many threads use all of the library at once, in phases that each open and close a layout. */
#include <pthread.h>
#include <stdlib.h>

#include "activities.h"
#include "footprint.h"
#include "runners.h"

enum { THREADS = 16, LANES = 3, SIZES = 3, FEWEST_SMS = 72, GRACE_SECONDS = 90 };
static const char usage[] = "stress_threads [SECONDS [SEED]]";

typedef struct phase {
    const char *layouts[SIZES]; /* it is resized if there are several */
    unsigned first_lane_threads;
} phase;

static const phase phases[] = {
    {{"a=16:streams=9,b=16:streams=3,c=rest:streams=3"}, 8},
    {{"a=32:floor=8:priority=high:streams=2,b=16:streams=4,c=rest:borrow=yes:streams=4"}, 2},
    {{"a=8:streams=2,b=16:streams=2,c=rest:streams=2",
      "a=16:streams=2,b=32:streams=2,c=rest:streams=2",
      "a=32:streams=2,b=16:streams=2,c=rest:streams=2"},
     6}};

static uint64_t seconds, seed;
static worker workers[THREADS];
static atomic_bool stopping;
static atomic_ulong done[ACTIVITIES], layouts, resizes, wide_pieces, home_pieces;

static void print_counts(void) {
    for (size_t i = 0; i < ACTIVITIES; i++)
        printf("%lu %s, ", done[i], activities[i].name);
    printf("%lu fires (%lu armed), %lu wide and %lu home pieces, %lu resizes, %lu layouts\n",
           job_fires, armed_job_fires, wide_pieces, home_pieces, resizes, layouts);
}

/* A lender that never rested would lend nothing. */
static void rest(worker *self) {
    const uint64_t pause = draw_below(self->seed, 20 * SML_MS);
    if (draw_below(self->seed, 2))
        expect_ok(smlane_announce(self->lane, smlane_now() + pause));
    sml_sleep(pause);
}

static void *keep_working(void *argument) {
    worker *self = argument;
    const bool lends = smlane_lane_grant(self->lane)->lends;
    while (!stopping) {
        const unsigned chosen = draw_below(self->seed, ACTIVITIES);
        activities[chosen].run(self);
        done[chosen]++;
        if (lends)
            rest(self);
    }
    return nullptr;
}

static void seat_workers(const phase *now) {
    sm_set sms[LANES];
    for (size_t i = 0; i < LANES; i++)
        sms[i] = probe_sms(smlane_lane_at(gpu, i));
    for (size_t i = 0; i < THREADS; i++) {
        const size_t index = i < now->first_lane_threads ? 0 : 1 + i % 2;
        workers[i].lane = smlane_lane_at(gpu, index);
        workers[i].sms = sms[index];
        workers[i].resized = now->layouts[1];
        workers[i].takes_streams = index == 1;
    }
}

/* Every size is used in each phase, so that the warm-up makes all their contexts. */
static void resize_until(const phase *now, uint64_t end) {
    for (unsigned change = 1; change <= SIZES || sml_now() < end; change++) {
        sml_sleep(random_below(10 * SML_MS));
        resizes += expect_ok(smlane_resize(gpu, now->layouts[change % SIZES]));
    }
}

static void run_phase(const phase *now, uint64_t length) {
    pthread_t threads[THREADS];
    const unsigned failures_before = failures;
    open_layout(now->layouts[0]);
    seat_workers(now);
    stopping = false;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, keep_working, &workers[i]), 0);
    if (now->layouts[1])
        resize_until(now, sml_now() + length);
    else
        sml_sleep(length);
    stopping = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    if (smlane_lane_grant(lane("c"))->borrows) {
        const smlane_lending lending = lending_of(lane("c"));
        wide_pieces += lending.wide_pieces;
        home_pieces += lending.home_pieces;
    }
    if (failures != failures_before)
        printf("%u failures in %s\n", failures - failures_before, now->layouts[0]);
    close_layout(nullptr);
    layouts++;
}

static void run_rounds_until(uint64_t end) {
    const uint64_t length = sml_earlier(seconds * SML_SECOND / 20, SML_SECOND);
    do
        for (size_t i = 0; i < sizeof phases / sizeof *phases; i++)
            run_phase(&phases[i], length);
    while (sml_now() < end);
}

static void stress_threads(void) {
    const uint64_t start = sml_now();
    if (card.sms < FEWEST_SMS)
        exit(SKIPPED);
    start_footprints();
    for (size_t i = 0; i < THREADS; i++)
        workers[i] = make_worker((unsigned short)(seed * THREADS + i));
    report_progress(print_counts);
    run_rounds_until(start + seconds * SML_SECOND / 4);
    const footprint warm = take_footprint("after the warm-up");
    run_rounds_until(start + seconds * SML_SECOND * 5 / 8);
    take_footprint("on the way");
    run_rounds_until(start + seconds * SML_SECOND);
    expect_no_growth(warm, take_footprint("at the end"));
    printf("driver %u, seed %u, %.0f s: ", card.driver, (unsigned)seed,
           (double)(sml_now() - start) / SML_SECOND);
    print_counts();
    expect(armed_job_fires && wide_pieces, "no job was armed, or nothing was borrowed");
}

int main(int argc, char **argv) {
    seconds = number_argument(argc, argv, 1, 300, usage);
    seed = number_argument(argc, argv, 2, 1, usage);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
    return run_stress(stress_threads, seconds + GRACE_SECONDS);
}
