#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "yaml/tree.h"

namespace aclbench::manifest {

/// Both ends included.
struct Range {
    int64_t first = 0;
    int64_t last = 0;
};

// Each fails at `node`, calling the value `what`.

/// `3` or `1..4`.
Range literal_range(const YamlNode& node, std::string_view what);
int64_t literal_integer(const YamlNode& node, std::string_view what);
double literal_real(const YamlNode& node, std::string_view what);
bool literal_boolean(const YamlNode& node, std::string_view what);
/// Not empty.
const std::string& literal_text(const YamlNode& node, std::string_view what);
/// One of `words`, in any letter case.
std::string literal_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words);

/// The items of a list and of the lists within it, as aliases make them. Any other node is its own only item.
std::vector<YamlNode> flat_items(const YamlNode& node);

}  // namespace aclbench::manifest
