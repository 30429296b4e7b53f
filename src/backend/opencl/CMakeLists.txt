aclbench_library(opencl USES aclbench_op HIDES ${CMAKE_DL_LIBS})
