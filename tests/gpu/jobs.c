#include "jobs.h"

static void do_nothing(void *unused) {
    (void)unused;
}

static void transform_on_a_branch(cudaStream_t stream, const uint32_t *in, uint32_t *out) {
    cudaStream_t branch; /* made outside the lane, as a library's own would be */
    cudaEvent_t event;
    assert_cuda(cudaStreamCreateWithFlags(&branch, cudaStreamNonBlocking));
    assert_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    assert_cuda(cudaEventRecord(event, stream));
    assert_cuda(cudaStreamWaitEvent(branch, event, 0));
    launch_delay(branch, 5 * SML_US);
    if (in)
        launch_transform(branch, in, out, WORDS, nullptr);
    launch_delay(stream, 0);
    assert_cuda(cudaEventRecord(event, branch));
    assert_cuda(cudaStreamWaitEvent(stream, event, 0));
}

static void record(test_job made, shape form, cudaStream_t stream, const uint32_t *in,
                   uint32_t *out, uint32_t *staging) {
    if (form == RESIDENT) {
        launch_resident_transform(stream, smlane_job_port(made.job), 1, 256, in, out, made.runs);
        return;
    }
    launch_transform(stream, smlane_job_request(made.job), smlane_job_reply(made.job),
                     MESSAGE_WORDS, made.runs);
    for (int i = 0; form == MANY_KERNELS && i < 20; i++)
        launch_delay(stream, 0);
    if (form == WITH_A_CALLBACK)
        assert_cuda(cudaLaunchHostFunc(stream, do_nothing, nullptr));
    if (form == WITH_A_COPY)
        assert_cuda(cudaMemsetAsync(staging, 0, WORDS * sizeof *staging, stream));
    if (form == WITH_A_COPY && in) {
        assert_cuda(cudaMemcpyAsync(staging, in, WORDS * sizeof *in, cudaMemcpyDefault, stream));
        in = staging;
    }
    if (form == TWO_BRANCHES)
        transform_on_a_branch(stream, in, out);
    else if (in)
        launch_transform(stream, in, out, WORDS, nullptr);
}

test_job make_job(smlane_lane *in_lane, shape form, smlane_job_options options, const uint32_t *in,
                  uint32_t *out) {
    test_job made = {.runs = device_words(1 + WORDS)};
    cudaStream_t stream;
    options.form = form == RESIDENT   ? SMLANE_JOB_RESIDENT
                   : form == LAUNCHED ? SMLANE_JOB_LAUNCHED
                                      : SMLANE_JOB_ARMED;
    options.request_bytes = options.reply_bytes = sizeof(message);
    assert_ok(smlane_job_create(in_lane, &options, &made.job));
    assert_ok(smlane_job_begin(made.job, &stream));
    record(made, form, stream, in, out, made.runs + 1);
    assert_ok(smlane_job_end(made.job));
    return made;
}

smlane_job *begin_job(smlane_lane *in, smlane_job_form form, cudaStream_t *stream) {
    const smlane_job_options options = SMLANE_JOB_OPTIONS(.form = form);
    smlane_job *job;
    assert_ok(smlane_job_create(in, &options, &job));
    assert_ok(smlane_job_begin(job, stream));
    return job;
}

void assert_armed(const smlane_job *job) {
    const char *why = smlane_job_why_unarmed(job);
    assert_string_equal(why ? why : "armed", "armed");
}

message make_request(uint32_t seed) {
    message request;
    for (uint32_t i = 0; i < MESSAGE_WORDS; i++)
        request.words[i] = seed * 2654435761U + i;
    return request;
}

bool is_reply_to(const message *reply, uint32_t seed) {
    const message request = make_request(seed);
    for (size_t i = 0; i < MESSAGE_WORDS; i++)
        if (reply->words[i] != transformed(request.words[i]))
            return false;
    return true;
}

void finish_job(test_job made) {
    uint64_t fires;
    smlane_job_counts(made.job, &fires, nullptr);
    assert_ok(smlane_job_destroy(made.job));
    assert_int_equal(read_device_word(made.runs), fires);
}
