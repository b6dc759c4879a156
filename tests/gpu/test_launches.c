/* The checked launch runs what the driver would, in the lane, and refuses the rest. */
#include "jobs.h"
#include "samples.h"
#include "sms.h"

enum { THREADS = 128, SHAPES_TRIED = 3000 };
enum { PLAIN = 0, IN_PAIRS = 2, IN_EIGHTS = 8, COOPERATIVE };

static void expect_largest_grid(const smlane_kernel *kernel, smlane_shape form) {
    form.grid[0] = (unsigned)fit_of(kernel, &form).resident_blocks;
    if (form.grid[0])
        expect_all_meet(kernel, &form);
    form.grid[0] += form.cluster[0] ? form.cluster[0] : 1;
    expect_both_refuse(kernel, &form);
}

static void the_largest_cooperative_grid_runs_and_a_larger_is_refused(void **state) {
    const unsigned cluster = case_of(state);
    if (cluster && !card.clusters[0])
        skip();
    open_assorted_lanes();
    for (unsigned i = 0; i < (cluster ? 2 * ASSORTED_LANES : sample_count); i++) {
        const smlane_kernel kernel =
            read_opted_in(assorted_lane(i % ASSORTED_LANES), &samples[i], false);
        smlane_shape form = SMLANE_SHAPE(.block = {32}, .cluster = {cluster}, .cooperative = true);
        expect_largest_grid(&kernel, form);
        form.block[0] = kernel.max_threads;
        expect_largest_grid(&kernel, form);
        form.dynamic_smem = kernel.max_dynamic_smem;
        expect_largest_grid(&kernel, form);
    }
    assert_no_mismatch();
}

static void a_grid_barrier_for_the_whole_device_is_refused_in_a_lane(void **state) {
    (void)state;
    open_layout("a=16,b=rest");
    const smlane_kernel kernel = read_opted_in(lane("a"), samples, false);
    smlane_shape form = SMLANE_SHAPE(.grid = {card.sms}, .block = {THREADS},
                                     .dynamic_smem = kernel.max_dynamic_smem, .cooperative = true);
    meeting at = new_meeting(SML_MS);
    assert_refused(smlane_launch(&kernel, nullptr, &form, (void *[]){&at}), SMLANE_UNSUPPORTED,
                   "holds 16 at once");
    assert_int_equal(attendance_in(lane("a")).arrived, 0);

    form.cooperative = false; /* unchecked, its first blocks wait in vain */
    assert_int_equal(launch_by_driver(&kernel, &form, at), CUDA_SUCCESS);
    assert_in_range(attendance_in(lane("a")).met, 1, card.sms - 1);

    form.cooperative = true;
    form.grid[0] = 16;
    expect_all_meet(&kernel, &form);
    assert_no_mismatch();
}

static void random_sides(unsigned sides[3], unsigned most) {
    const unsigned first = random_below(3);
    for (unsigned i = 0; i < 3; i++) {
        const unsigned length = i == 0 || random_below(2) ? 1 + random_below(most) : 1;
        sides[(first + i) % 3] = length;
        most /= length;
    }
}

static smlane_shape random_shape(const smlane_kernel *kernel, settings chosen) {
    smlane_shape form = SMLANE_SHAPE(.dynamic_smem = random_dynamic_smem(chosen));
    random_sides(form.block, 1200 >> random_below(5));
    random_sides(form.grid, kernel->sms << random_below(5));
    form.cooperative = random_below(4) == 0;
    if (card.clusters[0] && random_below(3) == 0)
        random_sides(form.cluster, 18 >> random_below(3));
    const unsigned *cluster = form.cluster[0] ? form.cluster : kernel->cluster;
    for (unsigned i = 0; i < 3 && cluster[0] && random_below(16); i++)
        form.grid[i] += cluster[i] - 1 - (form.grid[i] - 1) % cluster[i];
    if (random_below(50) == 0)
        form.grid[1 + random_below(2)] = 65536;
    return form;
}

static const char *kind_of(const smlane_kernel *kernel, const smlane_shape *form, bool launched) {
    static const char *const kinds[] = {"passed in vain",
                                        "passed in vain, cooperative",
                                        "passed in vain, clusters",
                                        "passed in vain, cooperative clusters",
                                        "refused in vain",
                                        "refused in vain, cooperative",
                                        "refused in vain, clusters",
                                        "refused in vain, cooperative clusters"};
    return kinds[form->cooperative + 2 * (form->cluster[0] || kernel->cluster[0]) + 4 * launched];
}

/* Returns how many blocks it launched. */
static unsigned compare_launch(smlane_lane *in, meeting at) {
    const sample *which = random_below(8) ? &samples[random_below(sample_count)]
                                          : &clustered_samples[random_below(CLUSTERED_SAMPLES)];
    const settings chosen = random_settings(which);
    apply(which, chosen);
    const smlane_kernel kernel = read_sample(in, which);
    const smlane_shape form = random_shape(&kernel, chosen);
    const smlane_status status = smlane_check_launch(&kernel, &form);
    const CUresult result = launch_by_driver(&kernel, &form, at);
    if ((status == SMLANE_OK) != (result == CUDA_SUCCESS) || status == SMLANE_DRIVER_ERROR)
        mismatch(kind_of(&kernel, &form, result == CUDA_SUCCESS),
                 "the driver gives %d for %s, cache %d, %s: %s", result, which->name, chosen.cache,
                 describe(&kernel, &form), status ? smlane_last_error() : "passed");
    assert_ok(smlane_wait(in, TIMEOUT));
    return result == CUDA_SUCCESS ? volume(form.grid) : 0;
}

