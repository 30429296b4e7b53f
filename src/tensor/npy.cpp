#include "tensor/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

#include "base/arithmetic.h"
#include "base/text.h"

namespace aclbench {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_magic = "\x93NUMPY";

/// NumPy's codes for the types that it stores. ml_dtypes saves its bfloat16 as two opaque bytes.
constexpr std::array<std::pair<std::string_view, DType>, 13> npy_types{{
    {"f2", DType::f16},
    {"f4", DType::f32},
    {"f8", DType::f64},
    {"u1", DType::u8},
    {"u2", DType::u16},
    {"u4", DType::u32},
    {"u8", DType::u64},
    {"i1", DType::s8},
    {"i2", DType::s16},
    {"i4", DType::s32},
    {"i8", DType::s64},
    {"b1", DType::boolean},
    {"V2", DType::bf16},
}};

bool same_storage(DType a, DType b) {
    return lowest_value(a) == lowest_value(b) && highest_value(a) == highest_value(b);
}

struct NpyHeader {
    DType dtype = DType::f32;
    bool big_endian = false;
    bool fortran_order = false;
    Dims shape;
};

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view header_field(std::string_view header, std::string_view key) {
    const size_t name = std::min(header.find(fmt::format("'{}'", key)), header.find(fmt::format("\"{}\"", key)));
    const size_t value = name == std::string_view::npos ? name : header.find_first_not_of(": ", name + key.size() + 2);
    require(value != std::string_view::npos, "its header has no '{}'; write the file with numpy.save", key);
    return header.substr(value);
}

Dims parse_npy_shape(std::string_view text) {
    require(text.starts_with('(') && text.find(')') != std::string_view::npos, "its header's shape is damaged");
    Dims shape;
    for (size_t at = 1; text[at = text.find_first_not_of(", L", at)] != ')';) {
        const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
        require(error == std::errc() && shape.size() <= 64, "its header's shape is damaged");
        at = end - text.data();
    }
    return shape;
}

NpyHeader parse_npy_header(std::string_view text, DType wanted) {
    std::string_view code = header_field(text, "descr");
    code = code.substr(1, code.find(code[0], 1) - 1);
    const auto* type = std::find_if(npy_types.begin(), npy_types.end(), [&](const auto& known) {
        return code.size() == 3 && code.find_first_of("<>|=") == 0 && code.ends_with(known.first);
    });
    // ml_dtypes saves each of its 8-bit floats as an opaque byte.
    const bool is_raw_f8 = is_f8(wanted) && (code.ends_with("V1") || code.ends_with("f1"));
    require(is_raw_f8 || type != npy_types.end(),
            "its elements are not plain integers or floats; convert them with astype");
    const std::string_view order = header_field(text, "fortran_order");
    require(order.starts_with("True") || order.starts_with("False"), "its header's fortran_order is damaged");
    return {is_raw_f8 ? wanted : type->second, code[0] == '>', order.starts_with("True"),
            parse_npy_shape(header_field(text, "shape"))};
}

NpyHeader read_npy_header(std::istream& file, DType wanted) {
    std::array<char, 8> start{};
    file.read(start.data(), start.size());
    require(!file.bad(), "cannot read it: {}", std::strerror(errno));
    const std::string_view magic(start.data(), npy_magic.size());
    require(magic == npy_magic, "it is {}; write one array with numpy.save",
            magic.starts_with("PK") ? "a .npz archive" : "not a .npy file");
    const int version = static_cast<unsigned char>(start[6]);
    require(!file || (version >= 1 && version <= 3), "it has format version {}; versions 1 to 3 can be read", version);
    uint32_t length = 0;
    file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
    require(length <= 1 << 20, "its header of {} bytes is over the limit of 1 MiB", length);
    std::string text(length, ' ');
    require(static_cast<bool>(file.read(text.data(), length)), "the file is cut short inside its header");
    return parse_npy_header(text, wanted);
}

std::vector<std::byte> from_fortran_order(const std::vector<std::byte>& stored, const Dims& shape, int64_t item) {
    std::vector<std::byte> logical(stored.size());
    const Dims strides = dense_strides(shape);
    for (int64_t position = 0; position < std::ssize(stored) / item; ++position) {
        int64_t target = 0;
        int64_t rest = position;
        for (size_t axis = 0; axis < shape.size(); rest /= shape[axis++]) {
            target += rest % shape[axis] * strides[axis];
        }
        std::memcpy(&logical[target * item], &stored[position * item], item);
    }
    return logical;
}

std::vector<std::byte> converted(const std::vector<std::byte>& stored, DType from, const TensorDesc& tensor) {
    const DType to = tensor.dtype;
    require(from != DType::u16 || to != DType::bf16,
            "uint16 may mean the values or the bits of bf16; save the values as float32");
    require(from != DType::u8 || !is_f8(to), "uint8 may mean the values or the bits of {}; save the values as float32",
            dtype_name(to));
    // A double cannot carry every 64-bit integer, and one that fits both types has the same bits in each.
    const bool keeps_bits =
        !is_float(from) && !is_float(to) && item_size(from) == item_size(to) && to != DType::boolean;
    std::vector<std::byte> elements(tensor.count() * item_size(to));
    for (int64_t index = 0; index < tensor.count(); ++index) {
        double value = 0;
        decode(from, &stored[index * item_size(from)], 1, &value);
        const bool fits = keeps_bits
                              ? stored[(index + 1) * item_size(from) - 1] < std::byte{0x80}
                              : value == std::rint(value) && value >= lowest_value(to) && value <= highest_value(to);
        if (!is_float(to) && !fits) {
            throw Refusal(fmt::format("element [{}] is {}, but {} is {} and stores whole numbers from {} to {}",
                                      join(coordinates_of(index, tensor.shape)), value, tensor.name, dtype_name(to),
                                      lowest_value(to), highest_value(to)));
        }
        encode(to, &value, 1, &elements[index * item_size(to)]);
    }
    return keeps_bits ? stored : elements;
}

std::vector<std::byte> read_npy_elements(std::istream& file, const TensorDesc& tensor, bool holds_blocks) {
    const NpyHeader header = read_npy_header(file, tensor.dtype);
    require(header.dtype == DType::u8 || !holds_blocks,
            "{} has a block type, so its file holds the blocks' bytes as uint8, and not {}", tensor.name,
            dtype_name(header.dtype));
    require(header.shape == tensor.shape || !holds_blocks,
            "it has shape [{}], but the blocks of {} are [{}], with the axes in memory order and the last in bytes",
            join(header.shape), tensor.name, join(tensor.shape));
    require(header.shape == tensor.shape || (header.shape.empty() && tensor.shape == Dims{1}),
            "it has shape [{}], but {} has shape [{}]; files are in logical order, whatever the layout",
            join(header.shape), tensor.name, join(tensor.shape));
    const int64_t item = item_size(header.dtype);
    const int64_t needed = checked_mul(tensor.count(), item);
    const std::streampos start = file.tellg();
    const int64_t present = file.seekg(0, std::ios::end).tellg() - start;
    require(present >= needed, "the file is cut short: it has {} of its {} bytes of elements", present, needed);

    std::vector<std::byte> stored(needed);
    file.seekg(start).read(reinterpret_cast<char*>(stored.data()), needed);
    require(file.good(), "cannot read it: {}", std::strerror(errno));
    for (auto element = stored.begin(); header.big_endian && element != stored.end(); element += item) {
        std::reverse(element, element + item);
    }
    if (header.fortran_order) {
        stored = from_fortran_order(stored, tensor.shape, item);
    }
    if (!same_storage(header.dtype, tensor.dtype)) {
        stored = converted(stored, header.dtype, tensor);
    }
    return stored;
}

/// How a file holds a tensor of a block type: as bytes, with the axes in memory order.
TensorDesc bytes_of_blocks(const TensorDesc& tensor) {
    Dims shape;
    for (const int64_t axis : tensor.memory_order) {
        shape.push_back(tensor.item_shape()[axis]);
    }
    shape.back() *= tensor.item_bytes();
    return TensorDesc::dense(tensor.name, tensor.role, DType::u8, shape);
}

enum class Order { logical, memory };

/// Dense items in the given order, from those in the other.
std::vector<std::byte> reordered(TensorDesc tensor, std::span<const std::byte> items, Order to) {
    tensor.set_padding({});
    const Dims shape = tensor.item_shape();
    const int64_t bytes = tensor.item_bytes();
    std::vector<std::byte> result(items.size());
    for (int64_t position = 0; position < tensor.items(); ++position) {
        const int64_t index = tensor.index_of(coordinates_of(position, shape));
        std::memcpy(&result[(to == Order::logical ? position : index) * bytes],
                    &items[(to == Order::logical ? index : position) * bytes], bytes);
    }
    return result;
}

}  // namespace

