#pragma once

#include "graph/rewriter.h"

namespace aclbench {

/// Replaces the groups of nodes that one operator computes. No result changes beyond rounding.
void fuse(Rewriter& rewriter);

}  // namespace aclbench
