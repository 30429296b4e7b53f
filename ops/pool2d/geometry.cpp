#include "ops/pool2d/geometry.h"

#include "base/status.h"
#include "ops/pool2d/pool2d.h"

namespace aclbench::pool2d {

Geometry Geometry::of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    const auto strides_of = [](const Dims& strides) {
        return ImageStrides{strides[0], strides[1], strides[2], strides[3]};
    };
    const SlidingWindow window = SlidingWindow::of(problem);
    const bool average = pool2d::averages(problem);
    const int64_t longest = std::max(std::min(window.rows.kernel, window.rows.input),
                                     std::min(window.columns.kernel, window.columns.input));
    require(!average || is_float(src.dtype) || longest <= exact_byte_terms / 4,
            "a quantized average takes up to {} taps along an axis, not {}", exact_byte_terms / 4, longest);
    return {window,
            dst.shape[0],
            dst.shape[1],
            dst.shape[2],
            dst.shape[3],
            strides_of(src.strides),
            strides_of(dst.strides),
            average,
            problem.params.at("count_include_pad").boolean(),
            byte_coding(src),
            byte_coding(dst),
            usable_factor(scale_ratio(src, dst))};
}

Fold global_fold(const Problem& problem) {
    const SlidingWindow window = SlidingWindow::of(problem);
    for (const WindowAxis& axis : {window.rows, window.columns}) {
        require(axis.kernel == axis.input && axis.reach() == axis.input && axis.before == 0 && axis.after == 0,
                "it takes only a window that is the whole image");
    }
    return Fold::of(problem, {false, false, true, true}, averages(problem) ? Fold::Kind::mean : Fold::Kind::max);
}

}  // namespace aclbench::pool2d
