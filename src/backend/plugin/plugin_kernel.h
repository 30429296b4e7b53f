#pragma once

#include <memory>

#include "aclbench/plugin.h"
#include "op/backend.h"

namespace aclbench {

/// Calls the plugin's `configure`, for a problem that its `validate` took. The table must outlive the kernel.
std::unique_ptr<Kernel> configure_plugin(const aclbench_plugin& plugin, const Problem& problem, const Variant& variant,
                                         const std::vector<std::string>& omitted_checks);

}  // namespace aclbench
