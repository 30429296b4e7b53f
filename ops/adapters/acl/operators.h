#pragma once

// One implementation for each of the library's NEON functions, under the function's name.

#include "common/adapter.h"

namespace adapter::acl {

std::vector<Implementation> convolutions();
/// The functions for all other operators.
std::vector<Implementation> layers();

}  // namespace adapter::acl
