aclbench_library(opencl USES aclbench_accelerator HIDES ${CMAKE_DL_LIBS})

# Only this module links the ICD loader, so that the program starts on a machine that has none.
file(GLOB sources CONFIGURE_DEPENDS module/*.cpp)
add_library(aclbench_opencl_module MODULE ${sources})
target_include_directories(aclbench_opencl_module SYSTEM PRIVATE ${CLHPP_INCLUDE_DIR})
target_link_libraries(aclbench_opencl_module PRIVATE aclbench_opencl OpenCL::OpenCL)
set_target_properties(aclbench_opencl_module PROPERTIES PREFIX "" OUTPUT_NAME opencl-devices
                      LIBRARY_OUTPUT_DIRECTORY ${ACLBENCH_MODULE_DIR} UNITY_BUILD ${ACLBENCH_UNITY})
