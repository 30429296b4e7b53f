aclbench_library(check USES aclbench_host)
set_source_files_properties(answers.cpp compare.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
                            "-ftree-vectorize;-fno-trapping-math;-ffp-contract=off")
