#include "tasks.h"

static void renew(task work) {
    const uint32_t seed = random_below(UINT32_MAX);
    for (uint32_t i = 0; i < work.words; i++) {
        work.in[i] = seed + i * 2654435761U;
        work.out[i] = 0;
    }
}

task make_task(unsigned words) {
    const task work = {.in = host_words(words),
                       .out = host_words(words),
                       .seen = host_words(SM_IDS),
                       .middle = device_words(2 * words),
                       .words = words};
    renew(work);
    return work;
}

void assert_output(task work, unsigned steps) {
    for (unsigned i = 0; i < work.words; i++) {
        uint32_t expected = work.in[i];
        for (unsigned step = 0; step < steps; step++)
            expected = transformed(expected);
        if (work.out[i] != expected)
            fail_msg("word %u of %u is %#x, not %#x", i, work.words, work.out[i], expected);
    }
    renew(work);
}

void assert_runs_in(smlane_lane *in, task work, unsigned steps) {
    assert_ok(smlane_wait(in, TIMEOUT));
    assert_output(work, steps);
    assert_marks_are_within(work.seen, in);
}

void launch_function(cudaStream_t stream, CUfunction function, task work) {
    assert_driver(cuLaunchKernel, 4000, function, WIDE_GRID, 1, 1, BLOCK, 1, 1, 0, stream,
                  (void *[]){&work}, nullptr);
}
