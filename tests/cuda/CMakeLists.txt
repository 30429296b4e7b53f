# Each has a folder of its own, so that a test can pair either driver with the mock compiler or with the real one.
function(aclbench_cuda_mock folder name source)
  add_library(mock_cuda_${folder} MODULE ${source})
  target_link_libraries(mock_cuda_${folder} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(mock_cuda_${folder} PRIVATE ${ARGN})
  target_compile_options(mock_cuda_${folder} PRIVATE -O1 -U_FORTIFY_SOURCE -fno-sanitize=all)
  set_target_properties(mock_cuda_${folder} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endfunction()

aclbench_cuda_mock(driver libcuda.so.1 driver.cpp HAS_CONTEXT_EVENTS)
aclbench_cuda_mock(old_driver libcuda.so.1 driver.cpp)
aclbench_cuda_mock(compiler libnvrtc.so.13 compiler.cpp HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                   MOCK_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
aclbench_cuda_mock(plugin libstreams.so streams_plugin.c)
target_include_directories(mock_cuda_plugin PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
