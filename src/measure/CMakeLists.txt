aclbench_library(measure USES aclbench_host HIDES benchmark::benchmark aclbench_highway)
