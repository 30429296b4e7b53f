#include "ops/kernels/opencl/product.h"
#include "ops/matmul/matmul.h"

namespace aclbench::matmul {
namespace {

/// A convolution of one line of m pixels with k channels, through a window of one tap.
product::Product as_product(const Problem& problem) {
    const Geometry g = geometry(problem);
    const Dims& a = problem.tensors[0].strides;
    const Dims& b = problem.tensors[1].strides;
    const Dims& dst = problem.output().strides;
    product::Product product;
    product.a = product::operand(problem, 0,
                                 {.batch = a[0], .x = a[g.transpose_a ? 2 : 1], .channel = a[g.transpose_a ? 1 : 2]});
    product.b = product::operand(
        problem, 1, {.batch = b[0], .image = b[g.transpose_b ? 1 : 2], .channel = b[g.transpose_b ? 2 : 1]});
    product.dst = product::operand(problem, problem.index_of("dst"), {.batch = dst[0], .x = dst[1], .channel = dst[2]});
    product.batches = g.batch;
    product.x = {g.m, g.m};
    product.columns = g.n;
    product.channels = g.k;
    product.constant_b = g.constant_b;
    set_arithmetic(product, problem);
    return product;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return {
        product::implementation<product::thin, as_product>(), product::implementation<product::tensor, as_product>(),
        product::implementation<product::tiled, as_product>(), product::implementation<product::blocked, as_product>()};
}

}  // namespace aclbench::matmul
