#pragma once

#include <array>
#include <vector>

#include "op/operator.h"

namespace aclbench::norm {

/// In the order of the words of `fn`.
enum class Function { layer, rms, group, instance };

Function function_of(const Problem& problem);

/// Group and instance norm have a scale and a bias for each channel.
inline bool is_per_channel(Function function) {
    return function == Function::group || function == Function::instance;
}

/// A set is the elements that share a mean and a variance. They follow each other in logical order.
int64_t set_size(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::norm
