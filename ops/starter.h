#pragma once

#include <string>
#include <vector>

namespace aclbench {

struct StarterFile {
    std::string name;
    std::string text;
};

/// What `aclbench new` writes, from the operator's folder `starter` or else from its schema.
std::vector<StarterFile> opencl_starter(const std::string& op);
/// Translated from the one for OpenCL.
std::vector<StarterFile> cuda_starter(const std::string& op);
std::vector<StarterFile> plugin_starter(const std::string& op);
std::vector<StarterFile> python_starter(const std::string& op, bool in_triton);

}  // namespace aclbench
