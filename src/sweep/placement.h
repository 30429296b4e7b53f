#pragma once

#include <vector>

#include "base/random.h"
#include "op/problem.h"

namespace aclbench {

// What the keys `format` and `padding` do to a problem's tensors.

/// The tag that `format` gives each tensor, as a mapping. A single tag is for every tensor of its rank that is not
/// constant.
Value tags_of_tensors(const Value& format, const Problem& problem);
/// The same without the tags that change nothing in these dense tensors, or null if none is left.
Value canonical_format(const Value& format, const Problem& problem);

/// The one spelling of what `padding` means for these tensors, or null if they all stay dense.
Value canonical_padding(const Value& padding, const Problem& problem);

/// Lays the tensors out by a canonical padding. Throws Refusal if it cannot apply.
void apply_padding(const Value& padding, Problem& problem, Random& random);

/// What `padding: edge` sweeps for these tensors: canonical, distinct, and none of them dense.
std::vector<Value> edge_paddings(const Problem& problem);

/// Every side by name, zeros included.
Value sides_of(const Padding& padding);

}  // namespace aclbench
