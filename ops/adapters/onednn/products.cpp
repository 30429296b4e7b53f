// The primitives that have weights.

#include "onednn/operators.h"
#include "onednn/steps.h"

namespace adapter::onednn {
namespace {

/// Constant weights are packed as oneDNN prefers, unless the case names a format for them that oneDNN takes.
template <typename Describe>
dnnl::primitive_desc with_chosen_layout(const Tensor& weights, const Describe& describe_with) {
    if (!weights.is_constant) {
        return describe_with(own_layout(weights));
    }
    try {
        return describe_with(weights.has_format ? own_layout(weights) : any_layout(weights));
    } catch (const dnnl::error&) {
        if (!weights.has_format) {
            throw;
        }
        return describe_with(any_layout(weights));
    }
}

/// What the three primitives share: quantization, the bias, and the order of their steps.
class Product {
public:
    /// `channel_mask` names the weights' axes along which per-channel scales run.
    Product(const Problem& problem, int channel_mask)
        : problem_(problem), steps_(std::make_unique<Steps>(problem)), bias_(problem.find("bias")) {
        if (problem.tensors[1].is_quantized()) {
            require(problem.tensors[0].is_quantized(), "oneDNN's products need quantized inputs for quantized weights");
            quantize(channel_mask);
        }
    }

    dnnl::primitive_attr& attributes() { return attributes_; }

    /// With as many leading unit axes as make up `rank`; empty if there is no bias.
    Desc bias(int rank) {
        if (bias_ == nullptr) {
            return {};
        }
        require(bias_->is_dense() || bias_->has_format, "oneDNN reads a bias as a dense vector");
        Tensor bias = bias_->with_rank(rank);
        // A vector's blocks follow each other, so it is dense in every format.
        bias.blocks.clear();
        bias.strides = dense_strides(bias.shape);
        arguments_[DNNL_ARG_BIAS] = bias_memory(bias);
        return arguments_[DNNL_ARG_BIAS].get_desc();
    }

    /// `describe_with` makes the primitive's descriptor for a layout of the weights, from tensors of these shapes.
    template <typename Describe>
    std::unique_ptr<Steps> finish(const Tensor& src, const Tensor& weights, const Tensor& dst,
                                  const Describe& describe_with) {
        const dnnl::primitive_desc primitive = with_chosen_layout(weights, describe_with);
        arguments_[DNNL_ARG_SRC] = steps_->input(src, primitive.src_desc(0));
        arguments_[DNNL_ARG_WEIGHTS] = steps_->input(weights, primitive.weights_desc(0));
        steps_->add_with_output(primitive, arguments_, dst, primitive.dst_desc(0));
        return std::move(steps_);
    }

private:
    /// An s32 output holds the integer sum as it is.
    bool is_scaled() const { return problem_.tensors[0].is_quantized() && problem_.dst().dtype != ACLBENCH_S32; }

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
            if (is_scaled() && tensor->is_quantized()) {
                attributes_.set_scales_mask(argument, argument == DNNL_ARG_WEIGHTS ? weights_mask : 0);
                arguments_[DNNL_ARG_ATTR_SCALES | argument] = constant(tensor->scales, DataType::f32);
            }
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
        if (is_scaled()) {
            attributes_.set_output_scales(weights_mask == 0 ? 0 : 1 << 1, sum_scales(problem_.dst().scale()));
        }
#endif
    }

    dnnl::memory bias_memory(const Tensor& bias) {
        dnnl::memory stored = steps_->view(bias);
#if DNNL_VERSION_MAJOR >= 3
        // This version adds the bias after scaling the sum, so `prepare` dequantizes it.
        if (is_scaled()) {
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
    if (groups == 1) {
        return weights;
    }
    const int64_t filters = weights.shape[0] / groups;
    const int64_t lanes = weights.block_length(0);
    require(filters == 1 || filters % lanes == 0, "oneDNN has no block of filters that reaches into the next group");
    Tensor grouped = weights.with_rank(weights.rank() + 1);
    grouped.shape[0] = groups;
    grouped.shape[1] = filters;
    grouped.strides[0] = weights.strides[0] * ((filters + lanes - 1) / lanes);
    // With one filter in each group, a block of filters is a block of groups.
    for (Block& block : grouped.blocks) {
        block.axis = filters == 1 && block.axis == 1 ? 0 : block.axis;
    }
    return grouped;
}

bool has_formatted_images(const Problem& problem) {
    return problem.tensor("src").has_format || problem.dst().has_format;
}

KernelPointer convolution(const Problem& problem, Algorithm algorithm, bool reorders) {
    const Window window = window_of(problem);
    const int64_t groups = problem.integer("group");
    const Tensor& src = problem.tensor("src");
    const Tensor weights = with_group_axis(problem.tensor("weights"), groups);
    const Tensor& dst = problem.dst();
    require(!reorders || !has_formatted_images(problem), "reordering src and dst would hide their formats");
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
    const auto layout = reorders ? any_layout : own_layout;
    const Desc bias = product.bias(1);
    return product.finish(src, weights, dst, [&](const Desc& weights_layout) {
        return describe<dnnl::convolution_forward>(
            product.attributes(), inference, algorithm, layout(src), weights_layout, bias, layout(dst),
            Dims{window.h.stride, window.w.stride}, Dims{window.h.dilation - 1, window.w.dilation - 1},
            Dims{window.h.before, window.w.before}, Dims{window.h.after, window.w.after});
    });
}

/// A tensor of matmul as [batch, rows, columns], or with no batch axis if there is one product and no format splits
/// that axis: more of oneDNN's kernels take that.
Tensor operand(const Problem& problem, const std::string& name, bool transposed) {
    const bool needs_batch = std::ranges::any_of(problem.tensors, [](const Tensor& tensor) {
        return tensor.rank() == 3 && (tensor.shape[0] != 1 || tensor.block_length(0) > 1);
    });
    return problem.tensor(name).transposed(transposed ? Dims{0, 2, 1} : Dims{0, 1, 2}).with_rank(needs_batch ? 3 : 2);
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
    KernelPointer kernel = convolution(problem, Algorithm::convolution_winograd, !has_formatted_images(problem));
    kernel->needs.error_factor = transform_error_factor;
    return kernel;
}

KernelPointer matmul(const Problem& problem) {
    const Tensor a = operand(problem, "a", problem.flag("transpose_a"));
    const Tensor b = operand(problem, "b", problem.flag("transpose_b"));
    const Tensor dst = operand(problem, "dst", false);
    Product product(problem, 0);
    const Desc bias = product.bias(dst.rank());
    return product.finish(a, b, dst, [&](const Desc& b_layout) {
        return describe<dnnl::matmul>(product.attributes(), own_layout(a), b_layout, bias, own_layout(dst));
    });
}

KernelPointer inner_product(const Problem& problem) {
    const Tensor a = operand(problem, "a", problem.flag("transpose_a"));
    const Tensor weights = operand(problem, "b", !problem.flag("transpose_b"));
    const Tensor dst = operand(problem, "dst", false);
    require(dst.rank() == 2 && weights.is_constant, "oneDNN's inner product is one product with a constant b");
    Product product(problem, 0);
    const Desc bias = product.bias(1);
    return product.finish(a, weights, dst, [&](const Desc& weights_layout) {
        return describe<dnnl::inner_product_forward>(product.attributes(), inference, own_layout(a), weights_layout,
                                                     bias, own_layout(dst));
    });
}

}  // namespace adapter::onednn
