# A toolchain file for Clang with Debian's cross libc and binutils; -DCMAKE_C_COMPILER picks another
# compiler. The host's CUDA toolkit serves, since only its headers and device code go into the
# libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER clang-22)
endif()
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu) # GCC is not given it
