if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 costs much compile time and gains nothing outside the kernels, which are vectorised by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Where the program looks for the OpenCL module and the adapters.
set(ACLBENCH_MODULE_DIR ${PROJECT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${ACLBENCH_MODULE_DIR})

add_compile_options(-Wall -Wextra -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 warns falsely about adding a literal to a std::string.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND ACLBENCH_UNITY)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)  # It takes a unity build's files for headers.
endif()
if(ACLBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(ACLBENCH_SANITIZE)
  add_compile_options(-fsanitize=${ACLBENCH_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${ACLBENCH_SANITIZE})
endif()
