#include "op/catalogue.h"
#include "ops/kernels/cpu/panels.h"
#include "ops/kernels/cpu/product.h"
#include "ops/matmul/cpu_thin.h"
#include "ops/matmul/matmul.h"
#include "ops/spec/quantization.h"

namespace aclbench::matmul {
namespace {

/// In bytes. An axis of extent 1 counts as contiguous.
int64_t step_along(const TensorDesc& tensor, int axis) {
    return (tensor.shape[axis] > 1 ? tensor.strides[axis] : 1) * tensor.item_bytes();
}

cpu::Convolution as_convolution(const Problem& problem) {
    const Geometry g = geometry(problem);
    const TensorDesc& a = problem.tensors[0];
    const TensorDesc& b = problem.tensors[1];
    const TensorDesc& dst = problem.output();
    return {.groups = g.batch,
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
            .dst = {.group = step_along(dst, 0), .column = step_along(dst, 1), .channel = step_along(dst, 2)}};
}

/// The transposed result is the product of the transposed operands, in the other order.
cpu::Convolution transposed(const cpu::Convolution& c) {
    return {.groups = c.groups,
            .channels = c.channels,
            .filters = c.out_w,
            .columns = {.input = c.filters},
            .out_w = c.filters,
            .src = {.group = c.weights.group, .column = c.weights.image, .channel = c.weights.channel},
            .weights = {.group = c.src.group, .image = c.src.column, .channel = c.src.channel},
            .dst = {.group = c.dst.group, .column = c.dst.channel, .channel = c.dst.column},
            .is_transposed = true};
}

/// The estimated time of one product, counted in multiply-adds of vectors.
double cost_of(const Problem& problem, const cpu::Convolution& c) {
    // The costs of moving one element. They are high because packing waits for memory, with no arithmetic meanwhile.
    constexpr double copying = 0.5;
    constexpr double transposing = 1.5;
    const int64_t item = item_size(problem.dtype());
    const auto [rows, columns, terms] = std::array<double, 3>{1.0 * c.out_w, 1.0 * c.filters, 1.0 * c.channels};
    const bool packs = problem.tensors[c.weights_index()].role != Role::constant;
    return rows * cpu::row_cost(cpu::choose_tiles(problem.dtype(), c), c.filters, c.channels) +
           (packs ? columns * terms * (c.weights.image == item ? copying : transposing) : 0) +
           (c.src.channel != item ? rows * terms * transposing : 0) +
           (c.dst.channel != item ? rows * columns * transposing : 0);
}

std::unique_ptr<Kernel> configure_tiled(const Problem& problem) {
    const cpu::Convolution c = as_convolution(problem);
    const TensorDesc* bias = problem.find("bias");
    const bool can_transpose = is_float(problem.dtype()) && !problem.flag("constant_b") &&
                               (bias == nullptr || (bias->dtype == DType::f32 && bias->strides[0] == 1));
    const bool transposes = can_transpose && cost_of(problem, transposed(c)) < cost_of(problem, c);
    return cpu::make_direct_product(problem, transposes ? transposed(c) : c);
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {cpu_thin(), {.name = "tiled", .configure = configure_tiled, .rules = [](const Problem& problem) {
                             require_sums_fit_32_bits(problem, problem.integer("k"));
                         }}};
}

}  // namespace aclbench::matmul
