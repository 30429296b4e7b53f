// ConvInteger, MatMulInteger, QLinearConv and QLinearMatMul. Each is one node where its scales and zero points can be
// part of the tensors' types. Otherwise further nodes apply them to the plain sums.

#include <algorithm>
#include <cmath>

#include "import/onnx/axes.h"
#include "import/onnx/products.h"

namespace aclbench {
namespace {

/// The indices of one 8-bit tensor's data, zero point and scale among the node's inputs.
struct ByteOperand {
    size_t data;
    size_t zero_point;
    size_t scale = 0;
};

bool is_convolution(const Step& step) {
    return step.type().find("Conv") != std::string::npos;
}

TensorId operand_of(Step& step, const ByteOperand& operand) {
    const DType dtype = step.dtype(operand.data);
    require(dtype == DType::u8 || dtype == DType::s8, "its input {} is {}, not u8 or s8", operand.data,
            dtype_name(dtype));
    return is_convolution(step) ? step.input(operand.data)
                                : as_matrix(step, step.input(operand.data), operand.data == 0);
}

OutputType quantized_type(DType stored, Quantization quant) {
    return {stored == DType::u8 ? DType::qasymm8 : DType::qasymm8_signed, std::move(quant)};
}

/// Empty unless it is known, and the same for the whole tensor.
std::optional<int32_t> single_zero_point(const Step& step, size_t index) {
    if (!step.has_input(index)) {
        return 0;
    }
    const Dims points = step.is_known(index) ? step.input_integers(index) : Dims{};
    const bool is_single = !points.empty() && std::ranges::count(points, points[0]) == std::ssize(points);
    return is_single ? std::optional(static_cast<int32_t>(points[0])) : std::nullopt;
}

/// Empty if no quantized type can express the operand's scales and zero point.
std::optional<Quantization> quantization_of(const Step& step, const ByteOperand& operand, bool may_be_per_channel) {
    const std::optional<int32_t> zero_point = single_zero_point(step, operand.zero_point);
    if (!zero_point || !step.is_known(operand.scale)) {
        return std::nullopt;
    }
    const std::vector<double> scales = step.input_numbers(operand.scale);
    const bool fits = scales.size() == 1 || (may_be_per_channel && *zero_point == 0 && !scales.empty());
    if (!fits || !std::ranges::all_of(scales, [](double scale) { return scale > 0 && std::isfinite(scale); })) {
        return std::nullopt;
    }
    return Quantization{{scales.begin(), scales.end()}, *zero_point};
}

TensorId emit_product(Step& step, const ProductOperands& operands) {
    return is_convolution(step) ? emit_convolution(step, operands) : emit_matrix_product(step, operands);
}

/// The input `index`, such as the operand's scales, in a shape that broadcasts over the product.
TensorId along_product(Step& step, const ByteOperand& operand, size_t index, DType dtype) {
    Dims shape = step.count(index) == 1 ? Dims{} : step.shape(index);
    const bool is_first = operand.data == 0;
    if (is_convolution(step) && !shape.empty()) {
        require(!is_first && shape.size() == 1, "its input {} has {} elements, not one", index, step.count(index));
        shape.resize(step.rank(0) - 1, 1);
    } else if (is_first && shape.size() == 1) {
        shape.push_back(1);
    }
    return step.cast(step.reshaped(step.input(index), shape), dtype);
}

/// Ones in place of an operand: a product with them sums the other operand.
TensorId ones_for(Step& step, TensorId operand, bool is_first) {
    Dims shape = step.shape_of(operand);
    if (!is_convolution(step)) {
        shape = is_first ? Dims{1, shape.back()} : Dims{shape[shape.size() - 2], 1};
    } else if (is_first) {
        shape[0] = 1;
    }
    const DType dtype = step.dtype_of(operand);
    const TensorId ones = step.graph().add_constant(
        "", dtype, shape, [count = element_count(shape)] { return Items(count, std::byte{1}); });
    return step.graph().retyped(ones, {dtype, {{1}, 0}});
}

/// The s32 sums of (a - its zero point) (b - its zero point).
TensorId integer_sums(Step& step, const ByteOperand& first, const ByteOperand& second) {
    const std::optional<int32_t> first_zero = single_zero_point(step, first.zero_point);
    const std::optional<int32_t> second_zero = single_zero_point(step, second.zero_point);
    const auto typed = [&](const ByteOperand& operand, std::optional<int32_t> zero_point) {
        return step.graph().retyped(operand_of(step, operand),
                                    quantized_type(step.dtype(operand.data), {{1}, zero_point.value_or(0)}));
    };
    const TensorId a = typed(first, first_zero);
    const TensorId b = typed(second, second_zero);
    const auto product = [&](TensorId left, TensorId right) {
        return emit_product(step, {left, right, {}, {{DType::s32}}});
    };
    const auto less_zero_point = [&](TensorId sums, const ByteOperand& operand, TensorId other_sums) {
        const TensorId zero_point = along_product(step, operand, operand.zero_point, DType::s32);
        return step.call("Sub", {sums, step.call("Mul", {zero_point, other_sums})});
    };
    const auto centred_a_times = [&](TensorId right) {
        const TensorId sums = product(a, right);
        return first_zero ? sums : less_zero_point(sums, first, product(ones_for(step, a, true), right));
    };
    const TensorId sums = centred_a_times(b);
    return second_zero ? sums : less_zero_point(sums, second, centred_a_times(ones_for(step, b, false)));
}

void set_product(Step& step, TensorId product, const ByteOperand& second) {
    const Dims shape = step.shape_of(product);
    step.set_output(0, product,
                    is_convolution(step) ? shape : without_added_axes(shape, step.shape(0), step.shape(second.data)));
}

void translate_integer_product(Step& step) {
    const ByteOperand second{1, 3};
    set_product(step, integer_sums(step, {0, 2}, second), second);
}

void translate_quantized_product(Step& step) {
    const ByteOperand first{0, 2, 1};
    const ByteOperand second{3, 5, 4};
    const ByteOperand result{7, 7, 6};
    const std::optional<TensorId> bias = is_convolution(step) ? step.optional_input(8) : std::nullopt;
    const std::optional<Quantization> a = quantization_of(step, first, false);
    const std::optional<Quantization> b =
        quantization_of(step, second, is_convolution(step) && step.dtype(second.data) == DType::s8);
    const std::optional<Quantization> y = quantization_of(step, result, false);
    if (a && b && y) {
        const auto typed = [&](const ByteOperand& operand, const Quantization& quant) {
            return step.graph().retyped(operand_of(step, operand), quantized_type(step.dtype(operand.data), quant));
        };
        const OutputType type = quantized_type(step.dtype(result.zero_point), *y);
        set_product(step, emit_product(step, {typed(first, *a), typed(second, *b), bias, {type}}), second);
        return;
    }
    TensorId sums = integer_sums(step, first, second);
    sums = bias ? step.call("Add", {sums, along_product(step, second, 8, DType::s32)}) : sums;
    const TensorId scale = step.call("Mul", {along_product(step, first, first.scale, DType::f32),
                                             along_product(step, second, second.scale, DType::f32)});
    const TensorId real = step.call("Mul", {step.cast(sums, DType::f32), scale});
    const TensorId output_scale = step.cast(step.reshaped(step.input(result.scale), {}), DType::f32);
    set_product(step,
                step.call("QuantizeLinear", {real, output_scale, step.reshaped(step.input(result.zero_point), {})}),
                second);
}

}  // namespace

Translations integer_products_translations() {
    return {{"ConvInteger", translate_integer_product},
            {"MatMulInteger", translate_integer_product},
            {"QLinearConv", translate_quantized_product},
            {"QLinearMatMul", translate_quantized_product}};
}

}  // namespace aclbench
