// The primitives that have no weights. Each works on the tensors as they lie.

#include "onednn/operators.h"
#include "onednn/steps.h"

namespace adapter::onednn {
namespace {

KernelPointer one_input(std::unique_ptr<Steps> steps, const dnnl::primitive_desc_base& primitive, const Tensor& src,
                        const Tensor& dst) {
    steps->add(primitive, {{DNNL_ARG_SRC, steps->view(src)}, {DNNL_ARG_DST, steps->view(dst)}});
    return steps;
}

Eltwise eltwise_of(const Problem& problem) {
    return problem.choose<Eltwise>(
        "fn", {{"relu", {Algorithm::eltwise_relu}},
               {"relu6", {Algorithm::eltwise_clip, 0, 6}},
               {"leaky_relu", {Algorithm::eltwise_relu, static_cast<float>(problem.real("alpha"))}},
               {"sigmoid", {Algorithm::eltwise_logistic}},
               {"tanh", {Algorithm::eltwise_tanh}},
               {"gelu", {Algorithm::eltwise_gelu_erf}},
               {"hard_swish", {Algorithm::eltwise_hardswish, 1.0F / 6, 0.5F}}});
}

}  // namespace

KernelPointer reorder(const Problem& problem) {
    auto steps = std::make_unique<Steps>(problem);
    steps->add_reorder(steps->view(problem.tensor("src").transposed(permutation_of(problem))),
                       steps->view(problem.dst()));
    return steps;
}

KernelPointer pooling(const Problem& problem) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const Window asked = window_of(problem);
    const Window window = asked.covering_output();
    auto steps = std::make_unique<Steps>(problem);

    Algorithm algorithm = Algorithm::pooling_max;
    dnnl::primitive_attr attributes;
    if (problem.word("mode") == "avg") {
        algorithm = Algorithm::pooling_avg_exclude_padding;
        if (problem.flag("count_include_pad") && asked.has_border()) {
            require(!asked.overhangs(), "oneDNN would count what ceil_mode adds to the border, which ONNX does not");
            require(src.zero_point == 0, "oneDNN's pooling takes no zero point for the border");
            algorithm = Algorithm::pooling_avg_include_padding;
        }
    }
    if (src.scale() != dst.scale() || src.zero_point != dst.zero_point) {
        const float ratio = src.scale() / dst.scale();
        append_eltwise(attributes, {Algorithm::eltwise_linear, ratio, dst.zero_point - ratio * src.zero_point});
    }
    return one_input(std::move(steps),
                     describe<Pooling>(attributes, inference, algorithm, own_layout(src), own_layout(dst),
                                       Dims{window.h.stride, window.w.stride}, Dims{window.h.kernel, window.w.kernel},
                                       Dims{window.h.dilation - 1, window.w.dilation - 1},
                                       Dims{window.h.before, window.w.before}, Dims{window.h.after, window.w.after}),
                     src, dst);
}

KernelPointer binary(const Problem& problem) {
    const Tensor& dst = problem.dst();
    const Tensor a = problem.tensor("a").with_rank(dst.rank());
    const Tensor b = problem.tensor("b").with_rank(dst.rank());
    const auto algorithm = problem.choose<Algorithm>("fn", {{"add", Algorithm::binary_add},
                                                            {"sub", Algorithm::binary_sub},
                                                            {"mul", Algorithm::binary_mul},
                                                            {"div", Algorithm::binary_div},
                                                            {"min", Algorithm::binary_min},
                                                            {"max", Algorithm::binary_max}});
    auto steps = std::make_unique<Steps>(problem);
    Arguments arguments{
        {DNNL_ARG_SRC_0, steps->view(a)}, {DNNL_ARG_SRC_1, steps->view(b)}, {DNNL_ARG_DST, steps->view(dst)}};
    dnnl::primitive_attr attributes;
    if (dst.is_quantized()) {
        require(algorithm == Algorithm::binary_add,
                "oneDNN's binary takes no zero points, and only a sum can do without");
        double shift = dst.zero_point;
        for (const auto& [argument, tensor] : {std::pair{DNNL_ARG_SRC_0, &a}, std::pair{DNNL_ARG_SRC_1, &b}}) {
            const std::vector ratio{tensor->scale() / dst.scale()};
            shift -= static_cast<double>(ratio[0]) * tensor->zero_point;
#if DNNL_VERSION_MAJOR >= 3
            attributes.set_scales_mask(argument, 0);
            arguments[DNNL_ARG_ATTR_SCALES | argument] = constant(ratio, DataType::f32);
#else
            attributes.set_scales(argument, 0, ratio);
#endif
        }
        append_eltwise(attributes, {Algorithm::eltwise_linear, 1, static_cast<float>(shift)});
    }
    steps->add(describe<dnnl::binary>(attributes, algorithm, own_layout(a), own_layout(b), own_layout(dst)), arguments);
    return steps;
}

