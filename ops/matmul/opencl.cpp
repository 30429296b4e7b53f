#include "ops/kernels/opencl/product.h"
#include "ops/matmul/matmul.h"

namespace aclbench::matmul {
namespace {

/// The axes of an operand: that of its rows or columns, and that of its terms.
struct MatrixAxes {
    int lines, terms;
};

MatrixAxes axes_of(const Geometry& g, size_t operand) {
    return (operand == 0 ? g.transpose_a : !g.transpose_b) ? MatrixAxes{2, 1} : MatrixAxes{1, 2};
}

/// A convolution of one line of m pixels with k channels, through a window of one tap.
product::Product as_product(const Problem& problem) {
    const Geometry g = geometry(problem);
    const Dims& a = problem.tensors[0].strides;
    const Dims& b = problem.tensors[1].strides;
    const Dims& dst = problem.output().strides;
    const MatrixAxes of_a = axes_of(g, 0);
    const MatrixAxes of_b = axes_of(g, 1);
    product::Product product;
    product.a = product::operand(problem, 0, {.batch = a[0], .x = a[of_a.lines], .channel = a[of_a.terms]});
    product.b = product::operand(problem, 1, {.batch = b[0], .image = b[of_b.lines], .channel = b[of_b.terms]});
    product.dst = product::operand(problem, problem.index_of("dst"), {.batch = dst[0], .x = dst[1], .channel = dst[2]});
    product.batches = g.batch;
    product.x.in = product.x.out = g.m;
    product.columns = g.n;
    product.channels = g.k;
    product.constant_b = g.constant_b;
    set_arithmetic(product, problem);
    return product;
}

/// 0 if a has more rows than b has columns, else 1.
size_t larger_operand(const Problem& problem) {
    const Geometry g = geometry(problem);
    return g.n < g.m ? 0 : 1;
}

product::Product with_few_rows(const Problem& problem) {
    return larger_operand(problem) == 0 ? swapped(as_product(problem)) : as_product(problem);
}

/// Only the larger operand is decoded, and it must be contiguous along one axis. For a block type, that must be the
/// axis that the blocks cover.
bool thin_decodes(const Problem& problem, size_t tensor) {
    const TensorDesc& large = problem.tensors[tensor];
    if (tensor != larger_operand(problem) || !product::thin_decodes(large.dtype) || !large.inner_blocks.empty() ||
        large.count() == 0) {
        return false;
    }
    const int64_t axis = large.memory_order.back();
    return is_block_type(large.dtype) ? axis != 0 && large.strides[axis] == 1 && large.strides[3 - axis] != 1
                                      : large.strides[1] == 1 || large.strides[2] == 1;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    using product::implementation;
    OpenClImplementation thin = implementation<product::thin, with_few_rows>();
    OpenClImplementation thin_tensor = implementation<product::thin_tensor, with_few_rows>();
    thin.decodes = thin_tensor.decodes = thin_decodes;
    return {thin_tensor,
            thin,
            implementation<product::bf16x6, as_product>(),
            implementation<product::hopper, as_product>(),
            implementation<product::tensor, as_product>(),
            implementation<product::tiled, as_product>(),
            implementation<product::blocked, as_product>()};
}

}  // namespace aclbench::matmul
