/* What tests that are linked to the stand-in share. */
#ifndef LOGIC_SUPPORT_H
#define LOGIC_SUPPORT_H

#include <pthread.h>

#include "fake_cuda.h"
#include "harness.h"

/* No test may leave a violation behind. */
int expect_no_violation(void **state);
#define RUN_TESTS(tests, arguments)                                                                \
    run_isolated(tests, COUNT_OF(tests), expect_no_violation, arguments)

/* Every call that is made through these must also leave the thread's CUDA state as it was. */
void note_thread_state(void);
smlane_status check_thread_state(smlane_status status, const char *file, int line);
#define undisturbed(call) (note_thread_state(), check_thread_state(call, __FILE__, __LINE__))
#define assert_ok(call) assert_status(undisturbed(call), SMLANE_OK, nullptr)
#define assert_fails(call, expected, words) assert_status(undisturbed(call), expected, words)
#define assert_refused(call, words) assert_fails(call, SMLANE_BAD_ARGUMENT, words)

#define assert_cu(call) assert_int_equal(call, CUDA_SUCCESS)

/* ---- Time ---- */

uint64_t now(void);
void nap(uint64_t ns);
/* Long enough for work that could run to do so. Passing never depends on its length. */
#define A_WHILE (20 * MS)

#define await(condition)                                                                           \
    for (const uint64_t give_up_at = now() + PATIENCE; !(condition); nap(100 * US))                \
        if (now() > give_up_at)                                                                    \
    fail_with("it never happened that %s", #condition)

/* ---- The machine ---- */

void use_two_devices(void);
/* Like an A100. */
void use_device_without_clusters(void);
bool is_newer_driver(void);

/* A test's own driver calls go between these, so that the library's are made with no context. */
void enter_driver(void);
void leave_driver(void);

typedef struct census {
    size_t objects[FAKE_OWNED_KINDS];
    size_t retains, descriptors;
} census;

/* `count` is fake_live or fake_created. */
census take_census(size_t (*count)(fake_kind));
void assert_same_census(census seen, census expected);

/* ---- Lanes ---- */

smlane_gpu *open_layout(const char *layout);
CUstream next_stream(smlane_lane *lane);
/* A stream of the primary context. */
CUstream foreign_stream(void);
CUstream capture_stream(smlane_lane *lane);
/* Begins a capture, and returns the stream. */
CUstream capturing(CUstream stream);
CUgraph end_capture(CUstream stream);
smlane_mark *mark_work(const smlane_work *work);
/* The probe finds each lane's granted count of SMs, and no SM twice. */
void assert_lanes_apart(smlane_gpu *gpu);

/* Green contexts made by hand: `count` equal pieces of one split. */
CUdevResource device_sms(CUdevice device);
CUgreenCtx make_green(CUdevice device, CUdevResource *resources, unsigned count);
void make_greens(CUdevice device, unsigned sms, CUgreenCtx *greens, unsigned count);
CUcontext context_of(CUgreenCtx green);

/* ---- Threads. Assertions belong to the test's own, so a body returns what went wrong. ---- */

typedef const char *thread_body(void *argument, unsigned index);
struct crew;

struct crew *start_crew(unsigned count, thread_body *body, void *argument);
void join_crew(struct crew *crew);

/* A test that finds a small number in its state. */
#define TEST_WITH(test, label, value)                                                              \
    {#test "/" label, test, nullptr, nullptr, (void *)(uintptr_t)(value)}

#endif
