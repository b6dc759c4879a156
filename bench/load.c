#include "load.h"

#include <pthread.h>
#include <stdlib.h>

enum { DEPTH = 3 };
constexpr uint64_t WARM_UP_NS = 50 * SML_MS;
constexpr uint64_t PAUSE_NAP_NS = 100 * SML_US;

struct load {
    const neighbour_kind *kind;
    neighbour work;
    cudaEvent_t step_done[DEPTH][MOST_BULK_STREAMS];
    cudaGraph_t graph;
    unsigned graph_launches;
    smlane_graph *bound;
    pthread_t thread;
    atomic_bool stopping;
    _Atomic uint64_t pause_at;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    load_mark mark;
};

static void finish_step(load *bulk, size_t step, unsigned launches) {
    for (size_t i = bulk->kind->streams; i-- > 0;)
        MUST(cudaEventSynchronize(bulk->step_done[step % DEPTH][i]));
    pthread_mutex_lock(&bulk->lock);
    bulk->mark = (load_mark){bulk->mark.launches + launches, sml_now()};
    pthread_cond_broadcast(&bulk->advanced);
    pthread_mutex_unlock(&bulk->lock);
}

static unsigned queue_step(load *bulk, size_t stream) {
    if (!bulk->bound)
        return bulk->kind->step(&bulk->work, stream);
    must_smlane(smlane_graph_launch(bulk->bound, nullptr));
    return bulk->graph_launches;
}

static void *feed(void *argument) {
    load *bulk = argument;
    const cudaStream_t *streams = bulk->work.seats->bulk;
    unsigned launches = 0;
    MUST(cudaSetDevice(bulk->work.device));
    for (size_t step = 0; !bulk->stopping; step++) {
        if (step >= DEPTH)
            finish_step(bulk, step, launches);
        while (sml_now() >= bulk->pause_at && !bulk->stopping)
            sml_sleep(PAUSE_NAP_NS);
        launches = 0;
        for (size_t i = 0; i < bulk->kind->streams; i++) {
            launches += queue_step(bulk, i);
            MUST(cudaEventRecord(bulk->step_done[step % DEPTH][i], streams[i]));
        }
        MUST(cudaGetLastError());
    }
    for (size_t i = 0; i < bulk->kind->streams; i++)
        MUST(cudaStreamSynchronize(streams[i]));
    return nullptr;
}

load *load_create(const neighbour_kind *kind, int device) {
    load *bulk = must_allocate(1, sizeof *bulk);
    *bulk = (load){.kind = kind,
                   .work.device = device,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .advanced = PTHREAD_COND_INITIALIZER};
    if (kind->bytes)
        bulk->work.memory = random_device_memory(kind->bytes);
    CALL_IF_SET(kind->create, &bulk->work);
    /* The thread sleeps on the last stream's event, since polling the driver would slow the
     * launches that are measured, and so would an interrupt from every stream. */
    for (size_t i = 0, last = kind->streams - 1; i <= last; i++)
        for (size_t step = 0; step < DEPTH; step++)
            MUST(cudaEventCreateWithFlags(&bulk->step_done[step][i],
                                          cudaEventDisableTiming |
                                              (i == last ? cudaEventBlockingSync : 0)));
    return bulk;
}

void load_destroy(load *bulk) {
    for (size_t i = 0; i < DEPTH * bulk->kind->streams; i++)
        MUST(cudaEventDestroy(bulk->step_done[i % DEPTH][i / DEPTH]));
    CALL_IF_SET(bulk->kind->destroy, &bulk->work);
    if (bulk->graph)
        MUST(cudaGraphDestroy(bulk->graph));
    MUST(cudaFree(bulk->work.memory));
    free(bulk);
}

cudaGraph_t load_capture(load *bulk, const seating *seats) {
    bulk->work.seats = seats;
    CALL_IF_SET(bulk->kind->begin, &bulk->work);
    MUST(cudaStreamBeginCapture(seats->bulk[0], cudaStreamCaptureModeThreadLocal));
    bulk->graph_launches = bulk->kind->step(&bulk->work, 0);
    MUST(cudaStreamEndCapture(seats->bulk[0], &bulk->graph));
    CALL_IF_SET(bulk->kind->end, &bulk->work);
    return bulk->graph;
}

void load_start(load *bulk, const seating *seats, bool tuned) {
    bulk->work.seats = seats;
    bulk->work.tuned = tuned;
    bulk->work.spent = false;
    bulk->stopping = false;
    CALL_IF_SET(bulk->kind->begin, &bulk->work);
    if (seats->binds_bulk)
        must_smlane(smlane_graph_bind(seats->bulk_lane, bulk->graph, &bulk->bound));
    if (pthread_create(&bulk->thread, nullptr, feed, bulk) != 0)
        bench_die("cannot start the load's thread");
    sleep_until(load_next_mark(bulk).time + WARM_UP_NS);
}

void load_pause_at(load *bulk, uint64_t time) {
    bulk->pause_at = time;
}

void load_refill(load *bulk) {
    for (int step = 0; step < DEPTH; step++)
        load_next_mark(bulk);
}

load_mark load_next_mark(load *bulk) {
    load_pause_at(bulk, UINT64_MAX);
    pthread_mutex_lock(&bulk->lock);
    for (const uint64_t seen = bulk->mark.launches; bulk->mark.launches == seen;)
        pthread_cond_wait(&bulk->advanced, &bulk->lock);
    const load_mark mark = bulk->mark;
    pthread_mutex_unlock(&bulk->lock);
    return mark;
}

bool load_is_spent(const load *bulk) {
    return bulk->work.spent;
}

uint64_t load_cpu_time(const load *bulk) {
    clockid_t clock;
    pthread_getcpuclockid(bulk->thread, &clock);
    return cpu_time(clock);
}

void load_stop(load *bulk) {
    bulk->stopping = true;
    pthread_join(bulk->thread, nullptr);
    smlane_graph_destroy(bulk->bound);
    bulk->bound = nullptr;
    CALL_IF_SET(bulk->kind->end, &bulk->work);
}
