#include "ops/kernels/scan.h"

#include "ops/kernels/fold.h"

namespace aclbench {

Scan Scan::of(const Problem& problem, const std::vector<bool>& reduced, Kind kind) {
    const Fold fold = Fold::of(problem, reduced, Fold::Kind::sum);
    return {kind, fold.kept, fold.folded, {problem.output().offset, problem.tensors[0].offset}};
}

Scan Scan::along(const Problem& problem, int64_t axis, Kind kind) {
    std::vector<bool> reduced(problem.tensors[0].shape.size());
    reduced[axis] = true;
    Scan scan = of(problem, reduced, kind);
    scan.folded[0].strides[0] = kind == Kind::running_sum ? problem.output().strides[axis] : 0;
    return scan;
}

void Scan::reverse() {
    for (size_t tensor = 0; tensor < offsets.size(); ++tensor) {
        offsets[tensor] += (folded[0].extent - 1) * folded[0].strides[tensor];
        folded[0].strides[tensor] *= -1;
    }
}

}  // namespace aclbench
