aclbench_library(yaml USES aclbench_base HIDES yaml-cpp::yaml-cpp)
