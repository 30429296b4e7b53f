#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string>
#include <string_view>

namespace aclbench {

/// "CL_INVALID_VALUE (-30)".
std::string opencl_error_name(cl_int code);

/// Throws unless `code` is CL_SUCCESS: OutOfMemory where it means that, and otherwise std::runtime_error.
void check_opencl(cl_int code, std::string_view action);

}  // namespace aclbench
