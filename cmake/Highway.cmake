# Highway with the project's choice of instruction sets. All who dispatch must agree on it, so they link this target.
add_library(aclbench_highway INTERFACE)
target_link_libraries(aclbench_highway INTERFACE hwy::hwy)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # An SSSE3 baseline spares every kernel a one-lane fallback. SSE4 would only repeat its vector width.
  target_compile_options(aclbench_highway INTERFACE -mssse3)
  target_compile_definitions(aclbench_highway INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSE4|HWY_SCALAR|HWY_EMU128)")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  target_compile_options(aclbench_highway INTERFACE -march=armv8-a+crypto)
  target_compile_definitions(aclbench_highway INTERFACE HWY_COMPILE_ONLY_STATIC)
endif()
