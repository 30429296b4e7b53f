add_library(aclbench-cpu-plugin MODULE cpu_plugin.cpp)
target_link_libraries(aclbench-cpu-plugin PRIVATE aclbench_ops aclbench_builtin)
target_compile_definitions(aclbench-cpu-plugin PRIVATE ACLBENCH_VERSION="${PROJECT_VERSION}")
# It exports the entry point alone, so that its kernels are its own build's wherever it is loaded.
target_link_options(aclbench-cpu-plugin PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(aclbench-cpu-plugin PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${ACLBENCH_MODULE_DIR})
