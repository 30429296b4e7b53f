#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

/// The order is part of the plugin interface: append only.
enum class DType {
    // clang-format off
    f32, f16, bf16, qasymm8, qasymm8_signed, u8, s8, qs8, u16, s16, qs16, u32, s32, u64, s64, f64,
    boolean, f8e4m3, f8e5m2, q4_0, q8_0,
    /// No tensor has this type. Tensor cores cut f32 operands down to it.
    tf32 = 63
    // clang-format on
};

/// Whether a kernel is offered the type only if it has opted in.
constexpr bool needs_opt_in(DType dtype) {
    return dtype > DType::f64;
}

const std::vector<DType>& all_dtypes();
std::string dtype_name(DType dtype);
std::vector<std::string> dtype_names(const std::vector<DType>& dtypes);
/// Takes any letter case and the usual synonyms (`fp32`, `float32`).
std::optional<DType> parse_dtype(std::string_view name);
/// Whether a product may declare that it rounds its operands to this type.
bool is_rounding_type(DType dtype);
/// Like `parse_dtype`, for those types.
std::optional<DType> parse_rounding_type(std::string_view name);

/// An item is what a buffer stores: one element, or for a block type one block of elements. Its size is in bytes.
int64_t item_size(DType dtype);
int64_t item_alignment(DType dtype);
/// The elements in one item.
int64_t item_length(DType dtype);
bool is_block_type(DType dtype);
/// Where the f16 scale lies in a block, in bytes.
int64_t block_scale_offset(DType dtype);
/// Block types are not floats.
bool is_float(DType dtype);
/// A float that is less precise than f32.
bool is_narrow(DType dtype);
bool is_f8(DType dtype);
/// qasymm8 and qasymm8_signed: the integer types that carry a scale and a zero point.
bool is_quantized(DType dtype);
/// The OpenCL C type that holds one element: bf16 is `ushort`.
std::string opencl_type(DType dtype);
/// The same in CUDA C++: bf16 is `__nv_bfloat16`.
std::string cuda_type(DType dtype);

/// The finite range of stored values.
double lowest_value(DType dtype);
double highest_value(DType dtype);
/// For float types: the significand's bits, the hidden one included, and the smallest normal number.
int precision_bits(DType dtype);
double smallest_normal(DType dtype);
/// The largest relative error of a conversion to the type. That to tf32 may truncate, which doubles it.
double rounding_error(DType dtype);

/// The elements of `count` items as numbers. A block's own scale is applied, and a tensor's quantization is not.
void decode(DType dtype, const std::byte* stored, int64_t count, double* values);
/// Rounds to nearest, ties to even. Integer types saturate, and f8e4m3 overflows to NaN. Not for block types.
void encode(DType dtype, const double* values, int64_t count, std::byte* stored);

}  // namespace aclbench
