# The installed tree can be moved: the program finds lib/aclbench from its own path. That is also why these folders
# are fixed, and do not follow GNUInstallDirs.
include(CMakePackageConfigHelpers)

# Appends to `result` the modules, of `folder` and those below it, that the program loads from ACLBENCH_MODULE_DIR.
function(aclbench_find_modules folder result)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(output ${target} LIBRARY_OUTPUT_DIRECTORY)
    if(output STREQUAL ACLBENCH_MODULE_DIR)
      list(APPEND ${result} ${target})
    endif()
  endforeach()
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    aclbench_find_modules(${child} ${result})
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

set(modules "")
aclbench_find_modules(${PROJECT_SOURCE_DIR} modules)
# Libraries from outside the system's folders, such as conda's, must still be found once installed.
set_target_properties(aclbench ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS aclbench ${modules} RUNTIME DESTINATION bin LIBRARY DESTINATION lib/aclbench)
if(ACLBENCH_BUNDLE)
  include(cmake/Bundle.cmake)
endif()

# find_package(aclbench) gives aclbench::plugin, from an installed tree or from this build folder.
add_library(aclbench_exported_header INTERFACE)
set_target_properties(aclbench_exported_header PROPERTIES EXPORT_NAME plugin)
target_include_directories(aclbench_exported_header INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>)
install(DIRECTORY src/include/aclbench DESTINATION include)
install(TARGETS aclbench_exported_header EXPORT aclbench INCLUDES DESTINATION include)
install(EXPORT aclbench NAMESPACE aclbench:: FILE aclbenchConfig.cmake DESTINATION lib/cmake/aclbench)
export(EXPORT aclbench NAMESPACE aclbench:: FILE aclbenchConfig.cmake)
write_basic_package_version_file(aclbenchConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/aclbenchConfigVersion.cmake DESTINATION lib/cmake/aclbench)

install(DIRECTORY configs DESTINATION share/aclbench)
install(PROGRAMS scripts/slurm-sweep.sh DESTINATION share/aclbench)
install(DIRECTORY docs examples DESTINATION share/doc/aclbench)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/aclbench)

file(GLOB operators CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/ops ops/*/schema.cpp)
list(TRANSFORM operators REPLACE "/.*" "")
list(JOIN operators " " ACLBENCH_OPERATOR_NAMES)
configure_file(cmake/completion.sh completion/aclbench @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/completion/aclbench DESTINATION share/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aclbench project" CACHE STRING "The package's Maintainer field")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs sweeps of cases on kernels, checks each against a scalar reference,\nhunts for padding faults, and times what passes.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "oclgrind, bash-completion")
include(CPack)
