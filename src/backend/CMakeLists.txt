foreach(folder builtin manifest plugin python)
  add_subdirectory(${folder})
endforeach()
aclbench_library(backend USES aclbench_device aclbench_builtin aclbench_manifest aclbench_plugin aclbench_python)
