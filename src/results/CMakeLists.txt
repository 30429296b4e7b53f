aclbench_library(results USES aclbench_check aclbench_measure HIDES nlohmann_json::nlohmann_json)
