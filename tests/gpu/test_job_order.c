/* A fire sees the input written before it, and later work sees its output. */
#include <pthread.h>
#include <string.h>

#include "jobs.h"

enum { BYTES = WORDS * sizeof(uint32_t) };

static void fill(uint32_t *words, uint32_t seed) {
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = seed * 40503U + i;
}

static void assert_transformed(const uint32_t *out, const uint32_t *in, size_t words, int times) {
    for (size_t i = words; i-- > 0;) { /* the last word is the likeliest to be late */
        uint32_t expected = in[i];
        for (int pass = 0; pass < times; pass++)
            expected = transformed(expected);
        assert_int_equal(out[i], expected);
    }
}

static void call_with_new_input(test_job made, uint32_t *in, const uint32_t *out, uint32_t seed) {
    const message request = make_request(seed);
    message reply;
    fill(in, seed);
    assert_ok(smlane_job_call(made.job, &request, &reply, TIMEOUT, nullptr));
    assert_transformed(out, in, WORDS, 1);
    assert_true(is_reply_to(&reply, seed));
}

static void host_input_is_seen(void **state) {
    (void)state;
    uint32_t *in = host_words(WORDS);
    uint32_t *out = host_words(WORDS);
    open_layout("a=2,b=rest");
    for (int kind = 0; kind < 2 * SHAPES; kind++) {
        const shape form = kind / 2;
        const test_job made =
            make_job(lane("a"), form,
                     SMLANE_JOB_OPTIONS(.io = kind % 2 ? SMLANE_IO_HOST : SMLANE_IO_LANE), in, out);
        const char *why = smlane_job_why_unarmed(made.job);
        assert_string_equal(form < ARMED_SHAPES && why ? why : "", "");
        assert_true(form < ARMED_SHAPES || strstr(why, form == LAUNCHED ? "LAUNCHED" : "callback"));
        for (uint32_t fire = 0; fire < 500; fire++)
            call_with_new_input(made, in, out, fire);
        finish_job(made);
    }
}

static void *free_memory(void *memory) {
    cudaFree(memory);
    return nullptr;
}

/* A cudaFree that waits for a long kernel keeps all launches out, so the job's shifts run out. */
static void host_input_is_seen_after_expiry(void **state) {
    (void)state;
    uint32_t *in = host_words(WORDS);
    uint32_t *out = host_words(WORDS);
    open_layout("a=2,b=rest");
    for (shape form = 0; form < ARMED_SHAPES; form++) {
        const test_job made =
            make_job(lane("a"), form, SMLANE_JOB_OPTIONS(.io = SMLANE_IO_HOST), in, out);
        uint64_t fires;
        uint64_t armed_fires;
        for (uint32_t fire = 0; fire < 10; fire++) {
            pthread_t thread;
            uint32_t *memory = device_words(4 << 20);
            launch_delay(smlane_stream(lane("b")), 15 * SML_MS);
            assert_int_equal(pthread_create(&thread, nullptr, free_memory, memory), 0);
            spin_for(10 * SML_MS);
            call_with_new_input(made, in, out, fire);
            assert_int_equal(pthread_join(thread, nullptr), 0);
        }
        smlane_job_counts(made.job, &fires, &armed_fires);
        assert_true(armed_fires < fires);
        finish_job(made);
    }
}

/* By turns: a copy or a kernel, in the main stream or another, with the lane busy or idle. */
static void lane_input_is_seen_and_output_passed_on(void **state) {
    (void)state;
    uint32_t *source = host_words(WORDS);
    uint32_t *result = host_words(WORDS);
    uint32_t *in = device_words(WORDS);
    uint32_t *out = device_words(WORDS);
    const message request = make_request(0);
    cudaStream_t streams[2];
    open_layout("a=2,b=rest");
    streams[0] = smlane_stream(lane("a"));
    assert_ok(smlane_next_stream(lane("a"), &streams[1]));
    for (shape form = 0; form < SHAPES; form++) {
        const test_job made = make_job(lane("a"), form, SMLANE_JOB_OPTIONS(), in, out);
        for (uint32_t fire = 0; fire < 480; fire++) {
            cudaStream_t writer = streams[fire >> 1 & 1];
            cudaStream_t reader = streams[fire >> 2 & 1];
            fill(source, fire);
            launch_delay(writer, fire % 60 == 0 ? 6 * SML_MS : random_below(100 * SML_US));
            if (fire & 1)
                launch_transform(writer, source, in, WORDS, nullptr);
            else
                assert_cuda(cudaMemcpyAsync(in, source, BYTES, cudaMemcpyDefault, writer));
            if (fire & 8)
                assert_cuda(cudaStreamSynchronize(writer));
            assert_ok(smlane_job_fire(made.job, &request, nullptr));
            assert_cuda(cudaMemcpyAsync(result, out, BYTES, cudaMemcpyDefault, reader));
            assert_cuda(cudaStreamSynchronize(reader));
            assert_transformed(result, source, WORDS, 1 + (fire & 1));
        }
        finish_job(made);
    }
}

static void fires_queue_up_between_lane_work(void **state) {
    (void)state;
    uint32_t *source = host_words(WORDS);
    uint32_t *result = host_words(WORDS);
    uint32_t *in = device_words(WORDS);
    uint32_t *out = device_words(WORDS);
    const message request = make_request(0);
    open_layout("a=2,b=rest");
    cudaStream_t stream = smlane_stream(lane("a"));
    for (shape form = 0; form < SHAPES; form++) {
        const test_job made = make_job(lane("a"), form, SMLANE_JOB_OPTIONS(), in, out);
        fill(source, form);
        assert_cuda(cudaMemcpyAsync(in, source, BYTES, cudaMemcpyDefault, stream));
        for (int fire = 0; fire < 100; fire++) {
            assert_ok(smlane_job_fire(made.job, &request, nullptr));
            launch_transform(stream, out, in, WORDS, nullptr);
        }
        assert_cuda(cudaMemcpyAsync(result, in, BYTES, cudaMemcpyDefault, stream));
        assert_ok(smlane_wait(lane("a"), TIMEOUT));
        assert_transformed(result, source, WORDS, 200);
        finish_job(made);
    }
}

static void constants_are_seen(void **state) {
    (void)state;
    uint32_t *source = host_words(WORDS);
    uint32_t *out = host_words(WORDS);
    smlane_job *job;
    cudaStream_t stream;
    open_layout("a=2,b=rest");
    assert_ok(smlane_job_create(lane("a"), nullptr, &job));
    assert_ok(smlane_job_begin(job, &stream));
    launch_transform_constants(stream, out);
    assert_ok(smlane_job_end(job));
    for (uint32_t fire = 0; fire < 500; fire++) {
        fill(source, fire);
        upload_constants(smlane_stream(lane("a")), source);
        if (fire & 2)
            assert_ok(smlane_wait(lane("a"), TIMEOUT));
        assert_ok(smlane_job_call(job, nullptr, nullptr, TIMEOUT, nullptr));
        assert_transformed(out, source, CONSTANT_WORDS, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(host_input_is_seen), GPU_TEST(host_input_is_seen_after_expiry),
        GPU_TEST(lane_input_is_seen_and_output_passed_on),
        GPU_TEST(fires_queue_up_between_lane_work), GPU_TEST(constants_are_seen)};
    start_gpu();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