static void the_check_agrees_with_the_driver(void **state) {
    (void)state;
    unsigned launches = 0, blocks = 0;
    open_assorted_lanes();
    const meeting at = new_meeting(0);
    for (unsigned i = 0; i < SHAPES_TRIED; i++) {
        const unsigned launched = compare_launch(assorted_lane(i % ASSORTED_LANES), at);
        launches += launched > 0;
        blocks += launched;
    }
    assert_no_mismatch();
    assert_in_range(launches, SHAPES_TRIED / 5, SHAPES_TRIED * 4 / 5);
    assert_int_equal(attendance_in(smlane_whole(gpu)).arrived, blocks);
}

/* Fills the lane, with one block on each SM. */
static smlane_shape filling_shape(const smlane_kernel *kernel, int kind) {
    if (kind == IN_PAIRS && !card.clusters[0])
        skip();
    return SMLANE_SHAPE(.grid = {kernel->sms}, .block = {THREADS},
                        .cluster = {kind == IN_PAIRS ? 2 : 0},
                        .dynamic_smem = kernel->max_dynamic_smem,
                        .cooperative = kind == COOPERATIVE);
}

static meeting marked_meeting(void) {
    meeting at = new_meeting(PATIENCE_NS);
    at.seen = host_words(SM_IDS);
    return at;
}

static void a_launch_stays_in_the_lane(void **state) {
    open_layout("a=8,b=rest");
    const smlane_kernel kernel = read_opted_in(lane("a"), samples, false);
    const smlane_shape form = filling_shape(&kernel, case_of(state));
    const cudaStream_t streams[] = {nullptr, next_stream(lane("a"))};
    meeting at = marked_meeting();
    assert_refused(smlane_launch(&kernel, smlane_stream(lane("b")), &form, (void *[]){&at}),
                   SMLANE_BAD_ARGUMENT, "lane \"a\"");
    for (unsigned i = 0; i < 2; i++) {
        assert_ok(smlane_launch(&kernel, streams[i], &form, (void *[]){&at}));
        assert_int_equal(attendance_in(lane("a")).met, (i + 1) * kernel.sms);
        assert_marks_are_lane(at.seen, lane("a"));
    }
}

static void a_launch_can_be_recorded_in_a_job(void **state) {
    cudaStream_t stream;
    open_layout("a=8,b=rest");
    const smlane_kernel kernel = read_opted_in(lane("a"), samples, false);
    const smlane_shape form = filling_shape(&kernel, case_of(state));
    meeting at = marked_meeting();
    smlane_job *job = begin_job(lane("a"), SMLANE_JOB_ARMED, &stream);
    const smlane_status recorded = smlane_launch(&kernel, stream, &form, (void *[]){&at});
    assert_ok(smlane_job_end(job));
    assert_ok(recorded);
    for (int i = 0; i < 2; i++)
        assert_ok(smlane_job_call(job, nullptr, nullptr, TIMEOUT, nullptr));
    assert_ok(smlane_job_destroy(job));
    assert_int_equal(attendance_in(lane("a")).met, 2 * kernel.sms);
    assert_marks_are_lane(at.seen, lane("a"));
}

static void a_launch_follows_attributes_that_changed_after_the_read(void **state) {
    (void)state;
    open_layout("a=8,b=rest");
    apply(samples, (settings){KIB, .carveout = NO_CARVEOUT});
    const smlane_kernel modest = read_sample(smlane_whole(gpu), samples);
    const smlane_shape large = SMLANE_SHAPE(.grid = {1}, .block = {1}, .dynamic_smem = 60 * KIB);
    const smlane_shape wide = SMLANE_SHAPE(.grid = {16}, .block = {1}, .cluster = {16});
    expect_both_refuse(&modest, &large);
    const smlane_kernel roomy = read_opted_in(lane("a"), samples, true);
    expect_all_meet(&modest, &large);
    if (card.clusters[3])
        expect_all_meet(&modest, &wide);

    const smlane_shape together = SMLANE_SHAPE(.grid = {2 * roomy.sms}, .block = {1},
                                               .dynamic_smem = 30 * KIB, .cooperative = true);
    expect_all_meet(&roomy, &together);
    apply(samples, (settings){30 * KIB, .carveout = 0});
    meeting at = new_meeting(SML_MS);
    assert_no_mismatch();
    assert_refused(smlane_launch(&roomy, nullptr, &together, (void *[]){&at}), SMLANE_UNSUPPORTED,
                   "holds 8 at once");
    assert_int_not_equal(smlane_launch(&roomy, nullptr, &large, (void *[]){&at}), SMLANE_OK);
}

#define IN_EVERY_KIND(test)                                                                        \
    GPU_CASE(test, PLAIN), GPU_CASE(test, IN_PAIRS), GPU_CASE(test, COOPERATIVE)

int main(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(a_grid_barrier_for_the_whole_device_is_refused_in_a_lane),
        IN_EVERY_KIND(a_launch_stays_in_the_lane),
        IN_EVERY_KIND(a_launch_can_be_recorded_in_a_job),
        GPU_TEST(a_launch_follows_attributes_that_changed_after_the_read),
        GPU_CASE(the_largest_cooperative_grid_runs_and_a_larger_is_refused, PLAIN),
        GPU_CASE(the_largest_cooperative_grid_runs_and_a_larger_is_refused, IN_PAIRS),
        GPU_CASE(the_largest_cooperative_grid_runs_and_a_larger_is_refused, IN_EIGHTS),
        GPU_TEST(the_check_agrees_with_the_driver)};
    start_samples();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
