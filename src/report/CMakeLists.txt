aclbench_library(report USES aclbench_results HIDES nlohmann_json::nlohmann_json)
