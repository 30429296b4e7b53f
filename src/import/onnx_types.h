#pragma once

#include <algorithm>
#include <cmath>

#include "import/onnx_model.h"

namespace aclbench {

// These are inline because the program and the ONNX module both use them.

/// Empty for a type that sweeps lack.
inline std::optional<DType> dtype_of_onnx(int type) {
    static const std::map<int, DType> types{
        {1, DType::f32}, {2, DType::u8},   {3, DType::s8},   {4, DType::u16},  {5, DType::s16},  {6, DType::s32},
        {7, DType::s64}, {10, DType::f16}, {11, DType::f64}, {12, DType::u32}, {13, DType::u64}, {16, DType::bf16},
    };
    const auto found = types.find(type);
    return found != types.end() ? std::optional(found->second) : std::nullopt;
}

/// Saturates, since models write the largest integer for "to the end".
inline int64_t as_integer(double value) {
    constexpr double far = 0x1p53;
    return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -far, far));
}

/// The number of elements, if they are few enough to keep.
inline std::optional<int64_t> small_count(const Dims& shape) {
    int64_t count = 1;
    for (const int64_t extent : shape) {
        if (extent < 0 || extent > most_onnx_values || (count *= extent) > most_onnx_values) {
            return std::nullopt;
        }
    }
    return count;
}

/// Empty if an extent is neither a number nor one of `symbols`.
inline std::optional<Dims> shape_of(const OnnxDeclaration& declared, const std::map<std::string, int64_t>& symbols) {
    if (!declared.extents) {
        return std::nullopt;
    }
    Dims shape;
    for (const Value& extent : *declared.extents) {
        if (extent.is(Value::Kind::integer)) {
            shape.push_back(extent.integer());
        } else if (extent.is(Value::Kind::text) && symbols.contains(extent.text())) {
            shape.push_back(symbols.at(extent.text()));
        } else {
            return std::nullopt;
        }
    }
    return shape;
}

}  // namespace aclbench
