#include "op/catalogue.h"
#include "ops/kernels/cpu/product.h"
#include "ops/matmul/matmul.h"
#include "ops/spec/quantization.h"

namespace aclbench::matmul {
namespace {

/// In bytes. An axis of extent 1 counts as contiguous.
int64_t step_along(const TensorDesc& tensor, int axis) {
    return (tensor.shape[axis] > 1 ? tensor.strides[axis] : 1) * tensor.item_bytes();
}

std::unique_ptr<Kernel> configure_tiled(const Problem& problem) {
    const Geometry g = geometry(problem);
    const TensorDesc& a = problem.tensors[0];
    const TensorDesc& b = problem.tensors[1];
    const TensorDesc& dst = problem.output();
    return cpu::make_direct_product(
        problem, {.groups = g.batch,
                  .channels = g.k,
                  .filters = g.n,
                  .columns = {.input = g.m},
                  .out_w = g.m,
                  .src = {.group = step_along(a, 0),
                          .column = step_along(a, g.transpose_a ? 2 : 1),
                          .channel = step_along(a, g.transpose_a ? 1 : 2)},
                  .weights = {.group = step_along(b, 0),
                              .image = step_along(b, g.transpose_b ? 1 : 2),
                              .channel = step_along(b, g.transpose_b ? 2 : 1)},
                  .dst = {.group = step_along(dst, 0), .column = step_along(dst, 1), .channel = step_along(dst, 2)}});
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{.name = "tiled", .configure = configure_tiled, .rules = [](const Problem& problem) {
                 require_sums_fit_32_bits(problem, problem.integer("k"));
             }}};
}

}  // namespace aclbench::matmul
