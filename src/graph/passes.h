#pragma once

#include "graph/graph.h"

namespace aclbench {

/// Replaces each node that does not depend on the model's inputs with constants. Their values are computed only when
/// they are loaded.
void fold_constants(Graph& graph);

}  // namespace aclbench
