/* Steps whose first launch sets something up. They are both linked in and held as an image. */
#ifndef TEST_MODULE_KERNELS_H
#define TEST_MODULE_KERNELS_H

#include "task_kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MODULE_KERNELS = 4 };

typedef struct module_kernel {
    const char *name;
    const void *symbol;
} module_kernel;

/* The first needs nothing but loading. */
extern const module_kernel module_kernels[MODULE_KERNELS];
extern const unsigned char module_fatbin[];

#ifdef __cplusplus
}
#endif

#endif