KernelPointer eltwise(const Problem& problem) {
    require(!problem.dst().is_quantized(), "oneDNN's eltwise takes no zero points");
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const Eltwise fn = eltwise_of(problem);
    auto steps = std::make_unique<Steps>(problem);
#if DNNL_VERSION_MAJOR >= 3
    const auto primitive = describe<dnnl::eltwise_forward>({}, inference, fn.algorithm, own_layout(src),
                                                           own_layout(dst), fn.alpha, fn.beta);
#else
    require(own_layout(src) == own_layout(dst),
            "oneDNN 2's eltwise takes one type and one layout for both src and dst");
    const auto primitive =
        describe<dnnl::eltwise_forward>({}, inference, fn.algorithm, own_layout(src), fn.alpha, fn.beta);
#endif
    return one_input(std::move(steps), primitive, src, dst);
}

KernelPointer softmax(const Problem& problem) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const Algorithm algorithm = problem.flag("log") ? Algorithm::softmax_log : Algorithm::softmax_accurate;
    const auto axis = static_cast<int>(problem.integer("axis"));
    auto steps = std::make_unique<Steps>(problem);
    if (problem.flag("log")) {
        // Its logarithm is good to about 4e-6, and its own tests allow log-softmax five times softmax's error.
        steps->needs.error_factor = 5;
    } else if (!is_version_3 && dst.item_bytes == 2) {
        // oneDNN 2 keeps the exponentials in dst until their sum is known, and so rounds twice.
        steps->needs.error_factor = 3;
    }
    return one_input(std::move(steps),
                     describe<Softmax>({}, inference, algorithm, own_layout(src), own_layout(dst), axis), src, dst);
}

KernelPointer reduction(const Problem& problem) {
    const Tensor& src = problem.tensor("src");
    const Tensor dst = reduced_with_kept_axes(problem);
    const auto algorithm = problem.choose<Algorithm>("fn", {{"sum", Algorithm::reduction_sum},
                                                            {"mean", Algorithm::reduction_mean},
                                                            {"max", Algorithm::reduction_max},
                                                            {"min", Algorithm::reduction_min}});
    require(src.count() > 0 || dst.count() == 0 || (problem.word("fn") != "max" && problem.word("fn") != "min"),
            "oneDNN's max and min of no elements are the type's finite limits, where ONNX has infinities");
    auto steps = std::make_unique<Steps>(problem);
    return one_input(std::move(steps),
                     describe<dnnl::reduction>({}, algorithm, own_layout(src), own_layout(dst), 0.0F, 0.0F), src, dst);
}

KernelPointer concat(const Problem& problem) {
    auto steps = std::make_unique<Steps>(problem);
    const Tensor& dst = problem.dst();
    Arguments arguments{{DNNL_ARG_DST, steps->view(dst)}};
    std::vector<Desc> parts;
    for (int part = 0; part < dst.index; ++part) {
        parts.push_back(own_layout(problem.tensors[part]));
        arguments[DNNL_ARG_MULTIPLE_SRC + part] = steps->view(problem.tensors[part]);
    }
    const auto axis = static_cast<int>(problem.integer("axis"));
#if DNNL_VERSION_MAJOR >= 3
    steps->add(dnnl::concat::primitive_desc(engine(), own_layout(dst), axis, parts), arguments);
#else
    steps->add(dnnl::concat::primitive_desc(own_layout(dst), axis, parts, engine()), arguments);
#endif
    return steps;
}

}  // namespace adapter::onednn
