#include "ops/conv2d/opencl.h"

#include <utility>

#include "ops/conv2d/conv2d.h"

namespace aclbench::conv2d {
namespace {

/// A window of one tap that skips pixels is a window that skips none, on a view of the input.
void fold_stride(product::Slide& slide, int64_t& input_stride) {
    if (slide.taps == 1 && slide.out > 1 && !slide.has_border()) {
        input_stride *= slide.stride;
        slide = {slide.out, slide.out};
    }
}

/// Without a border, a row of the window that is one run of memory becomes one tap, with all the row's elements as its
/// channels.
void fold_taps(product::Product& product) {
    if (product.has_runs_of_taps() && !product.x.has_border()) {
        product.x.in -= product.x.taps - 1;
        product.channels *= std::exchange(product.x.taps, 1);
    }
}

product::Product as_product(const Problem& problem) {
    const Geometry g = geometry(problem);
    const Dims& src = problem.tensors[0].strides;
    const Dims& weights = problem.tensors[1].strides;
    const Dims& dst = problem.output().strides;
    product::Product product;
    product.batches = g.group;
    product.images = g.batch;
    product.columns = g.out_channels / g.group;
    product.channels = g.in_channels / g.group;
    product.y = {g.in_h, g.out_h, g.kernel_h, g.stride_h, g.dilation_h, g.pad_top};
    product.x = {g.in_w, g.out_w, g.kernel_w, g.stride_w, g.dilation_w, g.pad_left};
    const auto layout = [](const Dims& strides, int64_t between_groups) {
        return product::Layout{0, between_groups, strides[0], strides[2], strides[3], strides[1]};
    };
    product.a = product::operand(problem, 0, layout(src, product.channels * src[1]));
    product.b = product::operand(problem, 1, layout(weights, product.columns * weights[0]));
    product.dst = product::operand(problem, problem.index_of("dst"), layout(dst, product.columns * dst[1]));
    fold_stride(product.y, product.a.layout.y);
    fold_stride(product.x, product.a.layout.x);
    product.constant_b = true;
    product.grouped = true;
    set_arithmetic(product, problem, g.activation == Activation::none ? -INFINITY : 0,
                   g.activation == Activation::relu6 ? 6 : INFINITY);
    return product;
}

/// For the methods that treat taps and channels alike.
product::Product as_folded_product(const Problem& problem) {
    product::Product product = as_product(problem);
    fold_taps(product);
    fold_stride(product.x, product.a.layout.x);
    return product;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    using product::implementation;
    return {implementation<depthwise_method, as_product>(),       implementation<product::thin, as_folded_product>(),
            implementation<merged_method, as_product>(),          implementation<product::hopper, as_folded_product>(),
            implementation<product::tensor, as_folded_product>(), implementation<product::bf16x6, as_folded_product>(),
            implementation<winograd_method, as_product>(),        implementation<product::tiled, as_folded_product>(),
            implementation<product::blocked, as_product>(),       implementation<image_method, as_product>()};
}

}  // namespace aclbench::conv2d
