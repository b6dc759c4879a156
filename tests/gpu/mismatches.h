/* Comparisons that go on after a mismatch, so that one run shows every kind. */
#ifndef TEST_MISMATCHES_H
#define TEST_MISMATCHES_H

#include "support.h"

/* Prints the first few of each kind. The kind's text must last. */
[[gnu::format(printf, 2, 3)]] void mismatch(const char *kind, const char *format, ...);
/* Prints a count for each kind, and starts again. */
void assert_no_mismatch(void);

#endif
