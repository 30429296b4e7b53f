add_library(stand_in_plugin MODULE stand_in_plugin.c)
target_include_directories(stand_in_plugin PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
