aclbench_library(host USES aclbench_op)
