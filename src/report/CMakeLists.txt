aclbench_library(report FOLDERS compare USES aclbench_results)
