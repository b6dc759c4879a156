/* A narrow copy, which stands in for a collective, beside products that take about as long. */
#include <stdlib.h>

#include "kernels.h"
#include "products.h"
#include "request.h"

enum { PRODUCTS = 8, COPY_BYTES = 1 << 30 };
/* cuBLAS may add in another order on other SMs. */
#define PRODUCT_TOLERANCE (1.0F / 32)

typedef struct overlap {
    cublasHandle_t cublas;
    cudaStream_t product_stream;
    char *source; /* the factors are its start */
    char *target, *products, *expected;
} overlap;

static void *zeroed_device_memory(size_t bytes) {
    void *memory;
    MUST(cudaMalloc(&memory, bytes));
    MUST(cudaMemset(memory, 0, bytes));
    return memory;
}

static void open_overlap(requester *from) {
    overlap *self = from->own = must_allocate(1, sizeof *self);
    const unsigned sms_left = from->run->card.sms - COLLECTIVE_BLOCKS;
    *self = (overlap){.cublas = products_create(from->variant == TUNED ? sms_left : 0),
                      .product_stream =
                          from->variant == SERIAL ? from->seats->critical : from->seats->bulk[0],
                      .source = random_device_memory(COPY_BYTES),
                      .target = zeroed_device_memory(COPY_BYTES),
                      .products = zeroed_device_memory((size_t)PRODUCTS * MATRIX_BYTES),
                      .expected = zeroed_device_memory(MATRIX_BYTES)};
    products_launch(self->cublas, self->source, self->expected); /* on the whole device */
    MUST(cudaDeviceSynchronize());
    products_use_stream(self->cublas, self->product_stream);
}

static void close_overlap(requester *from) {
    overlap *self = from->own;
    products_destroy(self->cublas);
    MUST(cudaFree(self->source));
    MUST(cudaFree(self->target));
    MUST(cudaFree(self->products));
    MUST(cudaFree(self->expected));
    free(self);
}

static size_t product_count(const requester *from) {
    return from->variant == ONLY_COPY ? 0 : PRODUCTS;
}

/* The copy goes first, so that it finds free SMs in every mode. The requester waits for it. */
static void run_both(const requester *from) {
    const overlap *self = from->own;
    if (from->variant != ONLY_PRODUCTS)
        launch_narrow_copy(from->seats->critical, self->target, self->source, COPY_BYTES);
    for (size_t i = 0; i < product_count(from); i++)
        products_launch(self->cublas, self->source, self->products + i * MATRIX_BYTES);
    if (from->seats->bulk_lane)
        must_smlane(smlane_wait(from->seats->bulk_lane, BENCH_TIMEOUT_NS));
    else
        MUST(cudaStreamSynchronize(self->product_stream));
}

static void check_both(const requester *from) {
    const overlap *self = from->own;
    uint32_t *fault = &from->mailbox->reply;
    for (size_t i = 0; i < product_count(from); i++)
        launch_check_and_clear(nullptr, self->products + i * MATRIX_BYTES, self->expected,
                               MATRIX_BYTES, PRODUCT_TOLERANCE, fault);
    requester_expect_no_fault(from, nullptr, "a product");
    if (from->variant != ONLY_PRODUCTS)
        launch_check_and_clear(nullptr, self->target, self->source, COPY_BYTES, 0, fault);
    requester_expect_no_fault(from, nullptr, "the copy");
}

const task overlap_task = {run_both, check_both, nullptr, open_overlap, close_overlap};
