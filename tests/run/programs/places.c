/* Every way to launch a kernel reaches the same SMs. */
#include <pthread.h>

#include "runtime.h"

enum { THREADS = 16, CLUSTER = 8 };

static void the_sm_count_is_the_lanes(void) {
    struct cudaDeviceProp properties = {0};
    CUDA(cudaGetDeviceProperties(&properties, 0));
    const unsigned count = attribute(cudaDevAttrMultiProcessorCount);
    expect(count == lane_sms, "the attribute says %u SMs", count);
    expect(properties.multiProcessorCount == (int)lane_sms, "the properties say %d SMs",
           properties.multiProcessorCount);
}

static void every_stream(void) {
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        CUDA(mark_in(streams[kind], marks));
        CUDA(cudaStreamSynchronize(streams[kind]));
        expect_whole_lane(marks, stream_names[kind]);

        CUDA(cudaLaunchKernel(kernel_address(MARK), (dim3){WIDE_GRID, 1, 1}, (dim3){BLOCK, 1, 1},
                              (void *[]){&marks}, 0, streams[kind]));
        CUDA(cudaStreamSynchronize(streams[kind]));
        expect_whole_lane(marks, stream_names[kind]);
    }
}

static void describe_stream(cudaStream_t stream, const char *name) {
    unsigned flags = 0;
    int priority = 0, device = -1;
    CUDA(cudaStreamGetFlags(stream, &flags));
    CUDA(cudaStreamGetPriority(stream, &priority));
    CUDA(cudaStreamGetDevice(stream, &device));
    answer("%s has flags %u, priority %d and device %d", name, flags, priority, device);
}

static void streams_keep_their_flags_and_priority(void) {
    int least = 0, greatest = 0;
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++)
        describe_stream(streams[kind], stream_names[kind]);
    CUDA(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    for (int priority = greatest - 1; priority <= least; priority++) {
        cudaStream_t stream = nullptr;
        CUDA(cudaStreamCreateWithPriority(&stream, priority & cudaStreamNonBlocking, priority));
        describe_stream(stream, "a new stream");
        CUDA(mark_in(stream, marks));
        CUDA(cudaStreamSynchronize(stream));
        expect_whole_lane(marks, "a stream with a priority");
        CUDA(cudaStreamDestroy(stream));
    }
}

static void *mark_from_thread(void *own_marks) {
    cudaStream_t own = nullptr;
    CUDA(cudaStreamCreate(&own));
    const cudaStream_t all[] = {nullptr, cudaStreamLegacy, cudaStreamPerThread, own,
                                streams[NON_BLOCKING]};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        CUDA(mark_in(all[i], own_marks));
        CUDA(cudaStreamSynchronize(all[i]));
        expect_part_of_lane(own_marks, 0, "a thread's kernel");
    }
    CUDA(cudaStreamDestroy(own));
    /* The thread ends before its kernel does. */
    CUDA(fill_in(cudaStreamPerThread, nullptr, (pattern){0}, SLOW));
    CUDA(mark_in(cudaStreamPerThread, own_marks));
    return nullptr;
}

static void many_threads(void) {
    uint32_t (*own_marks)[SM_IDS] = host_memory(THREADS * sizeof *own_marks);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], nullptr, mark_from_thread, own_marks[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    CUDA(cudaDeviceSynchronize());
    for (size_t i = 0; i < THREADS; i++)
        expect_part_of_lane(own_marks[i], 0, "an ended thread's kernel");
}

static cudaError_t launch_together(kernel_name name, unsigned blocks, unsigned threads,
                                   size_t shared_bytes, cudaStream_t stream, void *argument) {
    return cudaLaunchCooperativeKernel(kernel_address(name), (dim3){blocks, 1, 1},
                                       (dim3){threads, 1, 1}, &argument, shared_bytes, stream);
}

static void cooperative_launches_sized_from_the_sm_count(void) {
    const unsigned sms = attribute(cudaDevAttrMultiProcessorCount);
    const size_t bytes = whole_sm_bytes();
    int per_sm = 0;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel_address(MARK), BLOCK, 0));
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        meeting of = new_meeting(HOLD_LIMIT, 0);
        CUDA(launch_together(MEET, sms, 1, bytes, streams[kind], &of));
        expect(all_met(of), "%u blocks did not run at once in %s", sms, stream_names[kind]);

        CUDA(launch_together(MARK, per_sm * sms, BLOCK, 0, streams[kind], &marks));
        CUDA(cudaDeviceSynchronize());
        expect_whole_lane(marks, stream_names[kind]);
    }
    const cudaError_t error = launch_together(MARK, per_sm * sms * 2, BLOCK, 0, nullptr, &marks);
    expect(error == cudaErrorCooperativeLaunchTooLarge, "twice the grid gave %s",
           cudaGetErrorName(error));
    cudaGetLastError();
}

static cudaLaunchConfig_t in_clusters(unsigned blocks, unsigned threads, cudaStream_t stream) {
    static cudaLaunchAttribute size = {.id = cudaLaunchAttributeClusterDimension,
                                       .val.clusterDim = {CLUSTER, 1, 1}};
    return (cudaLaunchConfig_t){{blocks, 1, 1}, {threads, 1, 1}, 0, stream, &size, 1};
}

static void clusters(void) {
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        const cudaLaunchConfig_t config = in_clusters(WIDE_GRID, BLOCK, streams[kind]);
        CUDA(cudaLaunchKernelExC(&config, kernel_address(MARK), (void *[]){&marks}));
        CUDA(cudaStreamSynchronize(streams[kind]));
        expect_part_of_lane(marks, 0, stream_names[kind]);
    }
}

static void as_many_clusters_as_are_promised_run_at_once(void) {
    for (stream_kind kind = DEFAULT; kind <= BLOCKING; kind++) {
        cudaLaunchConfig_t config = in_clusters(CLUSTER, 1, streams[kind]);
        config.dynamicSmemBytes = whole_sm_bytes();
        int count = 0;
        CUDA(cudaOccupancyMaxActiveClusters(&count, kernel_address(MEET), &config));
        if (!expect(count > 0 && count * CLUSTER <= (int)lane_sms, "%d clusters are promised in %s",
                    count, stream_names[kind]))
            continue;
        meeting of = new_meeting(HOLD_LIMIT, 0);
        config.gridDim.x = count * CLUSTER;
        CUDA(cudaLaunchKernelExC(&config, kernel_address(MEET), (void *[]){&of}));
        expect(all_met(of), "%d clusters did not run at once in %s", count, stream_names[kind]);
    }
}

void check_one_kernel(void) {
    const unsigned early = attribute(cudaDevAttrMultiProcessorCount);
    expect(early == lane_sms, "before there is a context, the attribute says %u SMs", early);
    RUN(the_sm_count_is_the_lanes);
}

void check_places(void) {
    check_one_kernel();
    RUN(every_stream);
    RUN(streams_keep_their_flags_and_priority);
    RUN(many_threads);
    RUN(cooperative_launches_sized_from_the_sm_count);
    if (attribute(cudaDevAttrClusterLaunch)) {
        RUN(clusters);
        RUN(as_many_clusters_as_are_promised_run_at_once);
    }
}
