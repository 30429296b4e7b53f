// The operators that have weights.

#include "xnnpack/calls.h"
#include "xnnpack/operators.h"

namespace adapter::xnnpack {
namespace {

/// The rest of a `create` call, which is alike for convolutions and fully connected operators. `leading` is given the
/// function and these arguments, and puts the sizes in front.
template <typename Leading>
class Creator {
public:
    Creator(const Problem& problem, Range range, uint32_t flags, Leading leading)
        : src_(problem.tensors[0]),
          weights_(problem.in_layout_order(problem.tensors[1].name)),
          dst_(problem.dst()),
          range_(range),
          flags_(flags),
          leading_(leading) {
        const Tensor* bias = problem.find("bias");
        require(weights_.is_dense() && (bias == nullptr || bias->is_dense()), "XNNPACK packs dense weights and biases");
        require(weights_.dtype == src_.dtype, "XNNPACK has no signed weights for unsigned inputs");
        require(weights_.dtype != ACLBENCH_QASYMM8_SIGNED || weights_.zero_point == 0,
                "XNNPACK's signed weights have no zero point");
    }

    template <typename Function>
    auto real(Function function) const {
        return [*this, function](AnyPointer weights, AnyPointer bias, xnn_operator_t* created) {
            return leading_(function, weights, bias, range_.low, range_.high, flags_, created);
        };
    }

    /// `quantization` is that of the weights, in the form that `function` takes.
    template <typename Function, typename... Quantization>
    auto quantized(Function function, const Quantization&... quantization) const {
        return [=, *this](AnyPointer weights, AnyPointer bias, xnn_operator_t* created) {
            return leading_(function, src_.zero_point, src_.scale(), quantization..., weights, bias, dst_.zero_point,
                            dst_.scale(), range_.low, range_.high, flags_, created);
        };
    }

private:
    Tensor src_;
    Tensor weights_;
    Tensor dst_;
    Range range_;
    uint32_t flags_;
    Leading leading_;
};

/// Keeps per-channel scales alive for as long as the call that points to them.
struct Scales {
    std::vector<float> values;
    operator const float*() const { return values.data(); }
};

}  // namespace

KernelPointer convolution(const Problem& problem) {
    require(problem.word("layout") == "nhwc", "XNNPACK's dense convolution is nhwc");
    const Tensor& src = problem.tensor("src");
    const Tensor& weights = problem.tensor("weights");
    const Tensor& dst = problem.dst();
    const Window window = window_of(problem);
    const int64_t groups = problem.integer("group");
    const auto leading = [window, groups, inputs = weights.shape[1], outputs = weights.shape[0] / groups,
                          src_stride = pixel_stride(src),
                          dst_stride = pixel_stride(dst)](auto function, const auto&... rest) {
        return function(window.h.before, window.w.after, window.h.after, window.w.before, window.h.kernel,
                        window.w.kernel, window.h.stride, window.w.stride, window.h.dilation, window.w.dilation, groups,
                        inputs, outputs, src_stride, dst_stride, rest...);
    };
    const Creator creator(problem, output_range(dst, problem.word("activation")), 0, leading);
    const auto kernel = [&](auto create, auto set_up) {
        return kernel_of(problem, {{create, set_up_with(set_up, src, dst, src.shape[0], src.shape[2], src.shape[3])}});
    };
    switch (problem.dtype()) {
        case ACLBENCH_F32:
            return kernel(creator.real(xnn_create_convolution2d_nhwc_f32), xnn_setup_convolution2d_nhwc_f32);
        case ACLBENCH_F16:
            return kernel(creator.real(xnn_create_convolution2d_nhwc_f16), xnn_setup_convolution2d_nhwc_f16);
        case ACLBENCH_QASYMM8:
            return kernel(creator.quantized(xnn_create_convolution2d_nhwc_qu8, weights.zero_point, weights.scale()),
                          xnn_setup_convolution2d_nhwc_qu8);
        case ACLBENCH_QASYMM8_SIGNED:
            if (weights.scales.size() > 1) {
                return kernel(creator.quantized(xnn_create_convolution2d_nhwc_qc8, Scales{weights.scales}),
                              xnn_setup_convolution2d_nhwc_qc8);
            }
            return kernel(creator.quantized(xnn_create_convolution2d_nhwc_qs8, weights.scale()),
                          xnn_setup_convolution2d_nhwc_qs8);
        default:
            refuse_type(problem);
    }
}

KernelPointer fully_connected(const Problem& problem) {
    const Tensor& b = problem.tensor("b");
    const Tensor& dst = problem.dst();
    require(b.is_constant && b.shape[0] == 1, "XNNPACK's fully connected operator is one product with a constant b");
    const Tensor a = problem.flag("transpose_a") ? problem.tensor("a").transposed({0, 2, 1}) : problem.tensor("a");
    const auto leading = [from = rows_of(a, 2), to = rows_of(dst, 2)](auto function, auto... rest) {
        return function(from.length, to.length, from.stride, to.stride, rest...);
    };
    // Its weights are [n, k] unless the flag says otherwise.
    const Creator creator(problem, output_range(dst), problem.flag("transpose_b") ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS,
                          leading);
    const auto kernel = [&](auto create, auto set_up) {
        return kernel_of(problem, {{create, set_up_with(set_up, a, dst, dst.shape[1])}});
    };
    switch (problem.dtype()) {
        case ACLBENCH_F32:
            return kernel(creator.real(xnn_create_fully_connected_nc_f32), xnn_setup_fully_connected_nc_f32);
        case ACLBENCH_F16:
            return kernel(creator.real(xnn_create_fully_connected_nc_f16), xnn_setup_fully_connected_nc_f16);
        case ACLBENCH_QASYMM8:
            return kernel(creator.quantized(xnn_create_fully_connected_nc_qu8, b.zero_point, b.scale()),
                          xnn_setup_fully_connected_nc_qu8);
        case ACLBENCH_QASYMM8_SIGNED:
            return kernel(creator.quantized(xnn_create_fully_connected_nc_qs8, b.scale()),
                          xnn_setup_fully_connected_nc_qs8);
        default:
            refuse_type(problem);
    }
}

}  // namespace adapter::xnnpack
