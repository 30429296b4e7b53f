aclbench_library(tensor USES aclbench_base)
# GCC's -O2 vectorises no loop of unknown length, nor one that compares floats unless they cannot trap.
set_source_files_properties(dtype.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
                            "-ftree-vectorize;-fno-trapping-math")
