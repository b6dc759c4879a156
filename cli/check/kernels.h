/* The check's kernels, as the host launches them. Each ends by itself.
 *
 *   reply(uint32_t *cell, uint32_t value)   stores the value
 *   burn(uint32_t ns)                       each block computes for that long
 *   meet(uint32_t *arrived, uint32_t expected, uint32_t patience_ns, uint32_t *late)
 *       Each block counts itself and stays until `expected` have. The first to lose patience ends
 *       the meeting for all, and a block that comes after that sets `late`. */
#ifndef CHECK_KERNELS_H
#define CHECK_KERNELS_H

#include <stdint.h>

enum { CHECK_WARP = 32, CHECK_BURN_THREADS = 256, CHECK_MEET_THREADS = 1024 };
#define CHECK_MEETING_OVER 0x80000000U /* a bit of `arrived` */

#ifndef __CUDACC__
extern const unsigned char check_fatbin[];
#endif

#endif
