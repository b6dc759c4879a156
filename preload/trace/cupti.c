/* CUPTI, opened at run time. */
#include <dlfcn.h>
#include <stdlib.h>

#include "recorder.h"

struct cupti_calls cupti;

/* Two copies in one process would compete, so the program's own comes first. */
static void *open_library(void) {
    const char *path = getenv(TRACE_CUPTI_VARIABLE);
    void *loaded = dlopen(TRACE_CUPTI, RTLD_LAZY | RTLD_NOLOAD);
    return loaded ? loaded : dlopen(path && *path ? path : TRACE_CUPTI, RTLD_LAZY);
}

bool cupti_load(void) {
    void *library = open_library();
#define FIND(name) &&(cupti.name = (typeof(cupti.name))dlsym(library, "cupti" #name))
    if (library CUPTI_CALLS(FIND))
        return true;
    spool_note_problem("tracing needs NVIDIA's CUPTI, which comes with the CUDA 13 toolkit or with "
                       "`pip install nvidia-cuda-cupti`; set " TRACE_CUPTI_VARIABLE
                       " to the path of " TRACE_CUPTI " (%s)",
                       dlerror());
    return false;
}

/* Which is how CUPTI fails with a driver that it does not support. */
static void note_mismatch(void) {
    Dl_info library = {.dli_fname = TRACE_CUPTI};
    (void)dladdr((void *)cupti.Subscribe, &library);
    spool_note_problem("CUPTI could not connect to the driver: update that, or use a CUPTI that is "
                       "no newer, through " TRACE_CUPTI_VARIABLE " (this one is %s)",
                       library.dli_fname);
}

bool cupti_check(CUptiResult result, const char *call) {
    const char *name = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    (void)cupti.GetResultString(result, &name);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        spool_note_problem("another profiler or a debugger holds CUPTI, which serves one at a "
                           "time: run the program without it");
    else if (result == CUPTI_ERROR_NOT_INITIALIZED)
        note_mismatch();
    else
        spool_note_problem("%s failed with %s", call, name);
    return false;
}

uint32_t cupti_stream_id(CUcontext context, CUstream stream, bool per_thread) {
    uint32_t id;
    /* A default stream needs its context. Any other may be a green context's, and needs none. */
    const bool is_default = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    return recorder_has_cupti() && cupti.GetStreamIdEx(is_default ? context : nullptr, stream,
                                                       per_thread, &id) == CUPTI_SUCCESS
               ? id
               : SPOOL_NO_STREAM;
}
