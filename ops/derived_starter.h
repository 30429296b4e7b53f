#pragma once

#include <string>
#include <string_view>

#include "op/operator.h"

namespace aclbench {

/// The parts of a starter that follow from an operator's schema.
struct DerivedStarter {
    /// C and OpenCL C: a struct `Task` with the tensors and parameters, and a function for an element of each output.
    std::string task;
    std::string opencl_kernel;
    /// From `entry` on.
    std::string manifest;
    /// `validate` and `run`.
    std::string plugin;
    std::string python;
    std::string sweep;
};

/// `formula` is the text of the operator's file `starter/OP.formula`. It has sections, each after a line `--- NAME`:
///   accepts   Lines such as `fn: sqrt`, for keys of which the starter takes one value.
///   limit     The most elements that an input may have, if the formula is slow.
///   OUTPUT    The body of the C function for that output.
///   python    The body of the NumPy function.
/// Without them the starter builds and runs, and writes zeros. `op_key` is what names the operator in a file.
DerivedStarter derive_starter(const Operator& op, const std::string& op_key, std::string_view formula);

}  // namespace aclbench
