aclbench_library(check USES aclbench_cpu)
