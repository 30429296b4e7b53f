#include <algorithm>

#include "xnnpack/calls.h"
#include "xnnpack/operators.h"

namespace adapter::xnnpack {
namespace {

KernelPointer max_pooling(const Problem& problem, const Window& window) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const Range range = output_range(dst);
    const auto kernel = [&](auto create, auto set_up) {
        return kernel_of(problem, {{create_with(create, window.h.before, window.w.after, window.h.after,
                                                window.w.before, window.h.kernel, window.w.kernel, window.h.stride,
                                                window.w.stride, window.h.dilation, window.w.dilation, src.shape[1],
                                                pixel_stride(src), pixel_stride(dst), range.low, range.high),
                                    set_up_with(set_up, src, dst, src.shape[0], src.shape[2], src.shape[3])}});
    };
    switch (problem.dtype()) {
        case ACLBENCH_F32:
            return kernel(xnn_create_max_pooling2d_nhwc_f32, xnn_setup_max_pooling2d_nhwc_f32);
        case ACLBENCH_F16:
            return kernel(xnn_create_max_pooling2d_nhwc_f16, xnn_setup_max_pooling2d_nhwc_f16);
        case ACLBENCH_U8:
        case ACLBENCH_QASYMM8:
            return kernel(xnn_create_max_pooling2d_nhwc_u8, xnn_setup_max_pooling2d_nhwc_u8);
        case ACLBENCH_S8:
        case ACLBENCH_QASYMM8_SIGNED:
            return kernel(xnn_create_max_pooling2d_nhwc_s8, xnn_setup_max_pooling2d_nhwc_s8);
        default:
            refuse_type(problem);
    }
}

KernelPointer average_pooling(const Problem& problem, const Window& window) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    require(window.h.dilation == 1 && window.w.dilation == 1, "XNNPACK's average pooling has no dilation");
    const Range range = output_range(dst);
    const auto kernel = [&](auto create, auto set_up, auto... quantization) {
        return kernel_of(problem,
                         {{create_with(create, window.h.before, window.w.after, window.h.after, window.w.before,
                                       window.h.kernel, window.w.kernel, window.h.stride, window.w.stride, src.shape[1],
                                       pixel_stride(src), pixel_stride(dst), quantization..., range.low, range.high),
                           set_up_with(set_up, src, dst, src.shape[0], src.shape[2], src.shape[3])}});
    };
    const Window asked = window_of(problem);
    const bool counts_border = problem.flag("count_include_pad");
    switch (problem.dtype()) {
        case ACLBENCH_F32:
            require(!counts_border || !asked.has_border(), "XNNPACK's f32 average never counts the border");
            return kernel(xnn_create_average_pooling2d_nhwc_f32, xnn_setup_average_pooling2d_nhwc_f32);
        case ACLBENCH_QASYMM8:
            require(!asked.overhangs() && (counts_border || !asked.has_border()),
                    "XNNPACK's quantized average always divides by the whole window");
            return kernel(xnn_create_average_pooling2d_nhwc_qu8, xnn_setup_average_pooling2d_nhwc_qu8, src.zero_point,
                          src.scale(), dst.zero_point, dst.scale());
        default:
            refuse_type(problem);
    }
}

/// Each row of `to` is the mean of as many consecutive rows of `from` as there are for it.
KernelPointer mean_of_rows(const Problem& problem, const Rows& from, const Rows& to) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const Range range = output_range(dst);
    const auto kernel = [&](auto create, auto set_up, auto... quantization) {
        return kernel_of(
            problem, {{create_with(create, from.length, from.stride, to.stride, quantization..., range.low, range.high),
                       set_up_with(set_up, src, dst, to.count, from.count / to.count)}});
    };
    const auto quantized = [&](auto create, auto set_up) {
        return kernel(create, set_up, src.zero_point, src.scale(), dst.zero_point, dst.scale());
    };
    switch (problem.dtype()) {
        case ACLBENCH_F32:
            return kernel(xnn_create_global_average_pooling_nwc_f32, xnn_setup_global_average_pooling_nwc_f32);
        case ACLBENCH_F16:
            return kernel(xnn_create_global_average_pooling_nwc_f16, xnn_setup_global_average_pooling_nwc_f16);
        case ACLBENCH_QASYMM8:
            return quantized(xnn_create_global_average_pooling_nwc_qu8, xnn_setup_global_average_pooling_nwc_qu8);
        case ACLBENCH_QASYMM8_SIGNED:
            return quantized(xnn_create_global_average_pooling_nwc_qs8, xnn_setup_global_average_pooling_nwc_qs8);
        default:
            refuse_type(problem);
    }
}

}  // namespace

KernelPointer pooling(const Problem& problem) {
    require(problem.word("layout") == "nhwc", "XNNPACK's pooling is nhwc");
    const Window window = window_of(problem).covering_output();
    return problem.word("mode") == "max" ? max_pooling(problem, window) : average_pooling(problem, window);
}

KernelPointer global_average_pooling(const Problem& problem) {
    const Window window = window_of(problem);
    const auto is_whole = [](const Window::Axis& axis) {
        return axis.kernel == axis.input && axis.reach() == axis.input;
    };
    require(problem.word("mode") == "avg" && problem.word("layout") == "nhwc" && !window.has_border() &&
                is_whole(window.h) && is_whole(window.w),
            "this is XNNPACK's average of a whole nhwc image");
    return mean_of_rows(problem, rows_of(problem.in_layout_order("src"), 3),
                        rows_of(problem.in_layout_order("dst"), 3));
}

KernelPointer mean(const Problem& problem) {
    require(problem.word("fn") == "mean", "XNNPACK's only reduction is the mean");
    const Tensor& src = problem.tensor("src");
    const Tensor dst = reduced_with_kept_axes(problem);
    int end = src.rank();
    while (end > 0 && src.shape[end - 1] == dst.shape[end - 1]) {
        --end;
    }
    const auto first = std::mismatch(dst.shape.begin(), dst.shape.begin() + end, src.shape.begin()).first;
    require(std::all_of(first, dst.shape.begin() + end, [](int64_t extent) { return extent == 1; }),
            "XNNPACK averages neighbouring axes only");
    return mean_of_rows(problem, rows_of(src, end), rows_of(dst, end));
}

}  // namespace adapter::xnnpack
