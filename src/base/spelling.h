#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

/// The one of `known` that `typed` is, or is most likely a slip for. Null if none is near.
const std::string* nearest_word(std::string_view typed, const std::vector<std::string>& known);

}  // namespace aclbench
