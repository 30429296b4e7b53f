# Installs the libraries that the program and its modules link, so that the tree runs on a machine that lacks them.

set_target_properties(aclbench ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF INSTALL_RPATH $ORIGIN/libraries)
set_target_properties(aclbench PROPERTIES INSTALL_RPATH $ORIGIN/../lib/aclbench/libraries)
set(module_files "")
foreach(module IN LISTS modules)
  # The older kind of search path also serves the libraries of a library.
  target_link_options(${module} PRIVATE LINKER:--disable-new-dtags)
  string(APPEND module_files " \"$<TARGET_FILE:${module}>\"")
endforeach()

# The C and C++ runtimes and the OpenCL loader stay the machine's own, because its GPU driver is built for those.
string(CONFIGURE [[
  set(CMAKE_OBJDUMP "@CMAKE_OBJDUMP@")
  set(libraries "")
  set(pending "$<TARGET_FILE:aclbench>" @module_files@)
  while(pending)
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${pending} RESOLVED_DEPENDENCIES_VAR found UNRESOLVED_DEPENDENCIES_VAR names
         PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+]|OpenCL)[.]so")
    list(APPEND libraries ${found})
    set(pending "")
    # In a cross build, the libraries of libraries lie outside every search path.
    foreach(name IN LISTS names)
      unset(library)
      find_file(library ${name} PATHS "@CMAKE_FIND_ROOT_PATH@/usr/lib" "@CMAKE_FIND_ROOT_PATH@/lib"
                PATH_SUFFIXES @CMAKE_LIBRARY_ARCHITECTURE@ NO_DEFAULT_PATH NO_CACHE REQUIRED)
      list(APPEND libraries "${library}")
      list(APPEND pending "${library}")
    endforeach()
  endwhile()
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/aclbench/libraries" FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
]] code @ONLY)
install(CODE "${code}")
