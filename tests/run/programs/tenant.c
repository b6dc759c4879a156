/* One of the programs that run side by side. It takes commands on standard input, a line each, and
 * gives each one line in reply, which starts with the command. */
#include <poll.h>
#include <unistd.h>

#include "runtime.h"

enum { LIFETIME_S = 120, QUEUED = 16 };
constexpr uint64_t MEETING_STAY = 50 * SML_MS;
constexpr uint64_t BLOCK_STAY = 500 * SML_US;

static uint32_t *words;
static meeting filling;
static struct service {
    unsigned long rounds, wrong;
    uint64_t stall_ns;
    cudaError_t error;
} service;

/* Takes every SM of the lane until "release". */
static void fill(void) {
    filling = new_meeting(HOLD_LIMIT, HOLD_LIMIT);
    CUDA(meet_in(nullptr, lane_sms, whole_sm_bytes(), filling));
    const uint64_t start = sml_now();
    while (!filling.flags->met && sml_now() - start < HOLD_LIMIT)
        sml_sleep(100 * SML_US);
    printf("fill full=%u\n", filling.flags->met && !filling.flags->gave_up);
}

static void release_lane(void) {
    const bool stayed = !filling.flags->hold.ended;
    filling.flags->hold.released = 1;
    CUDA(cudaDeviceSynchronize());
    printf("release stayed=%d\n", stayed);
}

/* Processes that only take turns would meet too, but lose half of their time. */
static void meet(void) {
    const meeting of = new_meeting(HOLD_LIMIT / 4, MEETING_STAY);
    CUDA(meet_in(nullptr, lane_sms, whole_sm_bytes(), of));
    const bool met = all_met(of);
    printf("meet met=%d lost=%.3f\n", met, (double)of.flags->lost_ns / MEETING_STAY);
}

static void overfill(void) {
    const meeting of = new_meeting(MEETING_STAY, 0);
    CUDA(meet_in(nullptr, lane_sms + 1, whole_sm_bytes(), of));
    printf("overfill met=%d\n", all_met(of));
}

static cudaError_t serve_one(void) {
    static uint32_t request[WORDS], reply[WORDS];
    const pattern with = new_pattern(WORDS);
    write_pattern(request, with);
    cudaError_t error = cudaMemcpy(words, request, sizeof request, cudaMemcpyHostToDevice);
    if (!error)
        error = transform_in(nullptr, words, 0);
    if (!error)
        error = cudaMemcpy(reply, words, sizeof reply, cudaMemcpyDeviceToHost);
    for (size_t i = 0; !error && i < WORDS; i++)
        service.wrong += reply[i] != transformed(request[i]);
    return error;
}

/* Until the next command, and once more after it has come. */
static void serve(void) {
    service = (struct service){.error = serve_one()};
    puts("serve");
    uint64_t last = sml_now();
    for (bool ending = false; !ending && !service.error; service.rounds++) {
        ending = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
        service.error = serve_one();
        const uint64_t now = sml_now();
        if (now - last > service.stall_ns)
            service.stall_ns = now - last;
        last = now;
    }
}

static void report(void) {
    printf("report rounds=%lu wrong=%lu stall_ms=%.2f error=%s\n", service.rounds, service.wrong,
           (double)service.stall_ns / SML_MS, cudaGetErrorName(service.error));
}

static void queue_work(cudaStream_t stream) {
    for (int i = 0; i < QUEUED; i++)
        if (!CUDA(transform_in(stream, words, BLOCK_STAY)))
            exit(1);
}

/* One stream is always busy while the other is waited for. */
static void train(void) {
    const cudaStream_t both[] = {nullptr, streams[NON_BLOCKING]};
    queue_work(both[0]);
    puts("train");
    for (int turn = 0;; turn = !turn) {
        queue_work(both[!turn]);
        if (!CUDA(cudaStreamSynchronize(both[turn])))
            exit(1);
    }
}

static void leave(void) {
    queue_work(nullptr);
    queue_work(streams[NON_BLOCKING]);
    puts("leave");
    exit(0);
}

static void fault(void) {
    transform_in(nullptr, nullptr, 0);
    printf("fault error=%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    exit(1);
}

static void obey(void) {
    static const group commands[] = {
        {"fill\n", fill},         {"release\n", release_lane}, {"meet\n", meet},
        {"overfill\n", overfill}, {"serve\n", serve},          {"report\n", report},
        {"train\n", train},       {"leave\n", leave},          {"fault\n", fault}};
    start_runtime();
    words = device_memory(WORDS * sizeof *words);
    alarm(LIFETIME_S);
    setvbuf(stdin, nullptr, _IONBF, 0); /* serve() polls the descriptor */
    printf("ready sms=%d mps=%d\n", attribute(cudaDevAttrMultiProcessorCount),
           attribute(cudaDevAttrMpsEnabled));
    for (char line[32]; fgets(line, sizeof line, stdin);)
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            if (strcmp(line, commands[i].name) == 0)
                commands[i].run();
}

int main(int argc, char **argv) {
    return run_groups(argc, argv, &(group){"obey", obey}, 1);
}
