if(ACLBENCH_PRECOMPILE)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
  add_library(aclbench_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(aclbench_precompiled PRIVATE fmt::fmt)
  target_compile_options(aclbench_precompiled PRIVATE $<TARGET_PROPERTY:aclbench_highway,INTERFACE_COMPILE_OPTIONS>)
  target_precompile_headers(aclbench_precompiled PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <filesystem>
                            <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <string>
                            <unordered_map> <variant> <vector> <fmt/format.h>)
endif()

# aclbench_compile_quickly(TARGET)
# Applies ACLBENCH_UNITY and ACLBENCH_PRECOMPILE.
function(aclbench_compile_quickly target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ACLBENCH_UNITY})
  if(ACLBENCH_PRECOMPILE)
    # A precompiled header serves only code that is compiled for the same instruction set and addressing.
    target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:aclbench_highway,INTERFACE_COMPILE_OPTIONS>)
    target_compile_options(${target} PRIVATE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>)
    target_precompile_headers(${target} REUSE_FROM aclbench_precompiled)
  endif()
endfunction()

# aclbench_optimize_lightly(TARGET...)
# For code in which neither a check nor a timed call spends its time. It compiles much sooner at -O1.
function(aclbench_optimize_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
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
