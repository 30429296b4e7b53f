# The adapters use only the public header, so this folder also builds alone: see scripts/build-onednn3.sh.
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(aclbench_adapters LANGUAGES CXX)
  include(../../cmake/Settings.cmake)
endif()

set(ACLBENCH_ADAPTERS "onednn;xnnpack;clblast;acl" CACHE STRING "The adapters to build, where their library is found")
set(ACLBENCH_ONEDNN_NAME onednn CACHE STRING "The oneDNN adapter's backend name, to tell two versions apart")

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD ON)

add_library(adapter_common OBJECT EXCLUDE_FROM_ALL common/adapter.cpp common/problem.cpp)
target_include_directories(adapter_common PUBLIC . ../../src/include)
# Their time is all in the libraries.
add_compile_options(-O1)
target_compile_options(adapter_common PRIVATE -O1)
add_custom_target(adapters)

# aclbench_adapter(FOLDER BACKEND_NAME library...)
function(aclbench_adapter folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(adapter_${folder} MODULE ${sources})
  target_link_libraries(adapter_${folder} PRIVATE adapter_common ${ARGN})
  # The libraries' threads outlive the plugin, so their code must stay mapped.
  target_link_options(adapter_${folder} PRIVATE LINKER:-z,nodelete)
  set_target_properties(adapter_${folder} PROPERTIES OUTPUT_NAME aclbench-${name}
                        LIBRARY_OUTPUT_DIRECTORY ${ACLBENCH_MODULE_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(adapters adapter_${folder})
  install(TARGETS adapter_${folder} LIBRARY DESTINATION lib/aclbench)
  message(STATUS "Adapter ${name}: found")
endfunction()

if("onednn" IN_LIST ACLBENCH_ADAPTERS)
  # Not find_package: Debian's package file fails outright where the OpenCL headers are missing.
  find_path(ONEDNN_INCLUDE_DIR dnnl.hpp)
  find_library(ONEDNN_LIBRARY dnnl)
  # The thread count must be set in the OpenMP runtime that oneDNN itself uses, whichever compiler builds this.
  find_library(GOMP_LIBRARY NAMES libgomp.so.1)
  if(ONEDNN_INCLUDE_DIR AND ONEDNN_LIBRARY AND GOMP_LIBRARY)
    aclbench_adapter(onednn ${ACLBENCH_ONEDNN_NAME} ${ONEDNN_LIBRARY} ${GOMP_LIBRARY})
    target_include_directories(adapter_onednn SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
    target_compile_definitions(adapter_onednn PRIVATE ACLBENCH_ONEDNN_NAME="${ACLBENCH_ONEDNN_NAME}")
  endif()
endif()

if("xnnpack" IN_LIST ACLBENCH_ADAPTERS)
  find_path(XNNPACK_INCLUDE_DIR xnnpack.h)
  find_library(XNNPACK_LIBRARY XNNPACK)
  find_library(PTHREADPOOL_LIBRARY pthreadpool)
  if(XNNPACK_INCLUDE_DIR AND XNNPACK_LIBRARY AND PTHREADPOOL_LIBRARY)
    # XNNPACK keeps no interface stable. Caches changed its functions' parameters soon after Debian 12's snapshot.
    file(STRINGS ${XNNPACK_INCLUDE_DIR}/xnnpack.h later_interface REGEX "xnn_(caches|code_cache|weights_cache)_t")
    if(later_interface)
      message(STATUS "Adapter xnnpack: not built, because it needs the interface of February 2022")
    else()
      aclbench_adapter(xnnpack xnnpack ${XNNPACK_LIBRARY} ${PTHREADPOOL_LIBRARY})
      target_include_directories(adapter_xnnpack SYSTEM PRIVATE ${XNNPACK_INCLUDE_DIR})
    endif()
  endif()
endif()

if("clblast" IN_LIST ACLBENCH_ADAPTERS)
  find_package(OpenCL QUIET)
  find_path(CLBLAST_INCLUDE_DIR clblast.h)
  find_library(CLBLAST_LIBRARY clblast)
  if(OpenCL_FOUND AND CLBLAST_INCLUDE_DIR AND CLBLAST_LIBRARY)
    aclbench_adapter(clblast clblast ${CLBLAST_LIBRARY} OpenCL::OpenCL)
    target_include_directories(adapter_clblast SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR})
    target_compile_definitions(adapter_clblast PRIVATE CL_TARGET_OPENCL_VERSION=120)
  endif()
endif()

if("acl" IN_LIST ACLBENCH_ADAPTERS)
  find_path(ACL_INCLUDE_DIR arm_compute/runtime/NEON/NEFunctions.h)
  find_library(ACL_LIBRARY arm_compute)
  find_library(ACL_CORE_LIBRARY arm_compute_core)  # Part of the other in later versions.
  if(ACL_INCLUDE_DIR AND ACL_LIBRARY)
    aclbench_adapter(acl acl ${ACL_LIBRARY} $<$<BOOL:${ACL_CORE_LIBRARY}>:${ACL_CORE_LIBRARY}>)
    set_target_properties(adapter_acl PROPERTIES CXX_STANDARD 17)  # 20.08 has a namespace called `requires`.
    target_include_directories(adapter_acl SYSTEM PRIVATE ${ACL_INCLUDE_DIR})
  endif()
endif()

# This one is in Python, and needs PyTorch only when it is used.
file(MAKE_DIRECTORY ${ACLBENCH_MODULE_DIR}/python)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pytorch ${ACLBENCH_MODULE_DIR}/python/torch_backend SYMBOLIC)
install(DIRECTORY pytorch/ DESTINATION lib/aclbench/python/torch_backend PATTERN __pycache__ EXCLUDE)
