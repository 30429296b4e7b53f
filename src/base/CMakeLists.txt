aclbench_library(base USES fmt::fmt Threads::Threads HIDES utf8::cpp nlohmann_json::nlohmann_json)
target_include_directories(aclbench_base PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/include)
