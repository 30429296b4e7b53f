aclbench_library(measure USES aclbench_accelerator HIDES benchmark::benchmark aclbench_highway)
