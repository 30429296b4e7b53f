#pragma once

#include <memory>
#include <string>

#include "op/catalogue.h"

namespace aclbench {

/// A user's OpenCL or CUDA kernel, called as its manifest says. Throws InputError, with the file and line, for a
/// mistake in it.
std::unique_ptr<Backend> load_manifest(const std::string& path, const Catalogue& catalogue);

}  // namespace aclbench
