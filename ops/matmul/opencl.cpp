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

/// A convolution of one line of m pixels with k channels, through a window of one tap. With `swaps`, it is the
/// transposed product, whose a is the problem's b.
product::Product product_of(const Problem& problem, bool swaps) {
    const Geometry g = geometry(problem);
    const int left = swaps ? 1 : 0;
    const Dims& a = problem.tensors[left].strides;
    const Dims& b = problem.tensors[1 - left].strides;
    const Dims& dst = problem.output().strides;
    const MatrixAxes of_a = axes_of(g, left);
    const MatrixAxes of_b = axes_of(g, 1 - left);
    product::Product product;
    product.a = product::operand(problem, left, {.batch = a[0], .x = a[of_a.lines], .channel = a[of_a.terms]});
    product.b = product::operand(problem, 1 - left, {.batch = b[0], .image = b[of_b.lines], .channel = b[of_b.terms]});
    product.dst = product::operand(problem, problem.index_of("dst"),
                                   {.batch = dst[0], .x = dst[1 + left], .channel = dst[2 - left]});
    product.batches = g.batch;
    product.x.in = product.x.out = swaps ? g.n : g.m;
    product.columns = swaps ? g.m : g.n;
    product.channels = g.k;
    product.constant_b = g.constant_b && !swaps;
    product.is_swapped = swaps;
    set_arithmetic(product, problem);
    return product;
}

product::Product as_product(const Problem& problem) {
    return product_of(problem, false);
}

/// 0 if a has more rows than b has columns, else 1.
size_t larger_operand(const Problem& problem) {
    const Geometry g = geometry(problem);
    return g.n < g.m ? 0 : 1;
}

product::Product with_few_rows(const Problem& problem) {
    return product_of(problem, larger_operand(problem) == 0);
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
    thin.decodes = thin_decodes;
    return {thin, implementation<product::hopper, as_product>(), implementation<product::tensor, as_product>(),
            implementation<product::tiled, as_product>(), implementation<product::blocked, as_product>()};
}

}  // namespace aclbench::matmul
