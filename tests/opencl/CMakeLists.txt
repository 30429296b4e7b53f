# The test program is declared after this folder is read.
cmake_language(DEFER DIRECTORY .. CALL add_dependencies opencl_test aclbench_opencl_module)
