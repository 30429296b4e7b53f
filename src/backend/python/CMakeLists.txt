aclbench_library(python USES aclbench_manifest HIDES dlpack::dlpack)
