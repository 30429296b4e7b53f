#pragma once

#include <string>

#include "backend/registry.h"

namespace aclbench {

/// Sixteen hexadecimal digits that stand for a regular file's bytes. Any other path counts as an empty file.
std::string file_fingerprint(const std::string& path);

/// Sixteen hexadecimal digits that change with the backend's code, and not with where that code lies. They cover:
/// - for a built-in backend, the program;
/// - for a plugin or an adapter, its file and the libraries that it links, but for the system's;
/// - for a manifest, its file, its sources and all that they include.
/// No foreign code is run.
std::string backend_fingerprint(const BackendSpec& spec);

}  // namespace aclbench
