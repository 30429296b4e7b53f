aclbench_library(sweep USES aclbench_user HIDES aclbench_yaml)
