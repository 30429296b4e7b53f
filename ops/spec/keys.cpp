#include "ops/spec/keys.h"

#include <algorithm>

#include "base/text.h"
#include "op/shape_random.h"

namespace aclbench {

std::vector<DType> float_dtypes() {
    return {DType::f32, DType::f16, DType::bf16};
}

std::vector<DType> float_and_quantized_dtypes() {
    return {DType::f32, DType::f16, DType::bf16, DType::qasymm8, DType::qasymm8_signed};
}

Key shape_key() {
    return {.name = "shape", .kind = KeyKind::shape, .known_as = {"input_shape", "input", "size"}};
}

Key flag_key(std::string name, std::vector<std::string> known_as) {
    return {.name = std::move(name), .kind = KeyKind::boolean, .fallback = false, .known_as = std::move(known_as)};
}

int word_index(const Value& choice, const std::vector<std::string>& words) {
    const auto found = std::find(words.begin(), words.end(), choice.text());
    if (found == words.end()) {
        throw Refusal(fmt::format("'{}' is none of {}", choice.text(), join(words)));
    }
    return static_cast<int>(found - words.begin());
}

void resolve_axis(Value& axis, int64_t rank) {
    if (axis.integer() < 0 && axis.integer() >= -rank) {
        axis = axis.integer() + rank;
    }
}

void require_axis(int64_t axis, const TensorDesc& tensor) {
    require(axis >= 0 && axis < tensor.rank(), "there is no axis {}: {} has rank {}", axis, tensor.name, tensor.rank());
}

void require_shape(const TensorDesc& tensor, const Dims& shape) {
    if (tensor.shape != shape) {
        throw Refusal(fmt::format("{} has shape {}, but must have {}", tensor.name, format_shape(tensor.shape),
                                  format_shape(shape)));
    }
}

void require_dtype(const TensorDesc& tensor, DType dtype) {
    if (tensor.dtype != dtype) {
        throw Refusal(
            fmt::format("{} is {}, but must be {}", tensor.name, dtype_name(tensor.dtype), dtype_name(dtype)));
    }
}

Dims random_shape(ShapeRandom& random, int rank, int64_t max_elements) {
    max_elements = std::max<int64_t>(max_elements, 1);
    Dims shape = random.shape(rank, max_elements);
    // ShapeRandom::extent favours small sizes, which alone would leave a large budget unused.
    constexpr int64_t large = 100'000;
    while (max_elements >= large && element_count(shape) < max_elements / 16) {
        int64_t& extent = shape[random.between(0, rank - 1)];
        extent = extent * random.between(2, 8) + random.pick({0, 0, 1});
    }
    return shape;
}

int random_rank(ShapeRandom& random) {
    // Among many axes, none can be large or a multiple of much.
    if (random.extents() != ShapeRandom::Extents::independent) {
        return random.pick({1, 2, 2, 2, 3, 3, 4});
    }
    return random.pick({1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6});
}

Dims without_axis(Dims shape, int64_t axis) {
    shape.erase(shape.begin() + axis);
    return shape;
}

}  // namespace aclbench
