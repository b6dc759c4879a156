# Adds `smlane report` to the program. As a script, it joins page.html, its styles and its scripts
# into the one page that the program holds.
if(CMAKE_SCRIPT_MODE_FILE)
  cmake_minimum_required(VERSION 4.4)
  function(join result extension)
    foreach(name IN LISTS ARGN)
      file(READ ${folder}/${name}.${extension} part)
      string(APPEND joined "${part}")
    endforeach()
    set(${result} "${joined}" PARENT_SCOPE)
  endfunction()

  set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
  join(page html page)
  join(STYLE css theme base cards tables charts trace)
  join(SCRIPT js format dom axes chart bench tuning lanes plots occupancy
    tracks canvas timeline trace main)
  string(REPLACE @STYLE@ "${STYLE}" page "${page}")
  string(REPLACE @SCRIPT@ "${SCRIPT}" page "${page}")
  file(WRITE report_page.html "${page}")
  return()
endif()

file(GLOB report_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
file(GLOB assets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
add_custom_command(OUTPUT report_page.html COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS ${assets} ${CMAKE_CURRENT_LIST_FILE} VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/page.c PROPERTIES
  COMPILE_OPTIONS --embed-dir=${CMAKE_CURRENT_BINARY_DIR}
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/report_page.html)
target_sources(smlane_cli PRIVATE ${report_sources})
