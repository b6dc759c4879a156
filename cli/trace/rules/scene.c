#include "scene.h"

#include <stdlib.h>
#include <string.h>

#include "need.h"

typedef struct place {
    trace_id process, device, lane;
} place;

static int by_process_and_device(const void *left, const void *right) {
    const place *a = left, *b = right;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

/* Returns the index of each lane's scene. */
static size_t *set_scenes(const struct trace *model, survey *all) {
    const size_t count = model->lanes.count;
    place *places = cli_allocate(count, sizeof *places);
    size_t *scene_of = cli_allocate(count, sizeof *scene_of);
    for (trace_id i = 0; i < count; i++)
        places[i] = (place){model->lanes.at[i].process, model->lanes.at[i].device, i};
    qsort(places, count, sizeof *places, by_process_and_device);
    all->scenes = cli_allocate(count, sizeof *all->scenes);
    for (size_t i = 0; i < count; i++) {
        if (!i || by_process_and_device(&places[i - 1], &places[i]))
            all->scenes[all->count++] = (scene){.trace = model,
                                                .process = &model->processes.at[places[i].process],
                                                .device = &model->devices.at[places[i].device],
                                                .survey = all};
        scene_of[places[i].lane] = all->count - 1;
    }
    free(places);
    return scene_of;
}

static void list_requests(const struct trace *model, survey *all) {
    size_t *ends = cli_allocate(model->processes.count + 1, sizeof *ends);
    request **latest = cli_allocate(model->threads.count, sizeof(request *));
    for (size_t i = 0; i < model->calls.count; i++)
        ends[model->threads.at[model->calls.at[i].thread].process + 1]++;
    for (size_t i = 0; i < model->processes.count; i++)
        ends[i + 1] += ends[i];
    for (scene *at = all->scenes; at < all->scenes + all->count; at++) {
        const size_t *slice = &ends[at->process - model->processes.at];
        at->requests = all->by_process + slice[0];
        at->request_count = slice[1] - slice[0];
    }
    for (size_t i = 0; i < model->calls.count; i++) {
        const trace_id thread = model->calls.at[i].thread;
        all->requests[i].call = &model->calls.at[i];
        all->by_process[ends[model->threads.at[thread].process]++] = &all->requests[i];
        request *previous = latest[thread];
        if (previous)
            previous->next = &all->requests[i];
        latest[thread] = &all->requests[i];
    }
    free(latest);
    free(ends);
}

static trace_id given_stream(const struct trace *model, const trace_work *work) {
    const trace_id named =
        work->call == TRACE_NONE ? TRACE_NONE : model->calls.at[work->call].stream;
    return named == TRACE_NONE ? work->stream : named;
}

static bool is_left_out(const struct trace *model, const trace_work *work) {
    const char *name = work->kind == TRACE_KERNEL ? model->kernels.at[work->kernel].name : "";
    return model->streams.at[work->stream].of_job ||
           model->streams.at[given_stream(model, work)].of_job ||
           (!strncmp(name, "sml_", strlen("sml_")) && strcmp(name, "sml_copy") != 0);
}

static void list_tasks(const struct trace *model, survey *all, const size_t *scene_of) {
    size_t taken = 0;
    for (size_t i = 0; i < model->work.count; i++)
        all->scenes[scene_of[model->work.at[i].lane]].task_count++;
    for (scene *at = all->scenes; at < all->scenes + all->count; at++) {
        at->tasks = all->tasks + taken;
        at->by_end = all->by_end + taken;
        taken += at->task_count;
        at->task_count = 0;
    }
    for (size_t i = 0; i < model->work.count; i++) {
        const trace_work *work = &model->work.at[i];
        scene *at = &all->scenes[scene_of[work->lane]];
        if (is_left_out(model, work))
            continue;
        task *added = &at->tasks[at->task_count++];
        *added = (task){.work = work, .stream = given_stream(model, work), .unexplained = 1};
        if (work->call == TRACE_NONE)
            continue;
        request *launch = &all->requests[work->call];
        added->call = launch->call;
        launch->first = launch->first ? launch->first : added;
        launch->last = last_to_end(launch->last, added);
    }
}

static void mark_ordered(const struct trace *model, const survey *all) {
    bool *told_to_wait = cli_allocate(model->streams.count, sizeof *told_to_wait);
    for (const request *each = all->requests; each < all->requests + model->calls.count; each++) {
        if (each->call->kind == TRACE_CALL_WAIT_EVENT && each->call->stream != TRACE_NONE) {
            told_to_wait[each->call->stream] = true;
        } else if (each->first) {
            each->first->ordered = told_to_wait[each->first->stream];
            told_to_wait[each->first->stream] = false;
        }
    }
    free(told_to_wait);
}

/* Tasks come by start. */
static void add_busy(const task *each, trace_ns *until, trace_ns *busy) {
    *busy += later(0, each->work->end - later(*until, each->work->start));
    *until = later(*until, each->work->end);
}

typedef struct stream_state {
    task *latest;
    trace_ns until;
} stream_state;

static void link_tasks(survey *all, scene *at, stream_state *streams, trace_ns *lane_until) {
    trace_ns until = 0;
    for (task *each = at->tasks; each < at->tasks + at->task_count; each++) {
        const trace_work *work = each->work;
        stream_state *stream = &streams[each->stream];
        /* A graph's later nodes wait along edges that the trace does not show. */
        const bool leads = each->call && all->requests[work->call].first == each;
        each->stream_free = leads ? earlier(stream->until, work->start) : work->start;
        each->ready =
            leads ? later(each->stream_free, earlier(each->call->start, work->start)) : work->start;
        if (stream->latest)
            stream->latest->next = each;
        stream->latest = each;
        add_busy(each, &stream->until, &all->stream_busy[each->stream]);
        add_busy(each, &lane_until[work->lane], &all->lane_busy[work->lane]);
        add_busy(each, &until, &at->busy);
    }
}

survey *survey_create(const struct trace *model) {
    survey *all = cli_allocate(1, sizeof *all);
    all->stream_busy = cli_allocate(model->streams.count, sizeof *all->stream_busy);
    all->lane_busy = cli_allocate(model->lanes.count, sizeof *all->lane_busy);
    all->tasks = cli_allocate(model->work.count, sizeof *all->tasks);
    all->by_end = cli_allocate(model->work.count, sizeof(task *));
    all->by_process = cli_allocate(model->calls.count, sizeof(request *));
    all->requests = cli_allocate(model->calls.count, sizeof *all->requests);
    size_t *scene_of = set_scenes(model, all);
    stream_state *streams = cli_allocate(model->streams.count, sizeof *streams);
    trace_ns *lane_until = cli_allocate(model->lanes.count, sizeof *lane_until);
    list_requests(model, all);
    list_tasks(model, all, scene_of);
    mark_ordered(model, all);
    for (scene *at = all->scenes; at < all->scenes + all->count; at++) {
        link_tasks(all, at, streams, lane_until);
        scene_weigh(at);
    }
    free(lane_until);
    free(streams);
    free(scene_of);
    return all;
}

void survey_destroy(survey *all) {
    free(all->scenes);
    free(all->stream_busy);
    free(all->lane_busy);
    free(all->tasks);
    free(all->by_end);
    free(all->by_process);
    free(all->requests);
    free(all);
}
