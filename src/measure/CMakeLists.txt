aclbench_library(measure USES aclbench_cpu HIDES benchmark::benchmark aclbench_highway)
