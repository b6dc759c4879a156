#ifndef UNIT_SUPPORT_H
#define UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "plan/plan.h"
#include "plan/text.h"

#define TEST(name) static void name([[maybe_unused]] void **state)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

extern const smlane_device h100, a100;

/* Fails the test, with the library's message, unless the layout plans. */
smlane_plan *must_plan(const smlane_device *device, const char *layout);
/* Fails the test unless the layout is refused; returns the message. */
const char *refusal(const smlane_device *device, const char *layout);
void assert_contains(const char *text, const char *part);

/* These describe a plan in a string that lasts until the next call. */
const char *sizes_of(const smlane_device *device, const char *layout);   /* "2 130" */
const char *streams_of(const smlane_device *device, const char *layout); /* "4 3" */
const char *everything_in(const char *layout);

/* "l0=SIZE,l1=SIZE,...", followed by `more`. */
const char *many_lanes(unsigned count, const char *size, const char *more);

/* From a fixed seed, so that a failure repeats. */
unsigned random_below(unsigned limit);

#endif
