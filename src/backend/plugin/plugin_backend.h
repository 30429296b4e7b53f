#pragma once

#include <memory>
#include <string>

#include "op/backend.h"

namespace aclbench {

/// A shared library written against aclbench/plugin.h. Throws Refusal if it cannot be loaded, lacks the entry point or
/// has a version that this program does not know.
std::unique_ptr<Backend> load_plugin(const std::string& path);

/// Whether a backend is a plugin with a `release` function.
bool has_release_step(const Backend& backend);

}  // namespace aclbench
