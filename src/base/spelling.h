#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

/// The one of `known` that `typed` is, or is most likely a slip for. Null if none is near.
const std::string* nearest_word(std::string_view typed, const std::vector<std::string>& known);

/// For a path that names no file: "; did you mean 'PATH'?" if a file has nearly that path, or else nothing.
std::string advice_on_missing_file(const std::string& path);

}  // namespace aclbench
