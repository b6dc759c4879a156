/* Runs each of the library's kernels a few times, for sanitize.sh. */
#include "counting_kernels.h"
#include "sms.h"
#include "stress.h"

enum { FIRES = 3, COPY_BYTES = 70000, MOST_SECONDS = 60 };

static void run_job(shape form, const char *kernels) {
    const smlane_job_options options = SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST);
    const test_job made = make_job(lane("a"), form, options, nullptr, nullptr);
    if (form != LAUNCHED)
        assert_armed(made.job);
    for (uint32_t seed = 0; seed < FIRES; seed++) {
        const message request = make_request(seed);
        message reply;
        assert_ok(smlane_job_call(made.job, &request, &reply, PATIENCE, nullptr));
        assert_true(is_reply_to(&reply, seed));
    }
    finish_job(made);
    printf("ran %s\n", kernels);
}

/* Each range ends with its allocation, so that a word too many shows. */
static void run_copies(void) {
    static const size_t skews[] = {0, 4, 1};
    static unsigned char sent[COPY_BYTES];
    static unsigned char received[COPY_BYTES];
    for (size_t i = 0; i < sizeof skews / sizeof *skews; i++) {
        const size_t bytes = COPY_BYTES - 6;
        char *from;
        char *to;
        for (size_t byte = 0; byte < bytes; byte++)
            sent[byte] = random_below(256);
        assert_cuda(cudaMalloc((void **)&from, 3 + bytes));
        assert_cuda(cudaMalloc((void **)&to, 3 + skews[i] + bytes));
        assert_ok(smlane_copy(lane("a"), nullptr, from + 3, sent, bytes, PATIENCE));
        assert_ok(smlane_copy(lane("a"), nullptr, to + 3 + skews[i], from + 3, bytes, PATIENCE));
        assert_ok(smlane_copy(lane("a"), nullptr, received, to + 3 + skews[i], bytes, PATIENCE));
        assert_memory_equal(received, sent, bytes);
        assert_cuda(cudaFree(from));
        assert_cuda(cudaFree(to));
    }
    puts("ran copy");
}

static void run_borrowed_step(void) {
    uint32_t *words = device_words(2);
    cudaStream_t stream;
    assert_ok(smlane_step_begin(lane("b"), 0, &stream));
    launch_transform(stream, words, words, 1, words + 1);
    assert_ok(smlane_step_end(lane("b")));
    assert_ok(smlane_wait(lane("b"), PATIENCE));
    assert_int_equal(read_device_word(words + 1), 1);
    puts("ran stamp");
}

static void run_plain(void) {
    cudaKernel_t kernel;
    open_layout("a=8:floor=0,b=8:borrow=yes");
    assert_int_equal(probe_sms(lane("a")).count, 8);
    puts("ran probe");
    run_copies();
    run_job(LAUNCHED, "fetch and answer");
    run_borrowed_step();
    assert_cuda(get_counting_kernel(&kernel));
    assert_ok(smlane_preload_kernel(gpu, kernel));
    puts("ran use_services");
    close_layout(nullptr);
}

static void run_resident(void) {
    open_layout("a=8");
    run_job(RESIDENT, "smlane_device.h");
    close_layout(nullptr);
}

static void run_gates(void) {
    open_layout("a=8");
    run_job(MANY_KERNELS, "gate_launch");
    run_job(ONE_KERNEL_EACH, "gate_inline and answer_inline");
    close_layout(nullptr);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"plain", run_plain}, {"resident", run_resident}, {"gates", run_gates}};
    for (size_t i = 0; argc == 2 && i < sizeof parts / sizeof *parts; i++)
        if (strcmp(argv[1], parts[i].name) == 0)
            return run_stress(parts[i].run, MOST_SECONDS);
    fputs("usage: stress_kernels plain|resident|gates\n", stderr);
    return 2;
}
