foreach(folder builtin manifest plugin)
  add_subdirectory(${folder})
endforeach()
aclbench_library(backend USES aclbench_builtin aclbench_manifest aclbench_plugin)
