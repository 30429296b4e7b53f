foreach(folder cpu opencl manifest plugin)
  add_subdirectory(${folder})
endforeach()
aclbench_library(backend USES aclbench_cpu aclbench_opencl aclbench_manifest aclbench_plugin)
