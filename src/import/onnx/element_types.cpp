#include "import/onnx/element_types.h"

#include <charconv>

#include <iterator>

#include "base/status.h"

namespace aclbench {
namespace {

struct ElementType {
    const char* name;
    std::optional<DType> dtype = {};
};

/// In the order of TensorProto.DataType.
constexpr ElementType element_types[] = {
    {"undefined"},
    {"float", DType::f32},
    {"uint8", DType::u8},
    {"int8", DType::s8},
    {"uint16", DType::u16},
    {"int16", DType::s16},
    {"int32", DType::s32},
    {"int64", DType::s64},
    {"string"},
    {"bool", DType::boolean},
    {"float16", DType::f16},
    {"double", DType::f64},
    {"uint32", DType::u32},
    {"uint64", DType::u64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", DType::bf16},
    {"float8e4m3fn", DType::f8e4m3},
    {"float8e4m3fnuz"},
    {"float8e5m2", DType::f8e5m2},
    {"float8e5m2fnuz"},
    {"uint4"},
    {"int4"},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2"},
    {"int2"},
};

bool is_listed_type(int64_t type) {
    return type >= 0 && type < std::ssize(element_types);
}

}  // namespace

std::optional<DType> dtype_from_onnx(int64_t type) {
    return is_listed_type(type) ? element_types[type].dtype : std::nullopt;
}

DType required_dtype(int64_t type) {
    if (const std::optional<DType> dtype = dtype_from_onnx(type)) {
        return *dtype;
    }
    throw Refusal(fmt::format("aclbench has no type {}", onnx_type_name(type)));
}

int64_t onnx_type_of(DType dtype) {
    for (int64_t type = 0; type < std::ssize(element_types); ++type) {
        if (element_types[type].dtype == dtype) {
            return type;
        }
    }
    throw Refusal(fmt::format("ONNX has no type {}", dtype_name(dtype)));
}

std::string onnx_type_name(int64_t type) {
    return is_listed_type(type) ? element_types[type].name : fmt::format("number {}", type);
}

double shortest_decimal(double stored) {
    const std::string digits = fmt::format("{}", static_cast<float>(stored));
    double number = stored;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return static_cast<float>(number) == static_cast<float>(stored) ? number : stored;
}

}  // namespace aclbench
