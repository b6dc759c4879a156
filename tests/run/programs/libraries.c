/* cuBLAS and cuFFT, with results that are known exactly. */
#include <cublas_v2.h>
#include <cufft.h>
#include <math.h>

#include "graphs.h"

enum { SIDE = 1024, CELLS = SIDE * SIDE, POINTS = 4096, SIGNALS = 256, SAMPLES = POINTS * SIGNALS };

/* Small integers, so that every sum is exact, with TF32 too. */
static float cell(unsigned index) {
    return (float)((index * 2654435761U >> 16) % 7) - 3;
}

static unsigned count_wrong_cells(const float *square) {
    unsigned wrong = 0;
    for (unsigned index = 0; index < CELLS; index += 61) {
        float sum = 0;
        for (unsigned k = 0; k < SIDE; k++)
            sum += cell(index % SIDE + k * SIDE) * cell(k + index / SIDE * SIDE);
        wrong += square[index] != sum;
    }
    return wrong;
}

static void square(cublasHandle_t blas, const float *in, float *out) {
    SUCCEEDS(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &(float){1}, in, SIDE,
                         in, SIDE, &(float){0}, out, SIDE));
}

static void expect_square(float *out, cudaStream_t stream, const char *where) {
    static float host[CELLS];
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost));
    const unsigned wrong = count_wrong_cells(host);
    expect(wrong == 0, "%u cells are wrong in %s", wrong, where);
    CUDA(cudaMemset(out, 0, sizeof host));
    CUDA(cudaDeviceSynchronize());
}

static void products(void) {
    static float host[CELLS];
    float *in = device_memory(sizeof host), *out = device_memory(sizeof host);
    cublasHandle_t blas;
    for (unsigned i = 0; i < CELLS; i++)
        host[i] = cell(i);
    if (!SUCCEEDS(cublasCreate(&blas)))
        return;
    SUCCEEDS(cublasSetMatrix(SIDE, SIDE, sizeof *host, host, SIDE, in, SIDE));
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        SUCCEEDS(cublasSetStream(blas, streams[kind]));
        SUCCEEDS(
            cublasSetMathMode(blas, kind % 2 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
        square(blas, in, out);
        expect_square(out, streams[kind], stream_names[kind]);
    }
    SUCCEEDS(cublasSetStream(blas, streams[BLOCKING]));
    begin_capture(streams[BLOCKING]);
    square(blas, in, out);
    CUDA(cudaGraphLaunch(instantiate(end_capture(streams[BLOCKING]), 0), nullptr));
    expect_square(out, nullptr, "a graph");
    SUCCEEDS(cublasDestroy(blas));
}

/* Signal n is a tone in bin n. */
static cufftComplex tone(unsigned sample) {
    const double angle = 2 * M_PI * (sample / POINTS * (sample % POINTS) % POINTS) / POINTS;
    return (cufftComplex){(float)cos(angle), (float)sin(angle)};
}

static unsigned count_wrong_bins(const cufftComplex *spectra) {
    unsigned wrong = 0;
    for (unsigned i = 0; i < SAMPLES; i++) {
        const float expected = i / POINTS == i % POINTS ? POINTS : 0;
        wrong += !(hypotf(spectra[i].x - expected, spectra[i].y) < 0.1F);
    }
    return wrong;
}

static void transforms(void) {
    static cufftComplex tones[SAMPLES], spectra[SAMPLES];
    cufftComplex *data = device_memory(sizeof tones);
    cufftHandle plan;
    for (unsigned i = 0; i < SAMPLES; i++)
        tones[i] = tone(i);
    if (!SUCCEEDS(cufftPlan1d(&plan, POINTS, CUFFT_C2C, SIGNALS)))
        return;
    /* Only the default stream's order stands between these calls. */
    for (stream_kind kind = 0; kind <= BLOCKING; kind++) {
        CUDA(cudaMemcpy(data, tones, sizeof tones, cudaMemcpyHostToDevice));
        SUCCEEDS(cufftSetStream(plan, streams[kind]));
        SUCCEEDS(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
        CUDA(cudaMemcpy(spectra, data, sizeof spectra, cudaMemcpyDeviceToHost));
        const unsigned wrong = count_wrong_bins(spectra);
        expect(wrong == 0, "%u bins are wrong in %s", wrong, stream_names[kind]);
    }
    SUCCEEDS(cufftDestroy(plan));
}

static void check_libraries(void) {
    RUN(products);
    RUN(transforms);
}

int main(int argc, char **argv) {
    return run_groups(argc, argv, &(group){"libraries", check_libraries}, 1);
}
