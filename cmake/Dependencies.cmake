find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(hwy REQUIRED)
find_package(utf8cpp REQUIRED)

if(NOT TARGET yaml-cpp::yaml-cpp)  # Its name before 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
if(fmt_VERSION VERSION_GREATER_EQUAL 12)  # From 12.2, its core.h has fmt::format only on request.
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_DEPRECATED_HEAVY_CORE)
endif()
