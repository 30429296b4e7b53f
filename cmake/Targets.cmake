# Most code is neither part of a check nor of a timed call. It compiles much sooner at -O1.
set(ACLBENCH_LIGHT_OPTIONS $<$<CONFIG:Release>:-O1>)
set(ACLBENCH_HIGHWAY_OPTIONS $<TARGET_PROPERTY:aclbench_highway,INTERFACE_COMPILE_OPTIONS>)

# A precompiled header serves only code with the same optimisation, instruction set and addressing.
if(ACLBENCH_PRECOMPILE)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
  foreach(target IN ITEMS aclbench_precompiled aclbench_precompiled_light)
    add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
    target_link_libraries(${target} PRIVATE fmt::fmt)
    target_compile_options(${target} PRIVATE ${ACLBENCH_HIGHWAY_OPTIONS})
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <fstream>
                              <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <sstream> <string>
                              <thread> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)
  endforeach()
  target_compile_options(aclbench_precompiled_light PRIVATE ${ACLBENCH_LIGHT_OPTIONS})
endif()

# aclbench_compile_quickly(TARGET)
# Applies ACLBENCH_UNITY and ACLBENCH_PRECOMPILE, and optimises lightly unless TARGET is in ACLBENCH_HOT_TARGETS.
function(aclbench_compile_quickly target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ACLBENCH_UNITY})
  set(precompiled aclbench_precompiled)
  if(NOT target IN_LIST ACLBENCH_HOT_TARGETS)
    target_compile_options(${target} PRIVATE ${ACLBENCH_LIGHT_OPTIONS})
    set(precompiled aclbench_precompiled_light)
  endif()
  if(ACLBENCH_PRECOMPILE)
    target_compile_options(${target} PRIVATE ${ACLBENCH_HIGHWAY_OPTIONS})
    target_compile_options(${target} PRIVATE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>)
    target_precompile_headers(${target} REUSE_FROM ${precompiled})
  endif()
endfunction()

# aclbench_compile_apart(TARGET PART FILE...)
# Compiles these files of TARGET as the object library TARGET_PART, which can have options of its own. CMake leaves a
# file with its own options out of a unity build.
function(aclbench_compile_apart target part)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources ${ARGN})
  set_target_properties(${target} PROPERTIES SOURCES "${sources};$<TARGET_OBJECTS:${target}_${part}>")
  add_library(${target}_${part} OBJECT ${ARGN})
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
    set_property(TARGET ${target}_${part} APPEND PROPERTY ${property} $<TARGET_PROPERTY:${target},${property}>)
  endforeach()
  set_target_properties(${target}_${part} PROPERTIES UNITY_BUILD ${ACLBENCH_UNITY})
endfunction()

# aclbench_library(NAME [FOLDERS sub...] [USES lib...] [HIDES lib...])
# The static library aclbench_NAME, of every .cpp file in this folder and in FOLDERS. Its users also get USES.
function(aclbench_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES;HIDES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  add_library(aclbench_${name} STATIC ${sources})
  target_link_libraries(aclbench_${name} PUBLIC ${arg_USES} PRIVATE ${arg_HIDES})
  aclbench_compile_quickly(aclbench_${name})
  # Highway compiles these once for each instruction set, by including them again.
  file(GLOB dispatched RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_simd.cpp */*_simd.cpp */*/*_simd.cpp)
  set_source_files_properties(${dispatched} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# aclbench_embed(TARGET FUNCTION FILE...)
# Adds `std::string_view aclbench::FUNCTION(std::string_view name)`, which returns the text of the file of that name.
function(aclbench_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} ${script} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DFILES=${ARGN}" -P ${script})
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
