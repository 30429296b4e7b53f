aclbench_library(accelerator USES aclbench_host HIDES ${CMAKE_DL_LIBS})
