#pragma once

#include "graph/rewriter.h"

namespace aclbench {

/// Moves a model's images from nchw to nhwc, which the built-in kernels run fastest and many others demand. The changes
/// of layout are nodes, and stand only where a chain of such operators begins or ends.
void choose_layouts(Rewriter& rewriter);

}  // namespace aclbench
