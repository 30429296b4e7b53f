# Installs the libraries that the program and its modules link, so that the tree runs on a machine that lacks them.

set_target_properties(aclbench ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF INSTALL_RPATH $ORIGIN/libraries)
set_target_properties(aclbench PROPERTIES INSTALL_RPATH $ORIGIN/../lib/aclbench/libraries)
set(module_files "")
foreach(module IN LISTS modules)
  # The older kind of search path also serves the libraries of a library.
  target_link_options(${module} PRIVATE LINKER:--disable-new-dtags)
  string(APPEND module_files " \"$<TARGET_FILE:${module}>\"")
endforeach()
list(TRANSFORM CMAKE_FIND_ROOT_PATH APPEND /lib/${CMAKE_LIBRARY_ARCHITECTURE} OUTPUT_VARIABLE folders)

# The C and C++ runtimes and the OpenCL loader stay the machine's own, because its GPU driver is built for those.
string(CONFIGURE [[
  set(CMAKE_OBJDUMP "@CMAKE_OBJDUMP@")
  set(folders "@folders@")
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:aclbench>" MODULES @module_files@ DIRECTORIES ${folders}
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+]|OpenCL)[.]so"
       RESOLVED_DEPENDENCIES_VAR libraries)
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/aclbench/libraries" FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
]] code @ONLY)
install(CODE "${code}")
