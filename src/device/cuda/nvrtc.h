#pragma once

#include <map>
#include <string>
#include <vector>

namespace aclbench::cuda {

struct CompilerInput {
    std::string name;
    std::string text;
    /// Texts by the name under which they are included. They hide files of that name.
    std::map<std::string, std::string> headers;
    std::vector<std::string> options;
    /// Expressions that name kernels.
    std::vector<std::string> kernels;
};

struct CompilerOutput {
    /// Machine code, or PTX that the driver will translate. Empty if the program does not build.
    std::string image;
    /// The kernels' names in the image.
    std::vector<std::string> symbols;
    std::string log;
};

// These load NVRTC on first use, and throw Refusal if there is none that suits the driver.

/// "13.0".
std::string nvrtc_version();

/// Adds the toolkit's headers, and an architecture for this compute capability unless the options name one.
CompilerOutput compile(const CompilerInput& input, int compute_capability);

}  // namespace aclbench::cuda
