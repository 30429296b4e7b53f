#include "ops/fusion/fuse.h"

namespace aclbench {

void fuse(Rewriter& rewriter) {
    using Pass = void (*)(Rewriter&, const Node&);
    const std::vector<Pass> passes{};
    for (const Pass pass : passes) {
        rewriter.for_each_node([&](const Node& node) { pass(rewriter, node); });
    }
}

}  // namespace aclbench
