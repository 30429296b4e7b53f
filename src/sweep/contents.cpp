#include "sweep/contents.h"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>

#include "base/random.h"
#include "base/text.h"
#include "op/operator.h"
#include "op/quantization.h"
#include "tensor/npy.h"

namespace aclbench {
namespace {

/// Many cases share a file, which is read once for each purpose for as long as it stays the same.
std::string once_per_file(const std::string& path, const std::string& purpose,
                          const std::function<std::string()>& read) {
    static std::mutex mutex;
    static std::map<std::string, std::string> answers;
    struct stat file {};
    stat(path.c_str(), &file);
    const std::string question =
        fmt::format("{} {} {}.{} {}", purpose, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec, path);
    const std::lock_guard lock(mutex);
    const auto known = answers.find(question);
    return known != answers.end() ? known->second : answers.emplace(question, read()).first->second;
}

/// Scales are floats, so 0.02 and 0.019999999552965164 are one scale.
double as_shortest_float(double scale) {
    const std::string text = fmt::format("{}", static_cast<float>(scale));
    double shortest = scale;
    std::from_chars(text.data(), text.data() + text.size(), shortest);
    return static_cast<float>(shortest) == static_cast<float>(scale) && std::isnormal(static_cast<float>(shortest)) &&
                   shortest >= smallest_normal(DType::f32) && shortest <= highest_value(DType::f32)
               ? shortest
               : static_cast<float>(scale);
}

Value canonical_quantization(const Value& given) {
    Value quantization;
    if (const Value* scale = given.find("scale")) {
        Value::List scales;
        for (const Value& item : scale->list()) {
            scales.emplace_back(as_shortest_float(item.real()));
        }
        quantization.set("scale", scales.size() == 1 ? scales[0] : Value(scales));
    }
    if (given.has("scale") || given.has("zero_point")) {
        quantization.set("zero_point", given.has("zero_point") ? given.at("zero_point") : 0);
    }
    return quantization;
}

std::array<double, 2> fill_bounds(const Value& fill) {
    if (const Value* constant = fill.find("constant")) {
        return {constant->real(), constant->real()};
    }
    return {fill.at("range").list()[0].real(), fill.at("range").list()[1].real()};
}

Value canonical_fill(const Value& given) {
    const auto [low, high] = fill_bounds(given);
    return low == high ? Value::mapping({{"constant", low}}) : Value::mapping({{"range", Value::List{low, high}}});
}

const Value* entry_for(const Value& keys, std::string_view key, const TensorDesc& tensor) {
    const Value* tensors = keys.find(key);
    return tensors != nullptr ? tensors->find(tensor.name) : nullptr;
}

Distribution distribution_of(const Value& fill, const TensorDesc& tensor) {
    auto [low, high] = fill_bounds(fill);
    const std::string type = dtype_name(tensor.dtype);
    require(!is_block_type(tensor.dtype), "{} is {}, which takes no fill; give its bytes with data", tensor.name, type);
    require(low >= lowest_value(tensor.dtype) && high <= highest_value(tensor.dtype),
            "{}'s fill {} is outside {}, which stores {} to {}", tensor.name, fill.to_yaml(), type,
            lowest_value(tensor.dtype), highest_value(tensor.dtype));
    if (is_float(tensor.dtype)) {
        return {Distribution::Kind::uniform, low, high};
    }
    low = std::ceil(low);
    high = std::floor(high);
    require(low <= high, "{}'s fill {} holds no whole number, and counts in the stored integers of {}", tensor.name,
            fill.to_yaml(), type);
    return {Distribution::Kind::integers, low, high};
}

void set_quantization(const Value& given, TensorDesc& tensor) {
    const Value& scale = given.at("scale");
    for (const Value& item : scale.is(Value::Kind::list) ? scale.list() : Value::List{scale}) {
        tensor.quant.scales.push_back(static_cast<float>(item.real()));
    }
    const int64_t scales = std::ssize(tensor.quant.scales);
    require(scales == 1 || scales == tensor.shape[0], "{} has {} scales, but its first axis has {} elements",
            tensor.name, scales, tensor.shape[0]);
}

void quantize_case(Case& made, uint64_t seed) {
    const auto complete = [&](Problem& problem) {
        Random random(hash_combine(seed, made.logical_id));
        made.op->quantize ? made.op->quantize(problem, random) : share_quantization(problem, random);
    };
    std::optional<Problem> seeded;
    const Problem plain = made.mapping.has("quant") ? made.problem : Problem();
    for (TensorDesc& tensor : made.problem.tensors) {
        const Value* given = entry_for(made.mapping, "quant", tensor);
        if (given == nullptr) {
            continue;
        }
        if (given->has("scale")) {
            set_quantization(*given, tensor);
        } else {
            if (!seeded) {
                complete(seeded.emplace(plain));
            }
            tensor.quant.scales = seeded->tensor(tensor.name).quant.scales;
        }
        const double zero_point = given->at("zero_point").real();
        require(zero_point >= lowest_value(tensor.dtype) && zero_point <= highest_value(tensor.dtype),
                "{}'s zero point {} is outside {}, which stores {} to {}", tensor.name, zero_point,
                dtype_name(tensor.dtype), lowest_value(tensor.dtype), highest_value(tensor.dtype));
        tensor.quant.zero_point = static_cast<int32_t>(zero_point);
    }
    complete(made.problem);
}

void check_file(const std::string& path, const TensorDesc& tensor) {
    if (!path.empty()) {
        once_per_file(path, dtype_name(tensor.dtype) + format_shape(tensor.shape) + ":" + join(tensor.memory_order),
                      [&] {
                          read_npy(path, tensor);
                          return std::string();
                      });
    }
}

}  // namespace

void add_canonical_contents(const Value& keys, const Problem& problem, Value& mapping) {
    const auto add = [&](std::string_view key, const auto& canonical) {
        Value tensors;
        for (const TensorDesc& tensor : problem.tensors) {
            const Value* given = entry_for(keys, key, tensor);
            if (Value entry = given != nullptr ? canonical(*given, tensor) : Value(); !entry.is(Value::Kind::null)) {
                tensors.set(tensor.name, std::move(entry));
            }
        }
        if (!tensors.is(Value::Kind::null)) {
            mapping.set(key, std::move(tensors));
        }
    };
    add("quant", [&](const Value& given, const TensorDesc& tensor) {
        // The bias of a quantized product has a scale too.
        const bool has_scale =
            is_quantized(tensor.dtype) || (is_quantized(problem.dtype()) && tensor.role == Role::constant);
        return has_scale ? canonical_quantization(given) : Value();
    });
    add("fill", [&](const Value& given, const TensorDesc& tensor) {
        return entry_for(keys, "data", tensor) == nullptr ? canonical_fill(given) : Value();
    });
    add("data", [](const Value& path, const TensorDesc&) { return path; });
}

void add_canonical_expect(const Value& given, const std::vector<std::string>& outputs, Value& mapping) {
    Value files = given.is(Value::Kind::text) ? given : Value();
    for (const std::string& output : outputs) {
        if (const Value* file = given.find(output)) {
            files = outputs.size() == 1 ? *file : Value(files).set(output, *file);
        }
    }
    if (!files.is(Value::Kind::null)) {
        mapping.set("expect", std::move(files));
    }
}

void apply_contents(Case& made, uint64_t seed) {
    if (std::ranges::any_of(made.problem.tensors, is_quantized, &TensorDesc::dtype)) {
        quantize_case(made, seed);
    }
    if (const Value* files = made.mapping.find("expect")) {
        for (const TensorDesc& output : made.problem.outputs()) {
            const Value* file = files->is(Value::Kind::text) ? files : files->find(output.name);
            made.expect_files.push_back(file != nullptr ? file->text() : "");
        }
    }
    made.inputs.resize(made.problem.input_count());
    for (size_t index = 0; index < made.inputs.size(); ++index) {
        const TensorDesc& tensor = made.problem.tensors[index];
        if (const Value* fill = entry_for(made.mapping, "fill", tensor)) {
            made.inputs[index].fill = distribution_of(*fill, tensor);
        }
        if (const Value* file = entry_for(made.mapping, "data", tensor)) {
            made.inputs[index].file = file->text();
        }
    }
}

void check_files(const Case& made) {
    for (size_t index = 0; index < made.inputs.size(); ++index) {
        check_file(made.inputs[index].file, made.problem.tensors[index]);
    }
    for (size_t index = 0; index < made.expect_files.size(); ++index) {
        check_file(made.expect_files[index], made.problem.output(index));
    }
}

std::string content_hash(const std::string& path) {
    return once_per_file(path, "hash", [&] {
        std::ifstream file(path, std::ios::binary);
        std::array<char, 1 << 16> block{};
        uint64_t hash = hash_bytes("");
        while (file.read(block.data(), block.size()).gcount() > 0) {
            hash = hash_bytes({block.data(), static_cast<size_t>(file.gcount())}, hash);
        }
        if (!file.eof()) {
            throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
        }
        return fmt::format("{:016x}", hash);
    });
}

}  // namespace aclbench
