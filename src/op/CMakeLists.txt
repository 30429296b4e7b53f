aclbench_library(op USES aclbench_tensor)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl_kernels/*.cl)
aclbench_embed(aclbench_op embedded_kernel ${kernels})
