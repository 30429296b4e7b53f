aclbench_library(tune USES aclbench_run aclbench_report HIDES aclbench_yaml)
