/* Finding kernels by name. A CUfunction is the same handle as its CUkernel. */
#include <string.h>

#include "stream.h"

enum { SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10 };

static struct program *programs;

static struct program *add_program(const fake_kernel *definition) {
    struct program *program = zeroed(sizeof *program);
    *program = (struct program){.next = programs, .definition = *definition};
    return programs = program;
}

static struct program *program_named(const char *name) {
    for (struct program *program = programs; program; program = program->next)
        if (strcmp(program->definition.name, name) == 0)
            return program;
    const fake_kernel *twin = find_twin(name);
    return twin ? add_program(twin) : nullptr;
}

void fake_add_kernel(const fake_kernel *kernel) {
    LOCKED();
    add_program(kernel);
}

uint64_t fake_kernel_starts(const char *name) {
    LOCKED();
    const struct program *program = program_named(name);
    if (!program)
        give_up("there is no kernel %s", name);
    return program->starts;
}

CUresult cuLibraryLoadData(CUlibrary *handle, const void *code, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
    ENTER();
    VALID(handle && code);
    VALID((!jit_count || (jit_options && jit_values)) && (!count || (options && values)));
    const struct library *library = create_object(FAKE_LIBRARY, sizeof *library);
    *handle = library->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary handle) {
    ENTER();
    struct object *library = find_object(FAKE_LIBRARY, handle);
    FOUND(library);
    struct kernel *kernel;
    FOR_EACH_SAFELY(FAKE_KERNEL, kernel) {
        if (kernel->library == handle)
            destroy_object(&kernel->object);
    }
    destroy_object(library);
    return CUDA_SUCCESS;
}

static struct kernel *kernel_of(CUlibrary library, struct program *program) {
    struct kernel *kernel;
    FOR_EACH(FAKE_KERNEL, kernel) {
        if (kernel->library == library && kernel->program == program)
            return kernel;
    }
    kernel = create_object(FAKE_KERNEL, sizeof *kernel);
    kernel->library = library;
    kernel->program = program;
    for (size_t i = 0; i < FAKE_MAX_DEVICES; i++)
        kernel->preferences[i] = (struct preferences){
            .dynamic_shared_bytes =
                SHARED_BYTES_WITHOUT_OPT_IN - (int)program->definition.static_shared_bytes,
            .carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT};
    return kernel;
}

CUresult cuLibraryGetKernel(CUkernel *handle, CUlibrary library, const char *name) {
    ENTER();
    VALID(handle && name);
    FOUND(find_object(FAKE_LIBRARY, library));
    struct program *program = program_named(name);
    REQUIRE(program, CUDA_ERROR_NOT_FOUND);
    *handle = kernel_of(library, program)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel handle) {
    ENTER();
    VALID(function);
    TRY(load_function((CUfunction)handle));
    *function = (CUfunction)handle;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function) {
    ENTER();
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    VALID(name);
    *name = kernel->program->definition.name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *bytes) {
    ENTER();
    const struct kernel *kernel = find_object(FAKE_KERNEL, function);
    FOUND(kernel);
    const size_t *sizes = kernel->program->definition.parameter_bytes;
    REQUIRE(index < FAKE_MAX_PARAMETERS && sizes[index], CUDA_ERROR_INVALID_VALUE);
    *offset = 0;
    for (size_t i = 0; i < index; i++)
        *offset += sizes[i];
    *bytes = sizes[index];
    return CUDA_SUCCESS;
}
