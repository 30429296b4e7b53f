#pragma once

#include "hunt/hunt_target.h"
#include "op/shape_random.h"

// A kernel that caches plans across cases is wrong for the second of two cases that its cache cannot tell apart.
namespace aclbench {

/// The keys in which a sibling may differ: the operator's own, and the common ones that a kernel sees, padding aside.
std::vector<std::string> sibling_keys(const HuntTarget& hunted);

/// Valid cases that differ from `elder` in `key` alone, the most telling first. Those are the ones whose tensors keep
/// their shapes, since nearly every cache is keyed on shapes.
std::vector<Case> siblings_of(const HuntTarget& hunted, const Case& elder, const std::string& key, ShapeRandom& random);

}  // namespace aclbench
