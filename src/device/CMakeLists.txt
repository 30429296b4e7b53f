foreach(folder host accelerator opencl cuda)
  add_subdirectory(${folder})
endforeach()
aclbench_library(device USES aclbench_opencl)
