#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <cudaTypedefs.h>

#include "base/clock.h"
#include "kernels.h"

enum { SKIPPED = 77, KIB = 1 << 10, MIB = 1 << 20 };
constexpr uint64_t TIMEOUT = 3 * SML_SECOND; /* shorter than launch_hold() holds */

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != SMLANE_OK)                                                                   \
            fail_msg("%s: %s", #call, smlane_last_error());                                        \
    } while (0)
#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")
#define assert_driver(name, version, ...)                                                          \
    assert_int_equal(((PFN_##name##_v##version)driver_call(#name, version))(__VA_ARGS__),          \
                     CUDA_SUCCESS)
#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_string_equal(smlane_status_name(call), smlane_status_name(status));                 \
        if (!strstr(smlane_last_error(), words))                                                   \
            fail_msg("\"%s\" lacks \"%s\"", smlane_last_error(), words);                           \
    } while (0)

/* Closes what the test left open, even after a failure. */
#define GPU_TEST(function) cmocka_unit_test_teardown(function, close_layout)
/* One case of a test, which reads `value` with case_of(). */
#define GPU_CASE(function, value)                                                                  \
    {                                                                                              \
        #function ", " #value, function, nullptr, close_layout, &(int) {                           \
            value                                                                                  \
        }                                                                                          \
    }

extern smlane_device card;
extern smlane_gpu *gpu;
extern uint32_t *holds_released; /* close_layout() sets it, so no failure leaves a kernel held */

/* Exits as skipped without a GPU. */
void start_gpu(void);
void open_layout(const char *layout);
int close_layout(void **state);
smlane_lane *lane(const char *name);
cudaStream_t next_stream(smlane_lane *in);
/* A non-blocking stream of the primary context. */
cudaStream_t outside_stream(void);
/* Launches a kernel that runs until `holds_released` is set. */
void hold_stream(cudaStream_t stream);
void assert_still_held(cudaStream_t stream, const char *after);
void *driver_call(const char *name, unsigned version);

/* Zeroed words, which last until the program ends. */
uint32_t *host_words(size_t count);
uint32_t *device_words(size_t count);
uint32_t read_device_word(const uint32_t *word);

uint32_t random_below(uint32_t limit);
void spin_for(uint64_t ns);
int case_of(void **state);
/* Runs this program in a new process, and returns its exit status. */
int run_again(const char *argument);
/* Call it before start_gpu(). */
void force_lazy_loading(void);

#endif