std::vector<std::byte> read_npy(const std::string& path, const TensorDesc& tensor) {
    try {
        std::ifstream file(path, std::ios::binary);
        require(file.is_open(), "cannot read it: {}", std::strerror(errno));
        return is_block_type(tensor.dtype)
                   ? reordered(tensor, read_npy_elements(file, bytes_of_blocks(tensor), true), Order::logical)
                   : read_npy_elements(file, tensor, false);
    } catch (const Refusal& refusal) {
        throw InputError(fmt::format("{}: {}", path, refusal.what()));
    }
}

Dims npy_shape(const std::string& path, DType dtype) {
    try {
        std::ifstream file(path, std::ios::binary);
        require(file.is_open(), "cannot read it: {}", std::strerror(errno));
        return read_npy_header(file, dtype).shape;
    } catch (const Refusal& refusal) {
        throw InputError(fmt::format("{}: {}", path, refusal.what()));
    }
}

void write_npy(const std::string& path, const TensorDesc& tensor, const std::byte* items) {
    const DType dtype = tensor.dtype;
    const std::span<const std::byte> elements(items, tensor.dense_bytes());
    if (is_block_type(dtype)) {
        return write_npy(path, bytes_of_blocks(tensor), reordered(tensor, elements, Order::memory).data());
    }
    if (dtype == DType::bf16 || is_f8(dtype)) {
        std::vector<double> values(tensor.count());
        decode(dtype, items, tensor.count(), values.data());
        const std::vector<float> wide(values.begin(), values.end());
        TensorDesc widened = tensor;
        widened.dtype = DType::f32;
        return write_npy(path, widened, reinterpret_cast<const std::byte*>(wide.data()));
    }
    const Dims shape = tensor.is_scalar ? Dims{} : tensor.shape;
    const auto* type = std::find_if(npy_types.begin(), npy_types.end(),
                                    [&](const auto& known) { return same_storage(known.second, dtype); });
    std::string header =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", item_size(dtype) == 1 ? '|' : '<',
                    type->first, join(shape), shape.size() == 1 ? "," : "");
    constexpr int64_t preamble = 10;
    header.resize(round_up(preamble + std::ssize(header) + 1, 64) - preamble - 1, ' ');
    header += '\n';
    const auto length = static_cast<uint16_t>(header.size());

    std::ofstream file(path, std::ios::binary);
    file << npy_magic << '\1' << '\0';
    file.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
    file.write(reinterpret_cast<const char*>(elements.data()), std::ssize(elements));
    file.close();
    if (!file) {
        throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
    }
}

}  // namespace aclbench
