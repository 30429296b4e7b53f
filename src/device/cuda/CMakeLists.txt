# It declares the few functions that it needs and loads them itself, so it builds without the CUDA toolkit.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(aclbench_cuda_module MODULE ${sources})
target_link_libraries(aclbench_cuda_module PRIVATE aclbench_accelerator ${CMAKE_DL_LIBS})
set_target_properties(aclbench_cuda_module PROPERTIES PREFIX "" OUTPUT_NAME cuda-devices
                      LIBRARY_OUTPUT_DIRECTORY ${ACLBENCH_MODULE_DIR} UNITY_BUILD ${ACLBENCH_UNITY})
aclbench_embed(aclbench_cuda_module embedded_cuda_header ${CMAKE_CURRENT_SOURCE_DIR}/prelude.cuh)
