file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(aclbench ${sources})
target_link_libraries(aclbench PRIVATE aclbench_ops aclbench_import aclbench_hunt aclbench_model aclbench_report aclbench_tune CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(aclbench PRIVATE ACLBENCH_VERSION="${PROJECT_VERSION}" ACLBENCH_BUILD_TYPE="$<CONFIG>")
set_target_properties(aclbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
aclbench_compile_quickly(aclbench)
add_dependencies(aclbench aclbench_opencl_module aclbench_cuda_module)
if(TARGET aclbench_onnx_module)
  add_dependencies(aclbench aclbench_onnx_module)
endif()

# A worker for kernels in Python is the user's own interpreter, which loads this.
add_library(aclbench_python_worker MODULE module/python_worker.cpp)
target_link_libraries(aclbench_python_worker PRIVATE aclbench_ops aclbench_worker)
target_link_options(aclbench_python_worker PRIVATE LINKER:-Bsymbolic)
if(NOT ACLBENCH_SANITIZE)  # Clang leaves a sanitizer's runtime to the program.
  target_link_options(aclbench_python_worker PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(aclbench_python_worker PROPERTIES PREFIX "" OUTPUT_NAME python-worker
                      LIBRARY_OUTPUT_DIRECTORY ${ACLBENCH_MODULE_DIR})
add_dependencies(aclbench aclbench_python_worker)
