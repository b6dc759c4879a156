/* What the programs share. Each is run as `PROGRAM SMS GROUP...`, with the SMs that it should find,
 * and goes on after a fault so that one run shows them all. */
#ifndef RUN_TEST_CHECK_H
#define RUN_TEST_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "kernels.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(typeof(*(array))))
/* Other programs take turns on the GPU meanwhile, so nothing is judged by how long it takes. */
constexpr uint64_t SLOW = 10 * SML_MS;
constexpr uint64_t HOLD_LIMIT = 3 * SML_SECOND;

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define PER_THREAD_BUILD true
#else
#define PER_THREAD_BUILD false
#endif

typedef struct group {
    const char *name;
    void (*run)(void);
} group;

extern unsigned lane_sms;

/* These two return the exit status. */
int run_groups(int argc, char **argv, const group *groups, size_t count);
int verdict(void);
/* Names what follows, and ends the program if that hangs. */
void begin_case(const char *name);

/* These are thread-safe. */
[[gnu::format(printf, 2, 3)]] bool expect(bool holds, const char *otherwise, ...);
/* For what CUDA does not promise: it must be the same with and without a lane. */
[[gnu::format(printf, 1, 2)]] void answer(const char *format, ...);
#define SUCCEEDS(call) expect_code(call, #call, __LINE__)
bool expect_code(int code, const char *call, int line);

/* Marks are SM_IDS words in which kernels set their SM's. These clear them. The lane is the first
 * set of `lane_sms` that was seen. */
void expect_whole_lane(uint32_t *marks, const char *what);
/* `sms` may be 0 for any number but none. */
void expect_part_of_lane(uint32_t *marks, unsigned sms, const char *what);

#endif
