# Built only by scripts/maintenance/fuzz.sh, with Clang. It is declared in every build so that the linters read it.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE aclbench_ops aclbench_import aclbench_expression aclbench_report aclbench_yaml)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz_parsers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
