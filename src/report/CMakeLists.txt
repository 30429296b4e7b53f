aclbench_library(report USES aclbench_results)
