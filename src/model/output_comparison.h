#pragma once

#include <optional>
#include <string>

#include "graph/graph.h"

namespace aclbench {

/// How one of the model's outputs differs from the expected items, or nothing if it lies within the tolerance. Without
/// a tolerance, it gets one that suits the narrowest arithmetic in the graph.
std::optional<std::string> find_output_difference(const Graph& graph, size_t output, const Items& actual,
                                                  const Items& expected, const std::optional<Tolerance>& tolerance);

}  // namespace aclbench
