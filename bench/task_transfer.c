/* A small copy over the bus. Its words count up from the request, and all are checked. */
#include <stdlib.h>

#include "kernels.h"
#include "request.h"

enum { BYTES = 256 << 10, WORDS = BYTES / sizeof(uint32_t) };

typedef struct buffers {
    uint32_t *host, *device;
} buffers;

static void open_buffers(requester *from) {
    buffers *ends = from->own = must_allocate(1, sizeof *ends);
    ends->device = random_device_memory(BYTES);
    if (from->variant == PAGEABLE)
        ends->host = must_allocate(WORDS, sizeof(uint32_t));
    else
        MUST(cudaHostAlloc((void **)&ends->host, BYTES, cudaHostAllocMapped));
}

static void close_buffers(requester *from) {
    buffers *ends = from->own;
    MUST(cudaFree(ends->device));
    if (from->variant == PAGEABLE)
        free(ends->host);
    else
        MUST(cudaFreeHost(ends->host));
    free(ends);
}

static void copy(const requester *from, void *target, const void *source) {
    const seating *seats = from->seats;
    if (seats->lane)
        must_smlane(smlane_copy(seats->lane, nullptr, target, source, BYTES, BENCH_TIMEOUT_NS));
    else if (from->variant == TUNED)
        launch_copy(seats->critical, target, source, BYTES);
    else
        MUST(cudaMemcpyAsync(target, source, BYTES, cudaMemcpyDefault, seats->critical));
}

static void fill_host(const requester *from) {
    const buffers *ends = from->own;
    const uint32_t first = from->request;
    for (uint32_t i = 0; i < WORDS; i++)
        ends->host[i] = first + i;
}

static void upload(const requester *from) {
    const buffers *ends = from->own;
    copy(from, ends->device, ends->host);
}

static void check_device(const requester *from) {
    const buffers *ends = from->own;
    launch_check_count(from->seats->critical, ends->device, BYTES, from->request,
                       &from->mailbox->reply);
    requester_expect_no_fault(from, from->seats->critical, "the upload");
}

const task upload_task = {upload, check_device, fill_host, open_buffers, close_buffers};

static void fill_device(const requester *from) {
    const buffers *ends = from->own;
    launch_count(from->seats->critical, ends->device, BYTES, from->request);
    MUST(cudaStreamSynchronize(from->seats->critical));
}

static void download(const requester *from) {
    const buffers *ends = from->own;
    copy(from, ends->host, ends->device);
}

static void check_host(const requester *from) {
    const buffers *ends = from->own;
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < WORDS; i++)
        wrong += ends->host[i] != from->request + i;
    if (wrong)
        bench_die("request %u left %u of the download's %d words wrong", from->request, wrong,
                  WORDS);
}

const task download_task = {download, check_host, fill_device, open_buffers, close_buffers};
