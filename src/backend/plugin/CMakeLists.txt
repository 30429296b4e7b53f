aclbench_library(plugin USES aclbench_op HIDES ${CMAKE_DL_LIBS})
