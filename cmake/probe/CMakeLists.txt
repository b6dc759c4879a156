# Configures only if LIBRARY is usable, so that the set-up looks exactly where the build will.
cmake_minimum_required(VERSION 4.4)
project(probe LANGUAGES C)
include(../Library.cmake)
smlane_find_library(${LIBRARY})

include(CheckIncludeFiles)
set(CMAKE_REQUIRED_LIBRARIES ${LIBRARY}::${LIBRARY})
# cmocka.h needs the first three.
check_include_files("setjmp.h;stdarg.h;stddef.h;${LIBRARY}.h" ${LIBRARY}_works)
if(NOT ${LIBRARY}_works)
  message(FATAL_ERROR "A program that uses ${LIBRARY} does not build")
endif()
