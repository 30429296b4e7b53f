file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER folders EXCLUDE REGEX "[.]|^adapters$")
aclbench_library(ops FOLDERS ${folders} kernels/cpu kernels/cuda kernels/opencl USES aclbench_op aclbench_graph HIDES aclbench_highway)
target_include_directories(aclbench_ops PUBLIC ${PROJECT_SOURCE_DIR})

# Every folder with a schema is an operator. Lists show these first, and the others in alphabetical order.
set(operators permute conv2d matmul pool2d binary activation softmax reduce concat)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */schema.cpp)
list(TRANSFORM schemas REPLACE "/.*" "")
list(APPEND operators ${schemas})
list(REMOVE_DUPLICATES operators)
list(JOIN operators ") OPERATOR(" operators)
file(CONFIGURE OUTPUT operators.inc CONTENT "#define ACLBENCH_OPERATORS(OPERATOR) OPERATOR(${operators})\n")
target_include_directories(aclbench_ops PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# GCC's -O2 vectorises no loop of unknown length, and the references are most of a check's time.
file(GLOB references CONFIGURE_DEPENDS */reference.cpp)
aclbench_compile_apart(aclbench_ops references ${references})
target_compile_options(aclbench_ops_references PRIVATE -ftree-vectorize -ffp-contract=off)

# These only describe cases and plan launches.
file(GLOB plans CONFIGURE_DEPENDS */schema.cpp */opencl*.cpp kernels/opencl/*.cpp fusion/*.cpp)
aclbench_compile_apart(aclbench_ops plans ${plans})
aclbench_compile_quickly(aclbench_ops_plans)

# A product of two floats is exact in a double, so fusing it with the addition changes no sum.
set_source_files_properties(spec/reference.cpp attention/reference.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
file(GLOB starters CONFIGURE_DEPENDS */starter/*)
aclbench_embed(aclbench_ops embedded_starter ${starters})
