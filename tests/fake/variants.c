#include "variants.h"

#include <string.h>

#include "stream.h"

static thread_local bool is_in_per_thread_variant;

CUstream meaning_of_null_stream(void) {
    return is_in_per_thread_variant ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

#define DEFINE_VARIANT(name, symbol, version, end, parameters, call)                               \
    CUresult variant_##symbol##end parameters {                                                    \
        is_in_per_thread_variant = sizeof #end > 1;                                                \
        const CUresult result = call;                                                              \
        is_in_per_thread_variant = false;                                                          \
        return result;                                                                             \
    }
FAKE_VARIANTS(DEFINE_VARIANT)
