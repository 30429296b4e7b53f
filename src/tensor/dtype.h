#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

/// The order is part of the plugin interface: append only.
enum class DType { f32, f16, bf16, qasymm8, qasymm8_signed, u8, s8, qs8, u16, s16, qs16, u32, s32, u64, s64, f64 };

const std::vector<DType>& all_dtypes();
std::string dtype_name(DType dtype);
std::vector<std::string> dtype_names(const std::vector<DType>& dtypes);
/// Takes any letter case and the usual synonyms (`fp32`, `float32`).
std::optional<DType> parse_dtype(std::string_view name);

int64_t item_size(DType dtype);
bool is_float(DType dtype);
/// qasymm8 and qasymm8_signed: the integer types that carry a scale and a zero point.
bool is_quantized(DType dtype);
/// The OpenCL C type that holds one element: bf16 is `ushort`.
std::string opencl_type(DType dtype);

/// The finite range of stored values.
double lowest_value(DType dtype);
double highest_value(DType dtype);
/// For float types: the significand's bits, the hidden one included, and the smallest normal number.
int precision_bits(DType dtype);
double smallest_normal(DType dtype);

/// Stored elements as numbers, with no dequantization.
void decode(DType dtype, const std::byte* stored, int64_t count, double* values);
/// Rounds to nearest, ties to even. Integer types saturate.
void encode(DType dtype, const double* values, int64_t count, std::byte* stored);

}  // namespace aclbench
