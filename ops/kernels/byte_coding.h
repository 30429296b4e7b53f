#pragma once

#include <algorithm>
#include <cstdint>

#include "tensor/descriptor.h"

namespace aclbench {

/// How a kernel turns an 8-bit tensor's elements into floats and back. Floating-point tensors ignore it.
/// A kernel computes in the output's steps, so reading gives (stored - zero point) * factor, and writing rounds and
/// adds the zero point. `Coding` in packets.cl.
struct ByteCoding {
    /// Flipping its top bit turns a signed byte into an unsigned one, so one routine serves both.
    uint32_t flip = 0;
    /// After the flip.
    float zero_point = 0;
    float factor = 1;
};

/// Keeps a ratio of scales small enough that no product of bytes overflows. Every result but 0 saturates long before.
inline float usable_factor(double ratio) {
    return static_cast<float>(std::clamp(ratio, -1e20, 1e20));
}

inline ByteCoding byte_coding(const TensorDesc& tensor, double factor = 1) {
    const int32_t flip = lowest_value(tensor.dtype) < 0 ? 128 : 0;
    return {static_cast<uint32_t>(flip), static_cast<float>(tensor.quant.zero_point + flip), usable_factor(factor)};
}

/// One of `input`'s steps in those of `output`; 1 for tensors that have no scale.
inline double scale_ratio(const TensorDesc& input, const TensorDesc& output) {
    return double{input.quant.scale()} / output.quant.scale();
}

/// What an elementwise function needs besides its arguments. `Constants` in packets.cl.
struct MapConstants {
    ByteCoding a = {};
    ByteCoding b = {};
    ByteCoding dst = {};
    /// The operator gives these their meaning.
    uint32_t function = 0;
    float parameter = 0;
    float second_parameter = 0;
};

}  // namespace aclbench
