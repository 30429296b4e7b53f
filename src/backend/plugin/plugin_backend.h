#pragma once

#include <memory>
#include <string>

#include "op/catalogue.h"

namespace aclbench {

/// A shared library written against aclbench/plugin.h. Throws Refusal if it cannot be loaded, lacks the entry point or
/// has a version that this program does not know.
std::unique_ptr<Backend> load_plugin(const std::string& path, const Catalogue& catalogue);

/// The version of the library behind a plugin that has been set up. Empty if it gives none, or is no plugin.
std::string plugin_library_version(const Backend& backend);

}  // namespace aclbench
