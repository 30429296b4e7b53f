aclbench_library(hunt USES aclbench_tune)
