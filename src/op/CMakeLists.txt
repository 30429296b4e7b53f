aclbench_library(op USES aclbench_tensor)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ops/*.cl ${PROJECT_SOURCE_DIR}/src/*.cl
     ${PROJECT_SOURCE_DIR}/ops/*.cu ${PROJECT_SOURCE_DIR}/src/measure/*.cuh)
list(FILTER kernels EXCLUDE REGEX "/starter/")
aclbench_embed(aclbench_op embedded_kernel ${kernels})
