/* Entry points that pass on to one in calls.h: per-thread variants, older signatures, and two that
 * are made up. A row has the name, the symbol, the version that brought it, the end of a per-thread
 * variant's symbol, the parameters and the call. */
#ifndef FAKE_VARIANTS_H
#define FAKE_VARIANTS_H

#include <cudaTypedefs.h>

#include "core.h"

#define SHAPE_PARAMETERS                                                                           \
    CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,    \
        unsigned shared, CUstream s, void **arguments
#define SHAPE f, gx, gy, gz, bx, by, bz, shared, s, arguments

/* clang-format off */
#define FAKE_VARIANTS(X)                                                                           \
    X(cuLaunchKernel, cuLaunchKernel, 7000, _ptsz, (SHAPE_PARAMETERS, void **extra),               \
      cuLaunchKernel(SHAPE, extra))                                                                \
    X(cuLaunchKernelEx, cuLaunchKernelEx, 11060, _ptsz,                                            \
      (const CUlaunchConfig *config, CUfunction f, void **arguments, void **extra),                \
      cuLaunchKernelEx(config, f, arguments, extra))                                               \
    X(cuLaunchCooperativeKernel, cuLaunchCooperativeKernel, 9000, _ptsz, (SHAPE_PARAMETERS),       \
      cuLaunchCooperativeKernel(SHAPE))                                                            \
    X(cuGraphLaunch, cuGraphLaunch, 10000, _ptsz, (CUgraphExec graph, CUstream s),                 \
      cuGraphLaunch(graph, s))                                                                     \
    X(cuStreamQuery, cuStreamQuery, 7000, _ptsz, (CUstream s), cuStreamQuery(s))                   \
    X(cuStreamSynchronize, cuStreamSynchronize, 7000, _ptsz, (CUstream s), cuStreamSynchronize(s)) \
    X(cuStreamWaitEvent, cuStreamWaitEvent, 7000, _ptsz, (CUstream s, CUevent e, unsigned flags),  \
      cuStreamWaitEvent(s, e, flags))                                                              \
    X(cuEventRecord, cuEventRecord, 7000, _ptsz, (CUevent e, CUstream s), cuEventRecord(e, s))     \
    X(cuStreamBeginCapture, cuStreamBeginCapture_v2, 10010, _ptsz,                                 \
      (CUstream s, CUstreamCaptureMode mode), cuStreamBeginCapture(s, mode))                       \
    X(cuStreamEndCapture, cuStreamEndCapture, 10000, _ptsz, (CUstream s, CUgraph *graph),          \
      cuStreamEndCapture(s, graph))                                                                \
    X(cuMemcpyDtoH, cuMemcpyDtoH_v2, 7000, _ptds, (void *to, CUdeviceptr from, size_t n),          \
      cuMemcpyDtoH(to, from, n))                                                                   \
    X(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, 7000, _ptsz,                                        \
      (void *to, CUdeviceptr from, size_t n, CUstream s), cuMemcpyDtoHAsync(to, from, n, s))       \
    X(cuMemsetD8, cuMemsetD8_v2, 7000, _ptds, (CUdeviceptr to, unsigned char value, size_t n),     \
      cuMemsetD8(to, value, n))                                                                    \
    X(cuMemsetD8Async, cuMemsetD8Async, 7000, _ptsz,                                               \
      (CUdeviceptr to, unsigned char value, size_t n, CUstream s),                                 \
      cuMemsetD8Async(to, value, n, s))                                                            \
                                                                                                   \
    X(cuGetProcAddress, cuGetProcAddress, 11030, ,                                                 \
      (const char *name, void **address, int version, cuuint64_t flags),                           \
      cuGetProcAddress(name, address, version, flags, nullptr))                                       \
    X(cuCtxCreate, cuCtxCreate_v2, 3020, , (CUcontext *made, unsigned flags, CUdevice device),     \
      cuCtxCreate(made, nullptr, flags, device))                                                      \
    X(cuCtxCreate, cuCtxCreate_v3, 11040, ,                                                        \
      (CUcontext *made, CUexecAffinityParam *affinity, int n, unsigned flags, CUdevice device),    \
      cuCtxCreate(made, &(CUctxCreateParams){affinity, n, nullptr}, flags, device))                   \
    X(cuGraphAddKernelNode, cuGraphAddKernelNode, 10000, ,                                         \
      (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t n,                       \
       const CUDA_KERNEL_NODE_PARAMS_v1 *older),                                                   \
      cuGraphAddKernelNode(node, graph, after, n,                                                  \
                           memcpy(&(CUDA_KERNEL_NODE_PARAMS){0}, older, sizeof *older)))           \
                                                                                                   \
    X(cuLaunchNovelty, cuLaunchNovelty, 99000, , NOVEL_PARAMETERS, NOVEL_LAUNCH)                   \
    X(cuLaunchNovelty, cuLaunchNovelty, 99000, _ptsz, NOVEL_PARAMETERS, NOVEL_LAUNCH)              \
    X(cuLaunchKernel, cuLaunchKernel_v99, 99000, , NOVEL_PARAMETERS, NOVEL_LAUNCH)                 \
    X(cuLaunchKernel, cuLaunchKernel_v99, 99000, _ptsz, NOVEL_PARAMETERS, NOVEL_LAUNCH)
/* clang-format on */

#define NOVEL_PARAMETERS (CUstream s, CUfunction f, void **arguments)
#define NOVEL_LAUNCH cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, s, arguments, nullptr)
typedef fake_novel_launch PFN_cuLaunchNovelty_v99000, PFN_cuLaunchNovelty_v99000_ptsz,
    PFN_cuLaunchKernel_v99000, PFN_cuLaunchKernel_v99000_ptsz;

/* Under another name in C, since cuda.h turns some of these symbols into newer ones. */
#define DECLARE_VARIANT(name, symbol, version, end, parameters, call)                              \
    CUresult variant_##symbol##end parameters __asm__(#symbol #end);
FAKE_VARIANTS(DECLARE_VARIANT)

#endif
