cmake_minimum_required(VERSION 3.22)
project(aclbench VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Tests and times tensor operators on CPUs and OpenCL devices")

option(ACLBENCH_TESTS "Build the tests" OFF)
option(ACLBENCH_WERROR "Treat warnings as errors" OFF)
option(ACLBENCH_UNITY "Compile each folder as a few large files: a quicker first build, slower rebuilds" ON)
option(ACLBENCH_PRECOMPILE "Precompile the standard headers" ON)
option(ACLBENCH_BUNDLE "Install the libraries that the program needs along with it" OFF)
set(ACLBENCH_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

# Checks and timed calls spend their time in these, so they are fully optimised.
set(ACLBENCH_HOT_TARGETS aclbench_base aclbench_builtin aclbench_check aclbench_host aclbench_measure aclbench_op
    aclbench_ops aclbench_tensor)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Highway.cmake)
include(cmake/Targets.cmake)

# Each folder may use only those before it.
foreach(folder base yaml tensor op expression user sweep device backend check graph import measure results worker session model report
        tune hunt)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(ops)
add_subdirectory(ops/adapters)
add_subdirectory(ops/adapters/cpu_plugin)
add_subdirectory(src/cli)
add_subdirectory(src/python)
include(cmake/Install.cmake)

if(ACLBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
