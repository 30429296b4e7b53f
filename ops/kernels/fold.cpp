#include "ops/kernels/fold.h"

namespace aclbench {

Fold Fold::of(const Problem& problem, const std::vector<bool>& reduced, Kind kind) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    StridedAxes kept;
    StridedAxes folded;
    for (int axis = 0; axis < src.rank(); ++axis) {
        const int64_t dst_stride = reduced[axis] ? 0 : dst.strides[dst.rank() == src.rank() ? axis : kept.size()];
        (reduced[axis] ? folded : kept).push_back({src.shape[axis], {dst_stride, src.strides[axis]}});
    }
    const double divisor = kind == Kind::mean ? static_cast<double>(position_count(folded)) : 1;
    return {kind,
            merge_axes(kept, 1),
            merge_axes(folded, 1),
            byte_coding(src),
            byte_coding(dst),
            usable_factor(scale_ratio(src, dst) / divisor)};
}

bool Fold::runs_along_terms() const {
    return outputs() == 1 || (terms() > 1 && folded[0].strides[1] <= kept[0].strides[1]);
}

}  // namespace aclbench
