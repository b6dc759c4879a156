/* The names of the errors that the stand-in returns, and of those that tests inject. */
#include "core.h"

#define ERROR_ROW(name, meaning) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, meaning}

static const struct error {
    CUresult code;
    const char *name, *meaning;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR_ROW(INVALID_VALUE, "invalid argument"),
    ERROR_ROW(OUT_OF_MEMORY, "out of memory"),
    ERROR_ROW(NOT_INITIALIZED, "initialization error"),
    ERROR_ROW(STUB_LIBRARY, "CUDA driver is a stub library"),
    ERROR_ROW(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR_ROW(INVALID_DEVICE, "invalid device ordinal"),
    ERROR_ROW(INVALID_CONTEXT, "invalid device context"),
    ERROR_ROW(INVALID_HANDLE, "invalid resource handle"),
    ERROR_ROW(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR_ROW(LOSSY_QUERY, "the query would lose information"),
    ERROR_ROW(NOT_FOUND, "named symbol not found"),
    ERROR_ROW(NOT_READY, "device not ready"),
    ERROR_ROW(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR_ROW(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR_ROW(LAUNCH_FAILED, "unspecified launch failure"),
    ERROR_ROW(NOT_PERMITTED, "operation not permitted"),
    ERROR_ROW(NOT_SUPPORTED, "operation not supported"),
    ERROR_ROW(SYSTEM_DRIVER_MISMATCH, "the display driver and the CUDA driver do not match"),
    ERROR_ROW(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR_ROW(STREAM_CAPTURE_INVALIDATED, "operation failed due to an error during capture"),
    ERROR_ROW(STREAM_CAPTURE_MERGE, "operation would merge separate capture sequences"),
    ERROR_ROW(STREAM_CAPTURE_UNMATCHED, "capture was not ended in the stream where it began"),
    ERROR_ROW(STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    ERROR_ROW(STREAM_CAPTURE_ISOLATION, "dependency created on uncaptured work"),
    ERROR_ROW(STREAM_CAPTURE_WRONG_THREAD, "capture was ended on another thread"),
    ERROR_ROW(CAPTURED_EVENT, "operation not permitted on an event last recorded in a capture"),
    ERROR_ROW(GRAPH_EXEC_UPDATE_FAILURE, "the graph update was not performed"),
    ERROR_ROW(INVALID_CLUSTER_SIZE, "invalid cluster size"),
    ERROR_ROW(INVALID_RESOURCE_TYPE, "invalid resource type"),
    ERROR_ROW(INVALID_RESOURCE_CONFIGURATION, "invalid resource configuration"),
    ERROR_ROW(UNKNOWN, "unknown error"),
};

static const struct error *find_error(CUresult code) {
    static const struct error unlisted;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == code)
            return &errors[i];
    return &unlisted;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    ENTER();
    VALID(name);
    *name = find_error(error)->name;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **meaning) {
    ENTER();
    VALID(meaning);
    *meaning = find_error(error)->meaning;
    return *meaning ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
