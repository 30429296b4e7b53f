#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "op/launcher.h"

namespace aclbench {

/// A kernel's parameter, as its source declares it.
struct KernelParameter {
    /// `unknown` where the driver does not say.
    enum class Kind { unknown, buffer, local, image, value };
    Kind kind = Kind::unknown;
    std::string type;
    /// CUDA's compiler does not give it.
    std::string name;
    /// A buffer in OpenCL's `constant` address space.
    bool is_constant = false;

    std::string declaration() const { return name.empty() ? type : type + " " + name; }
};

/// Throws SignatureError unless the launch's arguments fit the parameters. `takes_value` tells whether the parameter of
/// that index takes a value of that size.
void check_signature(const Launch& launch, size_t launch_index, std::span<const KernelParameter> parameters,
                     const std::function<bool(size_t, const ValueArgument&)>& takes_value);

/// For an entry that is not among those of its program.
SignatureError missing_entry(const Launch& launch, size_t launch_index, const std::vector<std::string>& entries);

}  // namespace aclbench
