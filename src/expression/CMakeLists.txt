aclbench_library(expression USES aclbench_op HIDES aclbench_yaml)
