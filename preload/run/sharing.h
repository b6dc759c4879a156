/* A program that shares the GPU through MPS. For any other, these calls do nothing. */
#ifndef RUN_SHARING_H
#define RUN_SHARING_H

#include <cuda.h>
#include <stdatomic.h>

/* Called once, as soon as the driver has started. */
void sharing_start(void);
/* Stops the program unless its lane is held on that GPU, and MPS serves it there. The device's
 * primary context is retained. */
void sharing_confirm(CUdevice device, const char *uuid);

extern atomic_bool sharing_is_ending;
/* What a hook does once that is set: it returns an error, or never. */
CUresult sharing_refuse_call(void);

#endif
