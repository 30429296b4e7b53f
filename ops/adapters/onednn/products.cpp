// The primitives that have weights.

#include "onednn/operators.h"
#include "onednn/steps.h"

namespace adapter::onednn {
namespace {

/// What the three primitives share: quantization, the bias, and the order of their steps.
class Product {
public:
    /// `channel_mask` names the weights' axes along which per-channel scales run.
    Product(const Problem& problem, int channel_mask)
        : problem_(problem), steps_(std::make_unique<Steps>(problem)), bias_(problem.find("bias")) {
        if (problem.dst().is_quantized()) {
            quantize(channel_mask);
        }
    }

    dnnl::primitive_attr& attributes() { return attributes_; }

    /// With as many leading unit axes as make up `rank`; empty if there is no bias.
    Desc bias(int rank) {
        if (bias_ == nullptr) {
            return {};
        }
        Tensor bias = bias_->with_rank(rank);
        require(bias.is_dense(), "oneDNN reads a bias as a dense vector");
        bias.strides = dense_strides(bias.shape);
        arguments_[DNNL_ARG_BIAS] = bias_memory(bias);
        return arguments_[DNNL_ARG_BIAS].get_desc();
    }

    /// The tensors have the shapes with which `primitive` was described.
    std::unique_ptr<Steps> finish(const dnnl::primitive_desc& primitive, const Tensor& src, const Tensor& weights,
                                  const Tensor& dst) {
        arguments_[DNNL_ARG_SRC] = steps_->input(src, primitive.src_desc(0));
        arguments_[DNNL_ARG_WEIGHTS] = steps_->input(weights, primitive.weights_desc(0));
        steps_->add_with_output(primitive, arguments_, dst, primitive.dst_desc(0));
        return std::move(steps_);
    }

private:
    /// The real value of one step of the integer sum, for each of the weights' scales, over `unit`.
    std::vector<float> sum_scales(double unit) const {
        std::vector<float> scales = problem_.tensors[1].scales;
        for (float& scale : scales) {
            scale = static_cast<float>(static_cast<double>(scale) * problem_.tensors[0].scale() / unit);
        }
        return scales;
    }

    void quantize(int channel_mask) {
        const int weights_mask = problem_.tensors[1].scales.size() > 1 ? channel_mask : 0;
        for (const auto& [argument, tensor] :
             {std::pair{DNNL_ARG_SRC, &problem_.tensors[0]}, std::pair{DNNL_ARG_WEIGHTS, &problem_.tensors[1]},
              std::pair{DNNL_ARG_DST, &problem_.dst()}}) {
#if DNNL_VERSION_MAJOR >= 3
            attributes_.set_scales_mask(argument, argument == DNNL_ARG_WEIGHTS ? weights_mask : 0);
            arguments_[DNNL_ARG_ATTR_SCALES | argument] = constant(tensor->scales, DataType::f32);
#endif
            if (tensor->zero_point == 0) {
                continue;
            }
#if DNNL_VERSION_MAJOR >= 3
            attributes_.set_zero_points_mask(argument, 0);
#else
            attributes_.set_zero_points(argument, 0, {DNNL_RUNTIME_S32_VAL});
#endif
            arguments_[DNNL_ARG_ATTR_ZERO_POINTS | argument] = constant(std::vector{tensor->zero_point}, DataType::s32);
        }
#if DNNL_VERSION_MAJOR < 3
        attributes_.set_output_scales(weights_mask == 0 ? 0 : 1 << 1, sum_scales(problem_.dst().scale()));
#endif
    }

    dnnl::memory bias_memory(const Tensor& bias) {
        dnnl::memory stored = steps_->view(bias);
#if DNNL_VERSION_MAJOR >= 3
        // This version adds the bias after scaling the sum, so `prepare` dequantizes it.
        if (bias.dtype == ACLBENCH_S32) {
            dnnl::memory real(Desc(bias.shape, DataType::f32, bias.strides), engine());
            const std::vector<float> scales = sum_scales(1);
            dnnl::primitive_attr scaling;
            scaling.set_scales_mask(DNNL_ARG_SRC, scales.size() > 1 ? 1 << (bias.rank() - 1) : 0);
            steps_->add(dnnl::reorder::primitive_desc(stored, real, scaling),
                        {{DNNL_ARG_FROM, stored},
                         {DNNL_ARG_TO, real},
                         {DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, constant(scales, DataType::f32)}},
                        Steps::When::prepare);
            return real;
        }
#endif
        return stored;
    }

