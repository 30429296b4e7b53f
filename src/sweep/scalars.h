#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/choices.h"
#include "yaml/tree.h"

namespace aclbench {

/// Leaves room to add or subtract two of a user's numbers.
constexpr int64_t largest_integer = (int64_t{1} << 62) - 1;

// Each reader fails at `node`, calling the value `what`.

/// A decimal integer or a range of them.
Choices read_integers(const YamlNode& node, std::string_view what, int64_t low, int64_t high = largest_integer);
/// A finite number or a range of integers.
Choices read_reals(const YamlNode& node, std::string_view what);
bool read_boolean(const YamlNode& node, std::string_view what);
const std::string& read_text(const YamlNode& node, std::string_view what);
std::string read_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words);

/// The one of `words` that a scalar spells, whatever its letter case and hyphens, or through a usual synonym.
std::optional<std::string> match_word(const YamlNode& node, const std::vector<std::string>& words);

/// Whether a scalar holds several numbers: `1x3x8x8` or `(1, 3, 8, 8)`.
bool is_tuple(const YamlNode& node);
/// The items of a list or a tuple. Any other node is its own only item.
std::vector<YamlNode> tuple_items(const YamlNode& node);

}  // namespace aclbench
