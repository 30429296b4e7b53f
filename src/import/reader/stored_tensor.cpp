#include "import/reader/stored_tensor.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/arithmetic.h"
#include "import/onnx/element_types.h"

namespace aclbench {
namespace {

namespace fs = std::filesystem;

bool lies_within(const fs::path& path, const fs::path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// A model comes from a stranger, and must not make aclbench read the user's other files.
fs::path external_path(const FileTensor& tensor, const std::string& model_path) {
    const fs::path location = fs::path(tensor.location).lexically_normal();
    require(!location.empty() && tensor.location.find('\0') == std::string::npos,
            "the tensor '{}' is external, but names no file", tensor.name);
    std::error_code error;
    const fs::path folder = fs::canonical(fs::absolute(model_path, error).parent_path(), error);
    fs::path path = fs::weakly_canonical(folder / location, error);
    require(!error, "the data of the tensor '{}' cannot be read from '{}': {}", tensor.name, tensor.location,
            error.message());
    // In a download cache, the model and its data are both links into one other folder.
    const bool stays = lies_within(path, folder) || lies_within(path, fs::canonical(model_path, error).parent_path());
    require(location.is_relative() && *location.begin() != ".." && stays,
            "the data of the tensor '{}' is at '{}', which leads outside the model's folder", tensor.name,
            tensor.location);
    return path;
}

std::function<Items()> file_loader(const FileTensor& tensor, const std::string& model_path, int64_t bytes) {
    std::error_code error;
    const fs::path path = tensor.place == FileTensor::Place::external ? external_path(tensor, model_path)
                                                                      : fs::absolute(model_path, error);
    require(tensor.length.value_or(bytes) == bytes, "the tensor '{}' has {} bytes, but its shape needs {}", tensor.name,
            tensor.length.value_or(bytes), bytes);
    const auto size = static_cast<int64_t>(fs::file_size(path, error));
    require(!error, "the data of the tensor '{}' cannot be read from '{}': {}", tensor.name, tensor.location,
            error.message());
    require(checked_add(tensor.offset, bytes) <= size,
            "'{}' is cut short: it has {} bytes, and the tensor '{}' ends at {}", tensor.location, size, tensor.name,
            tensor.offset + bytes);
    return [path, bytes, offset = tensor.offset] {
        Items items(bytes);
        std::ifstream file(path, std::ios::binary);
        if (!file.seekg(offset).read(reinterpret_cast<char*>(items.data()), bytes)) {
            throw InputError(fmt::format("{}: cannot read {} bytes at offset {}", path.string(), bytes, offset));
        }
        return items;
    };
}

std::function<Items()> field_loader(const std::shared_ptr<const FileTensor>& tensor, int64_t count, int64_t size) {
    const int64_t width = tensor->width > 0 ? static_cast<int64_t>(tensor->width) : size;
    require(width >= size && std::ssize(tensor->bytes) == checked_mul(count, width),
            "the tensor '{}' has {} bytes, but its shape needs {}", tensor->name, tensor->bytes.size(),
            checked_mul(count, std::max(width, size)));
    return [=] {
        // A typed field holds a narrower element in its low bytes.
        Items items(count * size);
        for (int64_t index = 0; index < count; ++index) {
            std::memcpy(&items[index * size], &tensor->bytes[index * width], size);
        }
        return items;
    };
}

/// The indices are either positions in logical order, or a row of coordinates for each value.
std::function<Items()> sparse_loader(const FileTensor& tensor, const std::string& model_path, int64_t size) {
    const int64_t values = element_count(tensor.values->shape);
    const Dims extents = tensor.indices->shape.size() == 2 ? tensor.shape : Dims{element_count(tensor.shape)};
    require(dtype_from_onnx(tensor.indices->type) == DType::s64 &&
                element_count(tensor.indices->shape) == checked_mul(values, std::ssize(extents)),
            "the indices of the sparse tensor '{}' do not suit its values", tensor.name);
    const Items indices = loader_of(tensor.indices, model_path)();
    Dims positions(values);
    for (size_t index = 0; index < positions.size() * extents.size(); ++index) {
        int64_t coordinate = 0;
        std::memcpy(&coordinate, &indices[index * sizeof coordinate], sizeof coordinate);
        const int64_t extent = extents[index % extents.size()];
        require(coordinate >= 0 && coordinate < extent, "the sparse tensor '{}' has an index outside its shape",
                tensor.name);
        int64_t& position = positions[index / extents.size()];
        position = position * extent + coordinate;
    }
    return [positions, size, count = element_count(tensor.shape), load = loader_of(tensor.values, model_path)] {
        const Items stored = load();
        Items items(count * size);
        for (size_t index = 0; index < positions.size(); ++index) {
            std::memcpy(&items[positions[index] * size], &stored[index * size], size);
        }
        return items;
    };
}

}  // namespace

bool is_absent(const FileTensor& tensor, const std::string& model_path) {
    std::error_code error;
    return tensor.place == FileTensor::Place::external && !fs::exists(external_path(tensor, model_path), error);
}

std::function<Items()> loader_of(const std::shared_ptr<const FileTensor>& tensor, const std::string& model_path) {
    require(std::ranges::all_of(tensor->shape, [](int64_t extent) { return extent >= 0; }),
            "the tensor '{}' has a negative extent", tensor->name);
    const DType dtype = required_dtype(tensor->type);
    const int64_t count = element_count(tensor->shape);
    const int64_t bytes = checked_mul(count, item_size(dtype));
    std::function<Items()> load = tensor->values ? sparse_loader(*tensor, model_path, item_size(dtype))
                                  : tensor->place == FileTensor::Place::bytes
                                      ? field_loader(tensor, count, item_size(dtype))
                                      : file_loader(*tensor, model_path, bytes);
    if (dtype != DType::boolean) {
        return load;
    }
    return [load] {
        Items items = load();
        std::ranges::replace_if(
            items, [](std::byte item) { return item != std::byte{0}; }, std::byte{1});
        return items;
    };
}

}  // namespace aclbench