    const Problem& problem_;
    std::unique_ptr<Steps> steps_;
    const Tensor* bias_;
    dnnl::primitive_attr attributes_;
    Arguments arguments_;
};

/// oneDNN gives the groups an axis of their own.
Tensor with_group_axis(Tensor weights, int64_t groups) {
    if (groups > 1) {
        weights.shape[0] /= groups;
        weights.strides.insert(weights.strides.begin(), weights.strides[0] * weights.shape[0]);
        weights.shape.insert(weights.shape.begin(), groups);
    }
    return weights;
}

KernelPointer convolution(const Problem& problem, Algorithm algorithm, bool reorders) {
    const Window window = window_of(problem);
    const int64_t groups = problem.integer("group");
    const Tensor& src = problem.tensor("src");
    const Tensor weights = with_group_axis(problem.tensor("weights"), groups);
    const Tensor& dst = problem.dst();
    require(!reorders || (problem.in_layout_order("src").is_dense() && problem.in_layout_order("dst").is_dense()),
            "reordering src and dst would hide their padding");

    Product product(problem, groups > 1 ? 0b11 : 0b1);
    const std::string& activation = problem.word("activation");
    if (activation == "relu") {
        append_eltwise(product.attributes(), {Algorithm::eltwise_relu});
    } else if (activation == "relu6") {
        // oneDNN 2 applies it to values that are already in the output's scale.
        append_eltwise(product.attributes(), {Algorithm::eltwise_clip, 0, is_version_3 ? 6 : 6 / dst.scale()});
    }
    const auto layout = reorders ? any_layout : strided;
    const Desc bias = product.bias(1);
    return product.finish(
        describe<dnnl::convolution_forward>(
            product.attributes(), inference, algorithm, layout(src), any_layout(weights), bias, layout(dst),
            Dims{window.h.stride, window.w.stride}, Dims{window.h.dilation - 1, window.w.dilation - 1},
            Dims{window.h.before, window.w.before}, Dims{window.h.after, window.w.after}),
        src, weights, dst);
}

/// An operand of matmul as [batch, rows, columns], or with no batch axis if there is one product: more of oneDNN's
/// kernels take that.
Tensor operand(Tensor tensor, bool transposed) {
    if (transposed) {
        tensor = tensor.transposed({0, 2, 1});
    }
    return tensor.shape[0] == 1 ? tensor.with_rank(2) : tensor;
}

}  // namespace

KernelPointer direct_convolution(const Problem& problem) {
    return convolution(problem, Algorithm::convolution_direct, false);
}

KernelPointer reordered_convolution(const Problem& problem) {
    return convolution(problem, Algorithm::convolution_direct, true);
}

KernelPointer winograd_convolution(const Problem& problem) {
    require(problem.dtype() == ACLBENCH_F32,
            "Winograd is offered in f32 only: oneDNN's 8-bit one rounds its transformed inputs");
    KernelPointer kernel = convolution(problem, Algorithm::convolution_winograd, true);
    kernel->needs.error_factor = transform_error_factor;
    return kernel;
}

KernelPointer matmul(const Problem& problem) {
    const Tensor a = operand(problem.tensor("a"), problem.flag("transpose_a"));
    const Tensor b = operand(problem.tensor("b"), problem.flag("transpose_b"));
    const Tensor dst = operand(problem.dst(), false);
    Product product(problem, 0);
    const Desc bias = product.bias(dst.rank());
    return product.finish(describe<dnnl::matmul>(product.attributes(), strided(a),
                                                 b.is_constant ? any_layout(b) : strided(b), bias, strided(dst)),
                          a, b, dst);
}

KernelPointer inner_product(const Problem& problem) {
    const Tensor a = operand(problem.tensor("a"), problem.flag("transpose_a"));
    const Tensor weights = operand(problem.tensor("b"), !problem.flag("transpose_b"));
    const Tensor dst = operand(problem.dst(), false);
    require(dst.rank() == 2 && weights.is_constant, "oneDNN's inner product is one product with a constant b");
    Product product(problem, 0);
    const Desc bias = product.bias(1);
    return product.finish(describe<dnnl::inner_product_forward>(product.attributes(), inference, strided(a),
                                                                any_layout(weights), bias, strided(dst)),
                          a, weights, dst);
}

}  // namespace adapter::onednn
