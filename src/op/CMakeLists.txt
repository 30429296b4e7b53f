aclbench_library(op USES aclbench_tensor)
