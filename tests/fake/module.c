/* Lazy loading. A CUmodule is the same handle as its CUlibrary, and holds the kernels that the
 * library has been asked for. */
#include <string.h>

#include "stream.h"

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel handle) {
    ENTER();
    const struct kernel *kernel = find_object(FAKE_KERNEL, handle);
    FOUND(kernel);
    VALID(library);
    *library = kernel->library;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library) {
    ENTER();
    FOUND(find_object(FAKE_LIBRARY, library));
    VALID(module);
    *module = (CUmodule)library;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
    ENTER();
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    VALID(module);
    *module = (CUmodule)kernel->library;
    return CUDA_SUCCESS;
}

void fake_set_global(CUlibrary handle, const char *name) {
    LOCKED();
    struct library *library = peek_object(FAKE_LIBRARY, handle);
    if (!library)
        give_up("there is no library %p", (void *)handle);
    library->global = name;
}

static CUresult find_global(CUdeviceptr *address, size_t *bytes, const void *handle,
                            const char *name) {
    const struct library *library = find_object(FAKE_LIBRARY, handle);
    FOUND(library);
    VALID(name && (address || bytes));
    REQUIRE(library->global && strcmp(library->global, name) == 0, CUDA_ERROR_NOT_FOUND);
    if (address)
        *address = (CUdeviceptr)&library->value;
    if (bytes)
        *bytes = sizeof library->value;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary library,
                            const char *name) {
    ENTER();
    return find_global(address, bytes, library, name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
    ENTER();
    return find_global(address, bytes, module, name);
}

/* Returns how many there are, of which at most `capacity` are written. */
static unsigned list_functions(CUmodule module, CUfunction *functions, unsigned capacity) {
    const struct kernel *kernel;
    unsigned count = 0;
    FOR_EACH(FAKE_KERNEL, kernel) {
        if (kernel->library == (CUlibrary)module && count++ < capacity)
            functions[count - 1] = kernel->object.handle;
    }
    return count;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module) {
    ENTER();
    FOUND(find_object(FAKE_LIBRARY, module));
    VALID(count);
    *count = list_functions(module, nullptr, 0);
    return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned capacity, CUmodule module) {
    ENTER();
    FOUND(find_object(FAKE_LIBRARY, module));
    VALID(functions && capacity);
    list_functions(module, functions, capacity);
    return CUDA_SUCCESS;
}

CUresult load_function(CUfunction function) {
    struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    kernel->is_loaded = true;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction function) {
    ENTER();
    return load_function(function);
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction function) {
    ENTER();
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    VALID(state);
    *state =
        kernel->is_loaded ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
    return CUDA_SUCCESS;
}
