aclbench_library(sweep USES aclbench_op HIDES aclbench_yaml)
