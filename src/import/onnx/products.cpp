// Conv, Gemm and MatMul.

#include "import/onnx/products.h"

#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "import/onnx/axes.h"

namespace aclbench {
namespace {

std::vector<TensorId> operand_list(const ProductOperands& operands) {
    std::vector<TensorId> inputs{operands.first, operands.second};
    if (operands.bias) {
        inputs.push_back(*operands.bias);
    }
    return inputs;
}

TensorId repeated_to(Step& step, TensorId id, const Dims& shape) {
    if (element_count(step.shape_of(id)) == element_count(shape)) {
        return id;
    }
    // Translations see stored integers, never quantized types.
    const OutputType type{step.dtype_of(id), step.graph().tensor(id).quant};
    const bool quantized = is_quantized(type.dtype);
    const TensorId repeated =
        step.call("Expand", {quantized ? step.graph().retyped(id, {DType::u8}) : id, step.integer_list(shape)});
    return quantized ? step.graph().retyped(repeated, type) : repeated;
}

/// matmul takes no integers wider than a byte.
TensorId multiply_and_sum(Step& step, TensorId first, TensorId second) {
    const TensorId terms = step.call("Mul", {step.call("Unsqueeze", {first, step.integer_list({-1})}),
                                             step.call("Unsqueeze", {second, step.integer_list({-3})})});
    return step.call("ReduceSum", {terms, step.integer_list({-2})}, {{"keepdims", 0}});
}

TensorId multiply_matrices(Step& step, TensorId first, TensorId second) {
    return is_float(step.dtype_of(first)) ? emit_matrix_product(step, {first, second})
                                          : multiply_and_sum(step, first, second);
}

void translate_matmul(Step& step) {
    const TensorId product =
        multiply_matrices(step, as_matrix(step, step.input(0), true), as_matrix(step, step.input(1), false));
    step.set_output(0, product, without_added_axes(step.shape_of(product), step.shape(0), step.shape(1)));
}

TensorId scaled_by(Step& step, TensorId id, double factor) {
    const DType dtype = step.dtype_of(id);
    require(is_float(dtype) || factor == std::trunc(factor), "it scales integers by {}", factor);
    return factor == 1 ? id : step.call("Mul", {id, step.scalar(dtype, factor)});
}

void translate_gemm(Step& step) {
    step.ignore("broadcast");  // Until opset 7 it had to allow what the shapes show anyway.
    const Dims a = step.shape(0);
    const Dims b = step.shape(1);
    const bool transpose_a = step.flag("transA");
    const bool transpose_b = step.flag("transB");
    require(a.size() == 2 && b.size() == 2 && a[transpose_a ? 0 : 1] == b[transpose_b ? 1 : 0],
            "its inputs are not matrices that can be multiplied");
    const Dims shape{a[transpose_a ? 1 : 0], b[transpose_b ? 0 : 1]};
    const double alpha = step.real("alpha", 1);
    const double beta = step.real("beta", 1);
    std::optional<TensorId> addend = step.optional_input(2);
    require(!addend || broadcast_shape({shape, step.shape(2)}) == shape, "its input C does not suit the product");
    addend = addend && beta != 0 ? std::optional(scaled_by(step, *addend, beta)) : std::nullopt;
    if (addend && beta != 1 && step.is_constant(2)) {
        step.remark("The beta of a Gemm scales its constant C ahead of a run");
    }
    TensorId result = 0;
    if (is_float(step.dtype(0))) {
        const bool is_bias =
            addend && alpha == 1 && step.count(2) == shape[1] && raised_to_rank(step.shape(2), 1).back() == shape[1];
        const Value keys = Value::mapping({{"op", "matmul"},
                                           {"m", shape[0]},
                                           {"n", shape[1]},
                                           {"k", a[transpose_a ? 0 : 1]},
                                           {"transpose_a", transpose_a},
                                           {"transpose_b", transpose_b},
                                           {"bias", is_bias},
                                           {"constant_b", step.is_constant(1)}});
        result = step.emit(keys, operand_list({step.input(0), step.input(1), is_bias ? addend : std::nullopt}));
        addend = is_bias ? std::nullopt : addend;
    } else {
        result = multiply_and_sum(step, transpose_a ? step.call("Transpose", {step.input(0)}) : step.input(0),
                                  transpose_b ? step.call("Transpose", {step.input(1)}) : step.input(1));
    }
    result = scaled_by(step, step.reshaped(result, shape), alpha);
    step.set_output(0, addend ? step.call("Add", {result, addend}) : result);
}

void translate_conv(Step& step) {
    step.set_output(0, emit_convolution(step, {step.input(0), step.input(1), step.optional_input(2)}));
}

}  // namespace

Value convolution_keys(const Dims& source, const OnnxWindow& window, int64_t filters, int64_t groups) {
    Value keys =
        source.size() == 5 ? volume_window_keys("conv3d", source, window) : image_window_keys("conv2d", source, window);
    return keys.set("out_channels", filters).set("group", groups);
}

TensorId emit_convolution(Step& step, const ProductOperands& operands) {
    const Dims source = step.shape_of(operands.first);
    const Dims filters = step.shape_of(operands.second);
    const int64_t group = step.integer("group", 1);
    require(filters.size() == source.size() && filters.size() > 2 && checked_mul(filters[1], group) == source[1],
            "its weights do not suit its input");
    const OnnxWindow window = read_window(step, extents_between(filters, 2, std::ssize(filters)));
    Value keys = convolution_keys(source, window, filters[0], group).set("bias", operands.bias.has_value());
    if (step.graph().tensor(operands.second).quant.scales.size() > 1) {
        keys.set("per_channel", true);
    }
    const TensorId result = step.emit(keys, operand_list(operands), operands.result);
    Dims shape = step.shape_of(result);
    shape.erase(shape.begin() + 2, shape.end() - std::ssize(window.kernel));
    return step.reshaped(result, shape);
}

MatrixBatch matrix_batch(Dims a, Dims b) {
    const int64_t rank = std::max(std::ssize(a), std::ssize(b));
    a = raised_to_rank(a, rank);
    b = raised_to_rank(b, rank);
    require(a.back() == b[rank - 2], "its inputs are not matrices that can be multiplied");
    const Dims outer = broadcast_shape({extents_between(a, 0, rank - 2), extents_between(b, 0, rank - 2)});
    // The matrices of a that share one b are, with their rows together, one matrix.
    Dims outer_b = outer;
    int64_t rows = a[rank - 2];
    for (int64_t axis = rank - 3; axis >= 0 && b[axis] == 1; --axis) {
        rows = checked_mul(rows, std::exchange(outer_b[axis], 1));
    }
    const auto matrices = [](Dims shape, int64_t height, int64_t width) {
        shape.insert(shape.end(), {height, width});
        return shape;
    };
    return {Value::mapping(
                {{"op", "matmul"}, {"m", rows}, {"n", b.back()}, {"k", a.back()}, {"batch", element_count(outer_b)}}),
            matrices(outer, a[rank - 2], a.back()), matrices(outer_b, a.back(), b.back()),
            matrices(outer, a[rank - 2], b.back())};
}

TensorId emit_matrix_product(Step& step, const ProductOperands& operands) {
    MatrixBatch batch = matrix_batch(step.shape_of(operands.first), step.shape_of(operands.second));
    batch.keys.set("constant_b", !step.graph().tensor(operands.second).varies);
    const TensorId result = step.emit(
        batch.keys, {repeated_to(step, operands.first, batch.first), repeated_to(step, operands.second, batch.second)},
        operands.result);
    return step.reshaped(result, batch.result);
}

TensorId as_matrix(Step& step, TensorId id, bool on_the_left) {
    const Dims shape = step.shape_of(id);
    require(!shape.empty(), "its inputs are not matrices that can be multiplied");
    return shape.size() > 1 ? id : step.reshaped(id, on_the_left ? Dims{1, shape[0]} : Dims{shape[0], 1});
}

Dims without_added_axes(Dims product, const Dims& first, const Dims& second) {
    if (first.size() == 1) {
        product.erase(product.end() - 2);
    }
    if (second.size() == 1) {
        product.pop_back();
    }
    return product;
}

Translations products_translations() {
    return {{"Conv", translate_conv}, {"Gemm", translate_gemm}, {"MatMul", translate_matmul}};
}

}  // namespace aclbench
