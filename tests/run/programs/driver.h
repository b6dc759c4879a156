/* The driver's functions as one way of finding them gives them. */
#ifndef RUN_TEST_DRIVER_H
#define RUN_TEST_DRIVER_H

#include <cudaTypedefs.h>

#include "check.h"

/* The version is the newest at which cuGetProcAddress gives the form that cuda.h declares. */
#define DRIVER_CALLS(X)                                                                            \
    X(cuInit, 13000)                                                                               \
    X(cuDeviceGetAttribute, 13000)                                                                 \
    X(cuDevicePrimaryCtxRetain, 13000)                                                             \
    X(cuCtxSetCurrent, 13000)                                                                      \
    X(cuCtxGetCurrent, 13000)                                                                      \
    X(cuCtxSynchronize, 12090)                                                                     \
    X(cuCtxDestroy, 13000)                                                                         \
    X(cuModuleLoadData, 13000)                                                                     \
    X(cuModuleGetFunction, 13000)                                                                  \
    X(cuMemAlloc, 13000)                                                                           \
    X(cuMemHostAlloc, 13000)                                                                       \
    X(cuMemsetD32, 13000)                                                                          \
    X(cuMemcpyDtoH, 13000)                                                                         \
    X(cuStreamCreate, 13000)                                                                       \
    X(cuStreamDestroy, 13000)                                                                      \
    X(cuStreamGetCtx, 12040)                                                                       \
    X(cuStreamSynchronize, 13000)                                                                  \
    X(cuLaunchKernel, 13000)                                                                       \
    X(cuLaunchKernelEx, 13000)                                                                     \
    X(cuLaunchCooperativeKernel, 13000)                                                            \
    X(cuOccupancyMaxPotentialBlockSize, 13000)                                                     \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 13000)                                          \
    X(cuGraphCreate, 13000)                                                                        \
    X(cuGraphAddKernelNode, 13000)                                                                 \
    X(cuGraphInstantiateWithFlags, 13000)                                                          \
    X(cuGraphLaunch, 13000)

typedef struct driver {
#define FIELD(name, version) typeof(name) *(name);
    DRIVER_CALLS(FIELD)
#undef FIELD
    bool per_thread; /* what stream 0 means to them */
} driver;

/* Checks the SM count, every kind of launch and the meaning of stream 0, in the current context. */
void exercise(const driver *cu);

#endif
