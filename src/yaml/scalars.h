#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yaml/tree.h"

namespace aclbench {

/// Both ends included.
struct IntegerRange {
    int64_t first = 0;
    int64_t last = 0;
};

// How sweeps, manifests and tuning files spell a value. Each reader fails at `node`, calling the value `what`.

/// Decimal.
int64_t read_integer(const YamlNode& node, std::string_view what, int64_t low = INT64_MIN);
/// `3` or `1..4`.
IntegerRange read_range(const YamlNode& node, std::string_view what, int64_t low = INT64_MIN, int64_t high = INT64_MAX);
/// Finite.
double read_real(const YamlNode& node, std::string_view what);
bool read_boolean(const YamlNode& node, std::string_view what);
const std::string& read_text(const YamlNode& node, std::string_view what);
std::string read_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words);

/// The one of `words` that a scalar spells, whatever its letter case and hyphens, or through a usual synonym.
std::optional<std::string> match_word(const YamlNode& node, const std::vector<std::string>& words);

/// Whether a scalar holds several numbers: `1x3x8x8` or `(1, 3, 8, 8)`.
bool is_tuple(const YamlNode& node);
/// The items of a list or a tuple. Any other node is its own only item.
std::vector<YamlNode> tuple_items(const YamlNode& node);

/// The items of a list and of the lists within it, as aliases make them. Any other node is its own only item.
std::vector<YamlNode> flat_items(const YamlNode& node);

}  // namespace aclbench
