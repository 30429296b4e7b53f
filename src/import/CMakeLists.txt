aclbench_library(import FOLDERS onnx reader USES aclbench_graph HIDES aclbench_yaml ${CMAKE_DL_LIBS})

# Only this module links ONNX and protobuf, so that the program builds and starts without them.
find_package(Protobuf QUIET)
if(Protobuf_FOUND)
  find_package(ONNX QUIET)
endif()
if(NOT ONNX_FOUND)
  message(STATUS "ONNX import: not built, because ONNX or protobuf was not found")
  return()
endif()
add_library(aclbench_onnx_module MODULE module/onnx_file.cpp)
target_link_libraries(aclbench_onnx_module PRIVATE aclbench_tensor $<IF:$<TARGET_EXISTS:ONNX::onnx>,ONNX::onnx,onnx>)
target_compile_options(aclbench_onnx_module PRIVATE -O0)  # Its time is all in the libraries.
set_target_properties(aclbench_onnx_module PROPERTIES PREFIX "" OUTPUT_NAME onnx-reader
                      LIBRARY_OUTPUT_DIRECTORY ${ACLBENCH_MODULE_DIR})
