aclbench_library(tensor USES aclbench_base)
