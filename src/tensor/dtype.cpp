#include "tensor/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "base/text.h"
#include "base/vectors.h"

namespace aclbench {
namespace {

struct TypeFacts {
    std::array<std::string_view, 4> names;
    const char* opencl;
    int64_t bytes;
    double lowest;
    double highest;
    int precision = 0;
    double smallest_normal = 0;
    int64_t length = 1;
    int64_t scale_offset = 0;
    float (*block_element)(const uint8_t* block, int lane) = nullptr;
};

float half_at(const uint8_t* block, int offset);

#define BLOCK const uint8_t*
#include "tensor/block_types.cl"
#undef BLOCK

#define BLOCK_FACTS(name, length, bytes, scale) \
    {{#name}, "uchar", bytes, -65504, 65504, 0, 0, length, scale, name##_element},

constexpr TypeFacts type_facts[] = {
    {{"f32", "fp32", "float32", "float"}, "float", 4, -FLT_MAX, FLT_MAX, 24, FLT_MIN},
    {{"f16", "fp16", "float16", "half"}, "half", 2, -65504, 65504, 11, 0x1p-14},
    {{"bf16", "bfloat16"}, "ushort", 2, -0x1.fep127, 0x1.fep127, 8, FLT_MIN},
    {{"qasymm8", "quint8", "qu8"}, "uchar", 1, 0, 255},
    {{"qasymm8_signed", "qint8"}, "char", 1, -128, 127},
    {{"u8", "uint8", "uchar"}, "uchar", 1, 0, 255},
    {{"s8", "int8", "i8"}, "char", 1, -128, 127},
    {{"qs8", "qsymm8"}, "char", 1, -128, 127},
    {{"u16", "uint16", "ushort"}, "ushort", 2, 0, 65535},
    {{"s16", "int16", "i16"}, "short", 2, -32768, 32767},
    {{"qs16", "qsymm16"}, "short", 2, -32768, 32767},
    {{"u32", "uint32"}, "uint", 4, 0, 4294967295.0},
    {{"s32", "int32", "i32"}, "int", 4, -0x1p31, 2147483647.0},
    {{"u64", "uint64"}, "ulong", 8, 0, 0x1.fffffffffffffp63},
    {{"s64", "int64", "i64"}, "long", 8, -0x1p63, 0x1.fffffffffffffp62},
    {{"f64", "fp64", "float64", "double"}, "double", 8, -DBL_MAX, DBL_MAX, 53, DBL_MIN},
    {{"bool", "boolean"}, "uchar", 1, 0, 1},
    {{"f8e4m3", "f8_e4m3", "float8_e4m3fn", "e4m3"}, "uchar", 1, -448, 448, 4, 0x1p-6},
    {{"f8e5m2", "f8_e5m2", "float8_e5m2", "e5m2"}, "uchar", 1, -57344, 57344, 3, 0x1p-14},
    BLOCK_TYPES(BLOCK_FACTS)};

constexpr TypeFacts tf32_facts{{"tf32"}, "float", 4, -FLT_MAX, FLT_MAX, 11, FLT_MIN};

const TypeFacts& facts(DType dtype) {
    return dtype == DType::tf32 ? tf32_facts : type_facts[static_cast<size_t>(dtype)];
}

/// A float of 8 or 16 bits, `Fraction` of which store its significand. It rounds straight from double, so only once.
/// Without infinities, only the code with all bits set is not a number.
template <class Bits, int Fraction, bool has_infinity = true>
struct SmallFloat {
    static constexpr int sign_shift = 8 * sizeof(Bits) - 1;
    static constexpr uint32_t all_set = (1U << sign_shift) - 1;
    static constexpr int bias = (1 << (sign_shift - 1 - Fraction)) - 1;
    static constexpr uint32_t overflow = has_infinity ? all_set >> Fraction << Fraction : all_set;
    static constexpr double subnormal_step = std::bit_cast<double>(uint64_t{1024 - bias - Fraction} << 52);
    static constexpr uint64_t exponent_shift = uint64_t{1023 - bias} << Fraction;

    Bits bits;

    static SmallFloat from(double value) {
        const uint32_t sign = std::signbit(value) ? 1U << sign_shift : 0;
        const double magnitude = std::fabs(value);
        if (std::isnan(value)) {
            return {all_set};
        }
        if (magnitude < subnormal_step * (1 << Fraction)) {
            return {static_cast<Bits>(sign | std::lrint(magnitude / subnormal_step))};
        }
        constexpr int dropped = 52 - Fraction;
        uint64_t wide = std::bit_cast<uint64_t>(magnitude);
        wide += (uint64_t{1} << (dropped - 1)) - 1 + ((wide >> dropped) & 1);
        return {static_cast<Bits>(sign | std::min<uint64_t>((wide >> dropped) - exponent_shift, overflow))};
    }

    /// It has no branch, so that a loop of these is vectorised.
    explicit operator double() const {
        const uint32_t magnitude = bits & all_set;
        const uint32_t normal = (magnitude << (23 - Fraction)) + (uint32_t{127 - bias} << 23);
        const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) *
                                                       static_cast<float>(subnormal_step));
        const uint32_t finite = bias == 127 || magnitude >= (1U << Fraction) ? normal : subnormal;
        const uint32_t value = magnitude >= overflow ? normal | 0x7f800000U : finite;
        return std::bit_cast<float>(value | uint32_t{bits} >> sign_shift << 31);
    }
};

float half_at(const uint8_t* block, int offset) {
    SmallFloat<uint16_t, 10> half{};
    std::memcpy(&half, block + offset, sizeof half);
    return static_cast<float>(static_cast<double>(half));
}

template <class Visitor>
void visit_storage(DType dtype, Visitor visitor) {
    switch (dtype) {
        case DType::f32:
            return visitor(float{});
        case DType::f16:
            return visitor(SmallFloat<uint16_t, 10>{});
        case DType::bf16:
            return visitor(SmallFloat<uint16_t, 7>{});
        case DType::f8e4m3:
            return visitor(SmallFloat<uint8_t, 3, false>{});
        case DType::f8e5m2:
            return visitor(SmallFloat<uint8_t, 2>{});
        case DType::boolean:
        case DType::qasymm8:
        case DType::u8:
            return visitor(uint8_t{});
        case DType::qasymm8_signed:
        case DType::s8:
        case DType::qs8:
            return visitor(int8_t{});
        case DType::u16:
            return visitor(uint16_t{});
        case DType::s16:
        case DType::qs16:
            return visitor(int16_t{});
        case DType::u32:
            return visitor(uint32_t{});
        case DType::s32:
            return visitor(int32_t{});
        case DType::u64:
            return visitor(uint64_t{});
        case DType::s64:
            return visitor(int64_t{});
        case DType::f64:
            return visitor(double{});
        default:
            throw std::logic_error("a block type has no single elements");
    }
}

ACLBENCH_WIDEST_VECTORS
void decode_elements(DType dtype, const std::byte* stored, int64_t count, double* values) {
    visit_storage(dtype, [=]<class Element>(Element /*type*/) {
        for (int64_t index = 0; index < count; ++index) {
            Element element;
            std::memcpy(&element, stored + index * sizeof element, sizeof element);
            values[index] = static_cast<double>(element);
        }
    });
}

ACLBENCH_WIDEST_VECTORS
void encode_elements(DType dtype, const double* values, int64_t count, std::byte* stored) {
    const double lowest = lowest_value(dtype);
    const double highest = highest_value(dtype);
    visit_storage(dtype, [=]<class Element>(Element element) {
        for (int64_t index = 0; index < count; ++index) {
            const double value = values[index];
            if constexpr (std::is_integral_v<Element>) {
                element = std::isnan(value) ? 0 : static_cast<Element>(std::clamp(std::rint(value), lowest, highest));
                // No double equals the largest 64-bit integer.
                element = sizeof element == 8 && value > highest ? std::numeric_limits<Element>::max() : element;
            } else if constexpr (std::is_floating_point_v<Element>) {
                element = static_cast<Element>(value);
            } else {
                element = Element::from(value);
            }
            std::memcpy(stored + index * sizeof element, &element, sizeof element);
        }
    });
}

}  // namespace

const std::vector<DType>& all_dtypes() {
    static const std::vector<DType> all = [] {
        std::vector<DType> types;
        types.reserve(std::size(type_facts));
        for (size_t index = 0; index < std::size(type_facts); ++index) {
            types.push_back(static_cast<DType>(index));
        }
        return types;
    }();
    return all;
}

std::string dtype_name(DType dtype) {
    return std::string(facts(dtype).names[0]);
}

std::vector<std::string> dtype_names(const std::vector<DType>& dtypes) {
    std::vector<std::string> names(dtypes.size());
    std::transform(dtypes.begin(), dtypes.end(), names.begin(), dtype_name);
    return names;
}

std::optional<DType> parse_dtype(std::string_view name) {
    const std::string lower = lowercase(name);
    for (const DType dtype : all_dtypes()) {
        const auto& names = facts(dtype).names;
        if (!lower.empty() && std::find(names.begin(), names.end(), lower) != names.end()) {
            return dtype;
        }
    }
    return std::nullopt;
}

bool is_rounding_type(DType dtype) {
    return dtype == DType::f32 || dtype == DType::tf32 || dtype == DType::f16 || dtype == DType::bf16 ||
           dtype == DType::q8_0;
}

std::optional<DType> parse_rounding_type(std::string_view name) {
    const std::optional<DType> dtype = lowercase(name) == tf32_facts.names[0] ? DType::tf32 : parse_dtype(name);
    return dtype && is_rounding_type(*dtype) ? dtype : std::nullopt;
}

double rounding_error(DType dtype) {
    return std::ldexp(dtype == DType::tf32 ? 2.0 : 1.0, -precision_bits(dtype));
}

int64_t item_size(DType dtype) {
    return facts(dtype).bytes;
}

bool is_narrow(DType dtype) {
    return is_float(dtype) && precision_bits(dtype) < precision_bits(DType::f32);
}

bool is_float(DType dtype) {
    return facts(dtype).precision > 0;
}

bool is_f8(DType dtype) {
    return is_float(dtype) && item_size(dtype) == 1;
}

int64_t item_alignment(DType dtype) {
    return item_size(dtype) & -item_size(dtype);
}

int64_t item_length(DType dtype) {
    return facts(dtype).length;
}

bool is_block_type(DType dtype) {
    return item_length(dtype) > 1;
}

int64_t block_scale_offset(DType dtype) {
    return facts(dtype).scale_offset;
}

bool is_quantized(DType dtype) {
    return dtype == DType::qasymm8 || dtype == DType::qasymm8_signed;
}

std::string opencl_type(DType dtype) {
    return facts(dtype).opencl;
}

std::string cuda_type(DType dtype) {
    if (dtype == DType::bf16 || is_f8(dtype)) {
        return dtype == DType::bf16 ? "__nv_bfloat16" : "__nv_fp8_" + dtype_name(dtype).substr(2);
    }
    const std::string name = opencl_type(dtype);
    return name == "char" ? "signed char" : name.starts_with('u') ? "unsigned " + name.substr(1) : name;
}

double lowest_value(DType dtype) {
    return facts(dtype).lowest;
}

double highest_value(DType dtype) {
    return facts(dtype).highest;
}

int precision_bits(DType dtype) {
    return facts(dtype).precision;
}

double smallest_normal(DType dtype) {
    return facts(dtype).smallest_normal;
}

void decode(DType dtype, const std::byte* stored, int64_t count, double* values) {
    const TypeFacts& type = facts(dtype);
    if (type.block_element == nullptr) {
        return decode_elements(dtype, stored, count, values);
    }
    const auto* block = reinterpret_cast<const uint8_t*>(stored);
    for (int64_t index = 0; index < count; ++index, block += type.bytes) {
        for (int lane = 0; lane < type.length; ++lane) {
            *values++ = type.block_element(block, lane);
        }
    }
}

void encode(DType dtype, const double* values, int64_t count, std::byte* stored) {
    encode_elements(dtype, values, count, stored);
}

}  // namespace aclbench
