find_package(Threads REQUIRED)

# All that is missing is named at once, since under `pip install` each attempt starts afresh.
set(needed CLI11 fmt yaml-cpp benchmark nlohmann_json hwy utf8cpp dlpack OpenCL)
set(debian_names libcli11-dev libfmt-dev libyaml-cpp-dev libbenchmark-dev nlohmann-json3-dev libhwy-dev libutfcpp-dev
                 libdlpack-dev ocl-icd-opencl-dev)
set(missing "")
foreach(package debian_name IN ZIP_LISTS needed debian_names)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    string(APPEND missing " ${debian_name}")
  endif()
endforeach()
find_path(CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
if(NOT CLHPP_INCLUDE_DIR)
  string(APPEND missing " opencl-clhpp-headers")
endif()
if(missing)
  message(FATAL_ERROR "The build needs libraries that are not installed. On Debian or Ubuntu:\n"
                      "  sudo apt install${missing}\n")
endif()

if(NOT TARGET yaml-cpp::yaml-cpp)  # Its name before 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
if(fmt_VERSION VERSION_GREATER_EQUAL 12)  # From 12.2, its core.h has fmt::format only on request.
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_DEPRECATED_HEAVY_CORE)
endif()
