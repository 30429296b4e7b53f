aclbench_library(cpu USES aclbench_op HIDES aclbench_highway)
