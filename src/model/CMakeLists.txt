aclbench_library(model USES aclbench_session)
