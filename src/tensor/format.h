#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

/// One number for each axis, in logical order: outermost first, whatever the layout.
using Dims = std::vector<int64_t>;

constexpr int max_rank = 6;
constexpr int max_inner_blocks = 4;

/// `size` neighbouring indices of `axis` that lie together in memory.
struct InnerBlock {
    int64_t axis = 0;
    int64_t size = 1;

    bool operator==(const InnerBlock&) const = default;
};

/// A layout as oneDNN's tags spell it. In `aBcd4b`, axis b is split: element (a, b, c, d) lies at the place
/// (a, b / 4, c, d, b % 4) of a row-major array.
struct Format {
    /// The axes from outermost to innermost in memory, not counting the blocks.
    Dims order;
    /// Outermost first. An axis may have several.
    std::vector<InnerBlock> blocks = {};

    /// Throws Refusal, with the rule that the tag breaks.
    static Format parse(std::string_view tag);
    std::string tag() const;

    bool operator==(const Format&) const = default;
};

}  // namespace aclbench
