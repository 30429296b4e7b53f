aclbench_library(manifest USES aclbench_op HIDES aclbench_yaml)
