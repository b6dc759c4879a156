# smlane_embed_fatbin(TARGET SYMBOL SOURCE HEADERS...) adds device code for every architecture to
# a target as a C array, so that loading it needs no CUDA runtime.
function(smlane_embed_fatbin target symbol source)
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.fatbin)
  add_custom_command(OUTPUT ${fatbin}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -arch=all --threads 0 -std=c++${CMAKE_CUDA_STANDARD}
            $<$<BOOL:${SMLANE_WERROR}>:--Werror=all-warnings>
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src ${source} -o ${fatbin}
    DEPENDS ${source} ${ARGN} COMMAND_EXPAND_LISTS VERBATIM)
  file(CONFIGURE OUTPUT ${fatbin}.c
    CONTENT "alignas(16) const unsigned char ${symbol}[] = {\n#embed \"${symbol}.fatbin\"\n};\n")
  set_source_files_properties(${fatbin}.c PROPERTIES OBJECT_DEPENDS ${fatbin})
  target_sources(${target} PRIVATE ${fatbin}.c)
endfunction()

file(GLOB headers ${CMAKE_CURRENT_LIST_DIR}/*.h ${PROJECT_SOURCE_DIR}/include/*.h)
foreach(module kernels gates services)
  smlane_embed_fatbin(smlane_objects sml_${module}_fatbin ${CMAKE_CURRENT_LIST_DIR}/${module}.cu
    ${headers})
endforeach()
