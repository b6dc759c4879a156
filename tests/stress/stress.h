/* Checks that any thread may make, and that let the program go on after a failure. */
#ifndef STRESS_H
#define STRESS_H

#include <stdatomic.h>
#include <stdio.h>

#include "jobs.h"

constexpr uint64_t PATIENCE = 30 * SML_SECOND; /* another process may be taking turns on the card */

extern atomic_uint failures;

/* These return whether the check held. */
[[gnu::format(printf, 2, 3)]] bool expect(bool holds, const char *format, ...);
bool expect_status(smlane_status status, const char *call);
bool expect_cuda_status(cudaError_t status, const char *call);
#define expect_ok(call) expect_status(call, #call)
#define expect_cuda(call) expect_cuda_status(call, #call)

/* Exits with the usage if the argument is there and is no positive number. */
uint64_t number_argument(int argc, char **argv, int index, uint64_t otherwise, const char *usage);
uint32_t draw_below(unsigned short seed[3], uint32_t limit);

/* Starts the GPU and runs `body`, which may also use cmocka's assertions. Gives the exit status,
 * or ends the process if that takes more than `most_seconds`. */
int run_stress(void (*body)(void), unsigned most_seconds);
/* Calls `print` every 10 s, from a thread of its own. */
void report_progress(void (*print)(void));
void end_progress(void);

#endif
