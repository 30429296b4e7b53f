#pragma once

#include "ops/kernels/cpu/convert.h"

namespace aclbench::cpu {

/// Between a tensor's stored numbers and floats. Bytes keep their values: no zero point or scale is applied.
struct FloatRows {
    Conversion widen, narrow;

    explicit FloatRows(DType dtype)
        : widen(as_convertible(dtype), DType::f32), narrow(DType::f32, as_convertible(dtype)) {}

private:
    static DType as_convertible(DType dtype) {
        return dtype == DType::u8 ? DType::qasymm8 : dtype == DType::s8 ? DType::qasymm8_signed : dtype;
    }
};

inline std::byte* bytes_of(float* floats) {
    return reinterpret_cast<std::byte*>(floats);
}

}  // namespace aclbench::cpu
