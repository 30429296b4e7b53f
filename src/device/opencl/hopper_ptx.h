#pragma once

#include <optional>
#include <string>
#include <string_view>

// NVIDIA's OpenCL compiler targets sm_90, and so rejects the instructions that only Hopper has, and more than 48 KiB of
// local memory. A kernel hides such lines of inline PTX behind the comment `/*sm_90a LINE sm_90a*/`. The program's
// binary is PTX text, which is built a second time with those lines laid open.
namespace aclbench {

bool has_hopper_lines(std::string_view text);

/// Empty unless `ptx` targets sm_90. A hidden `.maxnreg` moves to the head of its kernel.
std::optional<std::string> with_hopper_lines(std::string ptx);

}  // namespace aclbench
