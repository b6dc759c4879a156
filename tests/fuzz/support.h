/* What the fuzzers share. Each is run in an empty folder of its own. */
#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include <stdint.h>
#include <stdlib.h>

#include "common.h"

#define CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

[[noreturn]] void fuzz_fail(const char *condition, const char *file, int line);
/* The path of a file in memory that holds these bytes, until the next call. */
const char *fuzz_file(const void *data, size_t size);
void fuzz_write(int folder, const char *name, const void *data, size_t size);
/* Whether a parser took its input. It may refuse it, but not fail in another way. */
bool fuzz_accepted(int status);

#endif
