#include "ops/fusion/fuse.h"

#include "ops/fusion/match.h"

namespace aclbench {

void fuse(Rewriter& rewriter) {
    using namespace fusion;
    // Patterns are recognised before any of their nodes is folded into a neighbour. Quantized weights are found before
    // a scale is folded into them, and an activation may come between a product and either of those.
    for (const auto pass :
         {merge_permutes, recognise_activation, recognise_norm, fold_casts, recognise_rope, recognise_attention,
          share_repeated_heads, fold_transposes, fold_border, fold_activation, recognise_quantized,
          recognise_quantized_operands, fold_scale_and_bias, fold_activation, merge_permutes}) {
        rewriter.for_each_node([&](const Node& node) { pass(rewriter, node); });
    }
}

}  // namespace aclbench
