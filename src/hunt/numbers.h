#pragma once

#include <vector>

#include "base/value.h"
#include "op/key.h"

namespace aclbench {

/// Whether a key holds extents, as against options such as a stride.
bool is_size(const Key& key);

/// Every integer in a tree, in the order in which it is written.
std::vector<Value*> integers_in(Value& tree);

/// Sizes that must agree, such as a depthwise group and the channels, can only change together. Returns how many did.
int replace_integer(Value& tree, int64_t old_value, int64_t new_value);

/// Likewise for a height and a width: replaces one integer and the next, if the two are equal. Returns whether they
/// were.
bool replace_twins(Value& tree, size_t index, int64_t new_value);

}  // namespace aclbench
