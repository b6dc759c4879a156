# nvcc 13.0 refuses GCC 16. Where it needs another host compiler, CUDAToolkit_NVCC_EXECUTABLE
# becomes a wrapper that names one, for the build and the tests. The cache keeps the toolkit's nvcc.
block(PROPAGATE CUDAToolkit_NVCC_EXECUTABLE)
  set(choice "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(choice CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER})
  endif()
  execute_process(
    COMMAND env ${choice} bash -c [[. scripts/compilers.sh && usable_nvcc "$@"]] bash
            ${CUDAToolkit_NVCC_EXECUTABLE} ${PROJECT_BINARY_DIR}/nvcc/nvcc
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE CUDAToolkit_NVCC_EXECUTABLE OUTPUT_STRIP_TRAILING_WHITESPACE
    ERROR_VARIABLE why RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${why}")
  endif()
endblock()
