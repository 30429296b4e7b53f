# Built only by scripts/maintenance/fuzz.sh, with Clang. It is declared in every build so that the linters read it.
option(ACLBENCH_FUZZ "Let libFuzzer see which paths the parsers take" OFF)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(cuda ${PROJECT_SOURCE_DIR}/src/device/cuda)
add_executable(fuzz_parsers EXCLUDE_FROM_ALL ${sources} ${cuda}/compiler_text.cpp ${cuda}/device_code.cpp
               ${cuda}/sanitizer_log.cpp)
target_link_libraries(fuzz_parsers PRIVATE aclbench_ops aclbench_import aclbench_hunt aclbench_model aclbench_yaml)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz_parsers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD ${ACLBENCH_UNITY})

if(ACLBENCH_FUZZ)
  # What -fsanitize=fuzzer-no-link stands for. That option would not share a precompiled header with the other code.
  set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls)
  add_dependencies(fuzz_parsers aclbench_onnx_module)
  # The kernels, the references and the checker parse nothing. They stay quick for the hunts of the same build.
  foreach(part IN ITEMS base yaml tensor op expression user sweep accelerator opencl manifest backend graph import
          onnx_module results session report tune ops_plans)
    target_compile_options(aclbench_${part} PRIVATE ${coverage})
  endforeach()
  target_compile_options(fuzz_parsers PRIVATE ${coverage})
endif()
