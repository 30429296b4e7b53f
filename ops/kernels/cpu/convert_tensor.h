#pragma once

#include <memory>

#include "op/catalogue.h"

namespace aclbench::cpu {

/// See Catalogue::cpu_conversion.
std::unique_ptr<Kernel> make_conversion(const TensorConversion& conversion);

}  // namespace aclbench::cpu
