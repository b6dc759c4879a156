/* A stream with work has a queue and a thread to run it. Both end when it has been idle a while,
 * so that pools of streams cost nothing. */
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "stream.h"

constexpr uint64_t IDLE_LIFE_NS = 50 * SML_MS;

struct item {
    struct item *next;
    uint64_t position;
    bool is_blocking;
    struct work work;
};

struct queue {
    struct queue *next;
    uint64_t id;
    struct device *device;
    struct item *first, *last; /* the first stays until it has run */
    pthread_cond_t filled;
};

static struct queue *queues;
static uint64_t latest_position;
static unsigned host_waiters;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

static bool await_item(struct queue *queue) {
    const struct timespec deadline = sml_timespec(sml_now() + IDLE_LIFE_NS);
    for (int late = 0; !queue->first && !late;)
        late = pthread_cond_clockwait(&queue->filled, &driver_lock, CLOCK_MONOTONIC, &deadline);
    return queue->first;
}

static void run_first(struct queue *queue) {
    struct item *item = queue->first;
    run_work(queue->device, &item->work, nullptr);
    queue->first = item->next;
    free(item);
    pthread_cond_broadcast(&progress);
}

static void remove_queue(struct queue *queue) {
    struct queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_cond_destroy(&queue->filled);
    free(queue);
}

static void *serve(void *queue) {
    pthread_setname_np(pthread_self(), "fake-stream");
    LOCKED();
    while (await_item(queue))
        run_first(queue);
    remove_queue(queue);
    return nullptr;
}

static void start_thread(struct queue *queue) {
    pthread_t thread;
    sigset_t all;
    sigset_t callers;
    sigfillset(&all); /* the program's signals belong to its own threads */
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    if (pthread_create(&thread, nullptr, serve, queue) != 0)
        give_up("cannot start a stream's thread");
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
    pthread_detach(thread);
}

static struct queue *queue_of(const struct stream *stream) {
    for (struct queue *queue = queues; queue; queue = queue->next)
        if (queue->id == stream->queue)
            return queue;
    struct queue *queue = zeroed(sizeof *queue);
    *queue = (struct queue){.next = queues, .id = stream->queue, .device = stream->device};
    pthread_cond_init(&queue->filled, nullptr);
    start_thread(queue);
    return queues = queue;
}

void enqueue(const struct stream *stream, const struct work *work) {
    struct queue *queue = queue_of(stream);
    struct item *item = zeroed(sizeof *item);
    *item = (struct item){
        .position = ++latest_position, .is_blocking = is_blocking(stream), .work = *work};
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
    pthread_cond_signal(&queue->filled);
}

void enqueue_wait(const struct stream *stream, struct mark awaited) {
    if (!is_reached(awaited))
        enqueue(stream, &(struct work){.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
                                       .context = stream->context,
                                       .awaited = awaited});
}

struct mark mark_stream(const struct stream *stream) {
    return (struct mark){
        .device = stream->device, .queue = stream->queue, .position = latest_position};
}

struct mark mark_device(const struct device *device) {
    return (struct mark){.device = device, .queue = ANY_QUEUE, .position = latest_position};
}

struct mark mark_context(const struct context *context) {
    struct mark mark = mark_device(context->device);
    mark.context = context == context->device->primary ? nullptr : context->object.handle;
    return mark;
}

static bool takes_in(struct mark mark, const struct item *item) {
    return (!mark.context || item->work.context == mark.context) &&
           (!mark.is_of_blocking_streams || item->is_blocking);
}

static bool holds_up(const struct queue *queue, struct mark mark) {
    const struct item *item = queue->first;
    if (queue->device != mark.device || (mark.queue != ANY_QUEUE && mark.queue != queue->id))
        return false;
    while (item && !takes_in(mark, item))
        item = item->next;
    return item && item->position <= mark.position;
}

bool is_reached(struct mark mark) {
    for (const struct queue *queue = queues; queue; queue = queue->next)
        if (holds_up(queue, mark))
            return false;
    return true;
}

void await_mark(struct mark mark) {
    const bool is_host = current_call();
    host_waiters += is_host;
    while (!is_reached(mark))
        pthread_cond_wait(&progress, &driver_lock);
    host_waiters -= is_host;
}

bool fake_is_host_waiting(void) {
    LOCKED();
    return host_waiters;
}

size_t fake_queued_work(void) {
    LOCKED();
    size_t count = 0;
    for (const struct queue *queue = queues; queue; queue = queue->next)
        for (const struct item *item = queue->first; item; item = item->next)
            count++;
    return count;
}

size_t fake_busy_streams(void) {
    LOCKED();
    size_t count = 0;
    for (const struct queue *queue = queues; queue; queue = queue->next)
        count += queue->first != nullptr;
    return count;
}

size_t fake_running_streams(void) {
    LOCKED();
    size_t count = 0;
    for (const struct queue *queue = queues; queue; queue = queue->next) {
        const struct work *work = queue->first ? &queue->first->work : nullptr;
        count += work && (work->type != CU_GRAPH_NODE_TYPE_WAIT_EVENT || is_reached(work->awaited));
    }
    return count;
}
