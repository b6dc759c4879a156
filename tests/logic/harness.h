/* Runs each test in a process of its own, since the library keeps pools and a fault is for good. */
#ifndef LOGIC_HARNESS_H
#define LOGIC_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "smlane.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(typeof(*(array))))
#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
/* For what is sure to happen: it only guards against a hang. */
#define PATIENCE (30000 * MS)

/* Ends the test. Unlike cmocka's own, it tells static analysis so. */
[[gnu::format(printf, 3, 4)]] [[noreturn]] void fail_at(const char *file, int line,
                                                        const char *format, ...);
#define fail_with(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

/* With `words`, the last error must contain them. */
void check_status(smlane_status status, smlane_status expected, const char *words, const char *file,
                  int line);
#define assert_status(call, expected, words) check_status(call, expected, words, __FILE__, __LINE__)

void check_contains(const char *text, const char *words, const char *file, int line);
#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)

/* Whether it ran to a normal exit in a child, which an alarm ends if it hangs. The caller must not
 * have started the driver. */
bool passes_in_child(void (*body)(void *), void *argument);

/* A test with very many cases or fires takes one in so many: SMLANE_TEST_ONE_IN, or else 1. */
unsigned one_case_in(void);

/* A first argument of the program is a pattern for the tests to run, such as `*resident`. */
int run_isolated(const struct CMUnitTest *tests, size_t count, CMFixtureFunction after_each,
                 char **arguments);

#endif
